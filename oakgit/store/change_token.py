"""The cheap answer to "have the records changed?", from a few stats. `scan` gives the exact one.

Take a token before reading the catalog, so that a change in between is seen next time.
"""

from __future__ import annotations

import os
from itertools import islice

from oakgit import files
from oakgit.journal.journal import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from oakgit.git.repo import Repo

_MOST_FILES = 500


def change_token(repo: Repo, paths: Iterable[str] = ()) -> str:
    """Text that changes with HEAD, with each of oak's writes, with the settings and with `paths`."""
    watched = (
        # A fix commit resolves a memory without touching its file.
        *(os.path.join(repo.git_dir, name) for name in ("HEAD", "logs/HEAD", "reftable")),
        *(os.path.join(repo.private, name) for name in ("waiting", "writes.jsonl")),
        os.path.join(repo.root, ".oak", "config.yaml"),
        *paths,
    )
    return str(checksum([(path, files.stat_key(path)) for path in watched]))


def memories_token(repo: Repo) -> tuple[str, bool]:
    """The change token with the memories' files, and whether they were few enough to stat them all.

    If not, it has only their folders, which show whatever oak or git does, but not an edit made in place.
    """
    folders = [os.path.join(repo.root, "oak", "memories")]
    entries: list[os.DirEntry[str]] = []
    for folder in folders:
        if len(entries) <= _MOST_FILES and os.path.isdir(folder) and os.path.realpath(folder) == folder:
            with os.scandir(folder) as listing:
                listed = list(islice(listing, _MOST_FILES + 1))
            entries += listed
            folders += [entry.path for entry in listed if entry.is_dir()]
    complete = len(entries) <= _MOST_FILES
    edits = sum(map(_stat_hash, entries)) if complete else 0
    return f"{change_token(repo, sorted(folders))} {edits}", complete


def _stat_hash(entry: os.DirEntry[str]) -> int:
    """What `files.stat_key` shows, as a number, which takes a third of the time."""
    try:
        stat = entry.stat(follow_symlinks=False)
    except FileNotFoundError:
        return 0
    return hash((stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
