"""Committing chosen files and nothing else, and knowing when not to.

The index and refs change only through the git command: pygit2 loses a concurrent `git add`, and silently
skips signing and clean filters.
"""

import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from oakgit.errors import OakError
from oakgit.git.history import MOST_PATHSPECS, narrow
from oakgit.git.repo import GitError, Repo

_BUSY_SECONDS = 5
_COMMIT_SECONDS = 20
_BUSY = re.compile(r"\.lock': File exists|cannot lock ref|unable to write new.index file", re.I)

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
    for name, operation, replaying in _OPERATIONS:
        if os.path.exists(os.path.join(repo.git_dir, name)):
            return Situation(branch or _home_branch(repo), f"{operation} is in progress", replaying)
    if branch is None:
        return Situation(None, "HEAD is detached")
    # Git exports GIT_PREFIX to every hook, but not to `git oak`. A commit in a hook kills the outer one.
    if "GIT_PREFIX" in os.environ or "GIT_INDEX_FILE" in os.environ:
        return Situation(branch, "oak is running inside a git hook or alias")
    return Situation(branch)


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


def commit(repo: Repo, codes: dict[str, str], message: str, *, signoff: bool = False) -> str:
    """Commit the files that `changed` reported, leaving all other staged and unstaged work as it is."""
    hooks = () if repo.switched_on("oak.runHooks") else ("-c", f"core.hooksPath={os.devnull}")
    options = ("--literal-pathspecs", *hooks, "-c", "core.abbrev=no")
    try:
        seconds = float(os.environ.get("OAK_GIT_TIMEOUT") or _COMMIT_SECONDS + len(codes) / 50)
    except ValueError:
        raise GitError("OAK_GIT_TIMEOUT is not a number of seconds") from None
    from_input = ("--pathspec-from-file=-", "--pathspec-file-nul")
    unstaged = [path for path, code in codes.items() if code[1] != " "]
    message_file = Path(repo.private, "message")
    message_file.write_text(message, "utf-8")
    try:
        # Staging comes first: after a crash inside a bare `commit --only`, the user's next commit
        # would revert ours.
        new = {path for path in unstaged if codes[path] == "??"}
        bulk = new if len(new) > MOST_PATHSPECS else set()
        if bulk:  # this takes names instead of patterns, and writes one pack
            add_all = ("-c", "core.bigFileThreshold=1", "update-index", "--add", "-z", "--stdin")
            _patiently(repo, (*options, *add_all), sorted(bulk), seconds)
        if rest := [path for path in unstaged if path not in bulk]:
            _patiently(repo, (*options, "add", "--sparse", *from_input), rest, seconds)
        extras = ("--cleanup=whitespace", "--file", str(message_file), *(["--signoff"] if signoff else []))
        output = _patiently(
            repo, (*options, "commit", "--only", *extras, *from_input), _pathspecs(repo, codes), seconds
        )
    except GitError:
        # Nothing of ours stays staged, since `git merge --abort` would delete it.
        ours = [path for path, code in changed(repo, unstaged).items() if code[0] not in " ?"]
        if ours := [path for path in ours if codes[path][0] in " ?"]:
            _patiently(repo, (*options, "reset", "--quiet", *from_input), ours, seconds)
        raise
    made = re.search(r"^\[.* ([0-9a-f]{40,64})\] ", output, re.M)
    return made[1] if made else repo.resolve("HEAD")


def _pathspecs(repo: Repo, codes: dict[str, str]) -> list[str]:
    """The paths or, where they are many and nothing else there has changed, their top folders."""
    if len(codes) > MOST_PATHSPECS:
        folders = narrow(list(codes))
        status = repo.git(
            "--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames", "-uno", "--", *folders
        )
        if all(entry[3:] in codes for entry in status.split("\0") if entry):
            return folders
    return list(codes)


def _patiently(repo: Repo, arguments: Sequence[str], paths: Sequence[str], seconds: float) -> str:
    """Run git, again while another git holds its lock. The lock is never ours to remove."""
    give_up = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            return repo.git(*arguments, input="\0".join(paths), seconds=seconds)
        except GitError as error:
            if not _BUSY.search(str(error)) or time.monotonic() > give_up:
                raise
            time.sleep(0.03)
