"""Writes that no commit holds yet: replaying them, and committing them once that is safe."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from oakgit import files, plainyaml, settings
from oakgit.activity import writes
from oakgit.activity.writes import Change, Write
from oakgit.errors import FileError, OakError
from oakgit.git import commits
from oakgit.git.repo import GitError, Repo
from oakgit.index.store import Store

_MOST_IDS = 200
"""Beyond this many, a commit's diff says which records it holds better than trailers do."""


@dataclass
class Progress:
    """What became of the waiting writes, by their ids."""

    writes: list[Write] = field(default_factory=list)
    commits: dict[str, str] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each of the rest still waits."""
    paths: list[str] = field(default_factory=list)
    """The files that they have changed."""


@contextmanager
def locked(store: Store) -> Iterator[None]:
    """The one lock that all of a repository's writers take."""
    if store.source is not None:
        raise OakError("This is a read-only view of another revision. Write to the checkout instead.")
    os.makedirs(store.repo.private, mode=0o700, exist_ok=True)
    try:
        with files.lock(os.path.join(store.repo.private, "lock")), store.steady():
            yield
    except TimeoutError:
        raise OakError("Another oak has been writing for two minutes. Try again when it is done.") from None
    except OSError as error:
        raise OakError(f"Can't write {error.filename or 'to the repository'}: {error.strerror}.") from None


def on_disk(root: str, path: str) -> str | None:
    data = files.read_inside(root, path)
    return None if data is None else plainyaml.decode(path, data)


def put(root: str, path: str, text: str | None) -> None:
    full = files.inside(root, path)
    if text is not None:
        files.write_atomic(full, text.encode())
    elif os.path.exists(full):
        os.remove(full)
        with suppress(OSError):  # the folder still holds something
            os.rmdir(os.path.dirname(full))


def replay(change: Change, text: str | None) -> str | None:
    """What a file that now reads `text` becomes with the change, keeping what else was done to it."""
    from oakgit.records import edit, merge, read

    if text is None or change.after is None or text == change.before or not change.id:
        return change.after
    if change.before is None or writes.digest(text) == change.digest:
        return text
    merged = merge.merge(change.path, change.before, text, change.after)
    wanted = read.parse(change.path, change.after.encode())
    clashes = {name: getattr(wanted, name, wanted.extra.get(name)) for name in merged.clashes}
    return edit.change(change.path, merged.text, clashes)


def holds(change: Change, text: str | None) -> bool:
    """Whether a version of the file has the change in it, or a later change to the same fields."""
    from oakgit.records import merge

    if writes.digest(text) == change.digest:
        return True
    if text is None or change.after is None:
        return False
    if change.before is None:
        return True
    try:
        return merge.merge(change.path, change.before, text, change.after).text == text
    except FileError:  # someone is in the middle of editing it
        return True


def here(repo: Repo) -> list[Write]:
    return [write for write in writes.waiting(repo) if write.worktree == repo.root]


def present(repo: Repo, waiting: list[Write]) -> list[Write]:
    """Those of this checkout's waiting writes that are queued or still in its files."""
    last = {change.path: change for write in waiting if not write.queued for change in write.changes}
    held = set()
    for path, change in last.items():
        with suppress(OakError):
            if holds(change, on_disk(repo.root, path)):
                held.add(path)
    return [write for write in waiting if write.queued or held.intersection(write.paths)]


