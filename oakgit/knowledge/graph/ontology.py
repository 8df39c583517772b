"""The graph of people, systems, files and learnings, derived from the records and the code."""

import posixpath
import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from weakref import WeakKeyDictionary

from oakgit import files
from oakgit.activity import uses
from oakgit.code.checkout import digest
from oakgit.code.imports import Modules, library
from oakgit.evidence.drift import all_drift
from oakgit.evidence.learnings import Learning
from oakgit.index.imports import imports
from oakgit.index.store import Store
from oakgit.knowledge.graph.nodes import Node, Ontology
from oakgit.records.anchors import Anchor
from oakgit.records.globs import is_glob
from oakgit.search.learnings import every
from oakgit.search.repeats import cached

TYPES = ("person", "system", "file", "library", "pattern", "convention", "decision", "fact")
LEARNT = ("pattern", "convention", "decision", "fact")

_OF_CATEGORY = {"bug_pattern": "pattern", "architecture": "fact", "domain_knowledge": "fact"}
_CONTAINERS = {"src", "lib", "app", "apps", "pkg", "packages", "internal", "source", "main", "crates"}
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
_VERB = re.compile(r" (depends on|relies on|talks to|reads from|writes to|calls|uses) (?:the |our )?")
_NAME = r"`?([A-Za-z][\w./-]*\w)`?( (?:service|module|system|component|package|gateway|worker|API)\b)?"
_SUBJECT, _OBJECT = re.compile(rf"{_NAME}(?: now| still| also)?$"), re.compile(_NAME)
_NO_NAMES = re.compile("it|this|that|which|the|an|and|each|every|no|not|never|whether", re.IGNORECASE)


_FILE = "graph-1"  # raise the number with any change to how the graph is built

_held: WeakKeyDictionary[Store, tuple[str, Ontology]] = WeakKeyDictionary()
_building = threading.Lock()


@cached
def ontology(store: Store) -> Ontology:
    """The whole graph, built again only when what it derives from has changed. Callers must not change it."""
    imported, today = imports(store), datetime.now(UTC).date()
    used = {id: len(users) for id, users in uses.users(store.repo).items()}
    grounds = digest(store.catalog().version, repr((imported, all_drift(store), used, today)))
    with _building:  # a page waits for the build that is under way, rather than start another
        if store not in _held or _held[store][0] != grounds:
            _held[store] = grounds, _kept(store, grounds, imported)
        return _held[store][1]


def _kept(store: Store, grounds: str, imported: dict[str, list[str]]) -> Ontology:
    """The graph on disk, if it is whole and of these grounds; else a new one, which takes its place."""

    def heading(data: bytes) -> bytes:
        return f"{grounds} {zlib.crc32(data)}".encode()

    path = Path(store.cache, _FILE)
    with suppress(OSError):
        first, _, data = path.read_bytes().partition(b"\n")
        if first == heading(data):
            return Ontology.load(data)
    graph = _build(imported, every(store))
    data = graph.dump()
    files.write_atomic(str(path), heading(data) + b"\n" + data)
    return graph


def _build(imported: dict[str, list[str]], learnings: list[Learning]) -> Ontology:
    graph = Ontology()
    _add_code(graph, imported)
    for learning in learnings:
        type = _OF_CATEGORY.get(learning.category, learning.category)
        text = " ".join((learning.summary, *learning.tags)).casefold()
        globs = tuple(anchor.casefold() for anchor in learning.file_patterns if is_glob(anchor))
        graph.nodes[learning.id] = Node(learning.id, type, learning.title, learning.confidence, text, globs)
        for subject in dict.fromkeys(_subjects(graph, learning)):
            graph.link(learning.id, "applies_to", subject)
    # Only now is every system known that a text may name.
    for learning in learnings:
        _add_text(graph, learning)
        _add_people(graph, learning)
        for other in learning.contradicted_by:
            if other in graph.nodes and other < learning.id:
                graph.link(learning.id, "contradicts", other)
    return graph


