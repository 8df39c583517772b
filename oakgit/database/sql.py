"""Opening the SQL database: bringing it up to date first, and rebuilding it if it is damaged."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import wraps
from typing import ParamSpec, TypeVar

from oakgit.database import database, refresh
from oakgit.database.rows import journals
from oakgit.errors import OakError
from oakgit.store.change_token import memories_token
from oakgit.store.store import Store

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class DamagedDatabase(OakError):
    """The database was unreadable, and has been removed."""


@dataclass(frozen=True)
class Database:
    path: str
    sessions: int
    activities: int
    memories: int


def recovering(operation: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run once more, on a new database, if a query meets damage: a bad page shows only when it is read."""

    @wraps(operation)
    def run(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        try:
            return operation(*arguments, **named)
        except DamagedDatabase:
            return operation(*arguments, **named)

    return run


@contextmanager
def opened(store: Store, *, records: bool = True, wait: bool = True) -> Iterator[sqlite3.Connection]:
    """The database, updated from the journal and, if `records`, the memories. Without `wait` it may lag."""
    if store.source is not None:
        store = Store(store.repo.root)  # there is one database, and it describes the checkout
    db = _connect_and_update(store, records, wait)
    with _as_oak_errors(store), closing(db):
        yield db


@contextmanager
def _as_oak_errors(store: Store) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if not database.is_damage(error):
            raise OakError(f"Can't use {database.PATH}: {error}.") from None
        database.remove(database.location(store.repo))
        raise DamagedDatabase(
            f"{database.PATH} was damaged. Nothing is lost: run the command again."
        ) from None


@recovering
def _connect_and_update(store: Store, records: bool, wait: bool) -> sqlite3.Connection:
    def progress(names: list[str]) -> Iterable[str]:
        return store.progress(names, "Reading sessions", len(names))

    with _as_oak_errors(store):
        db = database.connect(store.repo, wait=wait)
        try:
            if wait and store.repo.git_dir != store.repo.common_dir and not database.has_sessions(db):
                from oakgit.database.seed import copy_from_main_checkout

                copy_from_main_checkout(store.repo, db)
            # A blocking call stats every journal. Other calls stat only those of running sessions.
            if not journals.refresh(db, store.repo, wait=wait, stat_all=wait and records, progress=progress):
                refresh.catch_up(store.repo)
            if records:
                from oakgit.database.rows import memories  # slow to import, and a search doesn't need it

                token, _ = memories_token(store.repo)
                memories.refresh(db, store.repo, store.catalog(), token)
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
        refresh.catch_up(store.repo)


@recovering
def build_database(store: Store, *, rebuild: bool = False) -> Database:
    """Make `.oak/ci/activities.db` current, for tools that read it directly."""
    path = database.location(store.repo)
    if rebuild:
        database.remove(path)
    mention_fallback(store)
    with opened(store) as db:
        tables = ("sessions", "activities", "memory_observations")
        counts = [db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables]
        if counts[0]:
            _index_sessions(store, db)
    return Database(os.path.relpath(path, store.repo.root).replace(os.sep, "/"), *counts)


def _index_sessions(store: Store, db: sqlite3.Connection) -> None:
    """Index now, so that the next search doesn't wait. A year of sessions takes seconds."""
    from oakgit.database.search_index import session_index
    from oakgit.index.engine import IndexBusy

    db.execute("BEGIN")
    with suppress(IndexBusy):
        session_index(store, db, download=False)


def mention_fallback(store: Store) -> None:
    path = database.location(store.repo)
    if os.path.basename(path) != os.path.basename(database.PATH):
        store.note(
            f"{database.PATH} is OAK's, so it is left alone and oak uses {os.path.basename(path)} beside it."
            f" Run `oak import {database.PATH}` to bring its history in and set it aside."
        )