def advance(store: Store, situation: commits.Situation, *, asked: bool = False) -> Progress:
    """Apply what is queued and commit what waits, as far as is safe. The caller holds the lock.

    `asked` is `oak commit`, which also takes hand edits, other branches' leftovers and `commit: manual`.
    """
    repo, progress = store.repo, Progress()
    obstacle = situation.obstacle
    if store.settings.commit_mode == "manual" and not asked:
        by_hand = "this team commits by hand (`commit: manual`)"
        obstacle = obstacle or (f"{settings.PATH} is broken" if store.settings.problem else by_hand)
    waiting = here(repo)
    if not situation.obstacle:
        due = [write for write in waiting if write.queued and (asked or not write.unattended)]
        waiting = [_apply(repo, write, situation.branch) if write in due else write for write in waiting]
    progress.writes = waiting = present(repo, waiting)
    for write in waiting:
        queued_for = "a person" if write.unattended else f"the branch {write.branch}"
        progress.reasons[write.id] = obstacle or f"it is queued for {queued_for}"
    applied = [write for write in waiting if not write.queued]
    progress.paths = list({path for write in applied for path in write.paths})
    if situation.obstacle:
        return progress
    codes = commits.changed(repo, progress.paths)
    for group in groups(applied):
        last = {change.path: change for write in group for change in write.changes}
        dirty = {path: codes[path] for path in last if path in codes}
        reason = obstacle or _reason_to_wait(repo, group, last, dirty, situation.branch, asked)
        try:
            if not dirty:  # the user has committed it
                commit = repo.head()
            elif reason is None:
                text = message(store.settings.commit_prefix, group)
                commit = commits.commit(repo, list(dirty), text, signoff=store.settings.commit_signoff)
                progress.commits |= {write.id: commit for write in group}
        except GitError as error:
            reason = obstacle = commits.situation(repo).obstacle or f"git refused ({_gist(str(error))})"
        if dirty and reason:
            progress.reasons |= {write.id: reason for write in group}
        else:
            writes.settle(repo, group, commit)
            for write in group:
                del progress.reasons[write.id]
    return progress


def _apply(repo: Repo, write: Write, branch: str | None) -> Write:
    if write.branch not in (None, branch):
        return write
    try:
        texts = {change.path: replay(change, on_disk(repo.root, change.path)) for change in write.changes}
    except FileError:  # it stays queued until the file is mended
        return write
    hand_edited = write.hand_edited or bool(commits.changed(repo, _untouched_by_oak(repo, write)))
    changes = [replace(change, digest=writes.digest(texts[change.path])) for change in write.changes]
    write = replace(write, changes=changes, hand_edited=hand_edited)
    writes.hold(repo, write)
    for folder in {Path(files.inside(repo.root, path)).parent for path in texts}:
        for draft in folder.glob(f".*{files.DRAFT}"):  # left by a writer that was killed
            draft.unlink()
    for path, text in texts.items():
        put(repo.root, path, text)
    return writes.mark(repo, write, queued=False)


def _untouched_by_oak(repo: Repo, write: Write) -> list[str]:
    ours = {(change.path, change.digest) for other in here(repo) for change in other.changes}
    return [path for path in write.paths if (path, writes.digest(on_disk(repo.root, path))) not in ours]


def groups(waiting: list[Write]) -> list[list[Write]]:
    """Writes that share a file share a commit, since the file has only its latest text."""
    found: dict[str, list[Write]] = {}
    owners: dict[str, str] = {}
    for write in waiting:
        joined = {owners[path] for path in write.paths if path in owners}
        group = sorted((other for id in joined for other in found.pop(id)), key=lambda other: other.id)
        found[write.id] = [*group, write]
        owners |= {path: write.id for other in found[write.id] for path in other.paths}
    return list(found.values())


def _reason_to_wait(
    repo: Repo,
    group: list[Write],
    last: dict[str, Change],
    dirty: dict[str, str],
    branch: str | None,
    asked: bool,
) -> str | None:
    if ignored := [path for path, code in dirty.items() if code == "!!"]:
        return f"git ignores {ignored[0]}"
    if unmerged := [path for path, code in dirty.items() if "U" in code or code in ("AA", "DD")]:
        return f"{unmerged[0]} is in conflict"
    if asked:
        return None
    if group[-1].branch not in (None, branch):
        return f"it was written on the branch {group[-1].branch}"
    edited = any(writes.digest(on_disk(repo.root, path)) != last[path].digest for path in dirty)
    if edited or any(write.hand_edited for write in group):
        return "the record has uncommitted hand edits"
    return None


def message(prefix: str, group: list[Write]) -> str:
    earlier = "".join(f"- {write.subject}\n" for write in group[:-1])
    trailers = list(dict.fromkeys(trailer for write in reversed(group) for trailer in write.trailers))
    surplus = set([trailer for trailer in trailers if trailer.startswith("Oak-Id:")][_MOST_IDS:])
    paragraphs = (
        f"{prefix} {group[-1].subject}".strip(),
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
