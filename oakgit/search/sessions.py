"""Searching what is private: sessions, and plans that haven't been shared."""

from __future__ import annotations

import hashlib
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
_EVERYTHING = """
    SELECT 'session' AS kind, id, title, status, started_at AS created, summary AS text,
        prompt_count || ' ' || (SELECT offset FROM journals WHERE session_id = sessions.id) AS state
    FROM sessions WHERE title IS NOT NULL OR summary IS NOT NULL
    UNION ALL SELECT 'plan', id, title, status, created_at, content, '' FROM captured_plans"""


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
        rows = {_hash(row["kind"], row["id"]): row for row in db.execute(_EVERYTHING)}
        wanted = {number: row for number, row in rows.items() if row["kind"] in kinds}
        if plans := [number for number, row in wanted.items() if row["kind"] == "plan"]:
            shared = shared_plan_ids(store.catalog(wait=wait))
            for number in plans:
                if rows[number]["id"] in shared or not (include_closed or rows[number]["status"] == "active"):
                    del wanted[number]
        if not wanted:
            return []

        from oakgit.index.engine import Source, open_index
        from oakgit.search import hits
        from oakgit.search.ranking import rank

        def read(numbers: Sequence[int]) -> Iterator[Document]:
            return (part for number in numbers for part in _parts(db, number, rows[number]))

        keys = {n: _hash(row["id"], row["title"], row["text"], row["state"]) for n, row in rows.items()}
        index = open_index(store, SEARCH_INDEX, Source(str(_hash(keys)), lambda: keys, read), wait=wait)
        found = []
        for match in rank(index, query, allowed=wanted.keys(), limit=limit, mode=mode):
            row = rows[match.number]
            text = list(read([match.number]))[match.part :][:1]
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


def _parts(db: sqlite3.Connection, number: int, row: sqlite3.Row) -> Iterator[Document]:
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
        Document(number, row["title"] or "", part, "" if place else files) for place, part in enumerate(parts)
    )
