"""Correcting a record in place: field by field, or as the whole text of its file."""

from dataclasses import dataclass, replace
from typing import Any

from oakgit import parsing
from oakgit.code.names import bare, candidates, is_quoted
from oakgit.elsewhere.scope import of_ids
from oakgit.errors import FileError, OakError, UsageError
from oakgit.evidence.drift import full_text
from oakgit.journal import writes
from oakgit.memories import transitions
from oakgit.memories.anchoring import anchor, names_in_code
from oakgit.memories.remember import Saved, check
from oakgit.records import read
from oakgit.records.masking import masked
from oakgit.records.model import TYPES, Record
from oakgit.records.titles import title_and_body
from oakgit.store.filters import Words, given, words
from oakgit.store.path_arguments import places
from oakgit.store.store import Store
from oakgit.writes.drafts import Draft
from oakgit.writes.writing import Writer, writing


@dataclass(frozen=True)
class File:
    """A record's file, with any change that is queued for it."""

    id: str
    path: str
    text: str
    version: str
    """Pass this to `edit` or `rewrite`, which then refuse if the file has changed meanwhile."""


def edit(
    store: Store,
    id: str,
    *,
    text: str | None = None,
    title: str | None = None,
    type: str | None = None,
    tags: Words = None,
    files: Words = None,
    importance: int | str | None = None,
    context: str | None = None,
    reason: str | None = None,
    session: str | None = None,
    version: str | None = None,
) -> Saved:
    """Correct a record in place. None leaves a field alone; empty tags, files or context clears it."""
    check(text, title)
    store = of_ids(store, id)
    with writing(store, session=session) as writer:
        record = _unchanged(writer, id, version)
        old = masked(writer.stated(record))  # as the caller has seen it
        values: dict[str, Any] = {}
        if text is not None or title:
            values |= reworded(old.title, old.body, writer.mask(text), writer.mask(title))
        if type is not None:
            if record.kind != "memory":
                raise UsageError(f"{record.id} is a {record.kind}, and only memories have types.")
            values["type"] = given("type", parsing.choice, type, TYPES)
        if tags is not None and words(tags) != words(old.tags):  # a hand-written tag may hold a comma
            values["tags"] = read.tags(words(writer.mask(tags)))
        if importance is not None:
            values["importance"] = given("importance", read.importance, importance)
        if context is not None:
            values["context"] = context.strip() or None
        if files is not None:
            values["files"], fresh = anchor(store, places(store, writer.mask(files), old.files), "")
            # An anchor that stays keeps its fingerprint: only `oak confirm` says that a memory still holds.
            marks = fresh | old.fingerprints
            values["fingerprints"] = {file: marks[file] for file in values["files"] if file in marks}
        if values.keys() & {"body", "context", "files"} and (old.names or "body" in values):
            values["names"] = _with_new_names(store, old, replace(old, **values))
        changed = writer.edit(
            record, **{name: value for name, value in values.items() if value != getattr(old, name)}
        )
        return Saved.of(masked(writer.stated(record)), writer.commit("edit", reason=reason), changed=changed)


def _with_new_names(store: Store, old: Record, record: Record) -> dict[str, list[str]]:
    """A name that the text still has stays as it was listed, so that it goes on showing as stale."""
    wanted, is_reworded = candidates(full_text(record)), full_text(record) != full_text(old)
    kept = {
        path: [name for name in names if (bare(name) in wanted if is_quoted(name) else not is_reworded)]
        for path, names in record.names.items()
    }
    known = {bare(name) for names in kept.values() for name in names}
    fresh = names_in_code(store, record)
    for path, names in fresh.items():
        added = (name for name in names if (bare(name) not in known if is_quoted(name) else is_reworded))
        kept[path] = [*kept.get(path, ()), *added]
    return {path: names for path, names in kept.items() if names} or fresh


def reworded(old_title: str, old_body: str, text: str | None, title: str | None) -> dict[str, str]:
    """Both after a change to either. A title that was only the text's first words follows the text."""
    follows = title_and_body(old_body)[0] == old_title or read.tidy(text or "").lstrip().startswith("# ")
    title, body = title_and_body(text or old_body, title or (None if follows else old_title))
    return {"title": title, "body": body}


def file(store: Store, id: str) -> File:
    """The whole file of a record, to edit as text."""
    store = of_ids(store, id)
    record = store.catalog().get(id)
    text = Draft(store).text(record.path) or ""
    return File(record.id, record.path, text, writes.digest(text) or "")


def rewrite(
    store: Store,
    id: str,
    text: str,
    *,
    reason: str | None = None,
    session: str | None = None,
    version: str | None = None,
) -> Saved:
    """Replace the whole file of a record, header and all."""
    store = of_ids(store, id)
    with writing(store, session=session) as writer:
        record = _unchanged(writer, id, version)
        old = writer.stated(record)
        if not text.strip():
            raise OakError("The text is empty, so nothing was changed. `oak delete` removes a record.")
        new, flaws = read.examine(record.path, text.encode())
        if flaws or new.id != old.id:
            raise flaws[0] if flaws else FileError(record.path, 1, f"the id must stay {old.id}")
        changed = text != writer.text(record.path)
        writer.put(record.path, writer.mask_file(record.path, text), record=new)
        if new.status != old.status:  # a transition, which the file has to say who made
            transitions.set_status(writer, new, new.status, writer.transition(reason))
        return Saved.of(writer.stated(record), writer.commit("edit", reason=reason), changed=changed)


def _unchanged(writer: Writer, id: str, version: str | None) -> Record:
    record = writer.catalog.get(id)
    if version and version != writes.digest(writer.text(record.path)):
        raise OakError(f"{record.path} changed while you were editing, so nothing was saved.")
    return record
