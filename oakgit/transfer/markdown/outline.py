"""A markdown document's sections, and the facts that they state, such as `Status: Accepted`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from markdown_it import MarkdownIt

from oakgit.records import markdown

EMOJI = re.compile(r"(?<!\w):[a-z_]{2,40}:")
# AsciiDoc's headings too, and those with no space after the hashes.
_HEADING = re.compile(r" {0,3}(#{1,6}+(?=\s|[A-Z][a-z]+\b|\d+\. )|={1,6}+(?= \S))\s*+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(?:={3,}|-{3,}|\*{4,}|#{4,})\s*$")
_TABLE_RULE = re.compile(r"[\s|:-]++$")
_MAY_HOLD_CODE = re.compile(r"```|~~~|    |\t|<")
# Code and mathematics that are no block of CommonMark. A span ends within its paragraph.
_SPAN = (
    r"(?<!`)(?P<ticks>`++)(?:(?!\n\n).){1,2000}?(?<!`)(?P=ticks)(?!`)"
    # As in Pandoc, no space stands inside either dollar sign and no digit follows: "$5 or $6" is prose.
    r"|(?<![\\$])\$(?![\s$])(?:\\.|(?!\n\n)[^$\\]){1,2000}+(?<!\s)\$(?!\d)"
    r"|\\\((?:(?!\n\n|\\\().){1,2000}?\\\)|\\\[(?:(?!\n\n|\\\[).){1,2000}?\\\]"
)
_BLOCKS = (
    (r"\$\$", r"\$\$"),
    (r"\\begin\{[a-z]{1,20}\*?\}", r"\\end\{NAME\*?\}"),
    (r"<(?:code|pre|kbd|samp|tt|math|script|style|textarea)\b", "</NAME>"),
    (r"\{[%{<-]{1,3} ?(?:highlight|raw|katex|math)\b", r"\{[%{<-]{1,3} ?(?:end|/)NAME"),  # Liquid and Hugo
    (r"\{(?:code|noformat)\b", r"\{NAME\}"),  # Jira
    (r"^\[(?:source|listing|literal|stem|latexmath)\b[^\n]{0,200}\n[-.+]{4}$", r"^[-.+]{4}$"),  # AsciiDoc
    (r"^\.\. (?:code|sourcecode|math)[\w-]{0,10}::", r"^(?=\S)|\Z"),  # reStructuredText
)
"""What opens each, and what closes it. NAME is the opening's last word."""
_FLAGS = re.DOTALL | re.MULTILINE | re.IGNORECASE
_CODE_START = re.compile(
    "|".join([*(f"(?P<block{n}>{opening})" for n, (opening, _) in enumerate(_BLOCKS)), _SPAN]), _FLAGS
)
_LINK = re.compile(r"!?\[([^][]*+)\]\([^()]*+\)")
_TAG = re.compile(r"</?(?:b|strong|em|i|p|span|br|div|font|code|sub|small|tr|td|th)\b[^<>]*+>", re.IGNORECASE)
_LABELLED = re.compile(r"([^:：=]{1,40}?)\s*(?:[:：=]|\s[-–—]\s)(.*)")
_BOLD_LABEL = re.compile(r"\W{0,6}?(?:\*\*|__)([^*_]{1,40})(?:\*\*|__)(.*)")
_LONGEST_FACT = 2000
_PARSER = MarkdownIt("commonmark").disable("inline")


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


def _code_blocks(text: str) -> Iterator[tuple[str, int, int]]:
    """The type, first line and end of each block of code, also inside lists and quotations."""
    for token in _PARSER.parse(text) if _MAY_HOLD_CODE.search(text) else ():
        is_listing = token.type == "html_block" and re.match(r"(?i)\s*<(?:pre|script|style)", token.content)
        if token.map and (is_listing or token.type in ("fence", "code_block")):
            yield token.type, token.map[0], token.map[1]


def _other_code(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each span, and of each block that CommonMark doesn't know."""
    position, unclosed = 0, set()
    while found := _CODE_START.search(text, position):
        position, kind = found.end(), found.lastgroup or ""
        if kind.startswith("block"):
            name = "".join(re.findall("[a-zA-Z]+", found[0])[-1:])
            closing = _BLOCKS[int(kind.removeprefix("block"))][1].replace("NAME", name)
            if closing in unclosed or not (end := re.compile(closing, _FLAGS).search(text, position)):
                unclosed.add(closing)  # so that the rest of the text is searched for it only once
                continue
            position = end.end()
        yield found.start(), position


def change_prose(text: str, change: Callable[[str], str]) -> str:
    """The text with `change` applied to everything but its code and mathematics."""
    lines = [f"{line}\n" for line in text.split("\n")]
    offsets, blocks = [0, *accumulate(map(len, lines))], []
    for _, start, end in _code_blocks(text):
        blocks.append((offsets[start], offsets[end]))
        # Blanked and not cut out, since a block such as `$$` may hold indented lines.
        lines[start:end] = ("\n" * len(line) for line in lines[start:end])
    pieces, done = [], 0
    for start, end in sorted([*blocks, *_other_code("".join(lines)), (len(text), len(text))]):
        if end > done:
            pieces += [change(text[done:start]), text[max(start, done) : end]]
            done = end
    return "".join(pieces)


def sections(text: str) -> list[Section]:
    """The document, cut at every heading."""
    lines = text.split("\n")
    for type, start, end in _code_blocks(text):
        if type != "code_block":  # an indented line is no heading, and may well be a status
            lines[start:end] = [""] * (end - start)
    prose = "\n".join(lines)
    prose = re.sub(r"<!--(?:[^<-]++|-(?!->)|<(?!!--))*+-->", lambda note: "\n" * note[0].count("\n"), prose)
    lines = ["" if line.startswith(("[//]:", "[comment]:")) else line for line in prose.split("\n")]
    # The level, title, first line and first line of text of each section.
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
