"""Committing chosen files and nothing else, and knowing when not to.

Only the git command writes the index and refs: pygit2 silently skips signing and clean filters.
"""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from oakgit.errors import OakError
from oakgit.git import hooks, index, trees, worktree
from oakgit.git.history import MOST_PATHSPECS, limit_pathspecs
from oakgit.git.repo import NO_HOOKS, GitError, Repo, commit_deadline, index_in_hook

_BUSY_SECONDS = 5
_STAGE = ("update-index", "--add", "--remove", "--ignore-skip-worktree-entries", "-z", "--stdin")


class Operation(Enum):
    """Something that git has started and the user has yet to finish."""

    REBASE = "a rebase"
    APPLY = "a `git am`"
    BISECT = "a bisect"
    MERGE = "a merge"
    CHERRY_PICK = "a cherry-pick"
    REVERT = "a revert"
    PICK_OR_REVERT = "a cherry-pick or revert"
    SQUASH = "a squash"

    @property
    def next_command(self) -> str | None:
        """The command that carries on once conflicts are settled."""
        return {
            Operation.REBASE: "git rebase --continue",
            Operation.APPLY: "git am --continue",
            Operation.BISECT: None,
            Operation.CHERRY_PICK: "git cherry-pick --continue",
            Operation.REVERT: "git revert --continue",
        }.get(self, "git commit")


# What git leaves in its folder during each operation. The first that exists counts.
_STATE_FILES = {
    "rebase-merge": Operation.REBASE,
    "rebase-apply/applying": Operation.APPLY,
    "rebase-apply": Operation.REBASE,
    "BISECT_LOG": Operation.BISECT,
    "MERGE_HEAD": Operation.MERGE,
    "CHERRY_PICK_HEAD": Operation.CHERRY_PICK,
    "REVERT_HEAD": Operation.REVERT,
    "sequencer": Operation.PICK_OR_REVERT,
    "SQUASH_MSG": Operation.SQUASH,
    # The only sign of `cherry-pick --no-commit`, and with reftable of any cherry-pick or revert.
    "MERGE_MSG": Operation.PICK_OR_REVERT,
}


@dataclass(frozen=True)
class Situation:
    """What the checkout is in the middle of."""

    branch: str | None
    """The current branch, or the one that a rebase or bisect will return to."""
    obstacle: str | None = None
    """Why a commit would be unsafe now."""
    operation: Operation | None = None
    contended: bool = False
    """Whether there is `another_command`. It, or its hooks, may have stashed the unstaged changes."""

    @property
    def replaying(self) -> bool:
        """Whether git is checking out one commit after another, which a changed tracked file would stop."""
        return self.operation in (Operation.REBASE, Operation.APPLY, Operation.BISECT)


def situation(repo: Repo) -> Situation:
    branch = repo.branch()
    if busy := _busy(repo):
        return replace(busy, branch=branch or _original_branch(repo))
    return Situation(branch, None if branch else "HEAD is detached")


def _busy(repo: Repo) -> Situation | None:
    """The situation if an operation or a hook is running, else None."""
    for name, operation in _STATE_FILES.items():
        if not os.path.exists(os.path.join(repo.git_dir, name)):
            continue
        if operation is not Operation.SQUASH:
            hint = " (if not, `git reset` clears .git/MERGE_MSG)" if name == "MERGE_MSG" else ""
            return Situation(None, f"{operation.value} is in progress{hint}", operation)
        if worktree.staged(repo):  # `git restore` and an empty squash leave SQUASH_MSG behind
            return Situation(None, f"{operation.value} is in progress", operation)
    return Situation(None, "oak is running inside a git hook or alias") if _in_hook() else None


def _in_hook() -> bool:
    """Git exports GIT_PREFIX to hooks, but not to `git oak`. Committing there fails the outer commit."""
    return "GIT_PREFIX" in os.environ or "GIT_INDEX_FILE" in os.environ


def another_command(repo: Repo) -> str | None:
    """Why to wait, if another program is committing, resetting, stashing or the like in this checkout."""
    for name in _under_way(repo).values():
        return "another commit is under way" if name == "commit" else f"a `git {name}` is under way"
    return None


def _under_way(repo: Repo) -> dict[int, str]:
    from oakgit.git.processes import under_way

    return under_way(repo, in_hook=_in_hook())


@contextmanager
def exclusive(repo: Repo) -> Iterator[Situation]:
    """Lock the index, so that git can't stage, switch or rebase. If that fails, there is an `obstacle`."""
    give_up, refusal, other = time.monotonic() + _BUSY_SECONDS, None, None
    # Taking the lock would stop a rebase that is under way, or the hook of another commit.
    while not _busy(repo) and time.monotonic() < give_up:
        if not (other := another_command(repo)):
            with index.locked(repo) as refusal:
                if not refusal and not (other := another_command(repo)):
                    if (now := situation(repo)).obstacle:
                        break
                    last = index.last_commit(repo)
                    try:
                        index.restage_last_commit(repo)
                        yield now
                    finally:
                        index.discard_copies(repo)
                    if index.last_commit(repo) != last:
                        _wait_for_late_commands(repo)
                    return
        time.sleep(0.1 if other else 0.02)
    now, other = situation(repo), other or another_command(repo)
    obstacle = now.obstacle or other or f"git refused ({refusal or 'it was busy'})"
    # `git commit -a` holds the lock throughout, which shows it even from another container.
    locked_out = bool(refusal) and index.is_locked(repo)
    yield replace(now, obstacle=obstacle, contended=bool(other) or locked_out)


