"""Walks over the graph. Each gives ids, the most telling first."""

from collections import Counter
from collections.abc import Iterable
from heapq import nlargest
from itertools import islice

from oakgit.learnings.graph.nodes import LEARNT, folders, is_system, is_thing, thing
from oakgit.learnings.graph.ontology import Ontology
from oakgit.records.globs import covers

_SUBJECT, _PART, _FOLDER = 4, 2, 1
"""How much it counts to bear on a subject itself, on one of its parts, or on a folder that holds it."""


def weightiest(graph: Ontology, ids: Iterable[str]) -> list[str]:
    """Things by how many relations they have, and then learnings by their confidence."""
    nodes = graph.nodes(sorted(ids))
    degrees = graph.degrees(filter(is_thing, nodes))
    return sorted(nodes, key=lambda id: -degrees.get(id, 0))


def with_parts(graph: Ontology, subjects: list[str]) -> set[str]:
    found, frontier = set(subjects), set(subjects)
    while frontier:
        frontier = {part for part, _ in graph.steps(frontier, "part_of", onward=False)} - found
        found |= frontier
    return found


def dependence(graph: Ontology, subjects: list[str], depth: int, *, onward: bool) -> dict[str, int]:
    """With their distances, what the subjects depend on or, unless `onward`, what depends on them."""
    inside = with_parts(graph, subjects)
    found: dict[str, int] = {}
    frontier = list(inside)
    for distance in range(1, depth + 1):
        counts: Counter[str] = Counter()
        for other, count in graph.steps(frontier, "depends_on", onward=onward):
            if other not in inside and other not in found:
                counts[other] += count
        frontier = sorted(counts, key=lambda id: (id.startswith("file:"), -counts[id], id))
        found |= dict.fromkeys(frontier, distance)
    return found


def around(graph: Ontology, subjects: list[str], type: str, name: str) -> list[str]:
    """The entities of one type that bear on the subjects, or on a path `name` that the graph lacks."""
    parts, globs = with_parts(graph, subjects), graph.globs(type)
    if type in LEARNT:
        above = [folder for id in subjects for folder in folders(id)]
    else:
        above = [folder for id in subjects if id.startswith("file:") for folder in islice(folders(id), 1)]
    weights = dict.fromkeys(above, _FOLDER) | dict.fromkeys(parts, _PART) | dict.fromkeys(subjects, _SUBJECT)
    scores: Counter[str] = Counter()
    for id, weight in weights.items():
        for relation, other, its_type, count in graph.neighbours(id):
            # `src/**/*.css` hangs on `src`, and doesn't for that apply to everything below it.
            if its_type == type and (weight > _FOLDER or other not in globs):
                scores[other] += count * weight * (1 if relation == "mentions" else 2)
    paths = [name, *(thing(id).name.casefold() for id in parts)]
    for id, patterns in globs.items():
        if any(covers(glob, path) for glob in patterns for path in paths):
            scores[id] += _SUBJECT
    return sorted(weightiest(graph, scores), key=lambda id: -scores[id])


def expanded(graph: Ontology, start: list[str], depth: int, limit: int) -> dict[str, int]:
    """With their distances, the `limit` entities at each step that are most tied to the step before."""
    found: dict[str, int] = {}
    frontier, seen = start, set(start)
    for distance in range(1, depth + 1):
        scores: dict[str, float] = {}
        for place, id in enumerate(frontier, 1):
            # Each further relation of one kind counts less, so that a mix is shown.
            turns: dict[tuple[str, str], int] = {}
            for relation, other, type, _ in graph.neighbours(id):
                if other not in seen:
                    turn = turns[relation, type] = turns.get((relation, type), 0) + 1
                    scores[other] = scores.get(other, 0) + 1 / turn / place
        reached = nlargest(limit, scores, key=scores.__getitem__)
        found |= dict.fromkeys(reached, distance)
        seen.update(reached)
        # Everything is two steps from everything by way of its author, or of `src`.
        nodes = graph.nodes(reached)
        frontier = [id for id in reached if nodes[id].type != "person" and is_system(nodes[id].name)]
    return found
