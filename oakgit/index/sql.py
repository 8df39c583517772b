"""The SQL database, brought up to date and then read."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from oakgit.errors import OakError, UsageError
from oakgit.index import database, upkeep
from oakgit.index.rows import journals, memories
from oakgit.index.store import Store

_LONGEST_QUERY = 10_000
_DESCRIBING_PRAGMAS = ("table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo")
_ASKING_PRAGMAS = (
    "data_version",
    "journal_mode",
    "user_version",
    "page_size",
    "integrity_check",
    "quick_check",
)
_REFUSED = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_AUTH)


class DamagedDatabase(OakError):
    """The database was unreadable, and has been removed."""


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


@contextmanager
def opened(store: Store, *, records: bool = True, wait: bool = True) -> Iterator[sqlite3.Connection]:
    """The database, level with the journal and, if `records`, the files. Without `wait` it may be behind."""
    if store.source is not None:
        store = Store(store.repo.root)  # there is one database, and it describes the checkout
    try:
        with _explained(store):
            db = _current(store, records, wait)
    except DamagedDatabase:
        with _explained(store):
            db = _current(store, records, wait)
    with _explained(store):
        try:
            yield db
        finally:
            database.close(db)


@contextmanager
def _explained(store: Store) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if not database.is_damage(error):
            raise OakError(f"Can't use {database.PATH}: {error}.") from None
        database.remove(database.location(store.repo))
        raise DamagedDatabase(
            f"{database.PATH} was damaged. Nothing is lost: run the command again."
        ) from None


def _current(store: Store, records: bool, wait: bool) -> sqlite3.Connection:
    def progress(names: list[str]) -> Any:
        return store.progress(names, "Reading sessions", len(names))

    db = database.connect(store.repo) if wait else database.connect(store.repo, upkeep.QUICK_SECONDS)
    try:
        if not journals.refresh(db, store.repo, quick=not wait, progress=progress):
            upkeep.catch_up(store.repo)
        if records:
            stamp, _ = upkeep.glance(store.repo)
            memories.refresh(db, store.repo, store.catalog(), stamp)
    except BaseException:
        db.close()
        raise
    return db


def after_write(store: Store) -> None:
    """Bring the database up to date with a write, which has succeeded whatever happens here."""
    try:
        with opened(store, wait=False):
            pass
    except (OakError, OSError):  # most likely busy with a long build
        upkeep.catch_up(store.repo)


def build_database(store: Store, *, rebuild: bool = False) -> Database:
    """Make `.oak/ci/activities.db` current, for tools that read it directly."""
    path = database.location(store.repo)
    if rebuild:
        database.remove(path)
    _mention_stand_in(store, path)
    with opened(store) as db:
        tables = ("sessions", "activities", "memory_observations")
        counts = [db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables]
    return Database(os.path.relpath(path, store.repo.root).replace(os.sep, "/"), *counts)


def sql(store: Store, query: str) -> Table:
    """The result of one SQL statement, which may only read."""
    if not query.strip() or len(query) > _LONGEST_QUERY:
        raise UsageError(f"Give one SQL statement, of at most {_LONGEST_QUERY:,} characters.")
    try:
        return _ask(store, query)
    except DamagedDatabase:
        return _ask(store, query)


def _ask(store: Store, query: str) -> Table:
    path = database.location(store.repo)
    _mention_stand_in(store, path)
    with opened(store), closing(sqlite3.connect(database.uri(path), uri=True, isolation_level=None)) as db:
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
    # A read-only connection still lets ATTACH create files, and VACUUM INTO is made of an ATTACH.
    allowed = action != sqlite3.SQLITE_ATTACH
    if action == sqlite3.SQLITE_PRAGMA:
        name = (name or "").lower()
        allowed = name in _DESCRIBING_PRAGMAS or (name in _ASKING_PRAGMAS and value is None)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _as_json(value: object) -> object:
    if isinstance(value, float) and abs(value) == float("inf"):
        return str(value)
    return value.hex() if isinstance(value, bytes) else value


def _mention_stand_in(store: Store, path: str) -> None:
    if os.path.basename(path) != os.path.basename(database.PATH):
        store.note(
            f"{database.PATH} is OAK's, so it is left alone and oak uses {os.path.basename(path)} beside it."
            f" Run `oak import {database.PATH}` to bring its history in and set it aside."
        )
