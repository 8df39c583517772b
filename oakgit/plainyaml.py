"""YAML read as text, with the position of every value, and written so that every parser agrees.

YAML parsers disagree on what `no`, `010` or `1e3` are, so here each is the text that was typed.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from oakgit.errors import FileError, Flaw

MAX_DEPTH = 20

TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
_NULLS = ("", "~", "null", "Null", "NULL")
_RESERVED = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_PLAIN = r"[^\W\d_](?:[\w./@+()'*=!$%&;<>^~#-]| (?![ #]|$)|:(?=\w))*|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
# Characters that YAML either forbids or takes for a line break.
_UNPRINTABLE = {
    code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029, 0xFEFF, 0xFFFE, 0xFFFF)
}

# Punctuation that the writer meant as text is swapped for private-use characters while the parser runs.
# The swap keeps every offset, so the positions of values stay true.
_PUNCTUATION = ":#@`*&!%[]{},|>\"'?-"
_HIDE = {ord(mark): 0x10FF00 + number for number, mark in enumerate(_PUNCTUATION)}
_SHOW = {hidden: mark for mark, hidden in _HIDE.items()}
_PROSE_LINE = r"(?im)^( *(?:title|name|description|summary|context|author|by|reason|prefix) *: +)(\S[^\r\n]*)"
_PASTING_MISTAKES = (
    (r"^(?:```|~~~)", "a code fence around the YAML; remove the two lines of the fence"),
    (
        r"^ *\t|^ *(?:-|[\w -]{1,60}:)?[^\S \t\r\n]",
        "a tab or a no-break space where YAML needs a plain space",
    ),
)
# A no-break space that indents a line, or follows its dash or its key, as in text copied from a web page.
_ODD_SPACES = r"(?m)^[ \xa0]*(?:-[ \xa0]+)?(?:[\w-]{1,60}[ \xa0]*:[ \xa0]+)?"
_HASHTAGS = r"(?im)^tags *:[^\r\n]*(?:\r?\n *- [^\r\n]*)*"


@dataclass(slots=True)
class Node:
    """A value, and where it stands in the text."""

    value: Any
    """Text, None, or a list or dict of those."""
    start: int
    end: int
    line: int
    style: str = ""
    """A scalar's quote or block mark; `[` for a collection in brackets."""
    items: "list[Node] | None" = None
    entries: "list[tuple[Node, Node]] | None" = None


