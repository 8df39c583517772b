"""The links that the code and each learning give.

A tag or a word may mean a folder that only another learning names. So each first gives its names, and its
links then follow from its cues and from all the names, in whatever order they came.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from oakgit.code.imports import Modules, library
from oakgit.learnings.graph.cues import IF_CODE, SURELY, Cues
from oakgit.learnings.graph.nodes import CONTAINERS, folders, is_system, thing

Link = tuple[str, str, str]
"""Source, relation and target."""
Name = tuple[str, str]
"""A last part in lower case, and what has it: a thing's id, `anchor:PATH`, or `word:WORD` for a bare name."""


def code_links(imported: dict[str, list[str]]) -> Iterator[Link]:
    modules = Modules(imported)
    for path, names in imported.items():
        places = {name: modules.resolve(path, name) for name in names}
        for place in filter(None, dict.fromkeys(places.values())):
            target = f"file:{place}" if place in imported else f"system:{place}"
            # A file that lies loose in `src` is a system of its own, since `src` says nothing.
            theirs = posixpath.dirname(place) if place in imported else place
            yield from _depending(path, target, f"system:{theirs}" if is_system(theirs) else target)
        for package in filter(None, dict.fromkeys(library(path, name) for name in names if not places[name])):
            yield from _depending(path, f"library:{package}", f"library:{package}")


def _depending(path: str, target: str, whole: str) -> Iterator[Link]:
    """A file depends on `target`, and so its system depends on the `whole` that holds the target."""
    yield f"file:{path}", "depends_on", target
    if is_system(folder := posixpath.dirname(path)):
        yield f"system:{folder}", "depends_on", whole
    elif whole != target:
        yield f"file:{path}", "depends_on", whole


def names_of(ids: Iterable[str]) -> set[Name]:
    """The names of these things, and of the folders that hold them."""
    return {(_short(thing(each).name), each) for id in ids for each in (id, *folders(id))}


def names_in(cues: Cues) -> set[Name]:
    sure = [name for pair in cues.dependencies for name, when in pair if when == SURELY]
    return names_of(
        [
            *(f"anchor:{path}" for path in cues.anchors),
            *(folder for path in cues.anchors for folder in folders(f"file:{path}")),
            *(f"system:{folder}" for folder in cues.folders),
            *(f"system:{word}" if "/" in word else f"word:{word}" for word in (*cues.tags, *sure)),
        ]
    )


def _short(path: str) -> str:
    return path.rpartition("/")[2].casefold()


class Vocabulary:
    """What each name means."""

    def __init__(self, names: Iterable[Name]) -> None:
        self._holders: dict[str, set[str]] = defaultdict(set)
        for short, holder in names:
            self._holders[short].add(holder)

    def anchored(self, path: str) -> str:
        """The file or the system at a path. If the code has neither, the path's ending decides."""
        holders = self._holders[_short(path)]
        is_file = f"file:{path}" in holders or (f"system:{path}" not in holders and "." in path[-9:])
        return f"file:{path}" if is_file else f"system:{path}"

    def meanings(self, word: str) -> list[str]:
        """The things whose name ends in a word, libraries last."""
        holders = self._holders.get(word := word.casefold())
        if not holders:
            return []
        found = {self.anchored(thing(each).name) if each.startswith("anchor:") else each for each in holders}
        if (bare := f"word:{word}") in found:
            found.remove(bare)
            if all(id.startswith("file:") for id in found):
                found.add(f"system:{word}")
        return sorted(found, key=lambda id: (id.startswith("library:"), id))

    def systems(self, word: str) -> list[str]:
        return [id for id in self.meanings(word) if not id.startswith("file:")]


def learning_links(id: str, cues: Cues, known: Vocabulary) -> Iterator[Link]:
    """All of a learning's links but its contradictions."""
    subjects = {*map(known.anchored, cues.anchors), *(f"system:{folder}" for folder in cues.folders)}
    subjects.update(system for tag in cues.tags for system in known.systems(tag) or [f"system:{tag}"])
    mentioned = set(_mentioned(cues, known))
    for pair in cues.dependencies:
        one, other = (_party(name, when, known) for name, when in pair)
        if one and other:
            yield one, "depends_on", other
            mentioned |= {one, other}
    yield from ((id, "applies_to", subject) for subject in subjects)
    yield from ((id, "mentions", each) for each in mentioned - subjects)
    places = {
        posixpath.dirname(each.name) if each.type == "file" else each.name
        for each in map(thing, subjects)
        if each.type != "library"
    }
    for author in cues.authors:
        yield f"person:{author}", "authored", id
        yield from ((f"person:{author}", "knows", f"system:{place}") for place in places if is_system(place))


def _mentioned(cues: Cues, known: Vocabulary) -> Iterator[str]:
    for path in cues.paths:
        meanings = known.meanings(_short(path))
        exact = [id for id in meanings if id in (f"file:{path}", f"system:{path}")]
        if len(found := exact if exact or "/" in path else meanings) == 1:
            yield found[0]
    for word in re.findall(r"[\w-]+", cues.title):
        if word not in CONTAINERS:
            yield from (id for id in known.systems(word) if "/" in id)


def _party(name: str, when: int, known: Vocabulary) -> str | None:
    system = next(iter(known.systems(name)), None)
    return None if when == IF_CODE and system == f"system:{name}" else system
