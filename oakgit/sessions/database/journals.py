"""Updating the database's sessions, runs and schedules from the journal."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable

from oakgit import files
from oakgit.git.repo import Repo
from oakgit.journal import events, presence, tasks
from oakgit.sessions import database
from oakgit.sessions.database import put, session_rows, times

Progress = Callable[[list[str]], Iterable[str]]

_KNOWN = "SELECT name, stat_key, offset FROM journals"
_QUICK_BYTES = 2 << 20
_TRANSACTION_SECONDS = 0.5
_OPENING_BYTES = 48
"""A journal whose first bytes differ has been replaced."""


def refresh(
    db: sqlite3.Connection, repo: Repo, *, wait: bool, stat_all: bool = False, progress: Progress = iter
) -> bool:
    """Read what is new in the journal. Without `wait`, give False instead if that would be slow.

    Only running sessions' journals are checked, unless the folder has changed, an hour has passed, or
    `stat_all` is set.
    """
    folder = events.folder(repo)
    running = [f"{name}.jsonl" for name in presence.file_names(repo)]
    token = f"{files.stat_key(folder)} {time.time() // 3600}"
    folder_changed = token != database.last_token(db, "sessions")
    changed, gone, unread = _differences(db, folder, None if folder_changed or stat_all else running)
    if unread > _QUICK_BYTES and not wait:
        return False
    # Transactions are short, so that a hook can write in the middle of a long build.
    began = 0.0
    for name in progress(sorted([*changed, *gone])):
        if not db.in_transaction:
            db.execute("BEGIN IMMEDIATE")
            began = time.monotonic()
        _read_journal(db, folder, name)
        if time.monotonic() - began > _TRANSACTION_SECONDS:
            db.commit()
    db.commit()
    if folder_changed:
        database.set_token(db, "sessions", token)
    _refresh_tasks(db, repo)
    idle = "FROM sessions WHERE status = 'active' AND last_active_epoch < ?"
    limit = [time.time() - presence.STALE_SECONDS]
    if db.execute(f"SELECT 1 {idle}", limit).fetchone():
        db.execute(f"UPDATE sessions SET status = 'stale' WHERE id IN (SELECT id {idle})", limit)
    if gone:
        _purge_deleted(db)
        database.drop_search_index(repo.root)
    return True


def _differences(
    db: sqlite3.Connection, folder: str, names: list[str] | None
) -> tuple[list[str], set[str], int]:
    """Among `names`, or all journals: those that changed, those deleted, and the bytes of work."""
    if names is None:
        names = os.listdir(folder) if os.path.isdir(folder) else []
        rows = db.execute(_KNOWN).fetchall()
    else:
        those = f"{_KNOWN} WHERE name IN (SELECT value FROM json_each(?))"
        rows = db.execute(those, [json.dumps(names)]).fetchall()
    known, offsets = ({row["name"]: row[column] for row in rows} for column in ("stat_key", "offset"))
    stat_keys = ((name, files.stat_key(f"{folder}/{name}")) for name in names if name.endswith(".jsonl"))
    now = {name: stat_key for name, stat_key in stat_keys if stat_key}
    changed = [name for name, stat_key in now.items() if stat_key != known.get(name)]
    gone = known.keys() - now.keys()
    unread = sum(abs(_size(now[name]) - offsets.get(name, 0)) for name in changed)
    return changed, gone, unread + (sum(offsets.values()) if gone else 0)  # a purge rewrites all text


def _size(stat_key: str | None) -> int:
    return int(stat_key.partition(" ")[0]) if stat_key else 0


def _read_journal(db: sqlite3.Connection, folder: str, name: str) -> None:
    """Add a journal's new events, or erase its session if the file is gone."""
    path = os.path.join(folder, name)
    stat_key = files.stat_key(path)
    try:
        with open(path, "rb") as file:
            opening = file.read(_OPENING_BYTES)
    except FileNotFoundError:
        opening = None
    before = db.execute(
        "SELECT j.*, last_active_epoch FROM journals j LEFT JOIN sessions s ON s.id = session_id"
        " WHERE name = ?",
        [name],
    ).fetchone()
    session = None
    if before and before["opening"] == opening and before["last_active_epoch"]:
        entries, offset = events.read_file(path, before["offset"])
        activity_times = [entry["at"] for entry in entries if entry["kind"] not in session_rows.ANNOTATIONS]
        shrunk = _size(stat_key) < before["offset"]
        if min(activity_times, default=1e18) >= before["last_active_epoch"] and not shrunk:
            session = before["session_id"]
    if not session:  # new, replaced or out of order: start again
        if before:
            session_rows.erase(db, before["session_id"])
            db.execute("DELETE FROM journals WHERE name = ?", [name])
        entries, offset = events.read_file(path)
        session = events.session_of(entries)
    if opening is None:
        return
    db.execute("SAVEPOINT journal")
    try:
        if session:
            session_rows.SessionRows(db, session).add(entries)
    except (LookupError, TypeError, AttributeError, sqlite3.ProgrammingError, sqlite3.IntegrityError):
        db.execute("ROLLBACK TO journal")  # a malformed journal loses only its own session
    db.execute("RELEASE journal")
    row = {"name": name, "stat_key": stat_key, "session_id": session, "opening": opening, "offset": offset}
    put(db, "journals", row)


def _purge_deleted(db: sqlite3.Connection) -> None:
    """Leave no word of a deleted session in the full-text index or the write-ahead log."""
    db.execute("INSERT INTO activities_fts (activities_fts) VALUES ('optimize')")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _refresh_tasks(db: sqlite3.Connection, repo: Repo) -> None:
    stat_key = str([files.stat_key(tasks.path(repo, name)) for name in ("runs", "schedules")])
    if stat_key == database.last_token(db, "tasks"):
        return
    db.execute("BEGIN IMMEDIATE")
    db.execute("DELETE FROM agent_runs")
    db.execute("DELETE FROM agent_schedules")
    for id, run in tasks.runs(repo).items():
        row = {"id": id, "agent_name": run["task"], "files_modified": json.dumps(run.get("files", []))}
        row |= {
            name: run[name] for name in ("task", "status", "result", "error", "started_by") if name in run
        }
        row |= times("created_at", run["created"]) | times("started_at", run["created"])
        put(db, "agent_runs", row | times("completed_at", run.get("completed")))
    for task, schedule in tasks.schedules(repo).items():
        row = {"task_name": task, "enabled": schedule["enabled"], "cron_expression": schedule["cron"]}
        row |= {name: schedule[name] for name in ("description", "last_run_id") if name in schedule}
        row |= times("created_at", schedule["created"]) | times("updated_at", schedule["updated"])
        row |= times("next_run_at", schedule["next_run"] if schedule["enabled"] else None)
        put(db, "agent_schedules", row | times("last_run_at", schedule.get("last_run")))
    database.set_token(db, "tasks", stat_key)
    db.commit()
