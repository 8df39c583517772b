"""What the importers find, before any of it is saved, and how another tool's fields become a record's."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from oakgit import plainyaml
from oakgit.errors import FileError
from oakgit.records import read
from oakgit.records.layout import SLOTS
from oakgit.records.model import Record

if TYPE_CHECKING:
    from oakgit.transfer.inputs import InputFile
ORIGIN = "imported_from"
"""The header key that names a record's source."""
HASHES = "imported_as"
"""The header key with hashes of what the source said at the last import: see `apply.updating`."""

_CANONICAL = json.JSONEncoder(sort_keys=True, default=vars)
_RESERVED = {*SLOTS, "date", "body", "path", "kind", "extra", ORIGIN, HASHES}
# These mean the same in any tool, provided that their values are ones that oak would accept.
_COMMON = {"id", "type", "importance", "archived", "files", "context", "session", "agent"}


@dataclass
class Incoming:
    """A record that is about to be imported. The steps in `apply` fill in its title, id, path and links."""

    name: str
    """Its name in its source, by which a later import finds it again."""
    place: str
    """Its file and line, for messages."""
    record: Record
    file: "InputFile | None" = None
    """Set if it is a whole document, whose links can lead to other documents."""
    successor: str = ""
    """The text that names its successor, such as "superseded by ADR-7"."""
    predecessors: str = ""
    """The text that names the records that it replaced."""
    dated: bool = False
    """Whether the source dates its status changes, so that they can be compared with local ones."""
    exported: bool = False
    """Whether it comes from `oak export`, in which case nothing is added to it."""
    markdown: str | None = None
    """The exported file, where rendering the record would give other bytes."""
    partial: bool = False
    """Whether it is a spreadsheet's row, which has only some of a record's fields."""


@dataclass(frozen=True)
class SessionEvents:
    id: str
    agent: str
    root: str | None
    events: list[dict[str, Any]]
    """Each has a `key`, by which a later import recognises it."""


@dataclass(frozen=True)
class Remark:
    """A line of the import's report."""

    path: str
    reason: str


@dataclass
class ImportBatch:
    shared: list[Incoming] = field(default_factory=list)
    inbox: list[Incoming] = field(default_factory=list)
    plans: list[Incoming] = field(default_factory=list)
    sessions: list[SessionEvents] = field(default_factory=list)
    journals: list[tuple[str, list[dict[str, Any]]]] = field(default_factory=list)
    """A backup's entries, by the name of their journal file."""
    skipped: list[Remark] = field(default_factory=list)
    """What holds no knowledge, such as a template."""
    failed: list[Remark] = field(default_factory=list)
    """What couldn't be read."""
    warnings: list[Remark] = field(default_factory=list)

    def skip(self, place: str, reason: str) -> None:
        self.skipped.append(Remark(place, reason))

    def warn(self, place: str, reason: str) -> None:
        self.warnings.append(Remark(place, reason))

    def fail(self, place: str, reason: str) -> None:
        self.failed.append(Remark(place, reason))

    @contextmanager
    def reading(self, place: str) -> Iterator[None]:
        """Report a bad file or line as failed, and go on with the rest."""
        try:
            yield
        except FileError as error:
            self.fail(f"{error.path}:{error.line}", error.cause)
        except ValueError as error:
            self.fail(place, str(error))


def to_record(theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> Record:
    """A record with the fields `ours` and `theirs`. One of theirs that doesn't fit becomes `source_*`."""
    fields = {name: value for name, value in ours.items() if value is not None}
    extra = dict(fields.pop("extra", {}))
    taken = set(map(plainyaml.normal, extra))
    for key, value in theirs.items():
        name = plainyaml.normal(key)
        if value in (None, "", [], {}) or not name:
            continue
        accepted = _accepted(name, value) if name in _COMMON else None
        if accepted is not None and fields.setdefault(name, accepted) == accepted:
            continue
        key = f"source_{name}" if name in _RESERVED else key
        while plainyaml.normal(key) in taken:
            key = f"source_{key}"
        taken.add(plainyaml.normal(key))
        extra[key] = value
    fields.setdefault("id", "")
    return Record(path="", title=fields.pop("title", ""), extra=extra, **fields)


def as_field(kind: str, name: str, value: Any) -> Any:
    """A value read as it would be from a header, where numbers and flags are text. Raises ValueError."""
    return read.READERS[kind][name](value if isinstance(value, list | dict) else str(value))


def _accepted(name: str, value: Any) -> Any:
    try:
        return as_field("memory", name, value)
    except ValueError:
        return None


def short_hash(value: object, length: int) -> str:
    """A hash that is the same on every machine."""
    return hashlib.sha256(_CANONICAL.encode(value).encode()).hexdigest()[:length]
