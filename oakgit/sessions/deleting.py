"""Deleting and pruning sessions, with everything that was derived from them. Writes are never lost."""

import os
import sqlite3
from dataclasses import dataclass, replace

from oakgit import parsing
from oakgit.errors import UsageError
from oakgit.journal import events, retention
from oakgit.sessions import database
from oakgit.sessions.database.opening import opened, recovering
from oakgit.sessions.listing import find
from oakgit.store.filters import given
from oakgit.store.store import Store
from oakgit.writes import lost


@dataclass(frozen=True)
class Removed:
    sessions: tuple[str, ...]
    activities: int
    plans: int
    dry_run: bool = False
    writes: int = 0
    """The journal's copies of old writes that git holds."""


@recovering
def delete_sessions(store: Store, *ids: str) -> Removed:
    """Delete sessions with their prompts, tool calls and private plans. Their memories and commits stay."""
    with opened(store, records=False) as db:
        removed = _remove(store, db, [find(db, id)["id"] for id in ids], dry_run=False)
    _purge_derived_data(store)
    backups = os.path.join(store.repo.private, "backups")
    if os.path.isdir(backups) and os.listdir(backups):
        store.note(f"The backups in {backups} keep what they held. Remove them too to be rid of it.")
    return removed


@recovering
def prune(store: Store, *, older_than: str | None = None, dry_run: bool = False) -> Removed:
    """Delete the sessions last active before an age (`90d`) or a date; by default the retention period."""
    days = retention.days_kept(store.repo, store.settings)
    if not older_than and not days:
        keeps_all = "Sessions are kept for good here. Give an age, as in --older-than 90d."
        raise store.settings.problem or UsageError(keeps_all)
    age = (older_than or str(days)).strip()
    before = given("older than", parsing.ago, f"{age}d" if age.isdigit() else age)
    cutoff = parsing.epoch(before)
    with opened(store, records=False) as db:
        old = [id for (id,) in db.execute("SELECT id FROM sessions WHERE last_active_epoch < ?", [cutoff])]
        removed = _remove(store, db, old, dry_run)
    if dry_run:
        return removed
    if old:
        _purge_derived_data(store)
    return replace(removed, writes=lost.prune(store, before))


def _remove(store: Store, db: sqlite3.Connection, ids: list[str], dry_run: bool) -> Removed:
    db.execute("CREATE TEMP TABLE deleted (id TEXT PRIMARY KEY)")
    db.executemany("INSERT OR IGNORE INTO deleted VALUES (?)", [(id,) for id in ids])
    activities, plans = (
        db.execute(f"SELECT count(*) FROM {table} WHERE session_id IN deleted").fetchone()[0]
        for table in ("activities", "captured_plans")
    )
    if not dry_run:
        children = "SELECT id, agent FROM sessions WHERE parent_session_id IN deleted AND id NOT IN deleted"
        for id, agent in db.execute(children).fetchall():
            events.add(store.repo, id, agent, [{"kind": "amend", "reason": "unlinked"}])
        related = """SELECT s.id, agent, session_b_id FROM session_relationships JOIN sessions s
            ON s.id = session_a_id WHERE session_b_id IN deleted"""
        for id, agent, other in db.execute(related).fetchall():
            events.add(store.repo, id, agent, [{"kind": "amend", "unrelated": other}])
        for id in ids:
            retention.erase(store.repo, id)
    return Removed(tuple(dict.fromkeys(ids)), activities, plans, dry_run)


def _purge_derived_data(store: Store) -> None:
    """Each worktree has a database and a search index of its own, and none may keep what was deleted."""
    for root in store.repo.worktrees():
        if os.path.isdir(os.path.join(root, os.path.dirname(database.PATH))):
            database.drop_search_index(root)
            with opened(store if root == store.repo.root else Store(root), records=False):
                pass
