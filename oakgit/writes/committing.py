"""Moving waiting writes on: from the queue into the files, and from there into commits."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from oakgit import files, settings
from oakgit.errors import OakError
from oakgit.git import commits
from oakgit.git.repo import GitError, Repo
from oakgit.journal import writes
from oakgit.journal.writes import Write
from oakgit.store.store import Store
from oakgit.writes import waiting

_MOST_IDS = 200
"""Beyond this many, a commit's diff says which records it holds better than trailers do."""


@dataclass
class Progress:
    """What became of the waiting writes, by their ids."""

    writes: list[Write] = field(default_factory=list)
    commits: dict[str, str] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each of the rest still waits."""

    @property
    def paths(self) -> list[str]:
        """The files that they have changed."""
        return list({path for write in self.writes if not write.queued for path in write.paths})


def advance(store: Store, now: commits.Situation, *, asked: bool = False) -> Progress:
    """Apply what is queued and commit what waits, as far as is safe. The caller holds both locks.

    `asked` is `oak commit`, which also takes hand edits, other branches' leftovers and `commit: manual`.
    """
    repo, progress = store.repo, Progress()
    if now.obstacle:
        held = waiting.present(repo, waiting.here(repo))
        return Progress(held, reasons={write.id: now.obstacle for write in held})
    for write in waiting.here(repo):
        try:
            if write.queued and (reason := _reason_to_stay_queued(write, now.branch, asked)):
                progress.reasons[write.id] = reason
            elif write.queued:
                write = _apply(repo, write)
        except (OakError, OSError) as error:  # one bad file mustn't hold up the other writes
            progress.reasons[write.id] = str(error).rstrip(".")
        progress.writes.append(write)
    progress.writes = waiting.present(repo, progress.writes)
    _commit_applied(store, progress, now.branch, asked)
    return progress


def _reason_to_stay_queued(write: Write, branch: str | None, asked: bool) -> str | None:
    if write.unattended and not asked:
        return "it is queued for a person"
    return None if write.branch in (None, branch) else f"it is queued for the branch {write.branch}"


def _apply(repo: Repo, write: Write) -> Write:
    found = {path: waiting.on_disk(repo.root, path) for path in write.paths}
    texts = {change.path: waiting.replay(change, found[change.path]) for change in write.changes}
    write = replace(
        write,
        changes=[replace(change, digest=writes.digest(texts[change.path])) for change in write.changes],
        hand_edited=write.hand_edited
        or bool(commits.changed(repo, waiting.not_left_by(waiting.here(repo), found))),
    )
    writes.hold(repo, write)
    for folder in {Path(repo.root, path).parent for path in texts}:
        for draft in folder.glob(f".*{files.DRAFT}"):  # left by a writer that was killed
            draft.unlink()
    for path, text in texts.items():
        waiting.put(repo.root, path, text)
    return writes.mark(repo, write, queued=False)


def _commit_applied(store: Store, progress: Progress, branch: str | None, asked: bool) -> None:
    repo, rules, obstacle = store.repo, store.settings, None
    if rules.commit_mode == "manual" and not asked:
        by_hand = "this team commits by hand (`commit: manual`)"
        obstacle = f"{settings.PATH} is broken" if rules.problem else by_hand
    codes = commits.uncommitted(repo, progress.paths)
    for group in groups([write for write in progress.writes if not write.queued]):
        ids = [write.id for write in group]
        dirty = {path: codes[path] for write in group for path in write.paths if path in codes}
        if not dirty:  # the user has committed it
            writes.settle(repo, group, repo.head())
        elif reason := obstacle or _reason_to_wait(repo, group, dirty, branch, asked):
            progress.reasons |= dict.fromkeys(ids, reason)
        else:
            try:
                commit = commits.commit(repo, list(dirty), message(store, group))
            except (GitError, OSError) as error:  # a full disk may take the record, but no copy of the index
                obstacle = commits.situation(repo).obstacle or f"git refused ({_gist(str(error))})"
                progress.reasons |= dict.fromkeys(ids, obstacle)
            else:
                progress.commits |= dict.fromkeys(ids, commit)
                writes.settle(repo, group, commit)


def _reason_to_wait(
    repo: Repo, group: list[Write], dirty: dict[str, str], branch: str | None, asked: bool
) -> str | None:
    if ignored := [path for path, code in dirty.items() if code == "!!"]:
        return f"git ignores {ignored[0]}"
    if unseen := [path for path, code in dirty.items() if code == "--"]:
        return f"git doesn't look at {unseen[0]}, which is assume-unchanged, skip-worktree or in a submodule"
    if unmerged := [path for path, code in dirty.items() if "U" in code or code in ("AA", "DD")]:
        return f"{unmerged[0]} is in conflict"
    if asked:
        return None
    if group[-1].branch not in (None, branch):
        return f"it was written on the branch {group[-1].branch}"
    last = {change.path: change.digest for write in group for change in write.changes}
    edited = any(writes.digest(waiting.on_disk(repo.root, path)) != last[path] for path in dirty)
    if edited or any(write.hand_edited for write in group):
        return "the record has uncommitted hand edits"
    return None


def groups(applied: list[Write]) -> list[list[Write]]:
    """Writes that share a file share a commit, since the file has only its latest text."""
    found: dict[str, list[Write]] = {}
    owners: dict[str, str] = {}
    for write in applied:
        joined = {owners[path] for path in write.paths if path in owners}
        group = sorted((other for id in joined for other in found.pop(id)), key=lambda other: other.id)
        found[write.id] = [*group, write]
        owners |= {path: write.id for other in found[write.id] for path in other.paths}
    return list(found.values())


def message(store: Store, group: list[Write]) -> str:
    earlier = "\n".join(f"- {write.subject}" for write in group[:-1])
    trailers = list(dict.fromkeys(trailer for write in reversed(group) for trailer in write.trailers))
    if store.settings.commit_signoff:
        trailers.append(f"Signed-off-by: {store.repo.git('var', 'GIT_COMMITTER_IDENT').rsplit(' ', 2)[0]}")
    surplus = set([trailer for trailer in trailers if trailer.startswith("Oak-Id:")][_MOST_IDS:])
    paragraphs = (
        f"{store.settings.commit_prefix} {group[-1].subject}".strip(),
        earlier and f"Written earlier, and waiting until now:\n{earlier}",
        "\n".join(trailer for trailer in trailers if trailer not in surplus),
    )
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _gist(complaint: str) -> str:
    """The line of git's complaint that says what is wrong."""
    if "Please tell me who you are" in complaint:
        return "it has no identity: set user.name and user.email"
    lines = complaint.splitlines()
    line = next((line for line in lines if line.startswith(("error:", "fatal:"))), lines[-1])
    return line.removeprefix("error: ").removeprefix("fatal: ").rstrip(".")
