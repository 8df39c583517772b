"""Applying queued writes to the files, and committing the writes that wait."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

from oakgit import files, settings
from oakgit.errors import OakError
from oakgit.git import commits, worktree
from oakgit.git.repo import GitError, Repo
from oakgit.journal import writes
from oakgit.journal.writes import WaitsFor, Write
from oakgit.store.store import Store
from oakgit.writes import waiting
from oakgit.writes.messages import message
from oakgit.writes.waiting import Waiting

REASONS = {
    WaitsFor.NEXT_COMMIT: "it goes into your next commit",
    WaitsFor.HAND_EDITS: "the record has uncommitted hand edits",
    WaitsFor.PERSON: "it is queued for a person",
}


class Scope(Enum):
    """Which of the waiting writes to commit."""

    NONE = auto()
    """For an agent's write that must leave HEAD where it is."""
    DUE = auto()
    """Those that wait for nothing."""
    PUSH = auto()
    """Also those that were left for the next commit, since a push comes first."""
    ALL = auto()
    """For `oak commit`, which also takes hand edits, other branches' leftovers and `commit: manual`."""


@dataclass
class Results:
    """What became of the waiting writes, by their ids."""

    writes: list[Write] = field(default_factory=list)
    commits: dict[str, str] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each of the rest still waits."""

    @property
    def paths(self) -> list[str]:
        """The files that they have changed."""
        return list({path for write in self.writes if not write.queued for path in write.paths})


def apply_and_commit(store: Store, now: commits.Situation, scope: Scope) -> Results:
    """Apply what is queued and commit what waits, as far as is safe. The caller holds both locks."""
    repo, results = store.repo, Results()
    if now.obstacle:
        held = Waiting(repo).present
        return Results(held, reasons={write.id: now.obstacle for write in held})
    for write in waiting.here(repo):
        try:
            if write.queued and (reason := _reason_to_stay_queued(write, now.branch, scope)):
                results.reasons[write.id] = reason
            elif write.queued:
                write = _apply(repo, write)
        except (OakError, OSError) as error:  # one bad file mustn't hold up the other writes
            results.reasons[write.id] = str(error).rstrip(".")
        results.writes.append(write)
    found = Waiting(repo, results.writes)
    results.writes = found.present
    _commit_groups(store, found, _ready(store, found, results, now.branch, scope), results)
    return results


def _reason_to_stay_queued(write: Write, branch: str | None, scope: Scope) -> str | None:
    if write.unattended and scope is not Scope.ALL:
        return REASONS[WaitsFor.PERSON]
    return None if write.branch in (None, branch) else f"it is queued for the branch {write.branch}"


def _apply(repo: Repo, write: Write) -> Write:
    found = {path: waiting.on_disk(repo.root, path) for path in write.paths}
    texts = {change.path: waiting.replay(change, found[change.path]) for change in write.changes}
    changes = [replace(change, digest=writes.digest(texts[change.path])) for change in write.changes]
    write = replace(write, changes=changes)
    if worktree.changed(repo, waiting.edited_by_others(waiting.here(repo), found)):
        write = replace(write, waits_for=WaitsFor.HAND_EDITS)
    elif write.unattended:
        write = replace(write, waits_for=WaitsFor.NOTHING)
    writes.save_waiting(repo, write)
    for folder in {Path(repo.root, path).parent for path in texts}:
        for draft in folder.glob(f".*{files.DRAFT}"):  # left by a writer that was killed
            draft.unlink()
    for path, text in texts.items():
        waiting.put(repo.root, path, text)
    return writes.set_queued(repo, write, queued=False)


def _ready(
    store: Store, found: Waiting, results: Results, branch: str | None, scope: Scope
) -> list[list[Write]]:
    """The groups to commit now. Why each of the others waits goes into `results`."""
    repo, team, obstacle, ready = store.repo, store.settings, None, []
    if team.commit_mode == "manual" and scope is not Scope.ALL:
        by_hand = "this team commits by hand (`commit: manual`)"
        obstacle = f"{settings.PATH} is broken" if team.problem else by_hand
    for group in groups(found.applied):
        if not (dirty := found.dirty(group)):  # the user has committed it, or the team commits none
            waiting.log_done(repo, group)
        elif reason := obstacle or _reason_git_refuses(dirty) or _reason_to_wait(repo, group, branch, scope):
            results.reasons |= {write.id: reason for write in group}
        else:
            ready.append(group)
    return _join_deferred(ready)


def _commit_groups(store: Store, found: Waiting, ready: list[list[Write]], results: Results) -> None:
    """Make one commit of each group, until git refuses one."""
    repo = store.repo
    for number, group in enumerate(ready):
        try:
            commit = commits.commit(repo, list(found.dirty(group)), message(store, group))
        except (GitError, OSError) as error:  # a nearly full disk may have no room to copy the index
            reason = commits.situation(repo).obstacle or f"git refused ({_error_line(str(error))})"
            results.reasons |= {write.id: reason for later in ready[number:] for write in later}
            return
        results.commits |= {write.id: commit for write in group}
        with suppress(OSError):  # the commit is made, and the next write finds that out
            writes.move_to_log(repo, group, commit)


def _reason_git_refuses(codes: dict[str, str]) -> str | None:
    for path, code in codes.items():
        if code == "!!":
            return f"git ignores {path}"
        if code == "--":
            return f"git doesn't look at {path}, which is assume-unchanged, skip-worktree or in a submodule"
        if "U" in code or code in ("AA", "DD"):
            return f"{path} is in conflict"
    return None


def _reason_to_wait(repo: Repo, group: list[Write], branch: str | None, scope: Scope) -> str | None:
    if scope is Scope.ALL:
        return None
    if scope is Scope.PUSH:
        return None if _has_no_unfinished_edit(repo, group) else REASONS[WaitsFor.HAND_EDITS]
    if _hand_edited(repo, group):
        return REASONS[WaitsFor.HAND_EDITS]
    if scope is Scope.NONE or all(write.waits_for is WaitsFor.NEXT_COMMIT for write in group):
        return REASONS[WaitsFor.NEXT_COMMIT]
    if group[-1].branch not in (None, branch):
        return f"it was written on the branch {group[-1].branch}"
    return None


def _hand_edited(repo: Repo, group: list[Write]) -> bool:
    last = {change.path: change.digest for write in group for change in write.changes}
    return any(write.waits_for is WaitsFor.HAND_EDITS for write in group) or any(
        writes.digest(waiting.on_disk(repo.root, path)) != digest for path, digest in last.items()
    )


def _has_no_unfinished_edit(repo: Repo, group: list[Write]) -> bool:
    """Whether committing these includes nobody's unfinished edit. Edits to a new record go with it."""
    first = {change.path: change for write in reversed(group) for change in write.changes}
    return all(change.before is None for change in first.values()) or not _hand_edited(repo, group)


