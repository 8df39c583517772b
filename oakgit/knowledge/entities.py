"""Asking the graph: which entities match, what is related to them, and a few questions in plain words."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from oakgit import spelling
from oakgit.errors import UsageError
from oakgit.index.filters import given
from oakgit.index.store import Store
from oakgit.knowledge.ontology import LEARNT, TYPES, Node, Ontology, is_system, ontology
from oakgit.records.anchors import Anchor
from oakgit.records.globs import covers, is_glob
from oakgit.records.titles import one_line

DEEPEST = 5
_LONGEST_QUERY = 500
_PLURALS = {f"{type}s": type for type in TYPES} | {
    "people": "person",
    "who": "person",
    "libraries": "library",
}
_DEPENDENCIES = re.compile(r"\b(?:does|do) (.+?) (?:depend|rely|use|import|need)|\bdependencies of (.+)")
_DEPENDENTS = re.compile(r"\b(?:(?:depends?|rel(?:y|ies)) on|(?:what|who) (?:uses|imports|calls)) (.+)")
_QUESTION = re.compile(r"(?:what|which|who)\b|\w+s (?:for|in|of|on|about|that|here)\b")
_HERE = re.compile(r"\bhere\b|\bthis (?:area|folder|directory|code)\b")
_FILLER = re.compile(
    r"(?<!\S)(?:what|which|the|an?|our|is|are|there|do(?:es)?|appl(?:y|ies)|knows?|wrote|works|made|were|we|have"
    r"|to|for|in|of|on|about|that|service|module|system)(?!\S)"
)
_SHAPES = {"person": '(["{}"])', "system": '[["{}"]]', "file": '["{}"]', "library": '[("{}")]'}


@dataclass(frozen=True)
class Entity:
    id: str
    type: str
    name: str
    distance: int
    """How many relations lie between it and what the query named."""
    degree: int
    """How many relations it has in the whole graph."""
    confidence: float | None = None


@dataclass(frozen=True)
class Relation:
    source: str
    type: str
    """depends_on, part_of, applies_to, mentions, authored, knows or contradicts."""
    target: str
    count: int
    """How many imports or memories speak for it."""


@dataclass(frozen=True)
class Graph:
    results: tuple[Entity, ...]
    """What matches, or what answers the question."""
    related: tuple[Entity, ...]
    relations: tuple[Relation, ...]
    total: int


def entities(
    store: Store, *, query: str | None = None, entity_type: str | None = None, limit: int = 20, depth: int = 1
) -> Graph:
    """The entities that match a name, a path, some words or a question, and those within `depth` of them."""
    if limit < 1 or not 0 <= depth <= DEEPEST or len(query or "") > _LONGEST_QUERY:
        raise UsageError(
            f"The limit must be at least 1, the depth from 0 to {DEEPEST}, "
            f"and the query at most {_LONGEST_QUERY} characters."
        )
    named = entity_type and _PLURALS.get(entity_type.lower(), entity_type)
    type = given("entity_type", spelling.choice, named, TYPES) if named else None
    graph, text = ontology(store), " ".join((query or "").casefold().split()).rstrip("?")
    kind = next((word for word in text.split()[:2] if word in _PLURALS), "") if _QUESTION.match(text) else ""
    if asked := _DEPENDENCIES.search(text) or _DEPENDENTS.search(text):
        type = type or (None if kind == "who" else _PLURALS.get(kind))
        subjects = _named(graph, store, asked[asked.lastindex or 0])
        found = _dependence(graph, subjects, max(depth, 1), onward=asked.re is _DEPENDENCIES)
        answers = {id: distance for id, distance in found.items() if type in (None, graph.nodes[id].type)}
        return _graph(graph, answers, dict.fromkeys(subjects, 0), limit, only="depends_on")
    type, text = type or _PLURALS.get(kind), text.replace(kind, " ", 1)
    if not _FILLER.sub("", text).strip():
        listed = [id for id, node in graph.nodes.items() if type in (None, node.type)]
        answers, subjects = dict.fromkeys(_weightiest(graph, listed), 0), []
    else:
        subjects = _named(graph, store, text)
        answers = {id: 0 for id in subjects if type in (None, graph.nodes[id].type)}
        answers |= (
            {id: 1 for id in _around(graph, subjects, type, _name(text)) if id not in answers} if type else {}
        )
        answers |= {id: 0 for id in _saying(graph, text, type) if id not in answers}
    shown = dict(list(answers.items())[:limit])
    if type and subjects and depth == 1:  # what ties each answer to the question, and nothing else about it
        kin = {*_family(graph, subjects, upward=True), *_family(graph, subjects, upward=False)}
        ties = [other for id in shown for _, other, _ in _neighbours(graph, id) if other in kin]
        if any(shown.values()):
            return _graph(graph, answers, dict.fromkeys(ties, 0), limit)
    return _graph(graph, answers, _expanded(graph, shown, depth, limit), limit)


def mermaid(graph: Graph) -> str:
    """The graph as a Mermaid flowchart."""
    names, lines = {}, ["flowchart LR"]
    for number, entity in enumerate((*graph.results, *graph.related)):
        names[entity.id] = f"n{number}"
        label = one_line(entity.name if len(entity.name) <= 60 else f"{entity.name[:59]}…")
        label = f"{entity.type}: {label}" if entity.type in LEARNT else label
        # Mermaid reads markup and directives even inside quotes, so every doubtful mark is a character code.
        label = re.sub(r"[^\w .,:/@…'()-]", lambda mark: f"#{ord(mark[0])};", label)
        lines.append(f"  n{number}" + _SHAPES.get(entity.type, '("{}")').format(label))
    lines += [
        f"  {names[r.source]} -->|{r.type.replace('_', ' ')}| {names[r.target]}" for r in graph.relations
    ]
    return "\n".join(lines)


def _named(graph: Ontology, store: Store, text: str) -> list[str]:
    """The people, systems, files and libraries that some words name; failing that, whose names hold them."""
    things = [node for node in graph.nodes.values() if not node.learning]
    if _HERE.search(text):
        folder = os.path.relpath(os.path.realpath(os.getcwd()), store.repo.root).replace(os.sep, "/")
        if not folder.startswith("."):
            return [node.id for node in things if node.name == folder]
        # At the top of the repository, "here" is the work in hand.
        changed = set(store.repo.git("diff", "--name-only", "-z", "HEAD", ok=(0, 128)).split("\0"))
        inside = [node.id for node in things if node.type == "file" and node.name in changed]
        return inside or [node.id for node in things if node.type == "system" and "/" not in node.name]
    name = _name(text)
    ending = re.compile(rf"(?:^|/){re.escape(name)}(?:\.\w+)?$")
    exact = [node for node in things if ending.search(node.name.casefold())]
    if is_glob(name):
        exact = [node for node in things if node.type == "file" and covers(name, node.name.casefold())]
    if not exact and "/" in name:  # a file that is yet to be written, or a test: its folder will do
        exact = [node for node in things if node.name.casefold() == name.rpartition("/")[0]]
    found = exact or [node for node in things if name and name in node.name.casefold()]
    return sorted(_weightiest(graph, (node.id for node in found)), key=lambda id: id.startswith("file:"))


def _name(text: str) -> str:
    return Anchor.parse(" ".join(_FILLER.sub(" ", text).split()).strip("`\"'")).path


def _saying(graph: Ontology, text: str, type: str | None) -> list[str]:
    """The learnings that hold every word, those that have them in the title first."""
    words = [re.compile(rf"(?<![^\W_]){re.escape(word)}", re.I) for word in _FILLER.sub(" ", text).split()]
    found = [
        node
        for node in ([] if _HERE.search(text) else graph.nodes.values())
        if node.learning
        and type in (None, node.type)
        and all(word.search(" ".join((node.learning.summary, *node.learning.tags))) for word in words)
    ]
    return [
        node.id for node in sorted(found, key=lambda node: -sum(bool(w.search(node.name)) for w in words))
    ]


def _dependence(graph: Ontology, subjects: list[str], depth: int, *, onward: bool) -> dict[str, int]:
    """What the subjects depend on or, unless `onward`, what depends on them. Systems come before files."""
    edges = graph.outgoing if onward else graph.incoming
    inside = set(_family(graph, subjects, upward=False))
    found: dict[str, int] = {}
    frontier = sorted(inside)
    for distance in range(1, depth + 1):
        counts: Counter[str] = Counter()
        for id in frontier:
            for (relation, other), count in edges.get(id, {}).items():
                if relation == "depends_on" and other not in inside and other not in found:
                    counts[other] += count
        frontier = sorted(counts, key=lambda id: (id.startswith("file:"), -counts[id], id))
        found |= dict.fromkeys(frontier, distance)
    return found


def _family(graph: Ontology, subjects: Iterable[str], *, upward: bool) -> list[str]:
    """The subjects with all that they are part of or, unless `upward`, all their parts; nearest first."""
    edges = graph.outgoing if upward else graph.incoming
    family = dict.fromkeys(subjects)
    frontier = list(family)
    while frontier:
        kin = [other for id in frontier for relation, other in edges.get(id, ()) if relation == "part_of"]
        frontier = [other for other in dict.fromkeys(kin) if other not in family]
        family |= dict.fromkeys(frontier)
    return list(family)


def _around(graph: Ontology, subjects: list[str], type: str, name: str) -> list[str]:
    """The entities of one type that bear on the subjects: directly, on their parts, or on their folders."""
    parts = _family(graph, subjects, upward=False)
    above = _family(graph, subjects, upward=True) if type in LEARNT else []
    above += [
        f"system:{graph.nodes[id].name.rpartition('/')[0]}" for id in subjects if id.startswith("file:")
    ]
    weights = dict.fromkeys(above, 1) | dict.fromkeys(parts, 2) | dict.fromkeys(subjects, 4)
    paths = [name, *(graph.nodes[id].name.casefold() for id in parts)]
    scores: Counter[str] = Counter()
    for id, weight in weights.items():
        for relation, other, count in _neighbours(graph, id):
            # `src/**/*.css` hangs on `src`, and doesn't for that apply to everything below it.
            if graph.nodes[other].type == type and (weight > 1 or not _globs(graph.nodes[other])):
                scores[other] += count * weight * (1 if relation == "mentions" else 2)
    for node in graph.nodes.values():
        if node.type == type and any(covers(glob, path) for glob in _globs(node) for path in paths):
            scores[node.id] += 4
    return sorted(_weightiest(graph, scores), key=lambda id: -scores[id])


def _globs(node: Node) -> list[str]:
    anchors = node.learning.file_patterns if node.learning else ()
    return [anchor.casefold() for anchor in anchors if is_glob(anchor)]


def _expanded(graph: Ontology, start: dict[str, int], depth: int, limit: int) -> dict[str, int]:
    """At each step, the `limit` entities most strongly tied to the step before, of mixed relations."""
    found: dict[str, int] = {}
    frontier = list(start)
    for distance in range(1, depth + 1):
        scores: dict[str, float] = {}
        for place, id in enumerate(frontier, 1):
            turns: Counter[tuple[str, str]] = Counter()
            for relation, other, _ in sorted(_neighbours(graph, id), key=lambda edge: -edge[2]):
                if other not in start and other not in found:
                    turns[kind := (relation, graph.nodes[other].type)] += 1
                    scores[other] = scores.get(other, 0) + 1 / turns[kind] / place
        reached = sorted(scores, key=lambda id: (-scores[id], id))[:limit]
        found |= dict.fromkeys(reached, distance)
        # Everything is two steps from everything by way of its author, or of `src`.
        frontier = [id for id in reached if not id.startswith("person:") and is_system(graph.nodes[id].name)]
    return found


def _neighbours(graph: Ontology, id: str) -> Iterator[tuple[str, str, int]]:
    for edges in (graph.outgoing, graph.incoming):
        yield from ((relation, other, count) for (relation, other), count in edges.get(id, {}).items())


def _degree(graph: Ontology, id: str) -> int:
    return len(graph.outgoing.get(id, ())) + len(graph.incoming.get(id, ()))


def _weightiest(graph: Ontology, ids: Iterable[str]) -> list[str]:
    def weight(id: str) -> float:
        learning = graph.nodes[id].learning
        return learning.confidence if learning else _degree(graph, id)

    return sorted(ids, key=lambda id: (-weight(id), -_degree(graph, id), id))


def _graph(
    graph: Ontology, answers: dict[str, int], others: dict[str, int], limit: int, only: str | None = None
) -> Graph:
    def entity(id: str, distance: int) -> Entity:
        node = graph.nodes[id]
        confidence = node.learning.confidence if node.learning else None
        return Entity(id, node.type, node.name, distance, _degree(graph, id), confidence)

    results = dict(list(answers.items())[:limit])
    related = {id: distance for id, distance in others.items() if id not in results}
    if only:  # an answer may depend on a part of the subject, which then has to be shown
        inside = set(_family(graph, others, upward=False))
        for id in results:
            touched = [other for kind, other, _ in _neighbours(graph, id) if kind == only and other in inside]
            related |= dict.fromkeys([] if others.keys() & touched else touched[:2], 0)
    shown = results | related
    relations = [
        Relation(id, relation, other, count)
        for id in shown
        for (relation, other), count in graph.outgoing.get(id, {}).items()
        if other in shown
        and only in (None, relation)
        and (shown[id] != shown[other] or (not only and (id in results or other in results)))
    ]
    return Graph(
        tuple(entity(*each) for each in results.items()),
        tuple(entity(*each) for each in related.items()),
        tuple(relations),
        len(answers),
    )
