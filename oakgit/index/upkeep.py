"""Keeping the SQL database current at a turn's end, in the few milliseconds that a hook has.

Whatever would take longer goes to a process of its own.
"""

from __future__ import annotations

import os
import sqlite3
import zlib
from itertools import islice

from oakgit import files
from oakgit.activity import tasks
from oakgit.errors import OakError
from oakgit.index import database
from oakgit.index.rows import journals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.git.repo import Repo

QUICK_SECONDS = 0.5
_QUICK_FILES = 500


def after_turn(repo: Repo) -> None:
    stamp, complete = glance(repo)
    try:
        db = database.connect(repo, QUICK_SECONDS)
        try:
            current = journals.refresh(db, repo, quick=True)
            known = database.stamp(db, "files")
            if stamp != known and (known or complete):  # a large store's first copy is long work
                # A commit, a pull or a hand edit: rare enough to be worth loading the rest of oak for.
                from oakgit.index.rows import memories
                from oakgit.index.store import Store

                memories.refresh(db, repo, Store(repo.root).catalog(wait=False), stamp)
        finally:
            database.close(db)
    except (sqlite3.Error, OakError):  # busy, damaged, or too much to read
        current = False
    if not (current and complete):
        catch_up(repo)


def catch_up(repo: Repo) -> None:
    tasks.detach(repo, "team", "start")


def glance(repo: Repo) -> tuple[str, bool]:
    """Text that changes with HEAD and with the memories' files, and whether there was time for them all.

    If not, it goes by their folders, which show whatever oak or git does, but not an edit made in place.
    """
    folders = [os.path.join(repo.root, "oak", "memories")]
    names: list[str] = []
    for folder in folders:
        if len(names) <= _QUICK_FILES and os.path.isdir(folder) and not os.path.islink(folder):
            with os.scandir(folder) as listing:
                for entry in islice(listing, _QUICK_FILES + 1):
                    names.append(entry.path)
                    if entry.is_dir():
                        folders.append(entry.path)
    complete = len(names) <= _QUICK_FILES
    watched = [os.path.join(repo.git_dir, "logs", "HEAD"), *sorted(names if complete else folders)]
    return str(zlib.crc32(ascii([(path, files.stamp(path)) for path in watched]).encode())), complete
