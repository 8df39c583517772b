"""The graph of people, systems, files and learnings. It is built anew when any of its inputs has changed."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from weakref import WeakKeyDictionary

from oakgit.code.checkout import digest
from oakgit.evidence.categories import NAMES
from oakgit.evidence.drift import all_drift
from oakgit.evidence.learnings import Learning
from oakgit.evidence.moves import all_moves
from oakgit.index.imports import imports
from oakgit.journal import uses
from oakgit.learnings.browsing import LIVE, trusted_first
from oakgit.learnings.graph import linking
from oakgit.learnings.graph.cues import cues_of
from oakgit.learnings.graph.nodes import Node, folders, is_thing, thing
from oakgit.records.globs import covers, is_glob
from oakgit.store.derived import Derived
from oakgit.store.store import Store

Link = tuple[str, str, str, int]
"""Source, relation, target, and how many imports or memories speak for it."""

_loaded: WeakKeyDictionary[Store, tuple[str, "Ontology"]] = WeakKeyDictionary()


class Ontology:
    def __init__(self, things: list[str], learnings: list[list[Any]], links: list[Link]) -> None:
        self.things = list(map(thing, things))
        self.learnings = {row[0]: Node(*row[:4]) for row in learnings}
        """By id, the most trusted first."""
        self.texts: dict[str, str] = {row[0]: row[4] for row in learnings}
        """Each learning's summary and tags, in lower case."""
        self.globs: dict[str, list[str]] = {row[0]: row[5] for row in learnings if row[5]}
        """The anchors that are globs, in lower case."""
        self._ranks = {id: rank for rank, id in enumerate(self.learnings)}
        self._links: dict[str, list[Link]] = defaultdict(list)
        for source, relation, target, count in links:
            link = source, relation, target, count
            self._links[source].append(link)
            self._links[target].append(link)

    def node(self, id: str) -> Node:
        return self.learnings.get(id) or thing(id)

    def degree(self, id: str) -> int:
        return len(self._links.get(id, ()))

    def weightiest(self, ids: Iterable[str]) -> list[str]:
        """Things by how many relations they have, and then learnings by their confidence."""
        return sorted(ids, key=lambda id: (self._ranks.get(id, -self.degree(id) - 1), id))

    def steps(self, ids: Iterable[str], relation: str, *, onward: bool) -> list[tuple[str, int]]:
        """The far end and the count of each such link from these or, unless `onward`, to them."""
        return [
            (target if onward else source, count)
            for id in ids
            for source, kind, target, count in self._links.get(id, ())
            if kind == relation and id == (source if onward else target)
        ]

    def neighbours(self, id: str) -> list[tuple[str, Node, int]]:
        """The relation, the far end and the count of each link either way, strongest first."""
        found = [
            (relation, self.node(target if source == id else source), count)
            for source, relation, target, count in self._links.get(id, ())
        ]
        return sorted(found, key=lambda each: (-each[2], self._ranks.get(each[1].id, len(self._ranks))))

    def covering(self, path: str) -> list[str]:
        """The learnings with a glob that matches a path. Links to every match would be too many to keep."""
        return [
            id for id, globs in self.globs.items() if any(covers(glob, path.casefold()) for glob in globs)
        ]

    def links(self, ids: dict[str, int]) -> list[Link]:
        """The links among these."""
        found = [link for id in ids for link in self._links.get(id, ()) if link[0] == id and link[2] in ids]
        for file in (node for node in map(self.node, ids) if node.type == "file"):
            found += [(id, "applies_to", file.id, 1) for id in self.covering(file.name) if id in ids]
        return list(dict.fromkeys(found))


def ontology(store: Store) -> Ontology:
    """The graph as it is now."""
    catalog, imported = store.catalog(), imports(store)
    used = {id: len(users) for id, users in uses.users(store.repo).items()}
    moved = {(claim.id, claim.anchor): places for claim, places in all_moves(store, LIVE).items()}
    token = digest(
        ascii((catalog.version, datetime.now(UTC).date(), imported, all_drift(store), used, moved))
    )
    if _loaded.get(store, ("",))[0] != token:
        _loaded[store] = (
            token,
            Ontology(*Derived(catalog, "graph").value(token, lambda: _build(store, imported, moved))),
        )
    return _loaded[store][1]


def _build(
    store: Store, imported: dict[str, list[str]], moved: dict[tuple[str, str], list[str]]
) -> tuple[list[str], list[list[Any]], list[Link]]:
    def followed(learning: Learning) -> Learning:
        places = (
            next((moved[id, text] for id in (learning.id, *learning.evidence) if (id, text) in moved), [text])
            for text in learning.file_patterns
        )
        return replace(learning, file_patterns=tuple(place for each in places for place in each))

    learnings = list(map(followed, trusted_first(store, store.catalog().select(LIVE))))
    cues = {learning.id: cues_of(learning) for learning in learnings}
    links = Counter(linking.code_links(imported))
    code = {*(f"file:{path}" for path in imported), *(target for _, _, target in links)}
    known = linking.Vocabulary(linking.names_of(code).union(*map(linking.names_in, cues.values())))
    rows = []
    for learning in store.progress(learnings, "Linking learnings", len(learnings)):
        id, category = learning.id, learning.category
        links.update(linking.learning_links(id, cues[id], known))
        opponents = [other for other in learning.contradicted_by if other < id and other in cues]
        links.update((id, "contradicts", other) for other in opponents)
        text = " ".join((learning.summary, *learning.tags)).casefold()
        globs = [anchor.casefold() for anchor in learning.file_patterns if is_glob(anchor)]
        rows.append([id, NAMES[category].entity, learning.title, learning.confidence, text, globs])
    ends = code | {end for source, _, target in links for end in (source, target) if is_thing(end)}
    things = sorted({id for end in ends for id in (end, *folders(end))})
    links.update((id, "part_of", folder) for id in things if (folder := next(folders(id), None)))
    return things, rows, [(*link, count) for link, count in sorted(links.items()) if link[0] != link[2]]