def _wait_for_late_commands(repo: Repo) -> None:
    """Keep the lock until it has turned away the commands that started during oak's commit.

    They may have read the old index or HEAD, and would write that back.
    """
    late, give_up = set(_under_way(repo)), time.monotonic() + _BUSY_SECONDS
    while late and time.monotonic() < give_up:
        time.sleep(0.02)
        late.intersection_update(_under_way(repo))


def refuse_unsafe_change(repo: Repo, paths: Sequence[str]) -> None:
    """Raise if changing these files now would disturb git. For changes that oak can't queue."""
    refuse_left_out(repo, paths)
    now = situation(repo)
    cause = now.obstacle if now.replaying else another_command(repo)
    if cause and (tracked := repo.tracked(*paths)):
        raise OakError(
            f"Nothing was changed: {cause}, and changing {tracked[0]} would stop it. "
            "Finish or abort that first."
        )


def refuse_left_out(repo: Repo, paths: Sequence[str]) -> None:
    """A file that a sparse checkout hides looks new, and writing it would replace what the team has there."""
    if hidden := set(paths).intersection(repo.left_out(*limit_pathspecs(paths))):
        path = min(hidden)
        raise OakError(
            f"Nothing was changed: this sparse checkout leaves out {path}. "
            f"Run `git sparse-checkout add {path.partition('/')[0]}` first."
        )


def _original_branch(repo: Repo) -> str | None:
    for name in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"):
        if (file := Path(repo.git_dir, name)).is_file():
            start = os.fsdecode(file.read_bytes()).strip().removeprefix("refs/heads/")
            return None if re.fullmatch(r"[0-9a-f]{40,64}|detached HEAD", start) else start
    return None


def stage(repo: Repo, paths: Sequence[str]) -> None:
    """Add files to the user's next commit, or in a pre-commit hook to the one being made."""
    if paths:
        seconds = commit_deadline(len(paths))
        repo.git(*NO_HOOKS, *_STAGE, input="\0".join(paths), env=index_in_hook(), seconds=seconds)


def unstage(repo: Repo, paths: Sequence[str]) -> None:
    """Take those of the files that are staged out of the index again."""
    if still := set(paths).intersection(worktree.staged(repo)):
        from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
        repo.git(*NO_HOOKS, "--literal-pathspecs", "reset", "--quiet", *from_stdin, input="\0".join(still))


def discard_changes(repo: Repo, paths: Sequence[str]) -> None:
    """Put tracked files back as the index has them."""
    repo.git("checkout-index", "--force", "--index", "-z", "--stdin", input="\0".join(paths))


def commit(repo: Repo, paths: Sequence[str], message: str) -> str:
    """Commit these files, leaving all other staged and unstaged work as it is. Call it within `exclusive`."""
    if with_hooks := hooks.wanted(repo):
        only_ours = index.Copy(repo)
        only_ours.git("read-tree", *(("--reset", "HEAD") if repo.head() else ("--empty",)))
        message = hooks.before_commit(repo, _stage(only_ours, paths), message, commit_deadline(len(paths)))
    give_up = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            return _attempt(repo, paths, message, with_hooks)
        except GitError as error:
            # A plain `git commit` moves the branch after it has let go of the index.
            if "cannot lock ref" not in str(error) or time.monotonic() > give_up:
                raise
            time.sleep(0.02)


def _attempt(repo: Repo, paths: Sequence[str], message: str, with_hooks: bool) -> str:
    """Try to commit once. The index is updated before the branch.

    After a crash between the two our files are merely staged, whereas in the other order the user's next
    commit would revert ours.
    """
    parent, before, after = repo.head(), index.Copy(repo), _stage(index.Copy(repo), paths)
    tree = trees.with_files(repo, parent, _entries(after, paths))
    made = tree and trees.commit(repo, tree, parent, message, seconds=commit_deadline(len(paths)))
    # A rebase that began after the lock was taken has read HEAD already, and expects nothing to be staged:
    # it would record the wrong number of entries for a folder, and git would then write malformed trees.
    if busy := _busy(repo):
        raise GitError(busy.obstacle)
    after.install()
    if not made:  # only line ends or the index differed
        return repo.resolve("HEAD")
    reflog = "commit: " + message.partition("\n")[0]
    try:
        index.note_pending_commit(repo, made)
        repo.git(*(() if with_hooks else NO_HOOKS), "update-ref", "-m", reflog, "HEAD", made, parent or "")
    except (GitError, OSError, KeyboardInterrupt):
        if repo.head() != made:  # nothing of ours stays staged, since `git merge --abort` would delete it
            before.install()
        raise
    index.note_commit(repo, made)
    return made


def _stage(copy: index.Copy, paths: Sequence[str]) -> index.Copy:
    one_pack = ("-c", "core.bigFileThreshold=1") if len(paths) > MOST_PATHSPECS else ()
    copy.git(*one_pack, *_STAGE, input="\0".join(paths), seconds=commit_deadline(len(paths)))
    return copy


def _entries(copy: index.Copy, paths: Sequence[str]) -> dict[str, str | None]:
    listed = worktree.index_entries(copy.git(*worktree.LIST_INDEX, *limit_pathspecs(paths)))
    found = {entry.path: f"{entry.mode} blob {entry.blob}" for entry in listed if entry.stage == "0"}
    return {path: found.get(path) for path in paths}