def _add_code(graph: Ontology, imported: dict[str, list[str]]) -> None:
    modules = Modules(imported)
    for path, names in imported.items():
        graph.add("file", path)
        places = {name: modules.resolve(path, name) for name in names}
        packages = [library(path, name) for name in names if not places[name]]
        for place in filter(None, dict.fromkeys(places.values())):
            target = graph.add("file" if place in imported else "system", place)
            # A file that lies loose in `src` is a system of its own, since `src` says nothing.
            theirs = posixpath.dirname(place) if place in imported else place
            _depend(graph, path, target, graph.add("system", theirs) if is_system(theirs) else target)
        for package in filter(None, dict.fromkeys(packages)):
            target = graph.add("library", package)
            _depend(graph, path, target, target)


def _depend(graph: Ontology, path: str, target: str, whole: str) -> None:
    """A file depends on `target`, and so its system depends on the `whole` that holds the target."""
    file, folder = graph.add("file", path), posixpath.dirname(path)
    graph.link(file, "depends_on", target)
    if is_system(folder):
        graph.link(graph.add("system", folder), "depends_on", whole)
    elif whole != target:
        graph.link(file, "depends_on", whole)


def is_system(folder: str) -> bool:
    """Whether a folder's name says what is in it, as `src` does not."""
    return bool(folder) and posixpath.basename(folder) not in _CONTAINERS


def _subjects(graph: Ontology, learning: Learning) -> Iterator[str]:
    """What its anchors point at, and the systems that its tags name."""
    for anchor in map(Anchor.parse, learning.file_patterns):
        path = anchor.path.strip("/")
        is_file = f"file:{path}" in graph.nodes or (f"system:{path}" not in graph.nodes and "." in path[-9:])
        if anchor.is_glob:
            if folder := posixpath.dirname(re.split(r"[*?{]", path)[0]):
                yield graph.add("system", folder)
        elif path:
            yield graph.add("file" if is_file else "system", path)
    for tag in learning.tags:
        if tag.casefold() not in _NOT_SYSTEMS:
            yield from graph.systems(tag) or [graph.add("system", tag.casefold().strip("/") or tag)]


def _add_text(graph: Ontology, learning: Learning) -> None:
    text, mentioned = learning.summary, []
    for path in [word.strip("`'\"()[],:;.") for word in text.split() if "." in word or "/" in word]:
        if (named := graph.named.get(path.rpartition("/")[2].casefold())) and ("." in path or "/" in path):
            found = [id for id in (f"file:{path}", f"system:{path}") if id in graph.nodes]
            found = found or ([] if "/" in path else named)
            mentioned += found if len(found) == 1 else []
    for word in re.findall(r"[\w-]+", learning.title):
        if word.casefold() in graph.named and word not in _CONTAINERS:
            mentioned += (id for id in graph.systems(word) if "/" in id)
    for verb in _VERB.finditer(text):
        one = _system(graph, _SUBJECT.search(text, max(0, verb.start() - 80), verb.start()), verb[1])
        other = _system(graph, _OBJECT.match(text, verb.end()), verb[1])
        if one and other:
            graph.link(source := graph.add(*one), "depends_on", target := graph.add(*other))
            mentioned += [source, target]
    for id in dict.fromkeys(mentioned):
        if ("applies_to", id) not in graph.outgoing[learning.id]:
            graph.link(learning.id, "mentions", id)


def _system(graph: Ontology, match: re.Match[str] | None, verb: str) -> tuple[str, str] | None:
    """The type and name of what a sentence names, if that can be taken for a system."""
    name, called_one = match.groups() if match else ("", "")
    # "Uses" and "calls" are said of anything, so for those a mere tag is not enough.
    known = [graph.nodes[id] for id in graph.systems(name)]
    if known and (called_one or verb not in ("calls", "uses") or known[0].id != f"system:{name.casefold()}"):
        return known[0].type, known[0].name
    plain = not _NO_NAMES.fullmatch(name) and re.fullmatch(r"[\w-]+", name)
    sure = called_one or (verb in ("depends on", "relies on") and name[:1].isupper())
    return ("system", name.casefold()) if plain and sure else None


def _add_people(graph: Ontology, learning: Learning) -> None:
    subjects = [graph.nodes[id] for relation, id in graph.outgoing[learning.id] if relation == "applies_to"]
    names = {posixpath.dirname(node.name) if node.type == "file" else node.name for node in subjects}
    for author in learning.authors:
        person = graph.add("person", author)
        graph.link(person, "authored", learning.id)
        for name in sorted(names):
            if is_system(name) and f"system:{name}" in graph.nodes:
                graph.link(person, "knows", f"system:{name}")
