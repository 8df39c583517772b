"""Reading sessions: the list, a session's whole story, and its tool calls."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any

from oakgit import spelling
from oakgit.activity import tools
from oakgit.errors import OakError
from oakgit.index.bounds import check_page
from oakgit.index.database import iso
from oakgit.index.filters import given
from oakgit.index.sql import opened
from oakgit.index.store import Store
from oakgit.prose import shorten

STATUSES = ("active", "completed", "stale")
_LINEAGE_LEVELS = 10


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
class SessionList:
    results: tuple[Session, ...]
    total: int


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
class ActivityList:
    session_id: str
    results: tuple[Activity, ...]
    total: int


@dataclass(frozen=True)
class Batch:
    """A prompt and all that followed from it."""

    number: int
    prompt: str | None
    reply: str | None
    classification: str
    source_type: str
    started_at: str
    ended_at: str | None
    activities: tuple[Activity, ...]


@dataclass(frozen=True)
class Tokens:
    model: str
    input_tokens: int
    """Input that was neither read from the cache nor written to it."""
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Mention:
    """A memory, plan, commit or other session, and how a session is tied to it."""

    id: str
    title: str
    how: str


@dataclass(frozen=True)
class SessionDetail(Session):
    batches: tuple[Batch, ...]
    batch_count: int
    ancestors: tuple[Session, ...]
    """The parent first."""
    children: tuple[Session, ...]
    related: tuple[Mention, ...]
    """`linked` by hand, or `found` by search."""
    memories: tuple[Mention, ...]
    """`wrote`, `resolved` or `superseded`."""
    plans: tuple[Mention, ...]
    commits: tuple[Mention, ...]
    """`made` by this session, or only `during` it."""
    tokens: tuple[Tokens, ...]
    changed_files: tuple[str, ...]


def list_sessions(
    store: Store,
    *,
    limit: int = 10,
    offset: int = 0,
    status: str | None = None,
    agent: str | None = None,
    wait: bool = True,
) -> SessionList:
    """Sessions, the most recently active first. Without `wait`, a long backlog of events is left unread."""
    status = given("status", spelling.choice, status or "all", (*STATUSES, "all"))
    where = "FROM sessions WHERE ? IN ('all', status) AND agent LIKE coalesce(?, '') || '%'"
    with opened(store, records=False, wait=wait) as db:
        page = f"SELECT * {where} ORDER BY last_active_epoch DESC, id LIMIT ? OFFSET ?"
        rows = db.execute(page, [status, agent, *_paging(limit, offset)]).fetchall()
        total = db.execute(f"SELECT count(*) {where}", [status, agent]).fetchone()[0]
    return SessionList(tuple(map(as_session, rows)), total)


def show_session(
    store: Store, id: str, *, limit: int = -1, offset: int = 0, find_related: bool = True
) -> SessionDetail:
    """All that is known of a session. `limit` and `offset` page its prompt batches."""
    from oakgit.agents.sessions.commits import commits_of
    from oakgit.search.sessions import similar_sessions

    with opened(store) as db:
        row = find(db, id)
        id = row["id"]

        def rows(query: str, *more: int) -> list[sqlite3.Row]:
            return db.execute(query, [id, *more]).fetchall()

        batches = rows(
            "SELECT * FROM prompt_batches WHERE session_id = ? ORDER BY id LIMIT ? OFFSET ?", limit, offset
        )
        calls: dict[int, list[Activity]] = {batch["id"]: [] for batch in batches}
        for call in rows("SELECT * FROM activities WHERE session_id = ? ORDER BY id"):
            if call["prompt_batch_id"] in calls:
                calls[call["prompt_batch_id"]].append(_activity(call))
        parents = ancestors(db, row)[:_LINEAGE_LEVELS]
        children = rows("SELECT * FROM sessions WHERE parent_session_id = ? ORDER BY created_at_epoch, id")
        related = [Mention(*found) for found in rows(_LINKED)]
        if find_related:
            known = {id, *(other["id"] for other in parents + children), *(other.id for other in related)}
            related += [Mention(*found, "found") for found in similar_sessions(store, row, known)]
        return SessionDetail(
            **vars(as_session(row)),
            batches=tuple(_batch(batch, calls[batch["id"]]) for batch in batches),
            batch_count=rows("SELECT count(*) FROM prompt_batches WHERE session_id = ?")[0][0],
            ancestors=tuple(map(as_session, parents)),
            children=tuple(map(as_session, children)),
            related=tuple(related),
            memories=tuple(Mention(*found) for found in rows(_MEMORIES)),
            plans=_plans(store, rows(_PLANS)),
            commits=tuple(Mention(*found) for found in commits_of(store.repo, db, row)),
            tokens=tuple(Tokens(*found) for found in rows(_TOKENS)),
            changed_files=tuple(found[0] for found in rows(_CHANGED)),
        )


_LINKED = """SELECT s.id, coalesce(title, ''), 'linked' FROM session_relationships r JOIN sessions s
    ON s.id = iif(session_a_id = ?1, session_b_id, session_a_id) WHERE ?1 IN (session_a_id, session_b_id)
    ORDER BY r.id"""
_MEMORIES = """SELECT id, title, 'wrote' FROM memory_observations WHERE session_id = ?1 UNION ALL
    SELECT id, title, status FROM memory_observations
    WHERE number IN (SELECT number FROM resolution_events WHERE resolved_by_session_id = ?1)
    AND resolved_by_session_id = ?1"""
_PLANS = "SELECT id, title, status FROM captured_plans WHERE session_id = ? ORDER BY created_at"
_TOKENS = """SELECT model, sum(input_tokens), sum(cache_read_tokens), sum(cache_write_tokens),
    sum(output_tokens)
    FROM token_usage WHERE session_id = ? GROUP BY model"""
_CHANGED = "SELECT path FROM session_files WHERE session_id = ? AND edits + creations ORDER BY path"


def session_activity(
    store: Store, id: str, *, tool_name: str | None = None, limit: int = 50, offset: int = 0
) -> ActivityList:
    """A session's latest tool calls, in the order that they were made. `offset` counts back from the last."""
    where = "FROM activities WHERE session_id = ? AND tool_name = coalesce(?, tool_name) COLLATE NOCASE"
    with opened(store, records=False) as db:
        id = find(db, id)["id"]
        values = [id, tools.common_name(tool_name) if tool_name else None]
        page = f"SELECT * {where} ORDER BY id DESC LIMIT ? OFFSET ?"
        rows = db.execute(page, [*values, *_paging(limit, offset)]).fetchall()
        total = db.execute(f"SELECT count(*) {where}", values).fetchone()[0]
    return ActivityList(id, tuple(map(_activity, reversed(rows))), total)


