"""Asking the graph: which entities match, what is related to them, and a few questions in plain words."""

import re
from dataclasses import dataclass, replace

from oakgit import parsing
from oakgit.code.checkout import Checkout
from oakgit.errors import UsageError
from oakgit.git.history import authors
from oakgit.learnings.graph import walks
from oakgit.learnings.graph.building import entity_graph
from oakgit.learnings.graph.graph import LEARNT, THINGS, TYPES, EntityGraph, folders, thing
from oakgit.learnings.graph.questions import PLURALS, GraphQuery, named, with_words
from oakgit.prose import shorten
from oakgit.records.titles import one_line
from oakgit.store.filters import given
from oakgit.store.pages import check_page
from oakgit.store.store import Store

DEEPEST = 5
_LONGEST_QUERY = 500
_LONGEST_LABEL = 60
_MOST_PLACES = 5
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
class Edge:
    source: str
    type: str
    """depends_on, part_of, applies_to, mentions, authored, knows or contradicts."""
    target: str
    count: int
    """How many imports, memories or commits support it."""


@dataclass(frozen=True)
class Graph:
    results: tuple[Entity, ...]
    """What matches, or what answers the question."""
    related: tuple[Entity, ...]
    relations: tuple[Edge, ...]
    total: int


def entities(
    store: Store, *, query: str | None = None, entity_type: str | None = None, limit: int = 20, depth: int = 1
) -> Graph:
    """The entities that match a name, a path, some words or a question, and those within `depth` of them."""
    check_page(limit)
    if not 0 <= depth <= DEEPEST:
        raise UsageError(f"The depth must be from 0 to {DEEPEST}.")
    if len(query or "") > _LONGEST_QUERY:
        raise UsageError(f"The query may have {_LONGEST_QUERY} characters. Shorten it.")
    graph = entity_graph(store)
    question = GraphQuery.parse(query or "", graph.things.values())
    if entity_type:
        singular = PLURALS.get(entity_type.lower(), entity_type)
        question = replace(question, type=given("entity_type", parsing.choice, singular, TYPES))
    subjects = named(graph, store.repo, question) if question.words else []
    if question.relation:
        return _dependence(graph, question, subjects, limit, depth)
    if question.type == "person" and question.words and not store.source:
        return _people(store, graph, question, subjects, limit, depth)
    return _surroundings(graph, question, subjects, limit, depth)


def _people(
    store: Store, graph: EntityGraph, question: GraphQuery, subjects: list[str], limit: int, depth: int
) -> Graph:
    """Who has committed to a place, the most commits first, and then who has written memories about it."""
    exact = [f"file:{path}" for path in Checkout(store.repo).paths if path.casefold() == question.name]
    places = exact or [id for id in subjects if thing(id).type in ("file", "system")][:_MOST_PLACES]
    known = [
        Edge(f"person:{author}", "knows", place, count)
        for place in places
        for author, count in authors(store.repo, thing(place).name).items()
    ]
    if not known:
        return _surroundings(graph, question, subjects, limit, depth)
    answers = dict.fromkeys((each.source for each in sorted(known, key=lambda each: -each.count)), 1)
    answers |= _answers(graph, question, subjects)
    results = dict(list(answers.items())[:limit])
    whole = _graph(graph, results, dict.fromkeys([*places, *subjects] if depth else (), 0), len(answers))
    relations = {(each.source, each.target): each for each in (*whole.relations, *known) if depth}
    return replace(whole, relations=tuple(each for each in relations.values() if each.source in results))


def _surroundings(
    graph: EntityGraph, question: GraphQuery, subjects: list[str], limit: int, depth: int
) -> Graph:
    answers = _answers(graph, question, subjects)
    results = dict(list(answers.items())[:limit])
    if depth == 1 and any(results.values()):
        # Only what ties each answer to the question, and nothing else about it.
        nearby = walks.with_parts(graph, subjects).union(*map(folders, subjects))
        related = {
            other.id: 0 for id in results for _, other, _ in graph.neighbours(id) if other.id in nearby
        }
    else:
        related = walks.expanded(graph, list(results), depth, limit)
        files = [id for id in subjects if id in results and thing(id).type == "file" and depth]
        related |= {id: 1 for file in files for id in walks.about(graph, file)}
    return _graph(graph, results, related, len(answers))


