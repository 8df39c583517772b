"""Starting a new worktree's SQL database and index of sessions from the main checkout's.

All worktrees share one journal, and reading a year of it takes many seconds. The copies are then updated as
usual, so the result is the same.
"""

import os
import sqlite3
from contextlib import closing, suppress
from shutil import copytree

from oakgit import files
from oakgit.database import database
from oakgit.errors import OakError
from oakgit.git.repo import Repo


def copy_from_main_checkout(repo: Repo, db: sqlite3.Connection) -> None:
    """Fill a database that has read no journal yet. If this fails, the journals are read as usual."""
    main = Repo(os.path.dirname(repo.common_dir), repo.common_dir, repo.common_dir)
    # A copy of a read-only index would be read-only too.
    if not os.access(os.path.join(main.root, database.PATH), os.W_OK):
        return
    with suppress(OakError, OSError, sqlite3.Error):
        path = database.location(main)
        theirs, ours = (files.derived_folder(each.root, "index") for each in (main, repo))
        with (
            files.lock(os.path.join(ours, "borrowing.lock")),
            closing(sqlite3.connect(database.uri(path, "mode=ro"), uri=True)) as original,
        ):
            if database.is_usable(path) and database.has_sessions(original) and not database.has_sessions(db):
                original.backup(db)
                database.set_token(db, "files", None)  # so that no hook takes on copying all the memories
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # or a log as large as the database stays
                copytree(
                    os.path.join(theirs, database.SEARCH_INDEX), os.path.join(ours, database.SEARCH_INDEX)
                )
