"""Walks over the graph. Each gives ids, the most relevant first."""

from collections import Counter
from heapq import nlargest
from itertools import islice

from oakgit.learnings.graph.graph import LEARNT, EntityGraph, folders, is_system, thing

_SUBJECT, _PART, _FOLDER = 4, 2, 1
"""How much it counts to be linked to a subject itself, to one of its parts, or to a folder that holds it."""


def with_parts(graph: EntityGraph, subjects: list[str]) -> set[str]:
    found, frontier = set(subjects), set(subjects)
    while frontier:
        frontier = {part for part, _ in graph.steps(frontier, "part_of", onward=False)} - found
        found |= frontier
    return found


def dependence(graph: EntityGraph, subjects: list[str], depth: int, *, onward: bool) -> dict[str, int]:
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


def around(graph: EntityGraph, subjects: list[str], type: str, name: str) -> list[str]:
    """The entities of one type that are linked to the subjects, or to a path `name` that the graph lacks."""
    parts = with_parts(graph, subjects)
    if type in LEARNT:
        above = [folder for id in subjects for folder in folders(id)]
    else:
        above = [folder for id in subjects if id.startswith("file:") for folder in islice(folders(id), 1)]
    weights = dict.fromkeys(above, _FOLDER) | dict.fromkeys(parts, _PART) | dict.fromkeys(subjects, _SUBJECT)
    scores: Counter[str] = Counter()
    for id, weight in weights.items():
        for relation, other, count in graph.neighbours(id):
            # `src/**/*.css` is linked to `src`, but doesn't apply to everything below it.
            if other.type == type and (weight > _FOLDER or other.id not in graph.globs):
                scores[other.id] += count * weight * (1 if relation == "mentions" else 2)
    for id in {id for path in (name, *(thing(id).name for id in parts)) for id in graph.covering(path)}:
        if graph.node(id).type == type:
            scores[id] += _SUBJECT
    return sorted(graph.ranked(scores), key=lambda id: -scores[id])


def about(graph: EntityGraph, file: str) -> list[str]:
    """Every learning that is anchored to a file, by its path or by a glob."""
    anchored = graph.attached.get((file, "applies_to"), ())
    return graph.ranked({*anchored, *graph.covering(thing(file).name)})


def expanded(graph: EntityGraph, start: list[str], depth: int, limit: int) -> dict[str, int]:
    """With their distances, the `limit` entities at each step that are most tied to the step before."""
    found: dict[str, int] = {}
    frontier, seen = start, set(start)
    for distance in range(1, depth + 1):
        scores: dict[str, float] = {}
        for place, id in enumerate(frontier, 1):
            # Each further relation of one kind counts less, so that a mix is shown.
            turns: dict[tuple[str, str], int] = {}
            for relation, other, _ in graph.neighbours(id, most=len(seen) + limit):
                if other.id not in seen:
                    turn = turns[relation, other.type] = turns.get((relation, other.type), 0) + 1
                    scores[other.id] = scores.get(other.id, 0) + 1 / turn / place
        reached = nlargest(limit, scores, key=scores.__getitem__)
        found |= dict.fromkeys(reached, distance)
        seen.update(reached)
        # Everything is two steps from everything by way of its author, or of `src`.
        nodes = map(graph.node, reached)
        frontier = [node.id for node in nodes if node.type != "person" and is_system(node.name)]
    return found
