"""Giving each item its id and path: those of the record that it became before, or else new ones."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from oakgit.importers import links
from oakgit.importers.fields import ORIGIN, digest
from oakgit.importers.source import Item
from oakgit.records.model import Record, new_id, new_path


def place(items: Sequence[Item], existing: Sequence[Record], root: str) -> list[Item]:
    """The items with ids, paths and links. Nothing here depends on the clock or the machine."""
    earlier = [record for record in existing if ORIGIN in record.extra]
    by_name = {str(record.extra[ORIGIN]): record for record in earlier}
    by_id = {record.id: record for record in existing}
    by_text = {(record.title, record.body): record for record in earlier}
    names = {item.name for item in items}
    ids, paths = set(by_id), {record.path.casefold() for record in existing}
    claimed: set[str] = set()
    given: dict[str, str] = {}
    placed = []

    def has_moved(old: Record | None) -> bool:
        name = str(old.extra.get(ORIGIN, "")) if old else ""
        return not name or not (name in names or os.path.lexists(os.path.join(root, name)))

    for item in items:
        record, name = item.record, item.name
        old = by_name.get(name)
        if old and not (item.file and item.file.in_repo) and not _is_the_same(old, record):
            name = f"{name}~{digest(record.title, 4)}"  # another source has a file of the same name
            old = by_name.get(name)
        id = record.id or new_id(record.kind, name)
        suffixed = f"{id}-{digest(name if item.file else [name, record.created], 4)}"
        if not old:
            twins = [by_id.get(id), by_id.get(suffixed)]
            twins += [by_text.get((record.title, record.body))] if item.file else []
            twins = [twin for twin in twins if twin and twin.id not in claimed and _is_the_same(twin, record)]
            old = next((twin for twin in twins if item.exported or has_moved(twin)), None)
        if old and old.id not in claimed:
            id, path = old.id, old.path
        else:
            id = suffixed if id in ids else id
            while id in ids:
                id += "x"
            path = record.path
            if not path or path.casefold() in paths:
                path = new_path(record.kind, record.title, id, record.created)
        claimed.add(id)
        ids.add(id)
        paths.add(path.casefold())
        given.setdefault(record.id, id)
        placed.append(replace(item, name=name, record=replace(record, id=id, path=path)))
    # An export's links stay even where it left their targets out.
    for number, item in enumerate(placed):
        record = links.retarget(item.record, given, None if item.exported else ids)
        placed[number] = item if record is item.record else replace(item, record=record)
    return links.connect(placed, earlier, root)


def _is_the_same(old: Record, new: Record) -> bool:
    """Whether one could be an edit of the other, and not just its namesake."""
    if old.kind != new.kind:
        return False
    if old.title == new.title or (old.created and old.created == new.created):
        return True
    before, after = (set(re.findall(r"\w{4,}", record.body.casefold())) for record in (old, new))
    return len(before & after) >= 0.5 * len(before | after)
