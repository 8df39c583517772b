"""The lines and the heading of markdown text. A search imports this module, so it loads little."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LINE = r"([^\r\n]*)(?:\r\n|\r|\n|$)"
_FENCE = r" {0,3}(`{3,}(?!.*`)|~{3,})"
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
    """Whether nothing but blank lines stands above it."""


def line_start(text: str, offset: int) -> int:
    return max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset)) + 1


def line_end(text: str, offset: int) -> int:
    """The offset of the line after the one that holds `offset`."""
    return next(re.compile(_LINE).finditer(text, offset)).end()


def prose_lines(text: str, start: int = 0) -> Iterator[tuple[int, str]]:
    """The offset and text of each line from `start` on that is outside fenced code."""
    fence = ""
    for line in re.compile(_LINE).finditer(text, start):
        mark = re.match(_FENCE, line[1][:200]) if "```" in line[1] or "~~~" in line[1] else None
        if fence:
            if mark and mark[1].startswith(fence) and not line[1][mark.end() :].strip():
                fence = ""
        elif mark:
            fence = mark[1]
        else:
            yield line.start(), line[1]


def without_closing_hashes(words: str) -> str:
    bare = words.rstrip("#")
    return bare.rstrip() if bare.endswith((" ", "\t")) else words


def heading(text: str, start: int = 0) -> Heading | None:
    """The first heading from `start` on."""
    top = len(text) - len(text[start:].lstrip())
    for offset, line in prose_lines(text, start):
        after = offset + len(line)
        leads = offset <= top < after
        if mark := re.match(_HEADING, line):
            words = without_closing_hashes(line[mark.end() :].rstrip())
            return Heading(words, offset + mark.end(), offset + mark.end() + len(words), after, leads)
        if leads and not line.startswith("---") and (underline := re.compile(_UNDERLINE).match(text, after)):
            return Heading(line.strip(), top, offset + len(line.rstrip()), underline.end(), True)
    return None
