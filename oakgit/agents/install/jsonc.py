"""Adding a value to a JSON file, or taking one out, while every other byte stays.

Agents' settings may hold comments and trailing commas, which `json` can neither read nor keep.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

Path = tuple[str | int, ...]

APPEND = -1
"""The last step of a path that adds to a list."""

_DEEPEST = 100
_BLANK = re.compile(r"(?:[ \t\r\n\ufeff]+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_scalar = json.JSONDecoder().raw_decode


@dataclass
class _Node:
    value: Any
    start: int
    """Where the value begins, or its key if it has one."""
    end: int
    comma: int | None = None
    """Where the comma after it is."""
    children: dict[str | int, _Node] = field(default_factory=dict)


def read(text: str) -> Any:
    """The file's value. A file with nothing in it is an empty object. Raises JSONDecodeError."""
    return _parse(_with_object(text)).value


def add(text: str, path: Path, value: Any) -> str:
    """`text` with `value` at `path`, which is free. Missing containers are made; nothing is deleted."""
    text = _with_object(text)
    node, steps = _parse(text), list(path)
    while True:
        expected = dict if isinstance(steps[0], str) else list
        if not isinstance(node.value, expected):
            wanted = "an object" if expected is dict else "a list"
            raise json.JSONDecodeError(f"Expecting {wanted}", text, node.start)
        if steps[0] not in node.children:
            break
        node = node.children[steps.pop(0)]
    for step in reversed(steps[1:]):
        value = [value] if step == APPEND else {step: value}
    return _insert(text, node, "" if steps[0] == APPEND else f"{json.dumps(steps[0])}: ", value)


def remove(text: str, path: Path) -> str:
    """`text` without the value at `path`."""
    parent = _find(text, path[:-1])
    node = parent.children[path[-1]]
    before, after = text[: node.start], text[node.end :]
    if node.comma is not None:
        after = text[node.end : node.comma] + text[node.comma + 1 :]
    elif commas := [other.comma for other in parent.children.values() if other.comma is not None]:
        before = before[: max(commas)] + before[max(commas) + 1 :]
    # What follows on the same line must not move up, where it could join a comment.
    return before.rstrip(" \t\r\n" if after[0] in "\r\n" else " \t") + after


def is_bare(text: str, path: Path) -> bool:
    """Whether the container at `path` holds neither values nor comments."""
    node = _find(text, path)
    return not node.children and text[: node.end - 1].rstrip().endswith(("{", "["))


def _find(text: str, path: Path) -> _Node:
    node = _parse(text)
    for step in path:
        node = node.children[step]
    return node


def _insert(text: str, node: _Node, key: str, value: Any) -> str:
    at = len(text[: node.end - 1].rstrip(" \t\r\n"))
    before, after = text[:at], text[at:]
    last = max(node.children.values(), key=lambda child: child.start, default=None)
    if last and last.comma is None:
        before = f"{before[: last.end]},{before[last.end :]}"
    trailing = "," if last and last.comma is not None else ""
    if last and "\n" not in text[node.start : node.end]:
        return f"{before} {key}{json.dumps(value)}{trailing}{after}"

    newline = "\r\n" if "\r\n" in text else "\n"
    indented = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    unit = indented[0] if indented else "  "
    line = text[text.rfind("\n", 0, node.start) + 1 :]
    margin = newline + line[: len(line) - len(line.lstrip(" \t"))]
    member = f"\n{key}{json.dumps(value, indent=unit)}".replace("\n", margin + unit)
    closing = "" if "\n" in text[at : node.end] else margin
    return f"{before}{member}{trailing}{closing}{after}"


def _with_object(text: str) -> str:
    if _skip(text, 0) < len(text):
        return text
    return text + ("\n{}\n" if text and not text.endswith("\n") else "{}\n")


def _skip(text: str, at: int) -> int:
    blank = _BLANK.match(text, at)
    return blank.end() if blank else at


def _parse(text: str) -> _Node:
    node = _value(text, _skip(text, 0), 0)
    if (at := _skip(text, node.end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, at)
    return node


def _value(text: str, start: int, depth: int) -> _Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        value, end = _scalar(text, start)
        return _Node(value, start, end)
    if depth > _DEEPEST:
        raise json.JSONDecodeError("Nested too deeply", text, start)

    children: dict[str | int, _Node] = {}
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        key, value_at = _key(text, at) if closer == "}" else (len(children), at)
        child = children[key] = _value(text, value_at, depth + 1)
        child.start, at = at, _skip(text, child.end)
        if text.startswith(",", at):
            child.comma, at = at, _skip(text, at + 1)
        elif not text.startswith(closer, at):
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, at)
    values = {key: child.value for key, child in children.items()}
    return _Node(values if closer == "}" else list(values.values()), start, at + 1, children=children)


def _key(text: str, at: int) -> tuple[str, int]:
    """A member's name, and where its value begins."""
    if not text.startswith('"', at):
        raise json.JSONDecodeError("Expecting a name in double quotes", text, at)
    name, end = _scalar(text, at)
    if not text.startswith(":", colon := _skip(text, end)):
        raise json.JSONDecodeError("Expecting ':'", text, colon)
    return name, _skip(text, colon + 1)
