"""Keeping the SQL database current at a turn's end, in the few milliseconds that a hook has.

Whatever would take longer goes to a process of its own.
"""

import sqlite3

from oakgit.errors import OakError
from oakgit.git.repo import Repo
from oakgit.journal import tasks
from oakgit.sessions import database
from oakgit.sessions.database import journals
from oakgit.store.change_token import memories_token


def after_turn(repo: Repo) -> None:
    token, complete = memories_token(repo)
    try:
        db = database.connect(repo, wait=False)
        try:
            current = journals.refresh(db, repo, wait=False)
            known = database.last_token(db, "files")
            if token != known and (known or complete):  # a large store's first copy is too slow for a hook
                # A commit, a pull or a hand edit: rare enough to be worth loading the rest of oak for.
                from oakgit.sessions.database import memory_rows
                from oakgit.store.store import Store

                memory_rows.refresh(db, repo, Store(repo.root).catalog(wait=False), token)
        finally:
            db.close()
    except (sqlite3.Error, OakError):  # busy, damaged, or too much to read
        current = False
    if not (current and complete):
        catch_up(repo)


def catch_up(repo: Repo) -> None:
    """Update the database in a background process."""
    tasks.detach(repo, "team", "start")
