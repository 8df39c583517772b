"""The SQL database, brought up to date for whoever opens it."""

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
    """The database, level with the journal and, if `records`, the files. Without `wait` it may be behind."""
    if store.source is not None:
        store = Store(store.repo.root)  # there is one database, and it describes the checkout
    db = _current(store, records, wait)
    with _explained(store), closing(db):
        yield db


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


@recovering
def _current(store: Store, records: bool, wait: bool) -> sqlite3.Connection:
    def progress(names: list[str]) -> Iterable[str]:
        return store.progress(names, "Reading sessions", len(names))

    with _explained(store):
        db = database.connect(store.repo, wait=wait)
        try:
            if wait and store.repo.git_dir != store.repo.common_dir and not database.has_sessions(db):
                from oakgit.database.seed import borrow

                borrow(store.repo, db)
            # Whoever waits for the records can also wait for a look at each journal.
            if not journals.refresh(db, store.repo, wait=wait, thorough=wait and records, progress=progress):
                refresh.catch_up(store.repo)
            if records:
                from oakgit.database.rows import memories  # which a search has no use for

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
    mention_stand_in(store)
    with opened(store) as db:
        tables = ("sessions", "activities", "memory_observations")
        counts = [db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables]
        if counts[0]:
            _index_sessions(store, db)
    return Database(os.path.relpath(path, store.repo.root).replace(os.sep, "/"), *counts)


def _index_sessions(store: Store, db: sqlite3.Connection) -> None:
    """Spare the next search this work, which takes seconds for a year of sessions."""
    from oakgit.database.search_index import session_index
    from oakgit.index.engine import IndexBusy

    db.execute("BEGIN")
    with suppress(IndexBusy):
        session_index(store, db, download=False)


def mention_stand_in(store: Store) -> None:
    path = database.location(store.repo)
    if os.path.basename(path) != os.path.basename(database.PATH):
        store.note(
            f"{database.PATH} is OAK's, so it is left alone and oak uses {os.path.basename(path)} beside it."
            f" Run `oak import {database.PATH}` to bring its history in and set it aside."
        )
