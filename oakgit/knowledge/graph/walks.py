"""Walks over the graph. Each gives ids, the most telling first."""

from collections import Counter
from collections.abc import Iterable

from oakgit.knowledge.graph.nodes import Ontology
from oakgit.knowledge.graph.ontology import LEARNT, is_system
from oakgit.records.globs import covers

_SUBJECT, _PART, _FOLDER = 4, 2, 1
"""How much it counts to bear on a subject itself, on one of its parts, or on a folder that holds it."""


def weightiest(graph: Ontology, ids: Iterable[str]) -> list[str]:
    """Learnings by their confidence, and the rest by how many relations they have."""

    def weight(id: str) -> float:
        confidence = graph.nodes[id].confidence
        return graph.degree(id) if confidence is None else confidence

    return sorted(ids, key=lambda id: (-weight(id), -graph.degree(id), id))


def family(graph: Ontology, subjects: Iterable[str], *, upward: bool) -> list[str]:
    """The subjects with all that they are part of or, unless `upward`, all their parts; nearest first."""
    edges = graph.outgoing if upward else graph.incoming
    found = dict.fromkeys(subjects)
    frontier = list(found)
    while frontier:
        kin = [other for id in frontier for relation, other in edges.get(id, ()) if relation == "part_of"]
        frontier = [other for other in dict.fromkeys(kin) if other not in found]
        found |= dict.fromkeys(frontier)
    return list(found)


def dependence(graph: Ontology, subjects: list[str], depth: int, *, onward: bool) -> dict[str, int]:
    """With their distances, what the subjects depend on or, unless `onward`, what depends on them."""
    edges = graph.outgoing if onward else graph.incoming
    inside = set(family(graph, subjects, upward=False))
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


def around(graph: Ontology, subjects: list[str], type: str, name: str) -> list[str]:
    """The entities of one type that bear on the subjects, or on a path `name` that the graph lacks."""
    parts = family(graph, subjects, upward=False)
    above = family(graph, subjects, upward=True) if type in LEARNT else []
    above += [
        f"system:{graph.nodes[id].name.rpartition('/')[0]}" for id in subjects if id.startswith("file:")
    ]
    weights = dict.fromkeys(above, _FOLDER) | dict.fromkeys(parts, _PART) | dict.fromkeys(subjects, _SUBJECT)
    paths = [name, *(graph.nodes[id].name.casefold() for id in parts)]
    scores: Counter[str] = Counter()
    for id, weight in weights.items():
        for relation, other, count in graph.neighbours(id):
            # `src/**/*.css` hangs on `src`, and doesn't for that apply to everything below it.
            if graph.nodes[other].type == type and (weight > _FOLDER or not graph.nodes[other].globs):
                scores[other] += count * weight * (1 if relation == "mentions" else 2)
    for node in graph.nodes.values():
        if node.type == type and any(covers(glob, path) for glob in node.globs for path in paths):
            scores[node.id] += _SUBJECT
    return sorted(weightiest(graph, scores), key=lambda id: -scores[id])


def expanded(graph: Ontology, start: list[str], depth: int, limit: int) -> dict[str, int]:
    """With their distances, the `limit` entities at each step that are most tied to the step before."""
    found: dict[str, int] = {}
    frontier, seen = start, set(start)
    for distance in range(1, depth + 1):
        scores: dict[str, float] = {}
        for place, id in enumerate(frontier, 1):
            # Each further relation of one kind counts less, so that a mix is shown.
            turns: Counter[tuple[str, str]] = Counter()
            for relation, other, _ in sorted(graph.neighbours(id), key=lambda edge: -edge[2]):
                if other not in seen:
                    kind = (relation, graph.nodes[other].type)
                    turns[kind] += 1
                    scores[other] = scores.get(other, 0) + 1 / turns[kind] / place
        reached = sorted(scores, key=lambda id: (-scores[id], id))[:limit]
        found |= dict.fromkeys(reached, distance)
        seen.update(reached)
        # Everything is two steps from everything by way of its author, or of `src`.
        frontier = [id for id in reached if not id.startswith("person:") and is_system(graph.nodes[id].name)]
    return found
