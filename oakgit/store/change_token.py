"""Whether the memories may have changed, in the millisecond or two that a hook has to find out."""

from __future__ import annotations

import os
from itertools import islice

from oakgit import files
from oakgit.journal.journal import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.git.repo import Repo

_MOST_FILES = 500


def glance(repo: Repo) -> tuple[str, bool]:
    """Text that changes with HEAD and with the memories' files, and whether there was time for them all.

    If not, it goes by their folders, which show whatever oak or git does, but not an edit made in place.
    Take it before reading the catalog, so that a change in between is seen next time.
    """
    folders = [os.path.join(repo.root, "oak", "memories")]
    names: list[str] = []
    for folder in folders:
        if len(names) <= _MOST_FILES and os.path.isdir(folder) and os.path.realpath(folder) == folder:
            with os.scandir(folder) as listing:
                for entry in islice(listing, _MOST_FILES + 1):
                    names.append(entry.path)
                    if entry.is_dir():
                        folders.append(entry.path)
    complete = len(names) <= _MOST_FILES
    # A fix commit resolves a memory without touching it, and each of oak's writes passes through `waiting`.
    watched = [os.path.join(repo.git_dir, "logs", "HEAD"), os.path.join(repo.private, "waiting")]
    watched += sorted(names if complete else folders)
    return str(checksum([(path, files.stamp(path)) for path in watched])), complete
