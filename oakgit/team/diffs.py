"""The files and the records that differ between two commits."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from oakgit.errors import FileError
from oakgit.git import history, refs
from oakgit.git.diffs import ChangedFile
from oakgit.git.objects import Objects
from oakgit.git.repo import Repo
from oakgit.records import read
from oakgit.records.masking import masked
from oakgit.records.model import Record, kind_of, path_id
from oakgit.store import scan

_USUAL_BASES = ("origin/main", "origin/master", "main", "master")


@dataclass(frozen=True)
class Versions:
    """A record on both sides of a change."""

    path: str
    before: Record | None
    after: Record | None

    @property
    def id(self) -> str:
        record = self.after or self.before
        return record.id if record else ""


def is_record(path: str) -> bool:
    return kind_of(path) != "source" and scan.is_record(path.rpartition("/")[2])


def default_base(repo: Repo) -> str | None:
    """The branch that pull requests go to, as far as this clone knows."""
    present = refs.branches(repo, remote=True)
    return repo.default_branch() or next((name for name in _USUAL_BASES if name in present), None)


def versions(objects: Objects, files: list[ChangedFile]) -> list[Versions]:
    """The records among changed files. One that the change leaves unreadable is not among them."""
    found = []
    for file in files:
        before = None
        with suppress(FileError):
            if file.before and is_record(file.former_path):
                before = masked(read.parse(file.former_path, objects.blob(file.before)))
        with suppress(FileError):
            present = file.after if is_record(file.path) else None
            after = masked(read.parse(file.path, objects.blob(present))) if present else None
            # Headers are so alike that git takes one record deleted and another added for a rename.
            if before and after and before.path != after.path and stated_id(before) not in (None, after.id):
                found += [Versions(before.path, before, None), Versions(after.path, None, after)]
            elif record := after or before:
                found.append(Versions(record.path, before, after))
    # A record that was moved, and so changed that git saw no rename, is still one record.
    gone = {each.id: each.before for each in found if not each.after}
    moved = {each.id for each in found if not each.before} & gone.keys()
    return [
        replace(each, before=gone[each.id]) if each.id in moved else each
        for each in found
        if each.after or each.id not in moved
    ]


def records_in(repo: Repo, blobs: Sequence[tuple[str, str | None]]) -> Iterator[Record]:
    """The records in some blobs, each given with its path. One that can't be read is passed over."""
    contents = history.blobs(repo, (blob for path, blob in blobs if blob and is_record(path)))
    for path, blob in blobs:
        if blob in contents and is_record(path):
            with suppress(FileError):
                yield read.parse(path, contents[blob])


def stated_id(record: Record) -> str | None:
    """Its id, unless that only comes from its path."""
    return None if record.id == path_id(record.path) else record.id
