"""A markdown document's sections, and the facts that they state, such as `Status: Accepted`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from oakgit.records import markdown

EMOJI = re.compile(r"(?<!\w):[a-z_]{2,40}:")
# AsciiDoc's headings too, and those with no space after the hashes.
_HEADING = re.compile(r" {0,3}(#{1,6}+(?=\s|[A-Z][a-z]+\b|\d+\. )|={1,6}+(?= \S))\s*+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(?:={3,}|-{3,}|\*{4,}|#{4,})\s*$")
_TABLE_RULE = re.compile(r"[\s|:-]++$")
_CODE_SPAN = re.compile(r"(`[^`\n]++`)")
_LINK = re.compile(r"!?\[([^][]*+)\]\([^()]*+\)")
_TAG = re.compile(r"</?(?:b|strong|em|i|p|span|br|div|font|code|sub|small|tr|td|th)\b[^<>]*+>", re.IGNORECASE)
_LABELLED = re.compile(r"([^:：=]{1,40}?)\s*(?:[:：=]|\s[-–—]\s)(.*)")
_BOLD_LABEL = re.compile(r"\W{0,6}?(?:\*\*|__)([^*_]{1,40})(?:\*\*|__)(.*)")
_LONGEST_FACT = 2000


@dataclass(frozen=True)
class Section:
    """A heading and the text up to the next. Level 0 is what precedes the first heading."""

    level: int
    title: str
    start: int
    """The index of the heading's line."""
    text_start: int
    lines: tuple[str, ...]
    """The text, with code blocks and comments blanked."""


def change_prose(text: str, change: Callable[[str], str]) -> str:
    """The text with `change` applied to everything but its code."""
    pieces, done = [], 0
    for offset, line in markdown.prose_lines(text):
        if "[" in line:
            parts = _CODE_SPAN.split(line)
            parts[::2] = map(change, parts[::2])
            pieces += [text[done:offset], *parts]
            done = offset + len(line)
    return "".join([*pieces, text[done:]])


def sections(text: str) -> list[Section]:
    """The document, cut at every heading."""
    outside = dict(markdown.prose_lines(text))
    prose = "\n".join(outside.get(line.start(), "") for line in re.finditer("(?m)^", text))
    prose = re.sub(r"<!--(?:[^<-]++|-(?!->)|<(?!!--))*+-->", lambda note: "\n" * note[0].count("\n"), prose)
    lines = ["" if line.startswith(("[//]:", "[comment]:")) else line for line in prose.split("\n")]
    marks = [(0, "", 0, 0)]
    for number, line in enumerate(lines):
        if _UNDERLINE.match(line):
            above = lines[number - 1].strip() if number > marks[-1][3] else ""
            alone = number < 2 or not lines[number - 2].strip() or _UNDERLINE.match(lines[number - 2])
            if above and alone and above[0] not in "|>-*+":
                marks.append((1 if line.strip()[0] in "=#" else 2, above, number - 1, number + 1))
        elif heading := _HEADING.match(line):
            title = markdown.without_closing_hashes(heading[2].strip())
            marks.append((len(heading[1]), title, number, number + 1))
    ends = [mark[2] for mark in marks[1:]] + [len(lines)]
    return [Section(*mark, tuple(lines[mark[3] : end])) for mark, end in zip(marks, ends, strict=True)]


def plain(text: str) -> str:
    """Text without its links' targets, emphasis, brackets and quotes."""
    text = _TAG.sub(" ", _LINK.sub(r"\1", text))
    return " ".join(re.sub(r"""[*`{}\[\]"]|\b_+|_+\b""", "", text).split())


@lru_cache(maxsize=4096)
def label(text: str) -> str:
    """A fact's name as it is compared: `**2. Superseded-by:**` is `superseded by`."""
    return " ".join(re.findall(r"[^\W\d_]+", EMOJI.sub("", plain(text[:200])).casefold()))


def facts(section: Section) -> Iterator[tuple[str, str]]:
    """The names and values that a section states in bullets, lines or a table."""
    lines = [line[:_LONGEST_FACT].strip() for line in section.lines]
    for number, line in enumerate(lines):
        if not line:
            continue
        following = lines[number + 1 : number + 13]
        cells = _cells(line)
        if len(cells) > 1 and len(following) > 1 and _TABLE_RULE.match(following[0]):
            yield from zip(map(label, cells), _cells(following[1]), strict=False)
        if line.startswith("|") or (len(cells) == 2 and not _LABELLED.match(cells[0])):
            yield from zip(map(label, cells[::2]), cells[1::2], strict=False)
            continue
        for part in re.split(r" [|·•] (?=[^|:]{1,30}:)|<br ?/?>|</tr>", line):
            part = _TAG.sub("", re.sub(r"</t[dh]>", ":", part, count=1)).lstrip(":")
            if fact := _LABELLED.match(part) or _BOLD_LABEL.match(part):
                value = fact[2].lstrip("*_:").strip()
                yield label(fact[1]), value or _continuation(following)


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.removeprefix("|").removesuffix("|").split("|")]


def _continuation(lines: list[str]) -> str:
    """The paragraph under a name that has no value beside it, unless that is the next fact."""
    paragraph = "\n".join(lines).strip().split("\n\n")[0]
    return "" if re.match(r"[\w\s*+>-]{1,30}[:：]", paragraph) else _TAG.sub("", paragraph)
