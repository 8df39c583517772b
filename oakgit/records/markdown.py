"""The lines and headings of markdown text, with their offsets."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LINE = r"([^\r\n]*)(?:\r\n|\r|\n|$)"
_FENCE = r"(?: {0,3}| {0,3}((?:[-*+]|\d{1,9}[.)]) {1,4}))(`{3,}(?!.*`)|~{3,})"
"""Perhaps a list item's marker, and the fence."""
_HEADING = r" {0,3}#{1,6}[ \t\xa0]+(?=\S)"
_UNDERLINE = r"(?:\r\n|\r|\n)(?:={2,}|-{3,})[ \t]*(?=[\r\n]|$)"


class Heading(NamedTuple):
    text: str
    start: int
    """The offset of its words."""
    end: int
    after: int
    """The offset past the whole heading, with its closing hashes or underline."""
    leads: bool
    """Whether only blank lines are above it."""


def line_start(text: str, offset: int) -> int:
    return max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset)) + 1


def line_end(text: str, offset: int) -> int:
    """The offset of the line after the one that holds `offset`."""
    return next(re.compile(_LINE).finditer(text, offset)).end()


def prose_lines(text: str, start: int = 0) -> Iterator[tuple[int, str]]:
    """The offset and text of each line from `start` on that is outside fenced code."""
    fence, indent = "", ""
    for line in re.compile(_LINE).finditer(text, start):
        words = line[1].removeprefix(indent) if fence else line[1]
        mark = re.match(_FENCE, words[:200]) if "```" in words or "~~~" in words else None
        if fence:
            if mark and not mark[1] and mark[2].startswith(fence) and not words[mark.end() :].strip():
                fence = ""
        elif mark:
            fence, indent = mark[2], " " * mark.start(2) if mark[1] else ""
        else:
            yield line.start(), line[1]


def without_closing_hashes(words: str) -> str:
    bare = words.rstrip("#")
    return bare.rstrip() if bare.endswith((" ", "\t")) else words


def heading_words(line: str) -> str | None:
    """The words of a line that is a heading with hashes."""
    mark = re.match(_HEADING, line) if "#" in line[:4] else None
    return mark and without_closing_hashes(line[mark.end() :].rstrip())


def headings(text: str) -> Iterator[tuple[int, str, str]]:
    """The offset, line and words of each heading with hashes that is outside fenced code."""
    return ((offset, line, words) for offset, line in prose_lines(text) if (words := heading_words(line)))


def headings_as_labels(text: str) -> str:
    """Text that still reads well on one line: `## Rationale` becomes `Rationale:`, after a full stop."""
    parts, end = [], 0
    for offset, line, words in headings(text) if "# " in text else ():
        if before := text[end:offset].rstrip():
            parts.append(f"{before}{'.' * before[-1].isalnum()}\n")
        parts.append(f"{words.rstrip(': ')}:")
        end = offset + len(line)
    return "".join([*parts, text[end:]])


def heading(text: str, start: int = 0) -> Heading | None:
    """The first heading from `start` on."""
    top = len(text) - len(text[start:].lstrip())
    for offset, line in prose_lines(text, start):
        after = offset + len(line)
        leads = offset <= top < after
        if words := heading_words(line):
            first = after - len(line.lstrip(" ").lstrip("#").lstrip(" \t\xa0"))
            return Heading(words, first, first + len(words), after, leads)
        if leads and not line.startswith("---") and (underline := re.compile(_UNDERLINE).match(text, after)):
            return Heading(line.strip(), top, offset + len(line.rstrip()), underline.end(), True)
    return None