def stageable(repo: Repo) -> list[str]:
    """The files of the waiting writes that can go into the user's commit, and aren't staged yet."""
    found, paths = Waiting(repo), []
    for group in groups([write for write in found.uncommitted if not write.queued]):
        dirty = found.dirty(group)
        if not _reason_git_refuses(dirty) and _has_no_unfinished_edit(repo, group):
            paths += [path for path, code in dirty.items() if code[1] != " "]
    return paths


def _join_deferred(ready: list[list[Write]]) -> list[list[Write]]:
    """Join the groups that waited for the user's next commit, if they have the same provenance."""
    joined: dict[object, list[Write]] = {}
    for group in ready:
        key: object = group[0].id
        if all(write.waits_for is WaitsFor.NEXT_COMMIT for write in group):
            lines = (line for write in group for line in write.trailers)
            key = frozenset(line for line in lines if not line.startswith(("Oak-Id:", "Oak-At:")))
        joined.setdefault(key, []).extend(group)
    return list(joined.values())


def groups(applied: list[Write]) -> list[list[Write]]:
    """Group the writes that share a file. They need one commit, since the file has only its latest text."""
    found: dict[str, list[Write]] = {}
    owners: dict[str, str] = {}
    for write in applied:
        joined = {owners[path] for path in write.paths if path in owners}
        group = sorted((other for id in joined for other in found.pop(id)), key=lambda other: other.id)
        found[write.id] = [*group, write]
        owners |= {path: write.id for other in found[write.id] for path in other.paths}
    return list(found.values())


def _error_line(output: str) -> str:
    """The line of git's error output that says what is wrong."""
    if "Please tell me who you are" in output:
        return "it has no identity: set user.name and user.email"
    lines = output.splitlines()
    line = next((line for line in lines if line.startswith(("error:", "fatal:"))), lines[-1])
    return line.removeprefix("error: ").removeprefix("fatal: ").rstrip(".")
