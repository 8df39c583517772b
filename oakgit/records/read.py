"""Reading a markdown file as a record."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from oakgit import parsing, plainyaml
from oakgit.errors import FileError, Flaw
from oakgit.records import adoption, header, markdown
from oakgit.records.model import (
    CONFLICTED,
    LINKS,
    STATUSES,
    TRANSITIONS,
    TYPES,
    Record,
    Transition,
    kind_of,
    path_id,
)

MAX_BYTES = 1024 * 1024
LFS_POINTER = b"version https://git-lfs.github.com/spec/"

_FOR_NUL = "\ufffd"  # as in CommonMark; git would take a file with a NUL for binary
_CONFLICT = re.compile(r"(?:<{7}|>{7})(?: |$)")
_IMPORTANCE_WORDS = {"low": 3, "medium": 5, "high": 8, "critical": 10}
_SOURCE_STATUSES = {"superseded": "superseded", "rejected": "resolved", "deprecated": "resolved"}
"""Not the other words for an ended decision: the report of a resolved incident still holds."""
_STATUS_LINE = re.compile(r"^[#*\s|>-]{0,9}status[*:|\s]{1,9}[^\w\n]{0,9}(\w+)", re.I | re.M)


def parse(path: str, data: bytes) -> Record:
    """The record in a file. One that can't be read at all raises FileError."""
    return examine(path, data)[0]


def examine(path: str, data: bytes) -> tuple[Record, list[FileError]]:
    """The record in a file, and the values in it that were invalid and were skipped."""
    if len(data) > MAX_BYTES:
        raise FileError(path, 1, "the record is over the limit of 1 MiB", Flaw.TOO_LARGE)
    text = plainyaml.decode(path, data)
    if is_binary(text):
        raise FileError(path, 1, "not UTF-8 text; save it as UTF-8")
    if data.startswith(LFS_POINTER):
        raise FileError(path, 1, "only a Git LFS pointer is here; install Git LFS and run `git lfs pull`")
    text = text.replace("\0", _FOR_NUL)
    if line := conflict_line(text):
        raise FileError(path, line, CONFLICTED, Flaw.CONFLICT)
    top = header.split(path, text)
    kind = kind_of(path)
    values: dict[str, Any] = {"type": "discovery" if kind == "memory" else kind, "status": STATUSES[kind][0]}
    extra, flaws = {}, []
    readers = READERS[kind]
    for name, (key, node) in top.entries.items():
        if name not in readers:
            extra[key.value] = node.value
        elif node.value not in (None, ""):
            try:
                values[name] = readers[name](node.value)
            except ValueError as error:
                flaws.append(FileError(path, key.line, f"{name}: {error}", key=name))
                if name == "status":  # a misspelt `resolved` must not pass for active
                    values[name] = str(node.value)[:50]
    if top.entries and header.starts_with_one(text[top.body :]):
        line = text.count("\n", 0, top.body) + 1
        flaws.append(FileError(path, line, "a second header, which is read as text; merge it into the first"))
    if date := values.pop("date", None):
        values.setdefault("created", date)
    name = unicodedata.normalize("NFC", path.rpartition("/")[2].rpartition(".")[0] or path)
    is_untitled = kind == "source" and _opens_with_a_section(text[top.body :])
    title, body = _title_and_body(text, top.body, values.pop("title", name if is_untitled else None))
    title = title or name
    if kind == "source":
        values["status"], word = _source_status(top.values.get("status"), body)
        extra |= {"source_status": word} if word else {}
        flaws = []  # these files follow their own rules
    values["id"] = values.get("id") or path_id(path)
    return Record(path=path, title=title, body=body or title, kind=kind, extra=extra, **values), flaws


def is_binary(text: str) -> bool:
    """UTF-16 and most binary formats have a NUL at once. A later one can come from a pasted log."""
    return "\0" in text[:8]


def conflict_line(text: str) -> int | None:
    """The line of git's first conflict marker. One inside fenced code is taken for an example."""
    if "<<<<<<<" in text or ">>>>>>>" in text:
        for offset, line in markdown.prose_lines(text, int(text.startswith("\ufeff"))):
            if _CONFLICT.match(line):
                return text.count("\n", 0, offset) + 1
    return None


