"""Deleting what oak derived. Other tools and people keep files under .oak too, and those always stay."""

import os
import re
from pathlib import Path

from oakgit import files

_PLACE = r"\.oak/(?:index|views/(?:review|branches|at/[0-9a-f]+|remotes/[\w-]+))"
_NAMES = (
    r"catalog\.db(?:-wal|-shm|\.lock)?",
    r"(?:clean|drift|graph|imports)(?:-\d+)?(?:\.json|\.lock|\.db(?:-journal|-wal|-shm)?)?",
    r"settings\.json|unlinked|(?:borrowing|catch-up|review)\.lock",
    r"(?:knowledge|code|sessions)/(?:lock|state|[0-9a-f]{12}/[^/]+)",
    rf"(?:\w+/)?\.[0-9a-f]+{re.escape(files.DRAFT)}",
)
"""Every file that oak writes in a store's cache."""
_DERIVED = rf"(?:.*/)?{_PLACE}/(?:{'|'.join(_NAMES)})"


def remove(folder: str) -> None:
    """Delete oak's files at any depth in a folder under .oak, and the folders which that empties."""
    emptied = set()
    for parent, folders, names in os.walk(folder, topdown=False):
        ours = [name for name in names if re.fullmatch(_DERIVED, Path(parent, name).as_posix())]
        left = {*names, *(name for name in folders if os.path.join(parent, name) not in emptied)} - {*ours}
        try:
            # The ignore rule goes last, so that it hides whatever stays.
            if left == {".gitignore"} and files.read_inside(parent, ".gitignore", 8) == b"*\n":
                ours.append(left.pop())
            for name in ours:
                os.remove(os.path.join(parent, name))
            if not left:
                os.rmdir(parent)
                emptied.add(parent)
        except OSError:  # another process is at work here; Windows keeps what it has open
            continue
