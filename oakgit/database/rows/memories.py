"""Keeping the database's memories level with the catalog."""

import json
import sqlite3
from typing import Any

from oakgit.database import database
from oakgit.database.database import put, times
from oakgit.database.rows import resolutions
from oakgit.database.rows.sessions import PLACE_MEMORIES
from oakgit.git.repo import Repo
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.store.catalog import Catalog
from oakgit.store.filters import EVERYTHING

_THOSE = "number IN (SELECT value FROM json_each(?))"
_SEARCHED = f"number, observation, context FROM memory_observations WHERE {_THOSE}"
_AT_ONCE = 2000


def refresh(db: sqlite3.Connection, repo: Repo, catalog: Catalog, token: str) -> None:
    """Copy what has changed in the catalog. `token` is the files' state from before it looked."""
    version = catalog.version
    known = [database.last_token(db, name) for name in ("catalog", "files", "history")]
    if known == [version, token, catalog.head()]:
        return
    with db:
        db.execute("BEGIN IMMEDIATE")
        resolutions.follow(db, repo, catalog.head())  # asked again, or a slow writer could undo a newer one
        if changes := catalog.changed_since(database.last_token(db, "catalog")):
            changed, gone = changes
            _delete(db, [*changed, *gone])
            _add(db, changed)
        else:
            _delete(db, [number for (number,) in db.execute("SELECT number FROM memory_observations")])
            numbers = catalog.numbers(EVERYTHING)
            for start in range(0, len(numbers), _AT_ONCE):
                _add(db, catalog.by_number(numbers[start : start + _AT_ONCE]))
        database.set_token(db, "catalog", version)
        database.set_token(db, "files", token)


def _delete(db: sqlite3.Connection, numbers: list[int]) -> None:
    those = [json.dumps(numbers)]
    columns = "memories_fts, rowid, observation, context"
    db.execute(f"INSERT INTO memories_fts ({columns}) SELECT 'delete', {_SEARCHED}", those)
    for table in ("memory_observations", "resolution_events"):
        db.execute(f"DELETE FROM {table} WHERE {_THOSE}", those)


def _add(db: sqlite3.Connection, records: dict[int, Record]) -> None:
    for number, record in records.items():
        if record.kind == "memory":
            _insert(db, number, record)
    those = [json.dumps(list(records))]
    db.execute(f"INSERT INTO memories_fts (rowid, observation, context) SELECT {_SEARCHED}", those)
    db.execute(f"{PLACE_MEMORIES} +session_id IS NOT NULL AND {_THOSE}", those)


def _insert(db: sqlite3.Connection, number: int, record: Record) -> None:
    paths = [Anchor.parse(anchor).path for anchor in record.files]
    stated = {name: value for name, value in record.extra.items() if isinstance(value, str)}
    row: dict[str, Any] = {
        "number": number,
        "id": record.id,
        "session_id": record.session,
        "observation": record.text,
        "memory_type": record.type,
        "context": record.context or next(iter(record.files), None),
        "tags": ",".join(record.tags) or None,
        "file_path": next(iter(paths), None),
        "files": json.dumps(paths, ensure_ascii=False),
        "stated_origin_type": stated.get("session_origin_type"),
        "session_origin_type": stated.get("session_origin_type"),
        "origin_type": stated.get("origin_type", "agent_created"),
    }
    for name in ("importance", "status", "superseded_by", "title", "path", "author", "agent", "archived"):
        row[name] = getattr(record, name)
    if record.status != "active" and (closing := record.resolved):
        row |= {"resolved_by_session_id": closing.session, "resolved_at": closing.at}
        row |= {"resolved_by": closing.by, "resolution_reason": closing.reason}
    put(db, "memory_observations", row | times("created_at", record.created))
    for event in resolutions.stated(record):
        put(db, "resolution_events", event | {"number": number})
