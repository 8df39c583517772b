"""Finding the git commands under way that a commit of oak's would upset.

They read HEAD and the index before they lock either, and a plain `git commit` holds no lock while its hooks
or its editor run. So only the list of processes shows them.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

import psutil

from oakgit.git.repo import Repo

# These stash unstaged changes while they run, also for a push or when started by hand.
_HOOK_RUNNERS = {"pre-commit", "pre_commit", "-mpre_commit", "prek", "lint-staged"}
_READ_BEFORE_LOCKING = {"commit", "reset", "stash", "merge", "rebase", "cherry-pick", "revert", "am"}
_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")


def under_way(repo: Repo, *, in_hook: bool = False) -> dict[int, str]:
    """By process, each of those commands that is at work in this checkout. A hook runner counts as `commit`.

    `in_hook` leaves out git itself, for a caller that knows that git is waiting for it.
    """
    found = {}
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):  # it has ended, or is another user's
            process = psutil.Process(pid)
            if process.cwd() == repo.root:  # git and the runners move to the top of the checkout
                words = process.cmdline()
                names = [os.path.basename(word).removesuffix(".exe") for word in words[:3]]
                command, action, *_ = *split_options(words[1:])[1], "", ""
                if (command, action) in (("stash", "list"), ("stash", "show")):  # a pager may keep these open
                    continue
                if _HOOK_RUNNERS.intersection(names[:2]) or names[1:] == ["-m", "pre_commit"]:
                    found[pid] = "commit"
                elif not in_hook and names[:1] == ["git"] and command in _READ_BEFORE_LOCKING:
                    found[pid] = command
    return found


def split_options(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Git's own options, and the subcommand with its arguments."""
    start = 0
    while start < len(arguments) and arguments[start].startswith("-"):
        start += 2 if arguments[start] in _OPTIONS_WITH_VALUE else 1
    return list(arguments[:start]), list(arguments[start:])
