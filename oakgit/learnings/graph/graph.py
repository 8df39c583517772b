"""The entity graph. A learning goes by its id, and any other thing by its type and name: `file:app.py`."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from oakgit.learnings.categories import NAMES
from oakgit.learnings.table import Row
from oakgit.records.globs import covers

THINGS = ("person", "system", "file", "library")
LEARNT = ("pattern", "convention", "decision", "fact")
TYPES = (*THINGS, *LEARNT)
_CONTAINERS = {"src", "lib", "app", "apps", "pkg", "packages", "internal", "source", "main", "crates"}
_ATTACHING = ("applies_to", "mentions", "authored")

Link = tuple[str, str, str, int]
"""Source, relation, target, and how many imports or memories support it."""


class Node(NamedTuple):
    id: str
    type: str
    name: str
    confidence: float | None = None
    """Only a learning has one."""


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
    return bool(folder) and posixpath.basename(folder) not in _CONTAINERS


class EntityGraph:
    def __init__(self, learnings: list[Row]) -> None:
        self.learnings = {row.id: row for row in learnings}
        """By id, the most trusted first."""
        self.things: dict[str, Node] = {}
        self.globs: dict[str, list[str]] = {}
        """By a learning's id, its anchors that are globs, in lower case."""
        self.attached: dict[tuple[str, str], set[str]] = defaultdict(set)
        """By thing and relation, the ids of its learnings. Most links are these, so they are kept in bulk."""
        self._links: dict[str, Counter[tuple[str, str, str]]] = defaultdict(Counter)
        self._ranks = {id: rank for rank, id in enumerate(self.learnings)}

    def add(self, id: str) -> None:
        """Add a thing, with the folders that hold it."""
        if id not in self.things and id not in self.learnings:
            self.things[id] = thing(id)
            if folder := next(folders(id), None):
                self.link(id, "part_of", folder)

    def link(self, source: str, relation: str, target: str, count: int = 1) -> None:
        for end in (source, target):
            self.add(end)
            if source != target:
                self._links[end][source, relation, target] += count

    def attach(self, learnings: Iterable[str], relation: str, id: str) -> None:
        """Link many learnings to one thing."""
        self.add(id)
        self.attached[id, relation].update(learnings)

    def node(self, id: str) -> Node:
        row = self.learnings.get(id)
        return Node(id, NAMES[row.category].entity, row.title, row.confidence) if row else thing(id)

    def links(self, id: str, most: int | None = None) -> list[Link]:
        """The links from and to an entity. `most` limits a thing's learnings, for each relation."""
        found = [(*link, count) for link, count in self._links.get(id, {}).items()]
        if id in self.learnings:
            ends = [(id, *key) for key, ids in self.attached.items() if id in ids]
        else:
            ends = [
                (learning, id, relation)
                for relation in _ATTACHING
                for learning in sorted(self.attached.get((id, relation), ()), key=self._ranks.__getitem__)[
                    :most
                ]
            ]
        for learning, other, relation in ends:
            source, target = (other, learning) if relation == "authored" else (learning, other)
            found.append((source, relation, target, 1))
        return found

    def degree(self, id: str) -> int:
        if id in self.learnings:
            return len(self.links(id))
        return len(self._links.get(id, ())) + sum(
            len(self.attached.get((id, each), ())) for each in _ATTACHING
        )

    def ranked(self, ids: Iterable[str]) -> list[str]:
        """Things by how many relations they have, and then learnings by their confidence."""
        return sorted(
            ids, key=lambda id: (self._ranks[id] if id in self._ranks else -self.degree(id) - 1, id)
        )

    def steps(self, ids: Iterable[str], relation: str, *, onward: bool) -> list[tuple[str, int]]:
        """The far end and the count of each such link from these things or, unless `onward`, to them."""
        return [
            (target if onward else source, count)
            for id in ids
            for (source, kind, target), count in self._links.get(id, {}).items()
            if kind == relation and id == (source if onward else target)
        ]

    def neighbours(self, id: str, most: int | None = None) -> list[tuple[str, Node, int]]:
        """The relation, the far end and the count of each link either way, strongest first."""
        found = [
            (relation, self.node(target if source == id else source), count)
            for source, relation, target, count in self.links(id, most)
        ]
        last = len(self._ranks)
        return sorted(found, key=lambda each: (-each[2], self._ranks.get(each[1].id, last), each[1].id))

    def covering(self, path: str) -> list[str]:
        """The learnings with a glob that matches a path. Links to every match would be too many to keep."""
        return [
            id for id, globs in self.globs.items() if any(covers(glob, path.casefold()) for glob in globs)
        ]
