"""Short digests of anchored code, which a record keeps so that drift shows without any history.

A file or symbol has `SHAPE-TEXT`. The shape ignores formatting, comments and the symbol's own name.
The text is git's id of the exact bytes: it still matches when another version of a grammar shapes the
tree differently, and it finds a renamed file in git's index. A line range has `LINESxCOPIES-FIRST-TEXT`.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from oakgit.code.definitions import Definition
from oakgit.code.languages import Language
from oakgit.code.source import Lines, Source
from oakgit.code.tokens import statements, tokens

if TYPE_CHECKING:
    from tree_sitter import Node

DIGITS = 10
_WHOLE = re.compile(rf"[0-9a-f]{{{DIGITS}}}-[0-9a-f]{{{DIGITS}}}")
_RANGE = re.compile(rf"([1-9]\d{{0,6}})x(\d{{1,7}})-([0-9a-f]{{4}})-([0-9a-f]{{{DIGITS}}})")
_MOST_SHAPES = 100_000
_shapes: dict[int, bytes] = {}


@dataclass(frozen=True)
class Location:
    """Where anchored code is in one version of a file."""

    lines: Lines
    same: bool
    """Whether it is still what the fingerprint was taken of."""


def fingerprint(source: Source, symbol: str | None = None, lines: Lines | None = None) -> str | None:
    """Of a symbol, a line range or else the whole file. None if the file has no such part."""
    if symbol:
        found = source.find(symbol)
        return f"{shape(source, found)}-{_text(source, found)}" if found else None
    if lines:
        non_blank = _non_blank(source)
        window = [line for line in non_blank if lines[0] <= line[0] <= lines[1]]
        if not window:
            return None
        first, digest = _first(window[0]), _window(window)
        return f"{len(window)}x{len(_copies(non_blank, len(window), first, digest))}-{first}-{digest}"
    return f"{shape(source)}-{_blob_id(source.data)}"


def digest_in(value: str | None) -> str | None:
    """The digest that a record's fingerprint starts with, if it is well formed."""
    digest = (value or "").partition(" ")[0]
    return digest if _WHOLE.fullmatch(digest) or _RANGE.fullmatch(digest) else None


def locate(source: Source, symbol: str | None, lines: Lines | None, known: str | None) -> Location | None:
    """Find anchored code and compare it with its `known` fingerprint. Without one, being there is enough."""
    if lines and not symbol:
        return _locate_range(source, lines, known or "")
    known_shape, _, known_text = (known or "").partition("-")
    if not symbol:
        same = not known or _blob_id(source.data) == known_text or shape(source) == known_shape
        return Location((1, len(source.lines)), same)
    found = source.find(symbol)
    # A `run` that was alone when anchored is the same `run` after another class gains one.
    for group in (found, *by_symbol(found).values()) if found else ():
        if not known or _text(source, group) == known_text or shape(source, group) == known_shape:
            return Location((group[0].start, group[-1].end), True)
    return Location((found[0].start, found[-1].end), False) if found else None


def by_symbol(definitions: Iterable[Definition]) -> dict[str, list[Definition]]:
    groups: dict[str, list[Definition]] = {}
    for definition in definitions:
        groups.setdefault(definition.symbol, []).append(definition)
    return groups


def shape(source: Source, definitions: Sequence[Definition] = ()) -> str:
    """The digest of some definitions, or of the whole file, whatever the formatting."""
    if source.binary:
        return _digest([source.data])
    if source.language is None or source.tree is None:
        spans = [(each.start, each.end) for each in definitions] or [(1, len(source.lines))]
        return _window([line for line in _non_blank(source) if any(a <= line[0] <= b for a, b in spans)])
    if definitions:
        return _digest(_shape(each.nodes, source.language, each.name_node) for each in definitions)
    return _digest(_shape([node], source.language) for node in statements(source.tree, source.language))


def _shape(nodes: Sequence[Node], language: Language, name: Node | None = None) -> bytes:
    """Walking a tree is slow, and most of a file is the same from one version to the next."""
    key = hash((language, name and name.text, *((node.type, node.text) for node in nodes)))
    if (known := _shapes.get(key)) is None:
        if len(_shapes) >= _MOST_SHAPES:
            _shapes.clear()
        known = _shapes[key] = _digest(tokens(nodes, language, name)).encode()
    return known


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:DIGITS]


def _blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()[:DIGITS]


def _text(source: Source, definitions: Sequence[Definition]) -> str:
    lines = source.data.split(b"\n")
    return _blob_id(b"\n".join(line for each in definitions for line in lines[each.start - 1 : each.end]))


_Line = tuple[int, int, bytes]
"""A line that isn't blank: its number, its indentation and its words."""


def _non_blank(source: Source) -> list[_Line]:
    return [
        (number, len(line) - len(line.lstrip()), b" ".join(line.split()))
        for number, line in enumerate(source.data.split(b"\n"), 1)
        if line.strip()
    ]


def _first(line: _Line) -> str:
    return _digest([line[2]])[:4]


def _window(lines: Sequence[_Line]) -> str:
    """Indentation counts by its rank, so that nesting matters and the width of a tab doesn't."""
    rank = {indent: n for n, indent in enumerate(sorted({indent for _, indent, _ in lines}))}
    return _digest(b"%d %s" % (rank[indent], words) for _, indent, words in lines)


def _copies(non_blank: list[_Line], count: int, first: str, digest: str) -> list[Lines]:
    windows = (non_blank[n : n + count] for n, line in enumerate(non_blank) if _first(line) == first)
    return [(window[0][0], window[-1][0]) for window in windows if _window(window) == digest]


def _locate_range(source: Source, lines: Lines, known: str) -> Location | None:
    start, end = lines
    parts = _RANGE.fullmatch(known)
    if parts is None:
        return Location(lines, True) if start <= len(source.lines) else None
    non_blank = _non_blank(source)
    copies = _copies(non_blank, int(parts[1]), parts[3], parts[4])
    if copies:
        # With fewer copies than there were, the one that was meant may be the one that changed.
        return Location(min(copies, key=lambda copy: abs(copy[0] - start)), len(copies) >= int(parts[2]))
    starts = [line[0] for line in non_blank if _first(line) == parts[3]]
    moved = min(starts, key=lambda number: abs(number - start), default=start)
    return Location((moved, moved + end - start), False)
