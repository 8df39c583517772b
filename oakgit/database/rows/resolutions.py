"""The table `resolution_events`. A file holds only a memory's latest transition; git has the earlier ones."""

import sqlite3
from typing import Any

from oakgit.database import database
from oakgit.database.database import put, times
from oakgit.git import history
from oakgit.git.repo import Repo
from oakgit.records.masking import masked
from oakgit.records.model import Record
from oakgit.store.record_history import record_changes


def stated(record: Record) -> list[dict[str, Any]]:
    """A row for each transition in the record's header."""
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


def follow(db: sqlite3.Connection, repo: Repo, head: str | None) -> None:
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
        _add(db, repo, [head, f"^{old}"] if old else [head])
    database.set_token(db, "history", head)


def _add(db: sqlite3.Connection, repo: Repo, revisions: list[str]) -> None:
    edits = ("--reverse", "--diff-filter=M")
    for change in record_changes(repo, revisions, *edits, paths=["oak/memories"], fetch=False):
        had_transition = any(key in (change.old_data or b"") for key in (b"resolved:", b"reopened:"))
        if had_transition and change.before and change.after:
            commit, kept = change.commit.id, {_event_key(row) for row in stated(change.after)}
            for row in stated(masked(change.before)):
                if _event_key(row) not in kept:
                    ended = {"id": f"{row['id']} until {commit[:12]}", "ended_in": commit}
                    put(db, "resolution_events", row | ended)


def _event_key(row: dict[str, Any]) -> tuple[str, str | None]:
    """What stays the same when only a transition's reason is corrected."""
    return row["action"], row.get("created_at")
