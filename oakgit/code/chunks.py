"""A file cut into the pieces that code search returns: its definitions, and windows of the rest."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from oakgit.code.definitions import Definition
from oakgit.code.source import Source

WINDOW_LINES = 40
LONGEST_DEFINITION = 120
SHORTEST_VARIABLE = 4
"""A shorter variable is searched with the lines around it."""
_OPENING_COMMENT = re.compile(rb"(?s:/\*.*?\*/|<!--.*?-->)[ \t]*\n|(?:(?:#[ !]|//).*\n|#\n)+")
_HEADING = re.compile(r"^#+ (.+)", re.MULTILINE)
_DECLARED = re.compile(
    r"^[\w\[\] \t]*?\b(?:def|defp|fun|func|function|class|object|trait) (\w+) ?[(<\[{:]", re.MULTILINE
)


class Chunk(NamedTuple):
    start: int
    end: int
    text: str
    symbol: str = ""
    kind: str = "lines"
    summary: str = ""

    @property
    def title(self) -> str:
        """The definition's name with that of its class, and what its documentation says it does."""
        return " ".join([*self.symbol.split(".")[-2:], self.summary]).strip()


def chunks(source: Source) -> list[Chunk]:
    """Each line below the licence is in one chunk: that of the innermost definition around it."""
    owners: list[Definition | None] = [None] * (len(source.lines) + 1)
    for each in _with_signatures(source.definitions):
        if each.kind != "variable" or each.end - each.top + 1 >= SHORTEST_VARIABLE:
            owners[each.top : each.end + 1] = [each] * (each.end + 1 - each.top)
    found = []
    described = set()
    first = _licence_lines(source) + 1
    for owner, run in groupby(range(first, len(source.lines) + 1), owners.__getitem__):
        for numbers in _windows(source, list(run), LONGEST_DEFINITION if owner else WINDOW_LINES):
            start, end = numbers[0], numbers[-1]
            text = "\n".join(source.lines[start - 1 : end])
            if owner is None:
                found.append(Chunk(start, end, text, summary=_outline(source, text)))
            elif owner not in described:
                described.add(owner)
                found.append(Chunk(start, end, text, owner.symbol, owner.kind, owner.summary))
            else:
                found.append(Chunk(start, end, text, owner.symbol))
    return found


def _with_signatures(definitions: list[Definition]) -> list[Definition]:
    """Overloaded signatures go with the function after them, or each would outrank it."""
    joined: list[Definition] = []
    for each in definitions:
        if joined and joined[-1].symbol == each.symbol and joined[-1].is_signature:
            each = replace(each, top=joined.pop().top)
        joined.append(each)
    return joined


def _licence_lines(source: Source) -> int:
    """The length of a notice at the top. It is the same in every file, and nobody searches for it."""
    comment = _OPENING_COMMENT.match(source.data)
    is_notice = comment and re.search(rb"Copyright|Licensed|SPDX-License", comment[0])
    return comment[0].count(b"\n") if comment and is_notice else 0


def _outline(source: Source, text: str) -> str:
    """What stands in for a title where there is no grammar: the headings, or the names declared."""
    if source.language:
        return ""
    pattern = _HEADING if source.path.endswith((".md", ".mdx")) else _DECLARED
    return ", ".join(pattern.findall(text))[:200]


def _windows(source: Source, numbers: list[int], size: int) -> Iterator[list[int]]:
    """Near-equal runs of at most `size` lines, without blank ends. A lone `}` or `end` is no run."""
    count = -(-len(numbers) // size)
    step = -(-len(numbers) // count)
    for at in range(0, len(numbers), step):
        window = [number for number in numbers[at : at + step] if source.lines[number - 1].strip()]
        if any(source.lines[number - 1].strip(" \t{}()[];,") not in ("", "end") for number in window):
            yield window
