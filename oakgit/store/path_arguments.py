"""Places in the code, as people and agents type them."""

import os
import re
from collections.abc import Collection
from dataclasses import replace

from oakgit.errors import UsageError
from oakgit.parsing import listed
from oakgit.records.anchors import Anchor
from oakgit.store.caller import Caller
from oakgit.store.filters import Words, words
from oakgit.store.store import Store

TOP = ":/"


def target(store: Store, text: str) -> Anchor:
    """An anchor with its path from the top of the repository.

    As for git, the path starts from the folder where oak runs, or from the top after `:/`. One that only the
    top has, as in all that oak prints, is taken from there.
    """
    if not text.strip() or "\0" in text or "\n" in text.strip():
        raise UsageError(f"{text!r} is not a path. Give a file, a folder, a glob, PATH#SYMBOL or PATH:LINE.")
    text, root = text.strip(), store.repo.root
    anchor = Anchor.parse(text.removeprefix(TOP) or ".")
    current = [os.getcwd()] if _within(root, ".") else []
    if text.startswith(TOP) or store.caller is Caller.PERSON:  # the page shows paths from the top
        folders = [root]
    elif text.partition("/")[0] in (".", ".."):
        folders = current if current and store.folder == root else [store.folder]
    else:
        folders = [store.folder, root, *current]
    fixed_start = re.split(r"[^/]*[*?{]", anchor.path)[0]
    folder = next((each for each in folders if os.path.lexists(os.path.join(each, fixed_start))), folders[0])
    relative = _within(root, os.path.join(folder, anchor.path))
    if relative is None:
        raise UsageError(f"{anchor.path} is outside the repository. Name a file inside {root}.")
    return replace(anchor, path="**" if relative == "." else relative)


def places(store: Store, given: Words, known: Collection[str] = ()) -> tuple[str, ...]:
    """`words`, but a comma in the name of a file that exists, or in a `known` anchor, divides nothing."""
    found: list[str] = []
    for line in (line.strip() for text in listed(given) for line in text.split("\n")):
        path = Anchor.parse(line.removeprefix(TOP)).path
        exists = "," in path and any(
            os.path.lexists(os.path.join(top, path)) for top in (store.repo.root, store.folder)
        )
        found += [line] if exists or line in known else words(line)
    return tuple(dict.fromkeys(found))


def require_checkout(store: Store) -> None:
    if store.source:
        raise UsageError("This reads the code in the working tree, so it can't look at another revision.")


def _within(root: str, path: str) -> str | None:
    real = os.path.realpath(path)
    inside = real == root or real.startswith(os.path.join(root, ""))
    return os.path.relpath(real, root).replace(os.sep, "/") if inside else None
