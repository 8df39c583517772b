"""Finding a past commit's lines in today's text, wherever they have moved. Hooks import this module.

A line is known by a checksum of its code, so the cache holds no source text, and so no secret from it.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import takewhile
from operator import eq
from zlib import crc32

Span = tuple[int, int]

_SLACK = 3
"""How many lines may have been added within a hunk since."""
_LONGEST_LINE = 400
_ENOUGH, ENOUGH_IF_MOVED = 3, 6
"""How many of a hunk's lines identify it, in its own file and in one with another name."""
_COMMENT_LINE = ("//", "/*", "* ", "*/", "# ", "-- ")
_COMMENT_AFTER_CODE = (" //", " /*", " # ")
_LAYOUT = bytes.maketrans(b"'", b'"'), b" \t\r,;{}()"


@lru_cache(maxsize=4096)  # both sides of a hunk or an edit have mostly the same lines
def code_of(line: str) -> str:
    """A line without its comment, and without the text of messages for people."""
    line = line[:_LONGEST_LINE].replace("\t", " ").strip()
    if f"{line} ".startswith(_COMMENT_LINE):
        return ""
    for quote in "\"'":
        parts = line.split(quote)
        parts[1:-1:2] = ["" if quoted.count(" ") > 1 else quoted for quoted in parts[1:-1:2]]
        line = quote.join(parts)
    for mark in _COMMENT_AFTER_CODE:
        line = line.partition(mark)[0]
    return line


def squeezed(line: str) -> bytes:
    """A line's code without what a formatter changes."""
    return code_of(line).encode(errors="replace").translate(*_LAYOUT)


class CodeLines:
    """The checksum and the number of each line that has code."""

    def __init__(self, lines: list[str]) -> None:
        code = [squeezed(line) for line in lines]
        self.keys = [crc32(line) for line in code if line]
        self.numbers = [number for number, line in enumerate(code, 1) if line]

    def find(self, wanted: list[int], other: list[int], *, moved: bool = False) -> Span | None:
        """The lines where one side of a hunk differs from the `other` side, if that side is here."""
        own = set(wanted) - set(other)
        if not own:
            return None if moved or not wanted else self._find_gap(wanted, other)
        best, span = (ENOUGH_IF_MOVED if moved else min(len(set(wanted)), _ENOUGH)) - 1, None
        for at in (at for at, key in enumerate(self.keys) if key in own):
            start = at - wanted.index(self.keys[at])
            window = range(max(start - _SLACK, 0), min(start + len(wanted) + _SLACK, len(self.keys)))
            present = {self.keys[each] for each in window}.intersection(wanted)
            if len(present) > best and 3 * len(present & own) >= 2 * len(own):
                numbers = [self.numbers[each] for each in window if self.keys[each] in own]
                best, span = len(present), (numbers[0], numbers[-1])
        return span

    def _find_gap(self, wanted: list[int], other: list[int]) -> Span | None:
        """The lines on both sides of where something was taken out or reordered."""
        start = position(wanted, self.keys)
        if start is None:
            return None
        # At the start or the end of a file, this side is a part of the other one.
        if position(other, self.keys[max(start - len(other), 0) : start + len(other)]) is not None:
            return None
        gap = start + sum(takewhile(bool, map(eq, wanted, other)))  # after the lines that both start with
        return self.numbers[max(gap - 1, start)], self.numbers[min(gap, start + len(wanted) - 1)]


def position(run: list[int], keys: list[int]) -> int | None:
    """Where `keys` first has all of `run`, in one piece."""
    at = 0
    try:
        while keys[at : at + len(run)] != run:
            at = keys.index(run[0], at + 1)
    except ValueError:
        return None
    return at
