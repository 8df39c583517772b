"""What the importers find, before any of it is saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from oakgit.errors import FileError
from oakgit.records.model import Record

if TYPE_CHECKING:
    from oakgit.transfer.inputs import InputFile


@dataclass
class Item:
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
    shared: list[Item] = field(default_factory=list)
    inbox: list[Item] = field(default_factory=list)
    plans: list[Item] = field(default_factory=list)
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
