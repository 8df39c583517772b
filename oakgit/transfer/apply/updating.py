"""Writing an item's file, or merging the source's changes into the file of an earlier import.

A merge needs to know what the source said last time. Git can't tell after a squash, nor can the journal in
another clone, so the record carries a short hash of each part of it.
"""

from dataclasses import dataclass, replace
from typing import Any

from oakgit.git.repo import Repo
from oakgit.records import edit, masking, merge, read
from oakgit.records.model import STANDING, Record
from oakgit.store.record_history import record_changes
from oakgit.transfer.fields import HASHES, ORIGIN, digest
from oakgit.transfer.source import Item

_PARTS = (
    *(("title",), ("body",), STANDING, ("archived",), ("supersedes",), ("tags",), ("files",)),
    *(("type", "importance", "context"), ("created", "author", "session", "agent", "extra")),
)
_DIGITS = 5
_VERSIONS_READ = 50


@dataclass(frozen=True)
class Version:
    """The file and the record that the source gives now."""

    text: str
    record: Record


def version(item: Item) -> Version:
    """The item's file as a first import writes it. Raises FileError if it can't be a record."""
    record = item.record
    if item.exported:
        text = edit.render(record) if item.markdown is None else as_exported(record, item.markdown)
        return Version(text, read.parse(record.path, text.encode()))
    # The hashes are of the file as it reads back, which is what they will be compared with.
    # `imported_from` never changes, so it goes first, and keeps merges of the lines around it apart.
    extra = {ORIGIN: None} | record.extra | {ORIGIN: item.name, HASHES: "unknown"}
    text = edit.render(replace(record, extra=extra))
    parsed = read.parse(record.path, text.encode())
    hashes = "v" + "".join(_hashes(parsed))
    text = text.replace(f"\n{HASHES}: unknown\n", f"\n{HASHES}: {hashes}\n", 1)
    return Version(text, replace(parsed, extra=parsed.extra | {HASHES: hashes}))


def as_exported(record: Record, markdown: str) -> str:
    """The exported file, with what was changed in the export or came from its old repository's history."""
    stated = vars(read.parse(record.path, markdown.encode()))
    derived = ("extra", "superseded_by", *(("status", "resolved") if record.superseded_by else ()))
    changes = {
        name: value for name, value in vars(record).items() if value != stated[name] and name not in derived
    }
    return edit.change(record.path, markdown, changes)


def _hashes(record: Record) -> list[str]:
    extra = {key: value for key, value in record.extra.items() if key not in (ORIGIN, HASHES)}
    values = vars(record) | {"extra": extra}
    return [digest([values[name] for name in part], _DIGITS) for part in _PARTS]


def update(item: Item, new: Version, text: str, repo: Repo, overwrite: bool) -> tuple[str, list[str]]:
    """The present file with the source's changes, and the fields that kept a conflicting local edit."""
    path = item.record.path
    ours = read.parse(path, text.encode())
    hashes = None if item.exported else ours.extra.get(HASHES)
    # A shallow clone can't tell who added the source, which is no reason to forget it.
    unknown = {name: getattr(ours, name) for name in ("created", "author") if not getattr(new.record, name)}
    source = replace(new.record, **unknown)
    if item.exported:  # an export has a mask where the file has what looks like a secret
        source = replace(source, **masking.restored(vars(source), ours))
    theirs = replace(source, supersedes=tuple(id for id in source.supersedes if id not in ours.distinct))
    base = _base(ours, theirs, source, str(hashes), item.dated) if hashes else None
    merged = merge.merge(path, edit.render(base) if base else None, text, edit.render(theirs))
    clashes = [name for name in merged.clashes if name not in (ORIGIN, HASHES, "path")]
    taken = clashes if overwrite else [] if hashes else _unedited(repo, ours, theirs, clashes)
    changes: dict[str, Any] = {name: theirs.values.get(name) for name in taken}
    clashes = [name for name in clashes if name not in taken]
    if not item.exported:
        changes |= {ORIGIN: item.name, HASHES: _next_hashes(str(hashes or ""), source, clashes)}
    elif clashes:  # an export that is merely behind conflicts with nothing
        past = _history(repo, path)
        clashes = [
            name
            for name in clashes
            if all(old.values.get(name) != theirs.values.get(name) for old, _ in past)
        ]
    return edit.change(path, merged.text, changes), clashes


def _split(hashes: str) -> list[str]:
    return [hashes[1 + number * _DIGITS :][:_DIGITS] for number in range(len(_PARTS))]


def _base(ours: Record, theirs: Record, source: Record, hashes: str, dated: bool) -> Record:
    """What was last imported, taken part by part from whichever side still has it."""
    blank = Record(ours.id, ours.path, "?", "?", kind=ours.kind)
    values: dict[str, Any] = {}
    for part, was, here, there in zip(_PARTS, _split(hashes), _hashes(ours), _hashes(source), strict=True):
        side = theirs if there == was else ours if here == was else blank
        if part is STANDING and (ours.resolved or ours.reopened):
            if dated:
                side = blank  # so the later transition wins, and an older dump undoes nothing
            elif side is blank:
                side = theirs
        values |= {name: getattr(side, name) for name in part}
    return replace(blank, **values)


def _next_hashes(hashes: str, theirs: Record, clashes: list[str]) -> str:
    """A part that conflicts keeps its old hash, so that it is reported until someone settles it."""
    parts = {name if name in vars(theirs) else "extra" for name in clashes}
    versions = zip(_PARTS, _split(hashes), _hashes(theirs), strict=True)
    return "v" + "".join(
        (was or "0" * _DIGITS) if parts.intersection(part) else now for part, was, now in versions
    )


def _unedited(repo: Repo, ours: Record, theirs: Record, names: list[str]) -> list[str]:
    """For a record with no hashes: the fields that only imports have set, and that the source has changed."""
    past = _history(repo, ours.path) if names else []
    unedited = []
    for name in names:
        values = [old.values.get(name) for old, _ in past]
        mine = ours.values.get(name)
        if mine in values and past[values.index(mine)][1] and theirs.values.get(name) not in values:
            unedited.append(name)
    return unedited


def _history(repo: Repo, path: str) -> list[tuple[Record, bool]]:
    """A record's committed versions, oldest first, and whether an import made each."""
    changes = record_changes(repo, ["HEAD"], f"-{_VERSIONS_READ}", "--diff-filter=AM", paths=[path])
    return [
        (change.after, change.commit.actions & {"import", "edit"} == {"import"})
        for change in reversed(changes)
        if change.after
    ]
