"""Writing a record, and changing one without touching any other byte."""

import re
from collections.abc import Mapping
from typing import Any

from oakgit import plainyaml
from oakgit.errors import FileError
from oakgit.plainyaml import Node, inline
from oakgit.records import header, markdown, read
from oakgit.records.header import Header
from oakgit.records.layout import FIXED, GAP, SLOTS, divider, slot
from oakgit.records.markdown import line_end, line_start
from oakgit.records.model import Record, Transition

_KEYS = {*SLOTS} - {GAP}
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


def render(record: Record) -> str:
    """The file of a new record."""
    own = vars(record) | {"title": None, "type": record.type if record.kind == "memory" else None}
    values = {key: value for key, value in own.items() if key in _KEYS and value not in (None, ())}
    values |= {key: value for key, value in record.extra.items() if plainyaml.normal(key) not in values}
    lines, gap = ["---\n"], divider(record.id)
    for key in (*SLOTS, *(key for key in values if key not in _KEYS)):
        if key == GAP:
            lines += [] if lines[-1] == gap else [gap]
        elif key in values and (value := _as_yaml_value(key, values[key])) is not None:
            lines.append(_entry(key, value))
        elif key in FIXED:
            lines.append(f"{key}:\n")
    words = "" if record.body in ("", record.title) else f"\n{_body(record.body)}\n"
    return f"{''.join(lines)}---\n# {_heading(record.title)}\n{words}"


def change(path: str, text: str, values: Mapping[str, Any]) -> str:
    """`text` with those fields set. `title` and `body` are fields too; None or nothing removes a key."""
    newline = match[0] if (match := re.search(r"\r\n|\r|\n", text)) else "\n"
    keys = {key: _as_yaml_value(key, value) for key, value in values.items() if key not in ("title", "body")}
    if "title" in values or "body" in values:
        text, stated = _with_title_and_body(path, text, values, newline)
        keys |= stated
    top = before = header.split(path, text)
    if top.start == top.body and any(value is not None for value in keys.values()):
        text = f"{text[: top.start]}---{newline}---{newline}{text[top.start :]}"
        top = header.split(path, text)
    unsafe = FileError(path, 1, "oak can't edit this header without harm; write it as `key: value` lines")
    for key, value in keys.items():
        source = text[top.start : top.end]
        changed = _set(source, top, key, value, newline)
        if changed != source:
            if source.lstrip().startswith("{"):
                if re.search(r"(?m)(^|\s)#", source):  # a comment would have no line to stay on
                    raise unsafe
                lines = _block_style(source, top, newline)
                return change(path, text[: top.start] + lines + text[top.end :], keys)
            text = text[: top.start] + changed + text[top.end :]
            top = header.split(path, text)
    # Check that every key, changed or not, now reads as it should.
    wanted = before.values | {plainyaml.normal(key): _as_parsed(value) for key, value in keys.items()}
    if any(top.values.get(key) != value for key, value in wanted.items()):
        raise unsafe
    return text


def _block_style(source: str, top: Header, newline: str) -> str:
    """A header in braces, such as JSON, with a line for each key, and all else spelt as it was."""
    return "".join(
        f"{source[name.start : name.end]}: {source[node.start : node.end]}{newline}"
        for name, node in top.entries.values()
    )


def _with_title_and_body(
    path: str, text: str, values: Mapping[str, Any], newline: str
) -> tuple[str, dict[str, str]]:
    """The text with a new title or body, and the `title` key where that is what holds the title."""
    old, top = read.parse(path, text.encode()), header.split(path, text)
    title, body = values.get("title") or old.title, values.get("body") or old.body
    heading = markdown.heading(text, top.body)
    if not (heading and heading.leads and heading.text == old.title):
        heading = None
    start = heading.after if heading else top.body
    if body != old.body or (title != old.title and not text[start:].strip()):
        words = "" if heading and body == title else _body(body).replace("\n", newline)
        if present := text[start:].strip():
            first = max(start, line_start(text, text.index(present, start)))
            text = text[:first] + words + text[len(text.rstrip()) :] if words else text[:start] + newline
        elif words:
            text = text[:start] + (newline * 2 if heading else "") + words + newline
    if heading and title != old.title:
        text = text[: heading.start] + _heading(title) + text[heading.end :]
    unchanged = "title" not in top.entries and read.parse(path, text.encode()).title == title
    return text, {} if unchanged else {"title": title}


