"""Keeping the SQL database current at a turn's end, in the few milliseconds that a hook has.

Whatever would take longer goes to a process of its own.
"""

from __future__ import annotations

import os
import sqlite3
import zlib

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
    try:
        db = database.connect(repo, QUICK_SECONDS)
        try:
            current = journals.refresh(db, repo, quick=True)
            stamp = memories_stamp(repo.root)
            if stamp is not None and stamp != database.stamp(db, "files"):
                # A pull or a hand edit: rare enough to be worth loading the rest of oak for.
                from oakgit.index.rows import memories
                from oakgit.index.store import Store

                memories.refresh(db, Store(repo.root).catalog(wait=False), stamp)
        finally:
            database.close(db)
    except (sqlite3.Error, OakError):  # busy, damaged, or too much to read
        current = False
    if not current or stamp is None:
        catch_up(repo)


def catch_up(repo: Repo) -> None:
    tasks.detach(repo, "team", "start")


def memories_stamp(root: str) -> str | None:
    """Text that changes whenever a memory's file does, or None if there are too many to look at quickly."""
    folders, entries = [os.path.join(root, "oak", "memories")], []
    for folder in folders:
        if os.path.isdir(folder) and not os.path.islink(folder):
            with os.scandir(folder) as listing:
                for entry in listing:
                    entries.append(entry)
                    if entry.is_dir():
                        folders.append(entry.path)
                    if len(entries) > _QUICK_FILES:
                        return None
    try:
        stats = [(entry.path, entry.stat(follow_symlinks=False)) for entry in entries]
    except FileNotFoundError:  # a checkout is under way
        return None
    facts = sorted((path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in stats)
    return str(zlib.crc32(ascii(facts).encode()))
