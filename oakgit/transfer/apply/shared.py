"""Turning the imported items into record files, in one write."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from oakgit import cores, redaction
from oakgit.code.checkout import Checkout
from oakgit.errors import FileError, OakError
from oakgit.git.repo import Repo
from oakgit.memories.anchoring import named_anchors
from oakgit.records import edit
from oakgit.records.anchors import Anchor
from oakgit.records.masking import with_safe_ids
from oakgit.records.model import Record
from oakgit.records.titles import title_and_body
from oakgit.store.filters import EVERYTHING
from oakgit.store.record_history import deletions, uncommitted_deletions
from oakgit.transfer import spreadsheet
from oakgit.transfer.apply import ids, links, updating
from oakgit.transfer.batch import HASHES, ORIGIN, ImportBatch, Incoming
from oakgit.writes.writing import Writer


@dataclass(frozen=True)
class ImportedRecord:
    id: str
    path: str
    title: str
    status: str
    source: str


def mask_and_title(items: Sequence[Incoming], writer: Writer) -> None:
    """Mask first: a title may cut a secret short, and it would no longer be recognised."""
    checked = zip(items, cores.parallel_map(_has_secret, items), strict=True)
    for item, has_secret in writer.store.progress(checked, "Checking for secrets", len(items)):
        if has_secret:
            safe = with_safe_ids(item.record)
            if safe.id != item.record.id:
                writer.mask(item.record.id)  # so that the outcome says so
                item.name, item.markdown = item.name.replace(item.record.id, safe.id), None
            masked = Record(**{name: writer.mask(value) for name, value in vars(safe).items()})
            item.record = masked if masked.path == item.record.path else replace(masked, path="")
            item.name, item.markdown = writer.mask(item.name), writer.mask(item.markdown)
        if not (item.exported and item.record.title):
            title, body = title_and_body(item.record.body.replace("\0", ""), item.record.title)
            item.record = replace(item.record, title=title, body=body)
        if has_secret:
            item.record = replace(item.record, body=writer.mask_body(item.record.title, item.record.body))


def _has_secret(item: Incoming) -> bool:
    """Nearly every record is clean, and one scan of all its text is much faster than one for each field."""
    others = _all_text([item.name, vars(item.record) | {"title": "", "body": ""}, item.markdown])
    return bool(redaction.find(f"{others}\n# {item.record.title}\n\n{item.record.body}"))


def _all_text(value: object, name: str = "") -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}\n{_all_text(inner, key)}" for key, inner in value.items() if inner)
    if isinstance(value, list | tuple):
        return "\n".join(_all_text(inner, name) for inner in value)
    return f"{name}: {value}"


def write(writer: Writer, batch: ImportBatch, overwrite: bool) -> dict[str, list[ImportedRecord]]:
    """Put the shared items' files in the write, and say which are `added`, `updated` and `unchanged`."""
    results: defaultdict[str, list[ImportedRecord]] = defaultdict(list)
    if not (items := batch.shared):
        return results
    existing = {one.path: one for one in writer.catalog.select(EVERYTHING) if one.kind != "source"}
    by_id = {record.id: record for record in existing.values()}
    for item in items:
        if item.partial and item.exported and (old := by_id.get(item.record.id)):
            item.record = spreadsheet.completed(item.record, old)
    earlier = [record for record in existing.values() if ORIGIN in record.extra]
    ids.assign(items, list(existing.values()), writer.repo.root)
    links.connect(items, earlier, writer.repo.root)
    missing = [item for item in items if item.record.path not in existing]
    deleted = _deleted_here(writer.repo, missing) if missing and not overwrite else set()
    anchors = _inferred_anchors(writer.repo, missing)
    rendered = zip(items, cores.parallel_map(_render, items), strict=True)
    for item, file in writer.store.progress(rendered, "Importing", len(items)):
        record = item.record
        if record.path in deleted:
            batch.skip(item.place, "deleted here; --overwrite brings it back")
        elif isinstance(file, str):
            batch.fail(item.place, file)
        else:
            try:
                text, new = file
                if files := anchors.get(record.path):
                    text, new = edit.change(record.path, text, {"files": files}), replace(new, files=files)
                same = _is_unchanged(item, existing.get(record.path), new)
                result = "unchanged" if same else _put(writer, item, text, new, batch, overwrite)
                summary = ImportedRecord(record.id, record.path, record.title, record.status, item.place)
                results[result].append(summary)
            except OakError as error:
                batch.fail(item.place, str(error))
    return results


def _deleted_here(repo: Repo, items: Sequence[Incoming]) -> set[str]:
    """The paths of the items whose records were deleted. A revert only undoes an import."""
    options = ("--diff-filter=D", "--invert-grep", "--grep=^This reverts commit")
    changes, gone = deletions(repo, *options), uncommitted_deletions(repo)
    paths = {*(change.path for change in changes), *(record.path for record in gone)}
    gone += [change.before for change in changes if change.before]
    sources = {str(record.extra.get(ORIGIN)) for record in gone}
    # A source's new title gives a new path. Outside the repository, two sources may share a name.
    return {
        item.record.path
        for item in items
        if item.record.path in paths or (item.file and item.file.in_repo and item.name in sources)
    }


def _inferred_anchors(repo: Repo, items: Sequence[Incoming]) -> dict[str, tuple[str, ...]]:
    """By path, the anchors of each memory whose text names files or symbols that its source doesn't list.

    They count as a local edit, so a later import keeps them. They get no fingerprints, so that two clones
    that import the same source write the same bytes.
    """
    records = [item.record for item in items if not item.exported]
    records = [record for record in records if record.kind == "memory" and record.is_live]
    checkout = Checkout(repo)
    if not (records and checkout.indexed):
        return {}
    texts = [([*map(Anchor.parse, record.files)], record.text) for record in records]
    found = {}
    for record, named in zip(records, named_anchors(checkout, texts), strict=True):
        places = (each.path if each.lines else str(each) for each in named)  # old line numbers mislead
        if (files := tuple(dict.fromkeys((*record.files, *places)))) != record.files:
            found[record.path] = files
    return found


def _render(item: Incoming) -> tuple[str, Record] | str:
    """`updating.render`, or why it failed. This may run in another process, so it raises nothing."""
    try:
        return updating.render(item)
    except FileError as error:
        return error.cause


def _is_unchanged(item: Incoming, old: Record | None, new: Record) -> bool:
    """Whether the source is as it was at the last import, which saves reading the record's file."""
    if not old or item.exported:
        return old == item.record
    return all(old.extra.get(key) == new.extra.get(key) for key in (ORIGIN, HASHES))


def _put(writer: Writer, item: Incoming, text: str, new: Record, batch: ImportBatch, overwrite: bool) -> str:
    before = writer.text(new.path)
    if before is not None and before != text:
        text, clashes = updating.update(item, new, before, writer.repo, overwrite)
        if clashes:
            reason = f"kept the {' and '.join(clashes)} as edited here; --overwrite takes the source's"
            batch.warn(item.place, reason)
    if text == before:
        return "unchanged"
    writer.put(new.path, text, record=new)
    return "added" if before is None else "updated"