def session_row(store: Store, id: str) -> sqlite3.Row:
    with opened(store, records=False) as db:
        return find(db, id)


def find(db: sqlite3.Connection, id: str) -> sqlite3.Row:
    """The session with that id, or with the only id that begins so."""
    id = id.strip().encode("utf-8", "replace").decode()
    query = "SELECT * FROM sessions WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id LIMIT 4"
    rows: list[sqlite3.Row] = db.execute(query, [id]).fetchall() if id else []
    if not rows:
        raise OakError(f"There is no session {id!r}. `oak sessions` lists them.")
    if len(rows) > 1 and rows[0]["id"] != id:
        raise OakError(f"Several sessions begin with {id!r}: {', '.join(row['id'] for row in rows)}.")
    return rows[0]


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
    return Session(**columns, last_active_at=iso(row["last_active_epoch"]))


def _paging(limit: int, offset: int) -> tuple[int, int]:
    check_page(limit, offset)
    return min(limit, 1 << 62), min(offset, 1 << 62)


def _plans(store: Store, captured: list[sqlite3.Row]) -> tuple[Mention, ...]:
    """Once a plan is shared, its file has the last word."""
    shared = store.catalog().by_id(row["id"] for row in captured)
    return tuple(
        Mention(id, shared[id].title, shared[id].status) if id in shared else Mention(id, title, status)
        for id, title, status in captured
    )


def _batch(row: sqlite3.Row, activities: list[Activity]) -> Batch:
    columns = ("prompt_number", "user_prompt", "response_summary", "classification", "source_type")
    number, prompt, reply, label, source = (row[name] for name in columns)
    return Batch(number, prompt, reply, label, source, row["started_at"], row["ended_at"], tuple(activities))


def _activity(row: sqlite3.Row) -> Activity:
    arguments = json.loads(row["tool_input"] or "null")
    texts = (
        [value for value in arguments.values() if isinstance(value, str)]
        if isinstance(arguments, dict)
        else []
    )
    subject = row["file_path"] or tools.command_of(arguments) or next(iter(texts), "")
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
