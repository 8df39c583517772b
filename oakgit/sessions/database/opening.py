"""Opening the SQL database: bringing it up to date first, and rebuilding it if it is damaged."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

from oakgit import files
from oakgit.errors import OakError
from oakgit.git.ignored_folders import derived_folder
from oakgit.git.repo import Repo
from oakgit.sessions import database
from oakgit.sessions.database import journals, refresh
from oakgit.store.change_token import memories_token
from oakgit.store.seed_cache import seed
from oakgit.store.store import Store

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class DamagedDatabase(OakError):
    """The database was unreadable, and has been removed."""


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
                _copy_from_main_checkout(store.repo, db)
            # A blocking call stats every journal. Other calls stat only those of running sessions.
            if not journals.refresh(db, store.repo, wait=wait, stat_all=wait and records, progress=progress):
                refresh.catch_up(store.repo)
            if records:
                from oakgit.sessions.database import memory_rows  # slow, and a search doesn't need it

                token, _ = memories_token(store.repo)
                memory_rows.refresh(db, store.repo, store.catalog(), token)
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


def _copy_from_main_checkout(repo: Repo, db: sqlite3.Connection) -> None:
    """Start a new worktree from the main checkout's copy, since reading a year of journals is slow."""
    main = Repo(os.path.dirname(repo.common_dir), repo.common_dir, repo.common_dir)
    folder = derived_folder(repo.root, "index")

    def copy() -> None:
        path = database.location(main)
        with (
            files.lock(os.path.join(folder, "borrowing.lock")),
            closing(sqlite3.connect(database.uri(path, "mode=ro"), uri=True)) as original,
        ):
            is_ready = database.is_usable(path) and database.has_sessions(original)
            if not is_ready or database.has_sessions(db):
                raise OakError("There is nothing to copy.")
            original.backup(db)
            database.set_token(db, "files", None)  # so that no hook takes on copying all the memories
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # or a log as large as the database stays

    seed(folder, main.root, database.PATH, copy, database.SEARCH_INDEX)
