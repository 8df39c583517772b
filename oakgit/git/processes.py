"""Finding another program's commit that is under way.

A plain `git commit` holds no lock while its hooks or its editor run, so only the list of processes shows it.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

import psutil

from oakgit.git.repo import Repo

# These stash unstaged changes while they run, also for a push or when started by hand.
_HOOK_RUNNERS = {"pre-commit", "pre_commit", "-mpre_commit", "prek", "lint-staged"}
_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")


def commit_under_way(repo: Repo, *, in_hook: bool = False) -> bool:
    """Whether `git commit` or a hook runner is at work in this checkout.

    `in_hook` leaves out git itself, for a caller that knows that git is waiting for it.
    """
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):  # it has ended, or is another user's
            process = psutil.Process(pid)
            if process.cwd() == repo.root:  # git and the runners move to the top of the checkout
                words = process.cmdline()
                names = [os.path.basename(word).removesuffix(".exe") for word in words[:3]]
                if _HOOK_RUNNERS.intersection(names[:2]) or names[1:] == ["-m", "pre_commit"]:
                    return True
                if not in_hook and names[:1] == ["git"] and split_options(words[1:])[1][:1] == ["commit"]:
                    return True
    return False


def split_options(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Git's own options, and the subcommand with its arguments."""
    start = 0
    while start < len(arguments) and arguments[start].startswith("-"):
        start += 2 if arguments[start] in _OPTIONS_WITH_VALUE else 1
    return list(arguments[:start]), list(arguments[start:])
