"""The SQL database for its users: running a statement that only reads, and building it for other tools."""

import os
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from oakgit.errors import OakError, UsageError
from oakgit.sessions import database
from oakgit.sessions.database.opening import opened, recovering
from oakgit.store.store import Store

SCHEMA = """SELECT t.name AS "table", c.name AS "column", c.type
    FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND t.name NOT GLOB '*_fts_*'
    AND t.name NOT IN ('journals', 'change_tokens')"""
"""Lists the tables that are meant for users, a row for each column."""

_LONGEST_QUERY = 10_000
_SCHEMA_PRAGMAS = ("table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo")
# Allowed only without an argument, which would set most of them.
_VALUE_PRAGMAS = "data_version journal_mode user_version page_size integrity_check quick_check"
_REFUSED = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_AUTH)


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]


@dataclass(frozen=True)
class Database:
    path: str
    sessions: int
    activities: int
    memories: int


def sql(store: Store, query: str) -> Table:
    """The result of one SQL statement, which may only read."""
    if not query.strip() or len(query) > _LONGEST_QUERY:
        raise UsageError(f"Give one SQL statement, of at most {_LONGEST_QUERY:,} characters.")
    _mention_fallback(store)
    return _run(store, query)


@recovering
def _run(store: Store, query: str) -> Table:
    # No second, read-only connection: a rebuild may have put a half-filled file at the path by then.
    with opened(store) as db:
        db.execute("PRAGMA query_only = ON")
        db.set_authorizer(_authorize)
        db.set_progress_handler(lambda: 0, 100_000)  # lets Ctrl-C through
        db.text_factory = lambda data: data.decode("utf-8", "replace")
        try:
            cursor = db.execute(query)
            rows = tuple(tuple(map(_as_json, row)) for row in cursor)
        except (sqlite3.Error, ValueError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_CORRUPT:
                raise
            if code in _REFUSED:
                raise OakError(
                    "oak sql only reads. Change knowledge with oak's commands, or in its files."
                ) from None
            hint = " `oak sql --schema` lists the tables and columns." if "no such" in str(error) else ""
            raise OakError(f"SQL: {str(error).rstrip('.')}.{hint}") from None
        return Table(tuple(column[0] for column in cursor.description or ()), rows)


def _authorize(action: int, name: str | None, value: str | None, *_: object) -> int:
    # `query_only` still lets ATTACH create files, and VACUUM INTO is made of an ATTACH.
    allowed = action != sqlite3.SQLITE_ATTACH
    if action == sqlite3.SQLITE_PRAGMA:
        name = (name or "").lower()
        allowed = name in _SCHEMA_PRAGMAS or (name in _VALUE_PRAGMAS.split() and value is None)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _as_json(value: object) -> object:
    if isinstance(value, float) and abs(value) == float("inf"):
        return str(value)
    return value.hex() if isinstance(value, bytes) else value


@recovering
def build_database(store: Store, *, rebuild: bool = False) -> Database:
    """Make `.oak/ci/activities.db` current, for tools that read it directly."""
    path = database.location(store.repo)
    if rebuild:
        database.remove(path)
    _mention_fallback(store)
    with opened(store) as db:
        tables = ("sessions", "activities", "memory_observations")
        counts = [db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables]
        if counts[0]:
            _index_sessions(store, db)
    return Database(os.path.relpath(path, store.repo.root).replace(os.sep, "/"), *counts)


def _index_sessions(store: Store, db: sqlite3.Connection) -> None:
    """Index now, so that the next search doesn't wait. A year of sessions takes seconds."""
    from oakgit.index.engine import IndexBusy
    from oakgit.sessions.database.search_index import session_index

    db.execute("BEGIN")
    with suppress(IndexBusy):
        session_index(store, db, download=False)


def _mention_fallback(store: Store) -> None:
    path = database.location(store.repo)
    if os.path.basename(path) != os.path.basename(database.PATH):
        store.note(
            f"{database.PATH} is OAK's, so it is left alone and oak uses {os.path.basename(path)} beside it."
            f" Run `oak import {database.PATH}` to bring its history in and set it aside."
        )
