"""Giving each item its id and path: those of the record that it became before, or else new ones."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from oakgit.records.model import Record, new_id, new_path
from oakgit.transfer.apply import links
from oakgit.transfer.fields import ORIGIN, digest
from oakgit.transfer.source import Item


def place(items: Sequence[Item], existing: Sequence[Record], root: str) -> list[Item]:
    """The items with ids, paths and links. Nothing here depends on the clock or the machine."""
    allocator = _Allocator(items, existing, root)
    placed = list(map(allocator.assign, items))
    # Where items share an id, a link to it means the first.
    given = {item.record.id: new.record.id for item, new in zip(items[::-1], placed[::-1], strict=True)}
    for number, item in enumerate(placed):
        # An export's links stay even where it left their targets out.
        record = links.retarget(item.record, given, None if item.exported else allocator.ids)
        placed[number] = item if record is item.record else replace(item, record=record)
    return links.connect(placed, allocator.earlier, root)


class _Allocator:
    """Hands out ids and paths, avoiding those that are taken."""

    def __init__(self, items: Sequence[Item], existing: Sequence[Record], root: str) -> None:
        self.root, self.names = root, {item.name for item in items}
        self.earlier = [record for record in existing if ORIGIN in record.extra]
        self.by_name = {str(record.extra[ORIGIN]): record for record in self.earlier}
        self.by_text = {(record.title, record.body): record for record in self.earlier}
        self.by_id = {record.id: record for record in existing}
        self.ids, self.paths = set(self.by_id), {record.path.casefold() for record in existing}
        self.claimed: set[str] = set()

    def assign(self, item: Item) -> Item:
        record, name = item.record, item.name
        old = self.by_name.get(name)
        if old and not (item.file and item.file.in_repo) and not _is_the_same(old, record):
            name = f"{name}~{digest(record.title, 4)}"  # another source has a file of the same name
            old = self.by_name.get(name)
        id = record.id or new_id(record.kind, name)
        suffixed = f"{id}-{digest(name if item.file else [name, record.created], 4)}"
        old = old or self._renamed(item, id, suffixed)
        if old and old.id not in self.claimed:
            id, path = old.id, old.path
        else:
            id, path = suffixed if id in self.ids else id, record.path
            while id in self.ids:
                id += "x"
            if not path or path.casefold() in self.paths:
                path = new_path(record.kind, record.title, id, record.created)
        self.claimed.add(id)
        self.ids.add(id)
        self.paths.add(path.casefold())
        return replace(item, name=name, record=replace(record, id=id, path=path))

    def _renamed(self, item: Item, *ids: str) -> Record | None:
        """The record that the item became when its source had another name."""
        record = item.record
        candidates = [self.by_id.get(id) for id in ids]
        candidates += [self.by_text.get((record.title, record.body))] if item.file else []
        for other in candidates:
            if not other or other.id in self.claimed or not _is_the_same(other, record):
                continue
            # Another project's entry may have the same id and much the same words, but not the same time.
            same_entry = item.file or record.created in (None, other.created)
            if item.exported or (same_entry and self._source_is_gone(other)):
                return other
        return None

    def _source_is_gone(self, record: Record) -> bool:
        name = str(record.extra.get(ORIGIN, ""))
        return not name or not (name in self.names or os.path.lexists(os.path.join(self.root, name)))


def _is_the_same(old: Record, new: Record) -> bool:
    """Whether one could be an edit of the other, and not another record with the same name."""
    if old.kind != new.kind:
        return False
    if old.title == new.title or (old.created and old.created == new.created):
        return True
    before, after = (set(re.findall(r"\w{4,}", record.body.casefold())) for record in (old, new))
    return len(before & after) >= 0.5 * len(before | after)
