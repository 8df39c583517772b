"""Starting the index of a revision or a new worktree from the main checkout's, which is nearly the same.

The copy is then refreshed like any other index, so it is only ever quicker, never different.
"""

import os
import sqlite3
from contextlib import closing, suppress

from oakgit import files
from oakgit.errors import OakError
from oakgit.git.repo import Repo
from oakgit.store import tables
from oakgit.store.sources import CommitTree, Source, WorkingTree

_SEARCH_INDEX = "knowledge"


def seed(folder: str, repo: Repo, source: Source) -> None:
    """Fill a cache folder that has no catalog yet. Where that can't be done, it is built from the files."""
    is_commit = isinstance(source, CommitTree) and source.repo.root == repo.root
    is_linked_worktree = isinstance(source, WorkingTree) and repo.git_dir != repo.common_dir
    if not (is_commit or is_linked_worktree):
        return
    if any(name.startswith(tables.FILE) for name in os.listdir(folder)):
        return
    from shutil import copytree

    root = repo.root if is_commit else os.path.dirname(repo.common_dir)
    with suppress(OakError, OSError, sqlite3.Error):
        # A copy of a read-only index would be read-only too.
        if os.access(files.inside(root, f".oak/index/{tables.FILE}"), os.W_OK):
            donor = files.derived_folder(root, "index")
            _copy_catalog(os.path.join(donor, tables.FILE), os.path.join(folder, tables.FILE), is_commit)
            copytree(os.path.join(donor, _SEARCH_INDEX), os.path.join(folder, _SEARCH_INDEX))


def _copy_catalog(source: str, target: str, is_commit: bool) -> None:
    draft = os.path.join(os.path.dirname(target), f".{os.urandom(6).hex()}{files.DRAFT}")
    try:
        with closing(sqlite3.connect(source)) as donor, closing(sqlite3.connect(draft)) as db:
            if not tables.are_ours(donor, os.stat(source).st_ino):
                raise OakError(f"{source} was not made here.")
            db.execute("PRAGMA synchronous = OFF")
            donor.backup(db)
            with db:
                tables.claim(db, os.stat(draft).st_ino)
                # What history or git's index had a say in is read again; the rest is compared by content.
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
