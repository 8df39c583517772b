"""What a front end asks about the checkout itself, so that it never has to look inside a `Store`."""

import os
from dataclasses import dataclass
from functools import lru_cache

from oakgit.elsewhere.scope import of_ids
from oakgit.git import worktree
from oakgit.journal import events, tasks
from oakgit.records.model import FOLDERS, Record
from oakgit.store.change_token import change_token
from oakgit.store.store import Store
from oakgit.writes import waiting
from oakgit.writes.status import Pending, status


@dataclass(frozen=True)
class Overview:
    """The part of `status` that is quick enough to show on every page."""

    branch: str | None
    problems: tuple[str, ...]
    waiting: tuple[Pending, ...]


def overview(store: Store) -> Overview:
    repo, catalog = store.repo, store.catalog()
    branch, writes = repo.branch(), tuple(write.id for write in waiting.here(repo))
    problems = filter(None, (store.settings.problem, *catalog.problems()))
    pending = _pending(store, (writes, branch, _status_token(store))) if writes else ()
    return Overview(branch, tuple(map(str, problems)), pending)


def uncommitted(store: Store) -> frozenset[str]:
    """The paths of the records that differ from HEAD, whether oak or a person changed them."""
    return _uncommitted(store, _status_token(store))


def _status_token(store: Store) -> object:
    """`git status` takes longer than making a page, so its answers are kept while this stays the same."""
    return store.catalog().version, change_token(store.repo, [os.path.join(store.repo.git_dir, "index")])


@lru_cache(maxsize=1)
def _pending(store: Store, token: object) -> tuple[Pending, ...]:
    return status(store).waiting


@lru_cache(maxsize=1)
def _uncommitted(store: Store, token: object) -> frozenset[str]:
    return frozenset(worktree.status(store.repo, [*FOLDERS.values()]))


def root_folder(store: Store) -> str:
    return store.repo.root


def other_worktree(store: Store, session: str | None) -> str | None:
    """The worktree where a session's hooks last saw it, unless that is this one."""
    if not os.path.isdir(os.path.join(store.repo.common_dir, "worktrees")):
        return None
    worktree = store.caller.origin(store.repo, session).worktree
    return None if worktree == store.repo.root else worktree


def git_editor(store: Store) -> str:
    """The shell command with which git would edit a message."""
    return store.repo.editor()


def find_beside(store: Store, id: str, name: str) -> list[Record]:
    """The records that `name` may mean, among the team's or the personal ones: whichever hold `id`."""
    return of_ids(store, id).catalog().find(name)


def has_record(store: Store, path: str) -> bool:
    return bool(store.catalog().named(path))


def reread(store: Store, id: str) -> Record:
    """A record as its file is now, even if the file watcher has yet to report a change."""
    return store.catalog(exact=True).get(id)


def records_by_id(store: Store, ids: list[str]) -> dict[str, Record]:
    return store.catalog().by_id(ids)


def records_version(store: Store) -> str:
    """A value that changes when any record does."""
    return store.catalog().version


def journal_version(store: Store) -> int:
    """A value that changes as sessions go on, and when one is deleted."""
    return sum(file.stat().st_size for file in events.journals(store.repo))


def start_due(store: Store) -> None:
    """Run the schedules that are due, in a process of their own."""
    if tasks.due(store.repo):
        tasks.detach(store.repo, "schedule", "run-due")
