"""The files and the records that differ between two commits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from oakgit.git import refs
from oakgit.git.diffs import ChangedFile
from oakgit.git.history import Blobs
from oakgit.git.repo import Repo
from oakgit.records.masking import masked
from oakgit.records.model import Record, path_id
from oakgit.store.record_history import parsed
from oakgit.store.sources import is_record_path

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


def default_base(repo: Repo) -> str | None:
    """The branch that pull requests go to, as far as this clone knows."""
    present = refs.branches(repo, remote=True)
    return repo.default_branch() or next((name for name in _USUAL_BASES if name in present), None)


def versions(repo: Repo, files: list[ChangedFile]) -> list[Versions]:
    """The records among changed files. One that the change leaves unreadable is not among them."""
    sides = [side for file in files for side in ((file.former_path, file.before), (file.path, file.after))]
    records = [record and masked(record) for record in records_in(repo, sides)]
    found = []
    for file, before, after in zip(files, records[::2], records[1::2], strict=True):
        if file.after and is_record_path(file.path) and not after:
            continue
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


def records_in(repo: Repo, blobs: Sequence[tuple[str, str | None]]) -> list[Record | None]:
    """The record in each blob, given with its path. None for a blob that isn't a valid record."""
    wanted = [(path, blob if is_record_path(path) else None) for path, blob in blobs]
    contents = Blobs(repo, (blob for _, blob in wanted))
    return [parsed(path, contents.get(blob)) for path, blob in wanted]


def stated_id(record: Record) -> str | None:
    """Its id, unless that only comes from its path."""
    return None if record.id == path_id(record.path) else record.id
