"""The page of the entity graph. Each family of entities has a column, so that no label covers another."""

from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from oakgit import api
from oakgit.api import LEARNT, Edge, Entity, Graph, Store
from oakgit.web.routing import Params, View, page

_DRAWN = 12
_FAMILIES = {
    "People": ("person",),
    "Knowledge": LEARNT,
    "Systems": ("system",),
    "Files and libraries": ("file", "library"),
}
_WIDTH, _TOP, _ROW, _GAP, _ARC = 1000, 52, 42, 68, 56
_PADDING, _LETTER, _MOST_LETTERS = 38, 6.8, 56


class Box(NamedTuple):
    entity: Entity
    x: int
    y: int
    """The middle of its left side."""
    width: int
    text: str


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    headings: dict[str, int]
    boxes: list[Box]
    lines: list[tuple[Edge, str, bool]]
    """Each with its SVG path, and whether it passes behind a column."""


@page("/entities")
def entities(store: Store, params: Params) -> View:
    overview = not (params["q"] or params["type"])
    type = "system" if overview else params["type"]
    found = api.entities(store, query=params["q"], entity_type=type, limit=_DRAWN)
    if overview and not found.results:
        found = api.entities(store, limit=_DRAWN)
    return View("entities", {"graph": found, "drawing": _draw(found), "types": api.ENTITY_TYPES})


def _draw(graph: Graph) -> Drawing:
    everything = (*graph.results, *graph.related)
    columns = {
        name: column
        for name, types in _FAMILIES.items()
        if (column := [each for each in everything if each.type in types])
    }
    needs = {name: min(max(len(e.name) for e in column), _MOST_LETTERS) for name, column in columns.items()}
    while sum(need * _LETTER + _PADDING + _GAP for need in needs.values()) - _GAP + _ARC > _WIDTH:
        needs[max(needs, key=needs.__getitem__)] -= 1
    rows, x, headings = max(map(len, columns.values()), default=0), 2, {}
    boxes: dict[str, Box] = {}

    def level(entity: Entity) -> float:
        """Near its neighbours in the columns already placed, so that fewer lines cross."""
        pairs = [(r.source, r.target) for r in graph.relations if entity.id in (r.source, r.target)]
        return fmean([boxes[id].y for pair in pairs for id in pair if id in boxes] or [rows * _ROW])

    for name, column in columns.items():
        top, width = _TOP + (rows - len(column)) * _ROW // 2, round(needs[name] * _LETTER + _PADDING)
        for row, entity in enumerate(sorted(column, key=level)):
            boxes[entity.id] = Box(entity, x, top + row * _ROW, width, _shortened(entity, needs[name]))
        headings[name], x = x, x + width + _GAP
    lines = [(each, *_line(boxes[each.source], boxes[each.target])) for each in graph.relations]
    return Drawing(x - _GAP + _ARC, _TOP + rows * _ROW - 20, headings, list(boxes.values()), lines)


def _shortened(entity: Entity, letters: int) -> str:
    if len(entity.name) <= letters:
        return entity.name
    return f"{entity.name[: letters - 1]}…" if entity.type in LEARNT else f"…{entity.name[1 - letters :]}"


def _line(source: Box, target: Box) -> tuple[str, bool]:
    start = source.x + source.width * (source.x <= target.x)
    end = target.x + target.width * (target.x <= source.x)
    bend = start + min(_ARC, 20 + abs(target.y - source.y) // 8) if start == end else (start + end) // 2
    path = f"M{start} {source.y}C{bend} {source.y} {bend} {target.y} {end} {target.y}"
    return path, abs(end - start) > _GAP
