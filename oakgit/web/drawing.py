"""Where the entity graph's boxes and lines go: a column for each family, so that no label covers another."""

from dataclasses import dataclass
from statistics import fmean

from oakgit.knowledge.entities import Entity, Graph, Relation
from oakgit.knowledge.ontology import LEARNT

_FAMILIES = {
    "People": ("person",),
    "Knowledge": LEARNT,
    "Systems": ("system",),
    "Files and libraries": ("file", "library"),
}
_WIDTH, _GAP, _ROW, _TOP, _ARC = 1000, 84, 42, 52, 56


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    box: int
    """The width of a box."""
    headings: dict[str, int]
    boxes: list[tuple[Entity, int, int]]
    """Each with the middle of its left side."""
    lines: list[tuple[Relation, str]]
    """Each with its SVG path."""


def draw(graph: Graph) -> Drawing:
    everything = (*graph.results, *graph.related)
    families = {
        name: [each for each in everything if each.type in types] for name, types in _FAMILIES.items()
    }
    columns = {name: column for name, column in families.items() if column}
    box = min(340, (_WIDTH - _ARC + _GAP) // max(len(columns), 1) - _GAP)
    headings = {name: 2 + place * (box + _GAP) for place, name in enumerate(columns)}
    rows = max(map(len, columns.values()), default=0)
    spots: dict[str, tuple[int, int]] = {}

    def level(entity: Entity) -> float:
        pairs = [(r.source, r.target) for r in graph.relations if entity.id in (r.source, r.target)]
        return fmean([spots[id][1] for pair in pairs for id in pair if id in spots] or [0])

    # Each box goes near its neighbours in the columns already placed, so that fewer lines cross.
    for name, column in sorted(columns.items(), key=lambda item: -len(item[1])):
        top = _TOP + (rows - len(column)) * _ROW // 2
        spots |= {
            each.id: (headings[name], top + row * _ROW) for row, each in enumerate(sorted(column, key=level))
        }
    lines = [
        (relation, _path(spots[relation.source], spots[relation.target], box)) for relation in graph.relations
    ]
    boxes = [(entity, *spots[entity.id]) for column in columns.values() for entity in column]
    return Drawing(
        len(columns) * (box + _GAP) - _GAP + _ARC, _TOP + rows * _ROW - 20, box, headings, boxes, lines
    )


def _path(source: tuple[int, int], target: tuple[int, int], box: int) -> str:
    (x1, y1), (x2, y2) = source, target
    if x1 == x2:
        x1 = x2 = x1 + box
        bend = x1 + min(_ARC, 20 + abs(y2 - y1) // 8)
    else:
        x1, x2 = (x1 + box, x2) if x1 < x2 else (x1, x2 + box)
        bend = (x1 + x2) // 2
    return f"M{x1} {y1}C{bend} {y1} {bend} {y2} {x2} {y2}"
