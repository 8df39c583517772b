"""Turning the imported items into the files of one write."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from oakgit import cores, redaction
from oakgit.errors import FileError, OakError
from oakgit.records import edit
from oakgit.records.model import Record
from oakgit.records.titles import title_and_body
from oakgit.store.filters import EVERYTHING
from oakgit.store.record_history import deletions
from oakgit.transfer import spreadsheet
from oakgit.transfer.apply import anchors, updating
from oakgit.transfer.apply.placing import place
from oakgit.transfer.apply.updating import Version
from oakgit.transfer.fields import HASHES, ORIGIN
from oakgit.transfer.source import ImportBatch, Item, Remark
from oakgit.writes.writing import Writer


@dataclass(frozen=True)
class Taken:
    id: str
    path: str
    title: str
    status: str
    source: str


def mask_and_title(items: Sequence[Item], writer: Writer) -> list[Item]:
    """The items without secrets, and with titles. Masking comes first: a title may cut a secret short."""
    prepared = []
    checked = zip(items, cores.spread(_holds_a_secret, items), strict=True)
    for item, holds_a_secret in writer.store.progress(checked, "Checking for secrets", len(items)):
        record = item.record
        if holds_a_secret:
            record = Record(**{name: writer.mask(value) for name, value in vars(record).items()})
            if record.path != item.record.path:
                record = replace(record, path="")
            item = replace(item, name=writer.mask(item.name), markdown=writer.mask(item.markdown))
        if not (item.exported and record.title):
            title, body = title_and_body(record.body.replace("\0", ""), record.title)
            if (title, body) != (record.title, record.body):
                record = replace(record, title=title, body=body)
        prepared.append(item if record is item.record else replace(item, record=record))
    return prepared


def _holds_a_secret(item: Item) -> bool:
    """One pass over all of its text clears nearly every record far sooner than one for each field."""
    return bool(redaction.find(_all_text([item.name, vars(item.record), item.markdown])))


def _all_text(value: object, name: str = "") -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}\n{_all_text(inner, key)}" for key, inner in value.items() if inner)
    if isinstance(value, list | tuple):
        return "\n".join(_all_text(inner, name) for inner in value)
    return f"{name}: {value}"


def stage(
    writer: Writer, items: Sequence[Item], batch: ImportBatch, overwrite: bool
) -> dict[str, list[Taken]]:
    """Put the items' files in the write, and say which are `added`, `updated` and `unchanged`."""
    changes: defaultdict[str, list[Taken]] = defaultdict(list)
    if not items:
        return changes
    existing = {one.path: one for one in writer.catalog.select(EVERYTHING) if one.kind != "source"}
    deleted = set() if overwrite else _deleted(writer) - existing.keys()
    by_id = {record.id: record for record in existing.values()}
    items = [_completed(item, by_id) for item in items]
    placed = place(items, list(existing.values()), writer.repo.root)
    named = anchors.inferred(writer.repo, [item for item in placed if item.record.path not in existing])
    versions = zip(placed, cores.spread(_version, placed), strict=True)
    for item, new in writer.store.progress(versions, "Importing", len(placed)):
        record = item.record
        if record.path in deleted:
            batch.skip(item.place, "deleted here; --overwrite brings it back")
        elif isinstance(new, Remark):
            batch.failed.append(new)
        else:
            try:
                if files := named.get(record.path):
                    text = edit.change(record.path, new.text, {"files": files})
                    new = Version(text, replace(new.record, files=files))
                change = _put(writer, item, new, existing.get(record.path), batch, overwrite)
                changes[change].append(Taken(record.id, record.path, record.title, record.status, item.place))
            except OakError as error:
                batch.failed.append(Remark(item.place, str(error)))
    return changes


def _completed(item: Item, existing: dict[str, Record]) -> Item:
    old = existing.get(item.record.id) if item.partial and item.exported else None
    return replace(item, record=spreadsheet.completed(item.record, old)) if old else item


def _version(item: Item) -> Version | Remark:
    try:
        return updating.version(item)
    except FileError as error:
        return Remark(item.place, error.cause)


def _put(
    writer: Writer, item: Item, new: Version, old: Record | None, batch: ImportBatch, overwrite: bool
) -> str:
    if old and (
        old == item.record if item.exported else _origin_and_hashes(old) == _origin_and_hashes(new.record)
    ):
        return "unchanged"
    text, before = new.text, writer.text(item.record.path)
    if before is not None and before != text:
        text, clashes = updating.update(item, new, before, writer.repo, overwrite)
        if clashes:
            reason = f"kept the {' and '.join(clashes)} as edited here; --overwrite takes the source's"
            batch.warn(item.place, reason)
    if text == before:
        return "unchanged"
    writer.put(item.record.path, text, record=new.record)
    return "added" if before is None else "updated"


def _origin_and_hashes(record: Record) -> tuple[object, object]:
    return record.extra.get(ORIGIN), record.extra.get(HASHES)


def _deleted(writer: Writer) -> set[str]:
    """The records that someone deleted with oak, which an import shouldn't bring back."""
    options = ("--grep=^Oak-Status: deleted", "--diff-filter=D")
    return {change.path for change in deletions(writer.repo, *options)}
