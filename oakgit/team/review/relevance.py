"""Searching for the memories that are relevant to a diff, as an agent's hooks do for a task."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from oakgit.code.fingerprints import fingerprint
from oakgit.code.languages import language_of
from oakgit.code.selection import holds_secrets, skipped_by_name
from oakgit.code.source import Source
from oakgit.context import naming
from oakgit.git.diffs import ChangedFile, LineChange, line_changes
from oakgit.git.history import Blobs
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record, is_shared
from oakgit.store.store import Store

_MOST_FILES = 12
_FEW_ON_A_FILE = 3
_FEWEST, _MOST, _LINES_FOR_EACH = 3, 12, 15
_LEAST_UNANCHORED = 0.7
_SUBJECT = 60  # characters of a title


class FileVersions:
    """A changed file, whose contents are read when they are first needed."""

    def __init__(self, file: ChangedFile, contents: Blobs) -> None:
        self.file, self.path, self._contents = file, file.path, contents

    @cached_property
    def before(self) -> Source | None:
        return self._source(self.file.former_path, self.file.before)

    @cached_property
    def after(self) -> Source | None:
        return self._source(self.path, self.file.after)

    def _source(self, path: str, blob: str | None) -> Source | None:
        return Source(path, self._contents.get(blob) or b"") if blob else None

    @cached_property
    def changes(self) -> list[LineChange]:
        return line_changes(self.before.data if self.before else b"", self.after.data if self.after else b"")

    @cached_property
    def lines(self) -> list[str]:
        """Those that were added or removed."""
        return [line for change in self.changes for line in change.lines]

    def first_changed_line(self, first: int = 1, last: int = 10**9) -> int | None:
        """Between these lines of the new text. None if the file is deleted."""
        runs = (change.numbers for change in self.changes)
        inside = (max(run.start, first) for run in runs if run.start <= last and run.stop > first)
        return next(inside, first) if self.after else None

    def is_searchable(self) -> bool:
        """False for oak's own, secret and generated files, and for mere formatting."""
        if is_shared(self.path) or holds_secrets(self.path) or skipped_by_name(self.path):
            return False
        before, after = self.before, self.after
        is_formatting = before and after and fingerprint(before, None, None) == fingerprint(after, None, None)
        return not is_formatting and bool(self.changes)


class Related(NamedTuple):
    record: Record
    score: float
    edit: FileVersions


def related(store: Store, edits: Sequence[FileVersions]) -> dict[str, Related]:
    """By id, the memories that a search for the changed lines finds."""
    if not edits:
        return {}
    from oakgit.context.task import Searcher

    searcher = Searcher(store, ".", wait=True, download=False)
    found: dict[str, Related] = {}
    # Documents and changelogs speak of everything, so they count only where no code has changed.
    code = [edit for edit in edits if language_of(edit.path)] or edits
    for edit in sorted(code, key=lambda edit: -len(edit.lines))[:_MOST_FILES]:
        text = "".join(edit.lines)
        # A task's first line counts most. For code, that is what its identifiers are.
        candidates, _ = searcher.for_task(f"{' '.join(naming.identifiers(text))}\n{text}", explicit=False)
        for each in candidates:
            if each.why and (each.record.id not in found or each.score > found[each.record.id].score):
                found[each.record.id] = Related(each.record, each.score, edit)
    return found


def limit_for(edits: Sequence[FileVersions]) -> int:
    """How many memories to list for a change of this size, besides those that it may invalidate."""
    return min(_FEWEST + sum(len(edit.lines) for edit in edits) // _LINES_FOR_EACH, _MOST)


def unanchored(found: Mapping[str, Related]) -> Iterator[Related]:
    """The memories to show even without an anchor on the change: they score well, and name what changed."""
    for each in found.values():
        names = set(naming.identifiers("".join(each.edit.lines)))
        is_named = not names.isdisjoint(naming.identifiers(each.record.text))
        if each.score >= _LEAST_UNANCHORED and (is_named or not each.record.files):
            yield each


def few_on_their_file(anchored: Sequence[tuple[Record, str]]) -> set[str]:
    """The ids of the memories that are anchored to a whole file which has only a few memories.

    A document that a memory only mentions in passing, such as the changelog, is not what it is about.
    """

    def is_about(record: Record, path: str) -> bool:
        name = path.rpartition("/")[2]
        return bool(language_of(path)) or name in record.title[:_SUBJECT] or name not in record.text

    about = [(record, path) for record, text in anchored if is_about(record, path := Anchor.parse(text).path)]
    crowd = Counter((path, record.type == "gotcha") for record, path in about)
    return {record.id for record, path in about if crowd[path, record.type == "gotcha"] <= _FEW_ON_A_FILE}
