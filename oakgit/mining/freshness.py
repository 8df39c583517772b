"""Whether the mined history is up to date, and updating it in the background. Hooks import this module."""

from __future__ import annotations

import json
import os
from _sqlite3 import connect  # the package around it loads datetime, which takes three times as long

from oakgit import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.git.repo import Repo
    from oakgit.mining.matching import Rows

READ = "mined history"
"""The name of the derived value that says how far history has been read."""


def head_token(repo: Repo) -> str:
    """Text that changes whenever HEAD has other commits."""
    paths = [os.path.join(repo.git_dir, name) for name in ("HEAD", "logs/HEAD", "reftable")]
    return str([files.stamp(path) for path in (*paths, os.path.join(repo.common_dir, "shallow"))])


def read_so_far(repo: Repo) -> Rows | None:
    """A way to query the cache as it is, without loading the catalog. If it is behind, reading starts."""
    path, token, rows = os.path.join(files.derived_folder(repo.root, "index"), "cache.db"), None, None
    if os.path.exists(path):
        db = connect(path, timeout=0.05)
        db.execute("PRAGMA trusted_schema = OFF")
        # The inode tells this from a file that came with a clone, as in `tables.are_ours`.
        layout = db.execute("SELECT value FROM meta WHERE key = 'layout'").fetchone()
        if layout and json.loads(layout[0])[1] == os.stat(path).st_ino:
            token = db.execute("SELECT token FROM derived WHERE name = ?", [f"{READ} 1"]).fetchone()
            rows = lambda sql, values: db.execute(sql, values).fetchall()  # noqa: E731
    if token != (head_token(repo),):
        read_later(repo)
    return rows


def read_later(repo: Repo) -> None:
    from oakgit.journal import tasks

    tasks.detach(repo, "hook", "--read-history")
