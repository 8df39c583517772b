"""The graph's nodes. A learning goes by its id, and any other thing by its type and name: `file:app.py`."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

THINGS = ("person", "system", "file", "library")
LEARNT = ("pattern", "convention", "decision", "fact")
TYPES = (*THINGS, *LEARNT)
CONTAINERS = {"src", "lib", "app", "apps", "pkg", "packages", "internal", "source", "main", "crates"}

_PREFIXES = tuple(f"{type}:" for type in THINGS)


class Node(NamedTuple):
    id: str
    type: str
    name: str
    confidence: float | None = None
    """Only a learning has one."""


def is_thing(id: str) -> bool:
    return id.startswith(_PREFIXES)


def thing(id: str) -> Node:
    type, _, name = id.partition(":")
    return Node(id, type, name)


def folders(id: str) -> Iterator[str]:
    """The systems that hold a file or a system, nearest first."""
    type, _, path = id.partition(":")
    while type in ("file", "system") and (path := path.rpartition("/")[0]):
        yield f"system:{path}"


def is_system(folder: str) -> bool:
    """Whether a folder's name says what is in it, as `src` does not."""
    return bool(folder) and posixpath.basename(folder) not in CONTAINERS
