"""Whether the mined history is up to date, and updating it in the background. Hooks import this module."""

from __future__ import annotations

import os
from _sqlite3 import Error, connect  # `sqlite3` loads datetime too, and takes three times as long

from oakgit import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from oakgit.git.repo import Repo
    from oakgit.mining.matching import Rows

READ = "mined history"
"""The name of the derived value that says how far history has been read."""


def head_token(repo: Repo) -> str:
    """Text that changes whenever HEAD has other commits."""
    paths = [os.path.join(repo.git_dir, name) for name in ("HEAD", "logs/HEAD", "reftable")]
    return str([files.stamp(path) for path in (*paths, os.path.join(repo.common_dir, "shallow"))])


def read_so_far(repo: Repo) -> Rows | None:
    """A way to query the cache without loading the catalog, or None if it has no commit to tell of.

    If it is behind HEAD, reading starts in the background.
    """
    path = os.path.join(files.derived_folder(repo.root, "index"), "cache.db")
    db = connect(path, timeout=0.05) if os.path.exists(path) else None

    def rows(sql: str, values: list[object]) -> list[Any]:
        try:
            return db.execute(sql, values).fetchall() if db else []
        except Error:  # it is busy, or damaged, which the catalog mends
            return []

    rows("PRAGMA trusted_schema = OFF", [])
    # The inode tells this from a file that came with a clone, as in `tables.are_ours`.
    layout = "SELECT 1 FROM meta WHERE key = 'layout' AND value LIKE '%,' || ? || ']'"
    is_ours = db and rows(layout, [str(os.stat(path).st_ino)])
    state = "SELECT 1 FROM derived WHERE name = ? AND token = ?"
    if not (is_ours and rows(state, [f"{READ} 1", head_token(repo)])):
        read_later(repo)
    return rows if is_ours and rows("SELECT 1 FROM mined_lines LIMIT 1", []) else None


def read_later(repo: Repo) -> None:
    from oakgit.journal import tasks

    tasks.detach(repo, "hook", "--read-history")