def _heading(title: str) -> str:
    return f"{title} #" if title.endswith("#") else title  # markdown drops one closing run of hashes


def _body(body: str) -> str:
    """Quoted conflict markers are indented, or the record would read as conflicted."""
    return re.sub(r"(?m)^(?=<{7}|={7}$|>{7})", " ", body) if read.conflict_line(body) else body


def _as_yaml_value(key: str, value: Any) -> Any:
    """A field's value as lists and dicts, or None where the key is better left out."""
    if isinstance(value, Transition):
        value = {name: fact for name, fact in vars(value).items() if fact}
    if isinstance(value, tuple):
        value = list(value)
    return None if value in ("", [], {}) or (key == "archived" and value is False) else value


def _as_parsed(value: Any) -> Any:
    """A value as `plainyaml` would read it back: numbers and flags become text."""
    if isinstance(value, dict):
        return {key: None if item is None else _as_parsed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_parsed(item) for item in value]
    return value if value is None else inline(value) if isinstance(value, int) else str(value)


def _scalar(key: str, value: Any, quote: str = "") -> str:
    is_time = key in ("created", "at") and isinstance(value, str) and _TIMESTAMP.fullmatch(value)
    return value if is_time and not quote else inline(value, quote)


def _entry(key: str, value: Any, indent: str = "") -> str:
    """The lines of one key."""
    name = f"{indent}{key if key in _KEYS else inline(key)}:"
    if isinstance(value, dict) and value:
        return f"{name}\n" + "".join(_entry(inner, item, f"{indent}  ") for inner, item in value.items())
    text = _scalar(key, value)
    if isinstance(value, list) and (key == "files" or len(text) > 90):
        return f"{name}\n" + "".join(f"{indent}  - {inline(item)}\n" for item in value)
    return f"{name} {text}\n"


def _set(source: str, top: Header, key: str, value: Any, newline: str) -> str:
    """The header's YAML with one key set."""
    indent = next(
        (source[line_start(source, name.start) : name.start] for name, _ in top.entries.values()), ""
    )
    if plainyaml.normal(key) not in top.entries:
        if value is None:
            return source
        at = slot(source, top, key)
        return source[:at] + _entry(key, value, indent).replace("\n", newline) + source[at:]
    name, node = top.entries[plainyaml.normal(key)]
    if value is not None and node.value == _as_parsed(value):
        return source
    if isinstance(value, list) and node.items and _keeps_order(node, value):
        return _set_items(source, node, value, newline)
    on_its_line = node.line == name.line and (node.style == "[" or isinstance(node.value, str | None))
    if value is not None and not isinstance(value, dict) and on_its_line:
        space = "" if source[node.start - 1] in " \t" else " "
        return (
            source[: node.start] + space + _scalar(key, value, node.style.strip("[|>")) + source[node.end :]
        )
    lines = "" if value is None else _entry(name.value, value, indent).replace("\n", newline)
    return source[: line_start(source, name.start)] + lines + source[line_end(source, node.end) :]


def _keeps_order(node: Node, value: list[Any]) -> bool:
    """Whether the list changes only by losing items and gaining some at the end."""
    kept = [item for item in node.value if item in value]
    return value[: len(kept)] == kept


def _set_items(source: str, node: Node, value: list[Any], newline: str) -> str:
    """Remove and append a list's items in place, which keeps the others' comments and quoting."""
    items = node.items or []
    added = [inline(item) for item in value[sum(item.value in value for item in items) :]]
    if node.style == "[":
        pieces = []
        for item, following in zip(items, [*items[1:], None], strict=True):
            if item.value in value:
                pieces += [
                    source[item.start : item.end],
                    source[item.end : following.start] if following else ", ",
                ]
        pieces += [piece for item in added for piece in (item, ", ")]
        return source[: items[0].start] + "".join(pieces[:-1]) + source[items[-1].end :]
    dash = source[line_start(source, node.start) :].partition("-")[0] + "- "
    end = line_end(source, items[-1].end)
    source = source[:end] + "".join(f"{dash}{item}{newline}" for item in added) + source[end:]
    for item in reversed(items):
        if item.value not in value:
            source = source[: line_start(source, item.start)] + source[line_end(source, item.end) :]
    return source
