"""Committing chosen files and nothing else, and knowing when not to.

Only the git command writes the index and refs: pygit2 silently skips signing and clean filters.
"""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from oakgit.errors import OakError
from oakgit.git import index, trees
from oakgit.git.history import MOST_PATHSPECS, narrow
from oakgit.git.repo import NO_HOOKS, GitError, Repo

_BUSY_SECONDS = 5
_COMMIT_SECONDS = 20
_FROM_INPUT = ("--pathspec-from-file=-", "--pathspec-file-nul")

# What git leaves in its folder during each operation, and whether that operation replays commits,
# which a changed tracked file would stop.
_OPERATIONS = (
    ("rebase-merge", "a rebase", True),
    ("rebase-apply", "a rebase", True),
    ("BISECT_LOG", "a bisect", True),
    ("MERGE_HEAD", "a merge", False),
    ("CHERRY_PICK_HEAD", "a cherry-pick", False),
    ("REVERT_HEAD", "a revert", False),
    ("sequencer", "a cherry-pick or revert", False),
    ("SQUASH_MSG", "a squash", False),
    # All that `cherry-pick --no-commit` leaves, and all that shows where reftable holds the heads above.
    ("MERGE_MSG", "a cherry-pick or revert", False),
)


@dataclass(frozen=True)
class Situation:
    """What the checkout is in the middle of."""

    branch: str | None
    """The current branch, or the one that a rebase or bisect will return to."""
    obstacle: str | None = None
    """Why a commit would be unsafe now."""
    replaying: bool = False
    """Whether tracked files must stay as they are."""


def situation(repo: Repo) -> Situation:
    branch = repo.branch()
    if busy := _busy(repo):
        return replace(busy, branch=branch or _home_branch(repo))
    return Situation(branch, None if branch else "HEAD is detached")


def _busy(repo: Repo) -> Situation | None:
    """What git is doing that oak must keep out of, which takes no git call to see."""
    for name, operation, replaying in _OPERATIONS:
        if os.path.exists(os.path.join(repo.git_dir, name)):
            return Situation(None, f"{operation} is in progress", replaying)
    # Git exports GIT_PREFIX to every hook, but not to `git oak`. A commit in a hook kills the outer one.
    if "GIT_PREFIX" in os.environ or "GIT_INDEX_FILE" in os.environ:
        return Situation(None, "oak is running inside a git hook or alias")
    return None


@contextmanager
def exclusive(repo: Repo) -> Iterator[Situation]:
    """The situation. Unless it has an obstacle, the index is locked, so git can't stage, switch or rebase."""
    give_up, reason = time.monotonic() + _BUSY_SECONDS, "it was busy"
    while not _busy(repo) and time.monotonic() < give_up:  # taking the lock would stop a rebase under way
        with index.locked(repo) as refusal:
            if not refusal:
                if (now := situation(repo)).obstacle:
                    break
                try:
                    index.mend(repo)
                    yield now
                finally:
                    index.discard_copies(repo)
                return
        reason = refusal
        time.sleep(0.02)
    now = situation(repo)
    yield replace(now, obstacle=now.obstacle or f"git refused ({reason})")


def refuse_while_replaying(repo: Repo, paths: Sequence[str]) -> None:
    """For a change that can't be queued, since it is left for the user to commit."""
    now = situation(repo)
    if now.replaying and (tracked := repo.tracked(*paths)):
        raise OakError(
            f"Nothing was changed: {now.obstacle}, and changing {tracked[0]} would stop it. "
            "Finish or abort that first."
        )


def _home_branch(repo: Repo) -> str | None:
    for name in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"):
        if (file := Path(repo.git_dir, name)).is_file():
            start = os.fsdecode(file.read_bytes()).strip().removeprefix("refs/heads/")
            return None if re.fullmatch(r"[0-9a-f]{40,64}|detached HEAD", start) else start
    return None


def changed(repo: Repo, paths: Sequence[str]) -> dict[str, str]:
    """Git's two-letter status of each of `paths` that differs from HEAD; `!!` is ignored."""
    if not paths:
        return {}
    output = repo.git(
        *("--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames"),
        *("--untracked-files=all", "--ignored", "--", *narrow(paths)),
    )
    wanted = set(paths)
    return {entry[3:]: entry[:2] for entry in output.split("\0") if entry[3:] in wanted}


