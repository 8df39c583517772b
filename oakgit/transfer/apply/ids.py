"""Giving each item its id and path: those of the record that it became before, or else new ones.

Nothing here depends on the clock or the machine, so two clones choose the same.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from oakgit.records.model import LINKS, Record, new_id, new_path
from oakgit.transfer.batch import ORIGIN, Incoming, short_hash


def assign(items: Sequence[Incoming], existing: Sequence[Record], root: str) -> None:
    allocator = _Allocator(items, existing, root)
    new_ids: dict[str, str] = {}
    for item in items:
        source_id = item.record.id
        allocator.assign(item)
        new_ids.setdefault(source_id, item.record.id)  # where items share an id, a link means the first
    for item in items:
        # An export's links stay even where it left their targets out.
        item.record = _with_new_targets(item.record, new_ids, None if item.exported else allocator.ids)


def _with_new_targets(record: Record, new_ids: dict[str, str], known: set[str] | None) -> Record:
    """The record with its links' ids translated. A target that isn't `known` moves to `source_*`."""
    for name in (*LINKS, "superseded_by"):
        if not (stated := getattr(record, name)):
            continue
        targets = [new_ids.get(id, id) for id in ([stated] if isinstance(stated, str) else stated)]
        if missing := [id for id in targets if known and id not in known]:
            record = replace(record, extra=record.extra | {f"source_{name}": missing})
        kept = tuple(id for id in targets if id not in missing and id != record.id)
        record = replace(record, **{name: kept if name in LINKS else next(iter(kept), None)})  # type: ignore[arg-type]
    return record


class _Allocator:
    """Hands out ids and paths, avoiding those that are taken."""

    def __init__(self, items: Sequence[Incoming], existing: Sequence[Record], root: str) -> None:
        self.root, self.names = root, {item.name for item in items}
        earlier = [record for record in existing if ORIGIN in record.extra]
        self.by_name = {str(record.extra[ORIGIN]): record for record in earlier}
        self.by_text = {(record.title, record.body): record for record in earlier}
        self.by_id = {record.id: record for record in existing}
        self.ids, self.paths = set(self.by_id), {record.path.casefold() for record in existing}
        self.assigned: set[str] = set()

    def assign(self, item: Incoming) -> None:
        record = item.record
        old = self.by_name.get(item.name)
        if old and not (item.file and item.file.in_repo) and not _could_be_an_edit(old, record):
            item.name += f"~{short_hash(record.title, 4)}"  # another source has a file of the same name
            old = self.by_name.get(item.name)
        id = record.id or new_id(record.kind, item.name)
        suffixed = f"{id}-{short_hash(item.name if item.file else [item.name, record.created], 4)}"
        old = old or self._before_renaming(item, id, suffixed)
        if old and old.id not in self.assigned:
            id, path = old.id, old.path
        else:
            id, path = suffixed if id in self.ids else id, record.path
            while id in self.ids:
                id += "x"
            if not path or path.casefold() in self.paths:
                path = new_path(record.kind, record.title, id, record.created)
        self.assigned.add(id)
        self.ids.add(id)
        self.paths.add(path.casefold())
        item.record = replace(record, id=id, path=path)

    def _before_renaming(self, item: Incoming, *ids: str) -> Record | None:
        """The record that the item became when its source had another name."""
        record = item.record
        candidates = [self.by_id.get(id) for id in ids]
        candidates += [self.by_text.get((record.title, record.body))] if item.file else []
        for other in candidates:
            if not other or other.id in self.assigned or not _could_be_an_edit(other, record):
                continue
            # Another project's entry may have the same id and much the same words, but not the same time.
            same_entry = item.file or record.created in (None, other.created)
            if item.exported or (same_entry and self._source_is_gone(other)):
                return other
        return None

    def _source_is_gone(self, record: Record) -> bool:
        name = str(record.extra.get(ORIGIN, ""))
        return not name or not (name in self.names or os.path.lexists(os.path.join(self.root, name)))


def _could_be_an_edit(old: Record, new: Record) -> bool:
    """False if they are two different records that only share a name or an id."""
    if old.kind != new.kind:
        return False
    if old.title == new.title or (old.created and old.created == new.created):
        return True
    before, after = (set(re.findall(r"\w{4,}", record.body.casefold())) for record in (old, new))
    return len(before & after) >= 0.5 * len(before | after)