def _answers(graph: EntityGraph, question: GraphQuery, subjects: list[str]) -> dict[str, int]:
    """With their distances: the subjects, what is linked to them, and the learnings with those words."""
    type = question.type
    if not question.words:
        everything = graph.things if type in THINGS else [*graph.things, *graph.learnings]
        ids = (id for id in everything if not type or graph.node(id).type == type)
        return dict.fromkeys(graph.ranked(ids), 0)
    answers = {id: 0 for id in subjects if type in (None, thing(id).type)}
    for id in walks.around(graph, subjects, type, question.name) if type else ():
        answers.setdefault(id, 1)
    for id in with_words(graph, question):
        answers.setdefault(id, 0)
    return answers


def _dependence(
    graph: EntityGraph, question: GraphQuery, subjects: list[str], limit: int, depth: int
) -> Graph:
    onward = question.relation == "dependencies"
    found = walks.dependence(graph, subjects, max(depth, 1), onward=onward)
    answers = {id: distance for id, distance in found.items() if question.type in (None, thing(id).type)}
    results, related = dict(list(answers.items())[:limit]), dict.fromkeys(subjects, 0)
    parts = walks.with_parts(graph, subjects)
    for id in results:  # an answer may be tied to a part of the subject, which then has to be shown
        tied = [other for other, _ in graph.steps([id], "depends_on", onward=not onward) if other in parts]
        if set(subjects).isdisjoint(tied):
            related |= dict.fromkeys(sorted(tied)[:2], 0)
    whole, distances = _graph(graph, results, related, len(answers)), related | results
    steps = [
        each
        for each in whole.relations
        if each.type == "depends_on" and distances[each.source] != distances[each.target]
    ]
    return replace(whole, relations=tuple(steps))


def _graph(graph: EntityGraph, results: dict[str, int], related: dict[str, int], total: int) -> Graph:
    related = {id: distance for id, distance in related.items() if id not in results}
    shown = results | related

    def entity(id: str) -> Entity:
        node = graph.node(id)
        return Entity(id, node.type, node.name, shown[id], graph.degree(id), node.confidence)

    # A learning has few links, so a thing's links to learnings are looked up from that end.
    links = sorted(
        link for id in shown for link in graph.links(id, most=0) if {link[0], link[2]} <= shown.keys()
    )
    for file in (node for node in map(graph.node, shown) if node.type == "file"):
        links += [(id, "applies_to", file.id, 1) for id in graph.covering(file.name) if id in shown]
    relations = [
        Edge(source, relation, target, count)
        for source, relation, target, count in dict.fromkeys(links)
        if shown[source] != shown[target] or source in results or target in results
    ]
    return Graph(tuple(map(entity, results)), tuple(map(entity, related)), tuple(relations), total)


def mermaid(graph: Graph) -> str:
    """The graph as a Mermaid flowchart."""
    names, lines = {}, ["flowchart LR"]
    for number, entity in enumerate((*graph.results, *graph.related)):
        names[entity.id] = f"n{number}"
        label = shorten(one_line(entity.name), _LONGEST_LABEL)
        label = f"{entity.type}: {label}" if entity.type in LEARNT else label
        # Mermaid reads markup and directives even inside quotes, so every doubtful mark is a character code.
        label = re.sub(r"[^\w .,:/@…'()-]", lambda mark: f"#{ord(mark[0])};", label)
        lines.append(f"  n{number}" + _SHAPES.get(entity.type, '("{}")').format(label))
    lines += [
        f"  {names[r.source]} -->|{r.type.replace('_', ' ')}| {names[r.target]}" for r in graph.relations
    ]
    return "\n".join(lines)
