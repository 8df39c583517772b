"""Writing an item's file, or merging the source's changes into the file of an earlier import.

A merge needs to know what the source said last time. Git can't tell after a squash, nor can the journal in
another clone, so the record carries a short hash of each part of it.
"""

from dataclasses import replace
from typing import Any

from oakgit.git.repo import Repo
from oakgit.records import edit, masking, merge, read
from oakgit.records.model import STATUS_FIELDS, Record, differing
from oakgit.store.record_history import RecordChange, record_changes
from oakgit.transfer.batch import HASHES, ORIGIN, Incoming, short_hash

# `imported_as` is a `v` and then one hash for each of these groups of fields.
_PARTS = (
    *(("title",), ("body",), STATUS_FIELDS, ("archived",), ("supersedes",), ("tags",), ("files",)),
    *(("type", "importance", "context"), ("created", "author", "session", "agent", "extra")),
)
_DIGITS = 5
_VERSIONS_READ = 50


def render(item: Incoming) -> tuple[str, Record]:
    """The file that a first import writes, and the record in it. Raises FileError if it can't be one."""
    record = item.record
    if item.exported:
        text = edit.render(record) if item.markdown is None else as_exported(record, item.markdown)
        return text, read.parse(record.path, text.encode())
    # `imported_from` never changes, so it goes first, and keeps git's merges of the lines around it apart.
    extra = {ORIGIN: None} | record.extra | {ORIGIN: item.name, HASHES: "unknown"}
    text = edit.render(replace(record, extra=extra))
    # The hashes are of the file as it reads back, which is what they will be compared with.
    parsed = read.parse(record.path, text.encode())
    hashes = "v" + "".join(_hashes(parsed))
    text = text.replace(f"\n{HASHES}: unknown\n", f"\n{HASHES}: {hashes}\n", 1)
    return text, replace(parsed, extra=parsed.extra | {HASHES: hashes})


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
    return [short_hash([values[name] for name in part], _DIGITS) for part in _PARTS]


def update(item: Incoming, new: Record, text: str, repo: Repo, overwrite: bool) -> tuple[str, list[str]]:
    """The present file with the source's changes, and the fields that kept a conflicting local edit."""
    ours = read.parse(new.path, text.encode())
    hashes = "" if item.exported else str(ours.extra.get(HASHES) or "")
    # A shallow clone can't tell who added the source, which is no reason to forget it.
    source = replace(new, created=new.created or ours.created, author=new.author or ours.author)
    if item.exported:  # an export has a mask where the file has what looks like a secret
        source = replace(source, **masking.restored(vars(source), ours))
    theirs = replace(source, supersedes=tuple(id for id in source.supersedes if id not in ours.distinct))
    base = edit.render(_merge_base(ours, theirs, source, hashes, item.dated)) if hashes else None
    merged = merge.merge(new.path, base, text, edit.render(theirs))
    unmerged = _not_taken(theirs, merged.text) if item.partial and item.exported else merged.clashes
    clashes = [name for name in unmerged if name not in (ORIGIN, HASHES, "path")]
    # Without hashes there is no base, and git's history has to tell which side changed a field.
    history = _history(repo, new.path) if clashes and not hashes and not overwrite else []
    # A value that the file once had is only out of date.
    new_values = [name for name in clashes if not _versions_with(history, name, theirs)]
    taken = [name for name in new_values if overwrite or _was_imported(history, name, ours)]
    changes: dict[str, Any] = {name: theirs.values.get(name) for name in taken}
    # An export that is merely out of date conflicts with nothing.
    clashes = [name for name in (new_values if item.exported else clashes) if name not in taken]
    if not item.exported:
        changes |= {ORIGIN: item.name, HASHES: _next_hashes(hashes, source, clashes)}
    return edit.change(new.path, merged.text, changes), clashes


def _not_taken(row: Record, merged: str) -> list[str]:
    """The edited cells that a merge drops without a clash, such as a removed tag, and those that do clash."""
    result = read.parse(row.path, merged.encode())
    return differing(result, row, ["tags"] if set(result.tags) == set(row.tags) else [])


def _split(hashes: str) -> list[str]:
    return [hashes[1 + number * _DIGITS :][:_DIGITS] for number in range(len(_PARTS))]


def _merge_base(ours: Record, theirs: Record, source: Record, hashes: str, dated: bool) -> Record:
    """What was last imported, taken part by part from whichever side still has it."""
    blank = Record(ours.id, ours.path, "?", "?", kind=ours.kind)
    values: dict[str, Any] = {}
    for part, was, here, there in zip(_PARTS, _split(hashes), _hashes(ours), _hashes(source), strict=True):
        side = theirs if there == was else ours if here == was else blank
        if part is STATUS_FIELDS and (ours.resolved or ours.reopened):
            if dated:
                side = blank  # so the later transition wins, and an older dump undoes nothing
            elif side is blank:
                side = theirs  # both changed it, and the local status stays
        values |= {name: getattr(side, name) for name in part}
    return replace(blank, **values)


def _next_hashes(hashes: str, theirs: Record, clashes: list[str]) -> str:
    """The new `imported_as`. A part that conflicts keeps its old hash, so it is reported again."""
    parts = {name if name in vars(theirs) else "extra" for name in clashes}
    versions = zip(_PARTS, _split(hashes), _hashes(theirs), strict=True)
    return "v" + "".join(
        (was or "0" * _DIGITS) if parts.intersection(part) else now for part, was, now in versions
    )


def _history(repo: Repo, path: str) -> list[RecordChange]:
    """The commits that wrote a record's file, oldest first."""
    return record_changes(repo, ["HEAD"], f"-{_VERSIONS_READ}", "--diff-filter=AM", paths=[path])[::-1]


def _versions_with(history: list[RecordChange], name: str, record: Record) -> list[RecordChange]:
    """The commits after which a field had the value that it has in `record`."""
    return [each for each in history if each.after and each.after.values.get(name) == record.values.get(name)]


def _was_imported(history: list[RecordChange], name: str, record: Record) -> bool:
    """Whether a field got its value from an import, and not from a person."""
    versions = _versions_with(history, name, record)
    return bool(versions) and versions[0].commit.actions & {"import", "edit"} == {"import"}
