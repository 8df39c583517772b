"""Copying memories and their transitions into the database.

A file holds only a memory's latest transition, so the earlier ones come from git.
"""

import json
import sqlite3
from typing import Any

from oakgit.git import history
from oakgit.git.repo import Repo
from oakgit.records.anchors import Anchor
from oakgit.records.masking import masked
from oakgit.records.model import Record
from oakgit.sessions import database
from oakgit.sessions.database import put, times
from oakgit.sessions.database.session_rows import PLACE_MEMORIES
from oakgit.store.catalog import Catalog
from oakgit.store.filters import EVERYTHING
from oakgit.store.record_history import record_changes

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
        _follow_history(db, repo, catalog.head())  # read again, or a slow writer could undo a newer one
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
    for event in _transitions(record):
        put(db, "resolution_events", event | {"number": number})


def _transitions(record: Record) -> list[dict[str, Any]]:
    """A row of `resolution_events` for each transition in the record's header."""
    closing = record.resolved if record.status != "active" else None
    return [
        {
            "id": f"{record.id} {action}",
            "observation_id": record.id,
            "action": action,
            "resolved_by_session_id": step.session,
            "superseded_by": record.superseded_by if step is closing else None,
            "reason": step.reason,
            "author": step.by,
        }
        | times("created_at", step.at)
        for action, step in (("reactivated", record.reopened), (record.status, closing))
        if step
    ]


def _follow_history(db: sqlite3.Connection, repo: Repo, head: str | None) -> None:
    """Keep a row for each transition that a commit in the history of `head` removed from its file."""
    old = database.last_token(db, "history")
    if head == old:
        return
    if old and db.execute("SELECT 1 FROM resolution_events WHERE ended_in IS NOT NULL").fetchone():
        if head and (left := history.dropped(repo, old, head)) is not None:
            db.executemany("DELETE FROM resolution_events WHERE ended_in = ?", [[id] for id in left])
        else:
            db.execute("DELETE FROM resolution_events WHERE ended_in IS NOT NULL")
    if head:
        _add_past_transitions(db, repo, [head, f"^{old}"] if old else [head])
    database.set_token(db, "history", head)


def _add_past_transitions(db: sqlite3.Connection, repo: Repo, revisions: list[str]) -> None:
    edits = ("--reverse", "--diff-filter=M")
    for change in record_changes(repo, revisions, *edits, paths=["oak/memories"], fetch=False):
        had_transition = any(key in (change.old_data or b"") for key in (b"resolved:", b"reopened:"))
        if had_transition and change.before and change.after:
            commit, kept = change.commit.id, {_event_key(row) for row in _transitions(change.after)}
            for row in _transitions(masked(change.before)):
                if _event_key(row) not in kept:
                    ended = {"id": f"{row['id']} until {commit[:12]}", "ended_in": commit}
                    put(db, "resolution_events", row | ended)


def _event_key(row: dict[str, Any]) -> tuple[str, str | None]:
    """What stays the same when only a transition's reason is corrected."""
    return row["action"], row.get("created_at")
