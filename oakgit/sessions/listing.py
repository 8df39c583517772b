"""Listing sessions and their tool calls, and finding one by its id."""

import json
import os
import sqlite3
from dataclasses import dataclass
from typing import Any

from oakgit import parsing
from oakgit.errors import OakError
from oakgit.journal import events, tools
from oakgit.prose import shorten
from oakgit.records.model import expand_id
from oakgit.sessions.database.opening import opened, recovering
from oakgit.store.filters import given
from oakgit.store.pages import Page, check_page
from oakgit.store.store import Store

STATUSES = ("active", "completed", "stale")


@dataclass(frozen=True)
class Session:
    id: str
    agent: str
    title: str | None
    summary: str | None
    status: str
    """One of STATUSES. A session is stale when it never ended and has been quiet for an hour."""
    started_at: str
    last_active_at: str
    ended_at: str | None
    prompt_count: int
    tool_count: int
    error_count: int
    origin_type: str
    """planning, investigation, implementation or mixed."""
    parent_session_id: str | None
    parent_session_reason: str | None


@dataclass(frozen=True)
class Activity:
    """A tool call, or a mark in the timeline such as SubagentStart or ContextCompact."""

    tool_name: str
    subject: str
    """The file, command or pattern, in one line."""
    timestamp: str
    duration_ms: int | None
    success: bool
    file_path: str | None
    tool_input: Any
    output: str | None
    error: str | None
    subagent: str | None


@dataclass(frozen=True)
class ActivityList(Page[Activity]):
    session_id: str


@recovering
def list_sessions(
    store: Store,
    *,
    limit: int = 10,
    offset: int = 0,
    status: str | None = None,
    agent: str | None = None,
    wait: bool = True,
) -> Page[Session]:
    """Sessions, the most recently active first. Without `wait`, many new events may be left unread."""
    status = given("status", parsing.choice, status or "all", (*STATUSES, "all"))
    matching = "sessions WHERE ? IN ('all', status) AND agent LIKE coalesce(?, '') || '%'"
    with opened(store, records=False, wait=wait) as db:
        rows, total = _page(db, matching, [status, agent], "last_active_epoch DESC, id", limit, offset)
    return Page(tuple(map(as_session, rows)), total, offset=offset)


@recovering
def session_activity(
    store: Store, id: str, *, tool_name: str | None = None, limit: int = 50, offset: int = 0
) -> ActivityList:
    """A session's latest tool calls, in the order that they were made. `offset` counts back from the last."""
    matching = "activities WHERE session_id = ? AND tool_name = coalesce(?, tool_name) COLLATE NOCASE"
    with opened(store, records=False) as db:
        id = find(db, id)["id"]
        tool = tools.common_name(tool_name) if tool_name else None
        rows, total = _page(db, matching, [id, tool], "id DESC", limit, offset)
    return ActivityList(tuple(map(as_activity, reversed(rows))), total, id)


@recovering
def session_row(store: Store, id: str) -> sqlite3.Row:
    with opened(store, records=False) as db:
        return find(db, id)


def find(db: sqlite3.Connection, id: str) -> sqlite3.Row:
    """The session with that id, or with the only id that begins so."""
    id = id.strip().encode("utf-8", "replace").decode()
    query = "SELECT * FROM sessions WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id LIMIT 4"
    rows: dict[str, sqlite3.Row] = {row["id"]: row for row in db.execute(query, [id])}
    return rows[expand_id(id, rows, "session", "oak sessions")]


def find_by_id_or_title(db: sqlite3.Connection, name: str) -> sqlite3.Row:
    """As `find`, or else the only session whose title contains `name`."""
    try:
        return find(db, name)
    except OakError:
        words = name.strip().casefold()
        rows = db.execute("SELECT id, title FROM sessions WHERE title IS NOT NULL")
        ids = [id for id, title in rows if words and words in title.casefold()]
        if len(ids) > 1:
            raise OakError(
                f"{len(ids)} sessions have {name[:80]!r} in their title. Give more of it."
            ) from None
        if not ids:
            raise
        return find(db, ids[0])


def has_session(store: Store, id: str) -> bool:
    """Whether this clone recorded the session, and still has it."""
    return os.path.exists(events.journal_path(store.repo, id))


def ancestors(db: sqlite3.Connection, row: sqlite3.Row) -> list[sqlite3.Row]:
    line = {row["id"]: row}
    while row["parent_session_id"] not in line:
        row = db.execute("SELECT * FROM sessions WHERE id = ?", [row["parent_session_id"]]).fetchone()
        if row is None:
            break
        line[row["id"]] = row
    return list(line.values())[1:]


def as_session(row: sqlite3.Row) -> Session:
    columns = {name: row[name] for name in Session.__annotations__ if name != "last_active_at"}
    return Session(**columns, last_active_at=parsing.stamp(row["last_active_epoch"]))


def _page(
    db: sqlite3.Connection, matching: str, values: list[str | None], order: str, limit: int, offset: int
) -> tuple[list[sqlite3.Row], int]:
    """One page of rows, and how many there are in all. `matching` is a table and its WHERE clause."""
    check_page(limit, offset)
    bounds = min(limit, 1 << 62), min(offset, 1 << 62)
    rows = db.execute(f"SELECT * FROM {matching} ORDER BY {order} LIMIT ? OFFSET ?", [*values, *bounds])
    return rows.fetchall(), db.execute(f"SELECT count(*) FROM {matching}", values).fetchone()[0]


def as_activity(row: sqlite3.Row) -> Activity:
    arguments = json.loads(row["tool_input"] or "null")
    values = arguments.values() if isinstance(arguments, dict) else ()
    texts = (value for value in values if isinstance(value, str))
    subject = row["file_path"] or tools.command_of(arguments) or next(texts, "")
    return Activity(
        tool_name=row["tool_name"],
        subject=shorten(subject, 120),
        timestamp=row["timestamp"],
        duration_ms=row["duration_ms"],
        success=bool(row["success"]),
        file_path=row["file_path"],
        tool_input=arguments,
        output=row["tool_output_summary"],
        error=row["error_message"],
        subagent=row["subagent"],
    )