def commit(repo: Repo, paths: Sequence[str], message: str, *, signoff: bool = False) -> str:
    """Commit these files, leaving all other staged and unstaged work as it is. Call it within `exclusive`.

    The index changes before the branch does. After a crash between the two our files are merely staged,
    whereas in the other order the user's next commit would revert ours.
    """
    if signoff:
        message += f"Signed-off-by: {repo.git('var', 'GIT_COMMITTER_IDENT').rsplit(' ', 2)[0]}\n"
    try:
        seconds = float(os.environ.get("OAK_GIT_TIMEOUT") or _COMMIT_SECONDS + len(paths) / 50)
    except ValueError:
        raise GitError("OAK_GIT_TIMEOUT is not a number of seconds") from None
    hooks = repo.switched_on("oak.runHooks")
    give_up = time.monotonic() + _BUSY_SECONDS
    while True:
        before, parent = index.Copy(repo), repo.head()
        try:
            staged = _stage(repo, paths, seconds)
            if hooks:
                made = _commit_with_hooks(repo, staged, paths, message, seconds)
            else:
                made = _commit_directly(repo, staged, parent, paths, message, seconds)
        except GitError as error:
            # Nothing of ours stays staged, since `git merge --abort` would delete it.
            if repo.head() != parent:
                _match_head(repo, before, paths)
            before.install()
            # A plain `git commit` moves the branch after it has let go of the index.
            if "cannot lock ref" not in str(error) or time.monotonic() > give_up:
                raise
            time.sleep(0.02)
        else:
            index.note_commit(repo, made)
            return made


def _commit_directly(
    repo: Repo, staged: index.Copy, parent: str | None, paths: Sequence[str], message: str, seconds: float
) -> str:
    """Unlike `git commit`, this looks at no other file, and spares the message that the user is editing."""
    tree = trees.graft(repo, parent, _entries(repo, staged, paths))
    made = tree and trees.commit(repo, tree, parent, message, seconds=seconds)
    _install(repo, staged)
    if not made:  # only line ends or the index differed
        return repo.resolve("HEAD")
    reflog = "commit: " + message.partition("\n")[0]
    repo.git(*NO_HOOKS, "update-ref", "-m", reflog, "HEAD", made, parent or "")
    return made


def _commit_with_hooks(
    repo: Repo, staged: index.Copy, paths: Sequence[str], message: str, seconds: float
) -> str:
    _install(repo, staged)
    if not changed(repo, paths):
        return repo.resolve("HEAD")
    message_file, after = Path(repo.private, "message"), index.Copy(repo)
    message_file.write_text(message, "utf-8")
    output = repo.git(
        *("--literal-pathspecs", "-c", "core.abbrev=no", "commit", "--only", "--cleanup=whitespace"),
        *("--file", str(message_file), *_FROM_INPUT),
        input="\0".join(paths),
        seconds=seconds,
        env=after.env,
    )
    _match_head(repo, after, paths)  # `--only` leaves out of the index what a formatting hook changed
    after.install()
    made = re.search(r"^\[.* ([0-9a-f]{40,64})\] ", output, re.M)
    return made[1] if made else repo.resolve("HEAD")


def _match_head(repo: Repo, copy: index.Copy, paths: Sequence[str]) -> None:
    reset = ("--literal-pathspecs", *NO_HOOKS, "reset", "--quiet", *_FROM_INPUT)
    repo.git(*reset, input="\0".join(paths), env=copy.env)


def _stage(repo: Repo, paths: Sequence[str], seconds: float) -> index.Copy:
    staged = index.Copy(repo)
    one_pack = ("-c", "core.bigFileThreshold=1") if len(paths) > MOST_PATHSPECS else ()
    repo.git(
        *(*NO_HOOKS, *one_pack, "update-index", "--add", "--remove", "--ignore-skip-worktree-entries"),
        *("-z", "--stdin"),
        input="\0".join(paths),
        seconds=seconds,
        env=staged.env,
    )
    return staged


def _install(repo: Repo, staged: index.Copy) -> None:
    # A rebase that began after the lock was taken has read HEAD already, and expects nothing to be staged:
    # it would record the wrong number of entries for a folder, and git would then write malformed trees.
    if busy := _busy(repo):
        raise GitError(busy.obstacle)
    staged.install()


def _entries(repo: Repo, staged: index.Copy, paths: Sequence[str]) -> dict[str, str | None]:
    listing = repo.git(
        "--literal-pathspecs", "ls-files", "--stage", "-z", "--", *narrow(paths), env=staged.env
    )
    rows = re.findall(r"(\d+) (\w+) 0\t([^\0]+)\0", listing)
    found = {path: f"{mode} blob {id}" for mode, id, path in rows}
    return {path: found.get(path) for path in paths}
