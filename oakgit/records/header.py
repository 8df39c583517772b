"""Finding the YAML header of a markdown file, and the heading below it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from oakgit import plainyaml
from oakgit.errors import FileError
from oakgit.plainyaml import Node

MAX_BYTES = 64 * 1024

_KEY_LINE = re.compile(r"^[ \t]*[\"']?[A-Za-z_][\w -]{0,40}[\"']?:(?:\s|$)", re.M)
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|$)")
_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")
_HEADING = re.compile(r" {0,3}#{1,6}[ \t\xa0]+(?=\S)")
_UNDERLINE = re.compile(r"(?:\r\n|\r|\n)(?:={2,}|-{3,})[ \t]*(?=[\r\n]|$)")


@dataclass(frozen=True)
class Header:
    """Where a file's header is, and what it holds. Without one, the offsets are all the same."""

    start: int
    """The offset of the first line of YAML, which the offsets of nodes count from."""
    end: int
    """The offset of the closing `---`."""
    body: int
    """The offset of the line after that."""
    entries: dict[str, tuple[Node, Node]]
    """Each key and value, by the key's normal spelling."""

    @property
    def values(self) -> dict[str, Any]:
        return {name: node.value for name, (_, node) in self.entries.items()}


@dataclass(frozen=True)
class Heading:
    text: str
    start: int
    """The offset of its words."""
    end: int
    after: int
    """The offset past the whole heading, with its closing hashes or underline."""
    leads: bool
    """Whether nothing but blank lines stands above it."""


def split(path: str, text: str) -> Header:
    """The header of `text`. A BOM or blank lines above it don't hide it; a broken one raises FileError."""
    first = int(text.startswith("\ufeff"))
    none = Header(first, first, first, {})
    opening = len(text) - len(text[first:].lstrip())
    if not text.startswith("---", opening):
        return none
    from frontmatter.default_handlers import YAMLHandler

    # python-frontmatter's own split loses the offsets that minimal edits need, so only its fence is used.
    flat = re.sub(r"\r(?!\n)", "\n", text[opening:]) if "\r" in text else text[opening:]
    if not YAMLHandler.FM_BOUNDARY.match(flat):
        return none
    start = line_end(text, opening)
    line = len(text[:start].splitlines()) + 1
    closing = YAMLHandler.FM_BOUNDARY.search(flat, start - opening)
    if closing is None:
        if _KEY_LINE.match(flat[start - opening :].lstrip()):
            raise FileError(path, line - 1, "the header is never closed; end it with a line of ---")
        return none
    end = opening + closing.start()
    source = flat[start - opening : closing.start()]
    if source.strip() and not _KEY_LINE.search(source) and not source.lstrip().startswith("{"):
        return none  # prose between two horizontal rules
    if len(source.encode()) > MAX_BYTES:
        raise FileError(path, line, "the header is over the limit of 64 KiB")
    root = plainyaml.load(source, path, line)
    if root and root.entries is None:
        raise FileError(path, line, "the header should be `key: value` lines")
    entries: dict[str, tuple[Node, Node]] = {}
    for key, node in (root and root.entries) or ():
        if entries.setdefault(plainyaml.normal(key.value), (key, node))[0] is not key:
            raise FileError(path, key.line, f"duplicate key {key.value!r}; keep one")
    return Header(start, end, line_end(text, end), entries)


def fields(path: str, text: str) -> tuple[dict[str, Any], str]:
    """The header's values by normal key, and the text below it, of any markdown file."""
    header = split(path, text)
    return header.values, text[header.body :]


def line_end(text: str, offset: int) -> int:
    """The offset of the line after the one that holds `offset`."""
    return next(_LINE.finditer(text, offset)).end()


def prose_lines(text: str, start: int = 0) -> Iterator[tuple[int, str]]:
    """The offset and text of each line from `start` on that is outside fenced code."""
    fence = ""
    for line in _LINE.finditer(text, start):
        mark = _FENCE.match(line[1][:200])
        if fence:
            if mark and mark[1].startswith(fence) and not line[1][mark.end() :].strip():
                fence = ""
        elif mark:
            fence = mark[1]
        else:
            yield line.start(), line[1]


def heading(text: str, start: int = 0) -> Heading | None:
    """The first heading from `start` on."""
    top = len(text) - len(text[start:].lstrip())
    for offset, line in prose_lines(text, start):
        after = offset + len(line)
        leads = offset <= top < after
        if mark := _HEADING.match(line):
            words = line[mark.end() :].rstrip()
            if (bare := words.rstrip("#")) != words and bare.endswith((" ", "\t")):
                words = bare.rstrip()
            return Heading(words, offset + mark.end(), offset + mark.end() + len(words), after, leads)
        if leads and not line.startswith("---") and (underline := _UNDERLINE.match(text, after)):
            return Heading(line.strip(), top, offset + len(line.rstrip()), underline.end(), True)
    return None
