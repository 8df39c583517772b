"""Getting the writes that wait into the user's own commit or push."""

from oakgit.git import commits, index, pre_commit
from oakgit.journal.writes import WaitsFor, Write
from oakgit.store.store import Store
from oakgit.writes import committing, lost, waiting
from oakgit.writes.committing import Scope
from oakgit.writes.waiting import Waiting


def stage(store: Store) -> list[str]:
    """Stage what waits, for the commit that is about to be made, and return the paths."""
    repo = store.repo
    # `git merge --abort` and the like delete what is staged.
    if store.settings.commit_mode == "always" or index.in_own_hook(repo) or commits.situation(repo).operation:
        return []
    if index.is_partial_commit():
        return []
    with waiting.locked(store):
        lost.reconcile(store)
        if any(write.queued for write in waiting.here(repo)):
            _advance(store, Scope.NONE)
        stash = pre_commit.Stash(repo)
        with stash.showing({path for write in waiting.here(repo) for path in write.paths}):
            paths = committing.stageable(repo)
            stash.drop(paths)
        commits.stage(repo, paths)
        return paths


def unstage(store: Store, paths: list[str]) -> None:
    """Undo `stage` for the files that the commit didn't take, which `git reset --hard` would now delete."""
    repo = store.repo
    if not commits.another_command(repo):  # the agent may have left it running
        with waiting.locked(store):
            commits.unstage(repo, paths)
            Waiting(repo).log_committed()


def commit_before_push(store: Store) -> str | None:
    """Commit what is still left, and return the last commit."""
    if store.settings.commit_mode != "auto":
        return None
    with waiting.locked(store):
        lost.reconcile(store)
        made = _advance(store, Scope.PUSH).commits if waiting.here(store.repo) else {}
    return list(made.values())[-1] if made else None


def keep_new_memories(store: Store, lost_before: list[str]) -> list[Write]:
    """Put back the agent's new records that a git command has just removed, and return their writes."""
    with waiting.locked(store):
        gone = [write for write in lost.reconcile(store).lost if write.id not in lost_before]
        agents = [write for write in gone if write.waits_for is WaitsFor.NEXT_COMMIT]
        new = {change.path for write in agents for change in write.changes if change.before is None}
        kept = [write for write in gone if new.issuperset(write.paths)]
        for write in kept:
            lost.wait_again(store.repo, write, queued=True)
        if kept:
            _advance(store, Scope.NONE)
        return kept


def _advance(store: Store, scope: Scope) -> committing.Results:
    with commits.exclusive(store.repo) as now:
        return committing.apply_and_commit(store, now, scope)
