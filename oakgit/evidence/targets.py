"""Places in the code, as people and agents type them."""

import os
from collections.abc import Collection
from dataclasses import replace

from oakgit.errors import UsageError
from oakgit.parsing import listed
from oakgit.records.anchors import Anchor
from oakgit.store.filters import Words, words
from oakgit.store.store import Store


def target(store: Store, text: str) -> Anchor:
    """An anchor with its path from the top of the repository.

    The path may be absolute, or relative to the top or to the current folder. If both have such a file,
    the top's is meant, as in all that oak prints, unless the path starts with `./` or `../`.
    """
    if not text.strip() or "\0" in text or "\n" in text.strip():
        raise UsageError(f"{text!r} is not a path. Give a file, a folder, a glob, PATH#SYMBOL or PATH:LINE.")
    anchor, root = Anchor.parse(text), store.repo.root
    readings = [os.path.join(root, anchor.path)]
    if _within(root, "."):
        readings.insert(
            0 if text.strip().partition("/")[0] in (".", "..") else 1, os.path.abspath(anchor.path)
        )
    relative = _within(root, next(filter(os.path.lexists, readings), readings[0]))
    if relative is None:
        raise UsageError(f"{anchor.path} is outside the repository. Name a file inside {root}.")
    return replace(anchor, path="**" if relative == "." else relative)


def places(store: Store, given: Words, known: Collection[str] = ()) -> tuple[str, ...]:
    """`words`, but a comma in the name of a file that exists, or in a `known` anchor, divides nothing."""
    found: list[str] = []
    for line in (line.strip() for text in listed(given) for line in text.split("\n")):
        path = Anchor.parse(line).path
        exists = "," in path and any(
            os.path.lexists(os.path.join(top, path)) for top in (store.repo.root, ".")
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
