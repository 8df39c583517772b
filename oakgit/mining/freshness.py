"""Whether the mined history is up to date, and updating it in the background. Hooks import this module."""

from __future__ import annotations

import os

from oakgit import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.git.repo import Repo

READ = "mined history"
"""The name of the derived value that says how far history has been read."""


def head_token(repo: Repo) -> str:
    """Text that changes whenever HEAD has other commits."""
    paths = [os.path.join(repo.git_dir, name) for name in ("HEAD", "logs/HEAD", "reftable")]
    return str([files.stamp(path) for path in (*paths, os.path.join(repo.common_dir, "shallow"))])


def read_later(repo: Repo) -> None:
    from oakgit.journal import tasks

    tasks.detach(repo, "hook", "--read-history")
