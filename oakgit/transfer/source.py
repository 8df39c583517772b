"""What every importer is given, and what it gives back."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from oakgit import plainyaml
from oakgit.errors import FileError
from oakgit.records.model import Record
from oakgit.records.read import MAX_BYTES, is_binary

_NOT_UTF8 = "not UTF-8; save it as UTF-8"
_LONGEST_LINE = 16 * MAX_BYTES  # JSON can spell one byte of a record with six, and may hold its text twice


def stem_of(path: str) -> str:
    """A file's name without its suffix. Some teams give each document a numbered folder, with a README."""
    *_, folder, name = f"/{path}".split("/")
    stem = posixpath.splitext(name)[0]
    has_own_folder = stem.lower() in ("readme", "index") and re.match(
        r"(?i)(?:adr\W?)?\d{3,}[-_].*[a-z]", folder
    )
    return folder if has_own_folder else stem


@dataclass(frozen=True)
class File:
    """A file that may be imported."""

    path: Path
    shown: str
    """Its name in messages."""
    name: str
    """Its name in records, which is the same on every machine."""
    folders: tuple[str, ...]
    """The folders from the one that the user named down to its own, in lower case."""
    in_repo: bool = False
    created: str | None = None
    """When git first saw it."""
    author: str | None = None

    @cached_property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @cached_property
    def stem(self) -> str:
        return stem_of(self.path.as_posix())

    @cached_property
    def start(self) -> bytes:
        """Its first 4 KiB, which tell its format."""
        with self.path.open("rb") as file:
            return file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip().replace(b"\r", b"\n")

    def text(self, limit: int = MAX_BYTES) -> str:
        if self.path.stat().st_size > limit:
            raise FileError(self.shown, 1, f"over the limit of {limit >> 20} MiB; split it")
        text = plainyaml.decode(self.shown, self.path.read_bytes()).removeprefix("\ufeff")
        if is_binary(text):
            raise FileError(self.shown, 1, _NOT_UTF8)
        return text.replace("\r\n", "\n").replace("\r", "\n")


@dataclass(frozen=True)
class Item:
    """A record that is about to be imported. An empty id, path or title is filled in later."""

    name: str
    """What it is called in its source, by which a later import finds it again."""
    place: str
    """Where it is, for messages."""
    record: Record
    file: File | None = None
    """The document that it is, whose links lead to other documents."""
    successor: str = ""
    """The text that names its successor, such as "superseded by ADR-7"."""
    predecessors: str = ""
    """The text that names the records that it replaced."""
    dated: bool = False
    """Whether the source dates its transitions, so that they can be weighed against local ones."""
    exported: bool = False
    """Whether oak wrote it, in which case it comes back with nothing added."""
    markdown: str | None = None
    """The exported file, where rendering the record would give other bytes."""
    partial: bool = False
    """Whether it is a spreadsheet's row, which has only some of a record's fields."""


@dataclass(frozen=True)
class Session:
    id: str
    agent: str
    root: str | None
    events: list[dict[str, Any]]
    """Each has a `key`, by which a later import knows it."""


@dataclass(frozen=True)
class Remark:
    """Why something was left out, or what to know about it."""

    path: str
    reason: str


@dataclass
class ImportBatch:
    """All that the importers found."""

    shared: list[Item] = field(default_factory=list)
    inbox: list[Item] = field(default_factory=list)
    plans: list[Item] = field(default_factory=list)
    sessions: list[Session] = field(default_factory=list)
    journals: list[tuple[str, list[dict[str, Any]]]] = field(default_factory=list)
    """A backup's entries, by journal."""
    skipped: list[Remark] = field(default_factory=list)
    """What holds no knowledge, such as a template."""
    failed: list[Remark] = field(default_factory=list)
    """What couldn't be read."""
    warnings: list[Remark] = field(default_factory=list)

    def skip(self, place: str, reason: str) -> None:
        self.skipped.append(Remark(place, reason))

    def warn(self, place: str, reason: str) -> None:
        self.warnings.append(Remark(place, reason))

    def fail(self, error: FileError) -> None:
        self.failed.append(Remark(f"{error.path}:{error.line}", error.cause))


class Source(Protocol):
    """A module that reads one kind of source."""

    NAME: str
    """What `--from` calls it."""

    def claims(self, folder: Sequence[File]) -> list[File]:
        """Those of one folder's files that are of this kind."""

    def read(self, files: Iterator[File], batch: ImportBatch) -> None:
        """Add what the files hold."""


def json_lines(
    file: File, batch: ImportBatch, longest: int = _LONGEST_LINE
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object of a file of JSON lines, with its line number. A bad line costs only itself."""
    with file.path.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
        for number, line in enumerate(iter(lambda: lines.readline(longest), ""), 1):
            if len(line) == longest or "\0" in line[:4]:
                cause = _NOT_UTF8 if "\0" in line[:4] else f"over the limit of {longest >> 20} MiB"
                batch.fail(FileError(file.shown, number, cause))
                break
            if not line.strip() or line.startswith("#"):
                continue
            try:
                value = json.loads(line.lstrip("\ufeff").encode())
                if not isinstance(value, dict):
                    raise ValueError
                _check_encodable(value, plainyaml.MAX_DEPTH)
            except UnicodeError:
                batch.fail(FileError(file.shown, number, _NOT_UTF8))
            except RecursionError:
                batch.fail(FileError(file.shown, number, "nested deeper than the limit of 20 levels"))
            except ValueError:
                batch.fail(
                    FileError(file.shown, number, "not JSON; each line should be one whole {...} object")
                )
            else:
                yield number, value


def _check_encodable(value: object, depth: int) -> None:
    if isinstance(value, str):
        value.encode()  # JSON can carry half a surrogate pair, which no file can
    elif isinstance(value, dict | list):
        if not depth:
            raise RecursionError
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_encodable(inner, depth - 1)
