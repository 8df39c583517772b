"""Who has worked on a file or a folder."""

import os
from collections import Counter

from oakgit.git.repo import Repo

_MOST_COMMITS = 1000


def authors(repo: Repo, path: str) -> Counter[str]:
    """The authors of a path's latest commits, as `.mailmap` names them, each with the number of those."""
    follow = "--follow" if os.path.isfile(os.path.join(repo.root, path)) else "--no-follow"
    names = repo.git(
        *("--literal-pathspecs", "log", "--no-show-signature", "--no-merges", "--format=%aN", follow),
        *(f"--max-count={_MOST_COMMITS}", "--ignore-missing", "HEAD", "--", path),
    )
    return Counter(names.splitlines())