def decode(path: str, data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise FileError(path, data.count(b"\n", 0, error.start) + 1, "not UTF-8; save it as UTF-8") from None


@lru_cache(maxsize=256)
def normal(key: str) -> str:
    """A key as oak spells it: `Superseded-By` is `superseded_by`."""
    return key.strip().lower().replace("-", "_").replace(" ", "_").replace(".", "_")


def with_plain_spaces(text: str) -> str:
    """YAML without no-break spaces in its indentation or around its keys. Offsets don't change."""
    return re.sub(_ODD_SPACES, lambda lead: lead[0].replace("\xa0", " "), text) if "\xa0" in text else text


def load(text: str, path: str, first_line: int = 1) -> Node | None:
    """The document in `text`, or None if it is empty. `path` and `first_line` are for errors."""
    import yaml

    text = with_plain_spaces(text)
    if "#" in text:  # in `title: Fix #12` and `tags: #auth`, a hash with no space after it starts no comment
        text = re.sub(_PROSE_LINE, lambda line: line[1] + _hide_hashes(line[2]), text)
        text = re.sub(_HASHTAGS, lambda lines: _hide_hashes(lines[0]), text)
    try:
        try:
            return _Reader(text, path, first_line).document()
        except (yaml.YAMLError, FileError):
            return _Reader(re.sub(_PROSE_LINE, _hide_prose, text), path, first_line).document()
    except yaml.YAMLError as error:
        line, cause, kind = _diagnose(text, error)
        raise FileError(path, first_line + line, cause, kind) from None


def _diagnose(text: str, error: Exception) -> tuple[int, str, Flaw]:
    """The line, cause and kind of a parser's error. The parser often stops below the real mistake."""
    if marker := re.search(r"^<{7} ", text, re.M):
        return text.count("\n", 0, marker.start()), "conflict markers; settle it by hand", Flaw.CONFLICT
    mark = getattr(error, "problem_mark", None)
    line = min(mark.line, text.rstrip().count("\n")) if mark else 0
    problem = getattr(error, "problem", None) or "a control character"
    if "nesting depth" in problem:
        return line, TOO_DEEP, Flaw.TOO_LARGE
    for pattern, cause in _PASTING_MISTAKES:
        if found := re.search(pattern, text, re.M):
            return text.count("\n", 0, found.start()), cause, Flaw.BROKEN
    return line, f"broken YAML ({problem}); quote the value, or mend the indentation", Flaw.BROKEN


def _hide_hashes(text: str) -> str:
    return re.sub(r"#(?=\w)", lambda mark: mark[0].translate(_HIDE), text)


def _hide_prose(line: re.Match[str]) -> str:
    """Make text of a value that YAML can't read as text, as in `title: Auth: use tokens`."""
    import yaml

    value = line[2].rstrip()
    try:
        if isinstance(_Reader(f"k: {value}", "", 1).document().value["k"], str):  # type: ignore[union-attr]
            return line[0]
    except (yaml.YAMLError, FileError):
        unclosed = value[0] in "\"'" and value.count(value[0]) == 1
        if not unclosed and not re.fullmatch(r"[*&]\w+", value):
            return line[1] + line[2].translate(_HIDE)
    return line[0]


class _Reader:
    """Builds nodes from the events of PyYAML's C parser, refusing aliases and deep nesting."""

    def __init__(self, text: str, path: str, first_line: int) -> None:
        import yaml

        self.text, self.path, self.first_line = text, path, first_line
        self.events: Iterator[Any] = iter(yaml.CBaseLoader(text).get_event, None)

    def document(self) -> Node | None:
        next(self.events)
        if type(next(self.events)).__name__ == "StreamEndEvent":
            return None
        node = self._node(next(self.events), 0)
        for event in self.events:
            if type(event).__name__ == "DocumentStartEvent":
                raise FileError(self.path, self.first_line + event.start_mark.line, "a second YAML document")
        return node

    def _node(self, event: Any, depth: int) -> Node:
        kind = type(event).__name__
        start = event.start_mark
        node = Node(None, start.index, event.end_mark.index, self.first_line + start.line)
        if kind == "ScalarEvent":
            node.value = event.value if event.value.isascii() else event.value.translate(_SHOW)
            node.style = event.style or ""
            if node.style in ("|", ">"):  # a block's end mark lies past the blank lines after it
                node.end = node.start + len(self.text[node.start : node.end].rstrip())
            return node
        if kind == "AliasEvent":
            raise FileError(
                self.path, node.line, "YAML aliases aren't allowed; quote a value that starts with *"
            )
        if depth >= MAX_DEPTH:
            raise FileError(self.path, node.line, TOO_DEEP, Flaw.TOO_LARGE)
        children = []
        for inner in self.events:
            if type(inner).__name__ in ("MappingEndEvent", "SequenceEndEvent"):
                break
            children.append(self._node(inner, depth + 1))
        node.style = "[" if event.flow_style else ""
        node.end = inner.end_mark.index if event.flow_style else children[-1].end
        if kind == "SequenceStartEvent":
            node.items, node.value = children, [child.value for child in children]
            return node
        node.entries, node.value = list(zip(children[::2], children[1::2], strict=True)), {}
        for key, child in node.entries:
            if not isinstance(key.value, str):
                raise FileError(self.path, key.line, "broken YAML (a key must be text); quote the value")
            if key.value in node.value:
                raise FileError(
                    self.path, key.line, f"duplicate key {key.value!r}; keep one", Flaw.DUPLICATE_KEY
                )
            if not child.style and child.value in _NULLS:
                child.value = None
            node.value[key.value] = child.value
        return node


def inline(value: object, quote: str = "") -> str:
    """A value on one line, quoted wherever any parser could take it for something else."""
    if value is None or isinstance(value, bool | int):
        return json.dumps(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(inline(item) for item in value)}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    text = str(value)
    if quote == "'" and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    if quote != '"' and re.fullmatch(_PLAIN, text) and text.lower() not in _RESERVED:
        return text
    return json.dumps(text, ensure_ascii=False).translate(_UNPRINTABLE)