def _opens_with_a_section(text: str) -> bool:
    """Whether the first heading is one of several `##` ones, as in a changelog, and so is no title."""
    levels = [line.split()[0] for _, line, _ in markdown.headings(text)]
    return bool(levels) and levels[0] != "#" and levels[0] in levels[1:]


def _title_and_body(text: str, start: int, title: str | None) -> tuple[str | None, str]:
    if heading := markdown.heading(text, start):
        title = title or heading.text
        if heading.leads and heading.text == title:
            start = heading.after
    return title, tidy(text[start:])


def tidy(text: str) -> str:
    """Text with plain newlines, no BOM, and no blank lines around it. The first line keeps its indent."""
    text = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\0", _FOR_NUL).rstrip()
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


def _source_status(stated: object, body: str) -> tuple[str, str]:
    """The status of a document listed under `sources`, and the word for it in its header or status line."""
    line = _STATUS_LINE.search(body[:2000])
    word = str(stated or (line[1] if line else "")).lower()
    closed = word and (_SOURCE_STATUSES.get(word) or _SOURCE_STATUSES.get(adoption.meaning(word) or ""))
    return closed or "active", word


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("expected text; put it in quotes")
    return value.strip().replace("\0", _FOR_NUL)  # YAML can spell one as an escape


def _line(value: object) -> str:
    return " ".join(_text(value).split())


def _id(value: object) -> str:
    if not re.fullmatch(r"[^\s,]{1,200}", text := _text(value)) or not text.isprintable():
        raise ValueError("an id is one word of at most 200 characters")
    return text


def tags(value: object) -> tuple[str, ...]:
    """Tags from a list, from `a, b`, or from `#a #b`."""
    if isinstance(value, str) and value.startswith("#"):
        value = value.replace(" #", ",")
    names = (" ".join(unicodedata.normalize("NFC", tag).split()) for tag in _words(value))
    return tuple(dict.fromkeys(name.removeprefix("#") or name for name in names))


def importance(value: object) -> int:
    number = _IMPORTANCE_WORDS.get(str(value).lower()) or parsing.whole(value)
    if not 1 <= number <= 10:
        raise ValueError(f"expected 1 to 10, not {number}")
    return number


def _transition(value: object) -> Transition:
    if not isinstance(value, dict):
        return Transition(at=parsing.instant(value))
    given = {plainyaml.normal(key): item for key, item in value.items() if item is not None}
    facts = {part.name: _text(given[part.name]) for part in fields(Transition) if part.name in given}
    if "at" in facts:
        facts["at"] = parsing.instant(facts["at"])
    return Transition(**facts)


def _fingerprints(value: object) -> dict[str, str]:
    if not isinstance(value, dict):
        raise ValueError("expected `anchor: fingerprint` lines")
    return {anchor: _text(fingerprint) for anchor, fingerprint in value.items()}


def _names(value: object) -> dict[str, list[str]]:
    if not isinstance(value, dict) or not all(isinstance(names, list) for names in value.values()):
        raise ValueError("expected `file: [name, ...]` lines")
    return {path: [name for name in map(_line, names) if name] for path, names in value.items()}


def _author(value: object) -> str:
    return ", ".join(_words(value)) if isinstance(value, list) else _line(value)


def _words(value: object) -> tuple[str, ...]:
    return tuple(map(_text, parsing.several(value)))


def _readers(kind: str) -> dict[str, Callable[[Any], Any]]:
    readers: dict[str, Callable[[Any], Any]] = {
        "title": _line,
        "tags": tags,
        "created": parsing.instant,
        "date": parsing.instant,
        "author": _author,
        "files": _words,
    }
    if kind == "source":
        return readers
    if kind == "memory":
        readers["type"] = lambda value: parsing.choice(value, TYPES)
    readers |= {"id": _id, "superseded_by": _id, "status": lambda word: parsing.choice(word, STATUSES[kind])}
    readers |= {"archived": parsing.flag, "importance": importance}
    readers |= {"fingerprints": _fingerprints, "names": _names}
    readers |= dict.fromkeys(("context", "session", "agent"), _text)
    return readers | dict.fromkeys(TRANSITIONS, _transition) | dict.fromkeys(LINKS, _words)


READERS = {kind: _readers(kind) for kind in STATUSES}
"""By kind, the keys that oak knows, and what reads each. A reader raises ValueError."""
