"""The search index of what is private: sessions, and the plans that were captured from them.

In the index, a session's number is `rowid * 2` and a plan's is `rowid * 2 + 1`.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence

from oakgit.index.engine import Corpus, Document, SearchIndex, open_index
from oakgit.journal.journal import checksum
from oakgit.sessions import database
from oakgit.store.store import Store

_PART_LENGTH = 2000
_MOST_PARTS = 12
_REPLY_LENGTH = 600
_KEYS = """SELECT rowid * 2, text_key FROM sessions WHERE text_key NOT NULL
    UNION ALL SELECT rowid * 2 + 1, text_key FROM captured_plans WHERE text_key NOT NULL"""
_ROWS = """SELECT value AS number, 'session' AS kind, s.id, title, status, started_at AS created,
        summary AS text
    FROM json_each(?1) CROSS JOIN sessions s ON s.rowid = value / 2 WHERE value % 2 = 0
    UNION ALL SELECT value, 'plan', p.id, title, status, created_at, content
    FROM json_each(?1) CROSS JOIN captured_plans p ON p.rowid = value / 2 WHERE value % 2 = 1"""
_TURNS = f"""SELECT substr(user_prompt, 1, {_PART_LENGTH}), substr(response_summary, 1, {_REPLY_LENGTH})
    FROM prompt_batches WHERE session_id = ? ORDER BY id"""
_CHANGED = "SELECT path FROM session_files WHERE session_id = ? AND edits + creations LIMIT 50"


def session_index(
    store: Store, db: sqlite3.Connection, *, wait: bool = True, download: bool = True
) -> SearchIndex:
    """The index, updated from the database. The caller must have begun a transaction."""

    def read(numbers: Sequence[int]) -> Iterator[Document]:
        for number, row in by_number(db, numbers).items():
            changed = " ".join(path for (path,) in db.execute(_CHANGED, [row["id"]]))
            for place, part in enumerate(parts(db, row)):
                yield Document(number, row["title"] or "", part, "" if place else changed)

    (listed,) = db.execute(
        f"WITH k (n, key) AS ({_KEYS}) SELECT group_concat(n || ' ' || key) FROM k"
    ).fetchone()
    source = Corpus(str(checksum(listed)), lambda: dict(db.execute(_KEYS)), read)
    return open_index(store, database.SEARCH_INDEX, source, wait=wait, download=download)


def by_number(db: sqlite3.Connection, numbers: Sequence[int]) -> dict[int, sqlite3.Row]:
    """The kind, id, title, status, created and text of each."""
    return {row["number"]: row for row in db.execute(_ROWS, [json.dumps(numbers)])}


def parts(db: sqlite3.Connection, row: sqlite3.Row) -> list[str]:
    """A summary or a plan, then the conversation, in pieces small enough to have one subject."""
    paragraphs = (row["text"] or "").split("\n\n")
    if row["kind"] == "session":
        said = (text for turn in db.execute(_TURNS, [row["id"]]) for text in turn if text)
        paragraphs += [text for text in said if text not in (row["text"] or "")]  # a summary quotes some
    length = max(_PART_LENGTH, sum(map(len, paragraphs)) // _MOST_PARTS)
    pieces = [""]
    for paragraph in paragraphs:
        if pieces[-1] and len(pieces[-1]) + len(paragraph) > length:
            pieces.append("")
        pieces[-1] += f"{paragraph}\n\n"
    return pieces
