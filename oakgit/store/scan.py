"""Noticing which record files changed, from their stats alone.

Every command pays for this, so it loads little and can run in the child that `prefetch` forks.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from stat import S_ISDIR

from oakgit import cores, files
from oakgit.errors import OakError

FOLDERS = ("oak/memories", "oak/plans", "oak/backlog", "oak/feedback")
_EDITOR_TEMPORARIES = (".#", "._")
_MANY_FOLDERS = 48  # four years of months

Summary = tuple[str | None, list[str]]
"""The digest of a folder's own records, if it has any, and the folders in it."""


def is_record(name: str) -> bool:
    return name[-3:].lower() == ".md" and not name.startswith(_EDITOR_TEMPORARIES)


def listing(root: str, folder: str) -> tuple[dict[str, str], list[str]]:
    """The signature of each record directly in a folder, by name, and the folders in it."""
    found, inner, now = {}, [], time.time_ns()
    try:
        path = files.inside(root, folder)
    except OakError:  # a link: this name can't be read either, so it is reported as any bad file is
        return {"*.md": "link"}, []
    if not os.path.isdir(path):
        return {}, []
    # With a descriptor, each stat resolves one name instead of a whole path.
    handle = os.open(path, os.O_RDONLY) if os.scandir in os.supports_fd else path
    try:
        with os.scandir(handle) as entries:
            for entry in entries:
                try:
                    stat = entry.stat(follow_symlinks=False)
                except FileNotFoundError:  # git is switching branches
                    continue
                if S_ISDIR(stat.st_mode):
                    inner.append(entry.name)
                elif is_record(entry.name):
                    found[entry.name] = files.signature(stat, now)
    finally:
        if isinstance(handle, int):
            os.close(handle)
    return found, [f"{folder}/{name}" for name in inner if name.lower() != ".git" and name.isprintable()]


def digest(signatures: dict[str, str]) -> str:
    from hashlib import blake2b

    return blake2b(os.fsencode("\0".join((*signatures, *signatures.values()))), digest_size=12).hexdigest()


def summarize(root: str, folder: str) -> Summary:
    signatures, inner = listing(root, folder)
    return digest(signatures) if signatures else None, inner


def digests(
    root: str, summarize: Callable[[str, str], Summary] = summarize, *, fork: bool = False
) -> dict[str, str]:
    """For each folder that holds records, text that changes whenever one of them does.

    With `fork`, a child scans half of the folders wherever there are many.
    """

    def each(folders: list[str]) -> dict[str, Summary]:
        return {folder: summarize(root, folder) for folder in folders}

    found: dict[str, str] = {}
    level = list(FOLDERS)
    while level:
        if fork and len(level) >= _MANY_FOLDERS:
            own_half, other_half = level[1::2], level[::2]
            collect = cores.in_child(partial(each, other_half))
            summaries = each(own_half) | (collect() or each(other_half))
        else:
            summaries = each(level)
        found |= {folder: own for folder, (own, _) in summaries.items() if own}
        level = [folder for _, inner in summaries.values() for folder in inner]
    return found
