"""Searching what is private: sessions, and plans that haven't been shared."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from oakgit.index.database import SEARCH_INDEX
from oakgit.index.sql import opened

if TYPE_CHECKING:
    from oakgit.index.catalog import Catalog
    from oakgit.index.engine import Document
    from oakgit.index.store import Store
    from oakgit.search.hits import Hit

_PART_LENGTH = 2000
_MOST_PARTS = 12
_REPLY_LENGTH = 600
_MOST_RELATED = 5
_EVERYTHING = """(
    SELECT rowid * 2 AS number, 'session' AS kind, id, title, status, started_at AS created, summary AS text,
        prompt_count || ' ' || (SELECT offset FROM journals WHERE session_id = sessions.id) AS state
    FROM sessions WHERE title IS NOT NULL OR summary IS NOT NULL
    UNION ALL SELECT rowid * 2 + 1, 'plan', id, title, status, created_at, content, '' FROM captured_plans)"""
_CHOSEN = f"SELECT * FROM {_EVERYTHING} WHERE number IN (SELECT value FROM json_each(?))"
# All of it comes from the journals, but a database that was built again may number it otherwise.
_VERSION = """SELECT (SELECT group_concat(stamp) FROM journals),
    (SELECT group_concat(rowid || id) FROM sessions),
    (SELECT group_concat(rowid || id) FROM captured_plans)"""


def session_hits(
    store: Store,
    query: str,
    *,
    kinds: Collection[str] = ("session",),
    include_closed: bool = False,
    limit: int = 10,
    mode: str = "hybrid",
    wait: bool = True,
) -> list[Hit]:
    """Matches of `kinds`: `session`, `plan` or both. A shared plan is left to the knowledge index."""
    with opened(store, records=False, wait=wait) as db:
        db.execute("BEGIN")  # one state of the database, whatever hooks add meanwhile
        shared = shared_plan_ids(store.catalog(wait=wait)) if "plan" in kinds else set()
        wanted = [
            number
            for number, kind, id, status in db.execute(f"SELECT number, kind, id, status FROM {_EVERYTHING}")
            if kind in kinds
            and (kind == "session" or (id not in shared and (include_closed or status == "active")))
        ]
        if not wanted:
            return []

        from oakgit.index.engine import Source, open_index
        from oakgit.search import hits
        from oakgit.search.ranking import rank

        def keys() -> dict[int, int]:
            everything = db.execute(f"SELECT number, id, title, text, state FROM {_EVERYTHING}")
            return {number: _hash(*facts) for number, *facts in everything}

        def read(numbers: Sequence[int]) -> Iterator[Document]:
            return (
                part
                for row in db.execute(_CHOSEN, [json.dumps(numbers)]).fetchall()
                for part in _parts(db, row)
            )

        version = str(_hash(*db.execute(_VERSION).fetchone()))
        index = open_index(store, SEARCH_INDEX, Source(version, keys, read), wait=wait)
        matches = rank(index, query, allowed=wanted, limit=limit, mode=mode)
        rows = {
            row["number"]: row
            for row in db.execute(_CHOSEN, [json.dumps([match.number for match in matches])])
        }
        found = []
        for match in matches:
            row = rows[match.number]
            text = list(_parts(db, row))[match.part :][:1]
            facts = {name: row[name] for name in ("id", "status", "kind", "created")}
            snippet = hits.snippet(text[0].body if text else "", query)
            found.append(
                hits.hit(match, path="", title=row["title"] or "", type=row["kind"], snippet=snippet, **facts)
            )
        return found


def shared_plan_ids(catalog: Catalog) -> set[str]:
    return {id for (id,) in catalog.rows("SELECT id FROM records WHERE kind = 'plan'")}


def similar_sessions(store: Store, session: sqlite3.Row, known: Collection[str]) -> list[tuple[str, str]]:
    """The id and title of sessions on the same subject, other than those already `known`."""
    if not session["title"]:
        return []
    found = session_hits(store, session["title"], limit=_MOST_RELATED + len(known))
    found = [hit for hit in found if hit.id not in known and hit.relevance != "low"]
    return [(hit.id, hit.title) for hit in found[:_MOST_RELATED]]


def _hash(*facts: object) -> int:
    return int.from_bytes(hashlib.blake2b(ascii(facts).encode(), digest_size=8).digest()) >> 1


def _parts(db: sqlite3.Connection, row: sqlite3.Row) -> Iterator[Document]:
    """A summary or a plan, then the conversation, in pieces small enough to have one subject."""
    from oakgit.index.engine import Document

    paragraphs, files = (row["text"] or "").split("\n\n"), ""
    if row["kind"] == "session":
        query = f"""SELECT substr(user_prompt, 1, {_PART_LENGTH}), substr(response_summary, 1,
            {_REPLY_LENGTH})
            FROM prompt_batches WHERE session_id = ? ORDER BY id"""
        paragraphs += [text for texts in db.execute(query, [row["id"]]) for text in texts if text]
        changed = "SELECT path FROM session_files WHERE session_id = ? AND edits + creations LIMIT 50"
        files = " ".join(path for (path,) in db.execute(changed, [row["id"]]))
    length = max(_PART_LENGTH, sum(map(len, paragraphs)) // _MOST_PARTS)
    parts = [""]
    for paragraph in paragraphs:
        if parts[-1] and len(parts[-1]) + len(paragraph) > length:
            parts.append("")
        parts[-1] += f"{paragraph}\n\n"
    return (
        Document(row["number"], row["title"] or "", part, "" if place else files)
        for place, part in enumerate(parts)
    )
