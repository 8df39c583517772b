"""Starting a new worktree's SQL database and index of sessions from the main checkout's.

They share one journal, a year of which takes many seconds to read. The copies are then refreshed like any
others, so they are only ever quicker, never different.
"""

import os
import sqlite3
from contextlib import closing, suppress
from shutil import copytree

from oakgit import files
from oakgit.database import database
from oakgit.errors import OakError
from oakgit.git.repo import Repo


def borrow(repo: Repo, db: sqlite3.Connection) -> None:
    """Fill a database that has read no journal yet. Where that can't be done, it reads them itself."""
    main = Repo(os.path.dirname(repo.common_dir), repo.common_dir, repo.common_dir)
    # A copy of a read-only index would be read-only too.
    if not os.access(os.path.join(main.root, database.PATH), os.W_OK):
        return
    with suppress(OakError, OSError, sqlite3.Error):
        path = database.location(main)
        theirs, ours = (files.derived_folder(each.root, "index") for each in (main, repo))
        with (
            files.lock(os.path.join(ours, "borrowing.lock")),
            closing(sqlite3.connect(database.uri(path, "mode=ro"), uri=True)) as donor,
        ):
            if database.is_usable(path) and database.has_sessions(donor) and not database.has_sessions(db):
                donor.backup(db)
                database.set_stamp(db, "files", None)  # so that no hook takes on copying all the memories
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # or a log as large as the database stays
                copytree(
                    os.path.join(theirs, database.SEARCH_INDEX), os.path.join(ours, database.SEARCH_INDEX)
                )
