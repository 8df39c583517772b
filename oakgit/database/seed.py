"""Starting a new worktree's SQL database and index of sessions from the main checkout's.

All worktrees share one journal, and reading a year of it takes many seconds.
"""

import os
import sqlite3
from contextlib import closing

from oakgit import files
from oakgit.database import database
from oakgit.errors import OakError
from oakgit.git.ignored_folders import derived_folder
from oakgit.git.repo import Repo
from oakgit.store.seed_cache import seed


def copy_from_main_checkout(repo: Repo, db: sqlite3.Connection) -> None:
    """Fill a database that has read no journal yet. If this fails, the journals are read as usual."""
    main = Repo(os.path.dirname(repo.common_dir), repo.common_dir, repo.common_dir)
    folder = derived_folder(repo.root, "index")

    def copy() -> None:
        path = database.location(main)
        with (
            files.lock(os.path.join(folder, "borrowing.lock")),
            closing(sqlite3.connect(database.uri(path, "mode=ro"), uri=True)) as original,
        ):
            if not (database.is_usable(path) and database.has_sessions(original)) or database.has_sessions(
                db
            ):
                raise OakError("There is nothing to copy.")
            original.backup(db)
            database.set_token(db, "files", None)  # so that no hook takes on copying all the memories
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # or a log as large as the database stays

    seed(folder, main.root, database.PATH, copy, database.SEARCH_INDEX)
