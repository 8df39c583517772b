"""The graph's nodes and links, and the JSON that they are kept as between commands."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

Links = dict[str, dict[tuple[str, str], int]]


class Node(NamedTuple):
    id: str
    """A learning's id, or else the type and the name."""
    type: str
    name: str
    confidence: float | None = None
    """Only a learning has this and what follows."""
    text: str = ""
    """Its summary and tags, in lower case."""
    globs: tuple[str, ...] = ()
    """Those of its anchors that are globs, in lower case."""


@dataclass
class Ontology:
    nodes: dict[str, Node] = field(default_factory=dict)
    outgoing: Links = field(default_factory=lambda: defaultdict(dict))
    """By source, how many imports or memories speak for each relation and target."""
    incoming: Links = field(default_factory=lambda: defaultdict(dict))
    named: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The systems, files and libraries that go by each short name, in lower case."""

    def add(self, type: str, name: str) -> str:
        id = f"{type}:{name}"
        if id not in self.nodes:
            self.nodes[id] = Node(id, type, name)
            if type != "person":
                self.named[posixpath.basename(name).casefold()].append(id)
            if type in ("file", "system") and (folder := posixpath.dirname(name)):
                self.link(id, "part_of", self.add("system", folder))
        return id

    def link(self, source: str, relation: str, target: str) -> None:
        if source != target:
            count = self.outgoing[source].get((relation, target), 0) + 1
            self.outgoing[source][relation, target] = self.incoming[target][relation, source] = count

    def neighbours(self, id: str) -> Iterator[tuple[str, str, int]]:
        """The relation, the other entity and the count of each link, whichever way it points."""
        for edges in (self.outgoing, self.incoming):
            yield from ((relation, other, count) for (relation, other), count in edges.get(id, {}).items())

    def degree(self, id: str) -> int:
        return len(self.outgoing.get(id, ())) + len(self.incoming.get(id, ()))

    def systems(self, name: str) -> list[str]:
        return [id for id in self.named.get(name.casefold(), ()) if self.nodes[id].type != "file"]

    def dump(self) -> bytes:
        links = [
            {id: [(*link, count) for link, count in counts.items()] for id, counts in side.items()}
            for side in (self.outgoing, self.incoming)
        ]
        return json.dumps([list(self.nodes.values()), links, self.named]).encode()

    @classmethod
    def load(cls, data: bytes) -> "Ontology":
        rows, links, named = json.loads(data)
        nodes = {row[0]: Node._make((*row[:-1], tuple(row[-1]))) for row in rows}
        outgoing, incoming = (
            {id: {(relation, other): count for relation, other, count in own} for id, own in side.items()}
            for side in links
        )
        return cls(nodes, outgoing, incoming, named)
