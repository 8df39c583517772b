"""Starting the caches of a new worktree or a revision from the main checkout's, which are nearly the same.

A copy is then refreshed like any other cache, so the result is the same as building it.
"""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress

from oakgit import files
from oakgit.errors import OakError
from oakgit.git.ignored_folders import derived_folder
from oakgit.git.repo import Repo
from oakgit.store import tables
from oakgit.store.sources import CommitTree, RecordFiles, WorkingTree


def seed(folder: str, root: str, database: str, copy_database: Callable[[], None], index: str) -> None:
    """Copy a database of the checkout at `root`, then the search index that is made from it into `folder`.

    If anything fails, they are built as usual.
    """
    from shutil import copytree

    with suppress(OakError, OSError, sqlite3.Error):
        # A copy of a read-only index would be read-only too.
        if os.access(files.inside(root, database), os.W_OK):
            copy_database()
            copytree(os.path.join(derived_folder(root, "index"), index), os.path.join(folder, index))


def seed_catalog(folder: str, repo: Repo, source: RecordFiles) -> None:
    """Fill a cache folder that has no catalog yet."""
    is_commit = isinstance(source, CommitTree) and source.repo.root == repo.root
    is_linked_worktree = isinstance(source, WorkingTree) and repo.git_dir != repo.common_dir
    if not (is_commit or is_linked_worktree):
        return
    if any(name.startswith(tables.FILE) for name in os.listdir(folder)):
        return
    root = repo.root if is_commit else os.path.dirname(repo.common_dir)

    def copy() -> None:
        original = os.path.join(derived_folder(root, "index"), tables.FILE)
        _copy_catalog(original, os.path.join(folder, tables.FILE), is_commit)

    seed(folder, root, f".oak/index/{tables.FILE}", copy, "knowledge")


def _copy_catalog(source: str, target: str, is_commit: bool) -> None:
    draft = os.path.join(os.path.dirname(target), f".{os.urandom(6).hex()}{files.DRAFT}")
    try:
        with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(draft)) as db:
            if not tables.are_ours(original, os.stat(source).st_ino):
                raise OakError(f"{source} was not made here.")
            db.execute("PRAGMA synchronous = OFF")
            original.backup(db)
            with db:
                tables.mark_as_ours(db, os.stat(draft).st_ino)
                # Records that depend on history or git's index are parsed again; others only if they differ.
                db.execute(
                    """UPDATE files SET signature = '?', content = NULL
                        WHERE number IN (SELECT number FROM origins UNION SELECT number FROM problems)"""
                )
                db.execute("UPDATE folders SET digest = '?'")
                if is_commit:  # a commit's files are all in one group
                    db.execute("UPDATE files SET folder = ''")
                    db.execute("DELETE FROM folders")
        os.link(draft, target)  # unlike a rename, this fails if another process was first
    finally:
        os.remove(draft)
