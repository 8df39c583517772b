"""Building the entity graph from the code's imports and the table of learnings."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from weakref import WeakKeyDictionary

from oakgit.code.imports import Modules, library
from oakgit.evidence.moves import all_moves
from oakgit.index.imports import imports
from oakgit.learnings import table
from oakgit.learnings.graph.graph import TYPES, EntityGraph, is_system, thing
from oakgit.learnings.table import Row
from oakgit.records.anchors import Anchor
from oakgit.store.store import Store

_NOT_SYSTEMS = {
    *TYPES,
    "bug",
    "gotcha",
    "friction",
    "flaky",
    "workaround",
    "deviation",
    "architecture",
    "todo",
}


_last_built: WeakKeyDictionary[Store, tuple[object, EntityGraph]] = WeakKeyDictionary()


def entity_graph(store: Store) -> EntityGraph:
    """The graph as it is now. A server builds it again only when an input has changed."""
    moved = {(ref.id, ref.anchor): places for ref, places in all_moves(store, table.LIVE).items()}
    inputs = table.rows(store), imports(store), moved
    if store not in _last_built or _last_built[store][0] != inputs:
        _last_built[store] = inputs, _build(*inputs)
    return _last_built[store][1]


def _build(
    rows: list[Row], imported: dict[str, list[str]], moved: dict[tuple[str, str], list[str]]
) -> EntityGraph:
    """Each step may refer to the things that those before it added."""
    graph = EntityGraph(rows)
    _add_code(graph, imported)
    _add_anchors(graph, moved)
    _add_tags(graph)
    _add_dependencies(graph)
    _add_mentions(graph)
    _add_authors(graph)
    for row in graph.learnings.values():
        for other in row.contradicted_by:
            if other < row.id and other in graph.learnings:
                graph.link(row.id, "contradicts", other)
    return graph


def _add_code(graph: EntityGraph, imported: dict[str, list[str]]) -> None:
    modules = Modules(imported)
    for path, names in imported.items():
        graph.add(f"file:{path}")
        places = {name: modules.resolve(path, name) for name in names}
        for place in filter(None, dict.fromkeys(places.values())):
            target = f"file:{place}" if place in imported else f"system:{place}"
            # A file that lies loose in `src` is a system of its own, since `src` says nothing.
            theirs = posixpath.dirname(place) if place in imported else place
            _add_import(graph, path, target, f"system:{theirs}" if is_system(theirs) else target)
        for package in filter(None, dict.fromkeys(library(path, name) for name in names if not places[name])):
            _add_import(graph, path, f"library:{package}", f"library:{package}")


def _add_import(graph: EntityGraph, path: str, target: str, whole: str) -> None:
    """A file depends on `target`, and so its system depends on the `whole` that holds the target."""
    graph.link(f"file:{path}", "depends_on", target)
    if is_system(folder := posixpath.dirname(path)):
        graph.link(f"system:{folder}", "depends_on", whole)
    elif whole != target:
        graph.link(f"file:{path}", "depends_on", whole)


def _add_anchors(graph: EntityGraph, moved: dict[tuple[str, str], list[str]]) -> None:
    """`moved` has where the code is now, by a memory's id and anchor."""
    anchored: dict[str, list[str]] = defaultdict(list)
    for row in graph.learnings.values():
        for text in row.file_patterns:
            for place in next((moved[id, text] for id in row.evidence if (id, text) in moved), [text]):
                anchored[place].append(row.id)
    # Deeper paths come first, since they show which of the others are folders.
    for text, ids in sorted(anchored.items(), reverse=True):
        anchor = Anchor.parse(text)
        path = anchor.path.strip("/")
        if anchor.is_glob:
            for id in ids:
                graph.globs.setdefault(id, []).append(text.casefold())
            if folder := posixpath.dirname(re.split(r"[*?{]", path)[0]):
                graph.attach(ids, "applies_to", f"system:{folder}")
        elif path:
            looks_like_a_file = f"system:{path}" not in graph.things and "." in path[-9:]
            is_file = f"file:{path}" in graph.things or looks_like_a_file
            graph.attach(ids, "applies_to", f"file:{path}" if is_file else f"system:{path}")


def _add_tags(graph: EntityGraph) -> None:
    """A tag means the folders and libraries of that name, or else is a system of its own."""
    systems = _by_name(id for id in graph.things if not id.startswith("file:"))
    for tag, ids in _holders(graph, lambda row: row.tags).items():
        name = tag.casefold().strip("/") or tag
        if name not in _NOT_SYSTEMS:
            for system in systems.get(name, [f"system:{name}"]):
                graph.attach(ids, "applies_to", system)


def _add_dependencies(graph: EntityGraph) -> None:
    """A sentence counts if each of its parties is known, or is called a system."""
    systems = _by_name(id for id in graph.things if not id.startswith("file:"))
    sentences = [(row.id, parties) for row in graph.learnings.values() for parties in row.dependencies]
    for _, parties in sentences:
        systems |= {name: [f"system:{name}"] for name, is_sure in parties if is_sure and name not in systems}
    for id, parties in sentences:
        if all(name in systems for name, _ in parties):
            one, other = (systems[name][0] for name, _ in parties)
            graph.link(one, "depends_on", other)
            _mention(graph, [id], one)
            _mention(graph, [id], other)


def _add_mentions(graph: EntityGraph) -> None:
    """A path or a file's name means the one thing that has it, and a word each nested folder of that name."""
    meanings = {}
    for name, ids in _by_name(graph.things).items():
        if "." not in name and is_system(name):
            meanings[name] = [id for id in ids if "/" in id and not id.startswith("file:")]
        elif "." in name and len(ids) == 1:
            meanings[name] = ids
    for id, type, path, _ in graph.things.values():
        if type in ("file", "system") and ("." in path or "/" in path):
            meanings[path.casefold()] = [id]
    named = _holders(graph, lambda row: filter(meanings.__contains__, row.mentions.split()))
    for name, learnings in named.items():
        for id in meanings[name]:
            _mention(graph, learnings, id)


def _mention(graph: EntityGraph, learnings: list[str], id: str) -> None:
    graph.attach(set(learnings) - graph.attached.get((id, "applies_to"), set()), "mentions", id)


def _add_authors(graph: EntityGraph) -> None:
    """An author knows the systems that their learnings apply to."""
    for author, ids in _holders(graph, lambda row: row.authors).items():
        graph.attach(ids, "authored", f"person:{author}")
    about: dict[str, set[str]] = defaultdict(set)
    for (id, relation), learnings in graph.attached.items():
        _, type, name, _ = thing(id)
        if relation == "applies_to" and type != "library":
            about[posixpath.dirname(name) if type == "file" else name] |= learnings
    for place in filter(is_system, about):
        counts = Counter(author for id in about[place] for author in graph.learnings[id].authors)
        for author, count in counts.items():
            graph.link(f"person:{author}", "knows", f"system:{place}", count)


def _holders(graph: EntityGraph, values: Callable[[Row], Iterable[str]]) -> dict[str, list[str]]:
    """By each of the learnings' values, the ids of those that have it."""
    found = defaultdict(list)
    for id, row in graph.learnings.items():
        for value in values(row):
            found[value].append(id)
    return found


def _by_name(ids: Iterable[str]) -> dict[str, list[str]]:
    """Things by the last part of their name in lower case, with libraries last."""
    found: dict[str, list[str]] = {}
    for id in sorted(ids, key=lambda id: (id.startswith("library:"), id)):
        found.setdefault(thing(id).name.rpartition("/")[2].casefold(), []).append(id)
    return found
