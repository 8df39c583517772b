"""Searching what is private: sessions, and plans that haven't been shared."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from oakgit.sessions.database.opening import opened, recovering
from oakgit.store.filters import EVERYTHING

if TYPE_CHECKING:
    from oakgit.search.hits import Hit
    from oakgit.store.catalog import Catalog
    from oakgit.store.store import Store

_MOST_RELATED = 5
_SESSIONS = "SELECT json_group_array(rowid * 2) FROM sessions WHERE text_key NOT NULL"
_PLANS = "SELECT rowid * 2 + 1, id FROM captured_plans WHERE ? OR status = 'active'"


@recovering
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
        wanted = json.loads(db.execute(_SESSIONS).fetchone()[0]) if "session" in kinds else []
        if "plan" in kinds and (plans := db.execute(_PLANS, [include_closed]).fetchall()):
            shared = shared_plan_ids(store.catalog(wait=wait))
            wanted += [number for number, id in plans if id not in shared]
        if not wanted:
            return []

        from oakgit.search import hits
        from oakgit.search.ranking import rank
        from oakgit.sessions.database import search_index

        index = search_index.session_index(store, db, wait=wait)
        matches = rank(index, query, allowed=wanted, limit=limit, mode=mode)
        rows = search_index.by_number(db, [match.number for match in matches])
        found = []
        for match in matches:
            row = rows[match.number]
            snippet = hits.snippet("".join(search_index.parts(db, row)[match.part :][:1]), query)
            facts = {name: row[name] for name in ("id", "status", "kind", "created")}
            found.append(
                hits.hit(match, path="", title=row["title"] or "", type=row["kind"], snippet=snippet, **facts)
            )
        return found


def shared_plan_ids(catalog: Catalog) -> set[str]:
    return {id for id, *_ in catalog.titles(replace(EVERYTHING, kinds=("plan",)))}


def similar_sessions(store: Store, session: sqlite3.Row, known: Collection[str]) -> list[tuple[str, str]]:
    """The id and title of sessions on the same subject, other than those already `known`."""
    if not session["title"]:
        return []
    found = session_hits(store, session["title"], limit=_MOST_RELATED + len(known))
    found = [hit for hit in found if hit.id not in known and hit.relevance != "low"]
    return [(hit.id, hit.title) for hit in found[:_MOST_RELATED]]
