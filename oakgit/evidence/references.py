"""What a record refers to in the code: its anchors, and the names that its text has.

`remember` lists a memory's names in its file. A hand-written or imported memory lists none, nor does one
from oak 0.1, so theirs come from git's history.
"""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.store.catalog import Catalog
from oakgit.store.derived import Derived
from oakgit.store.filters import Filter
from oakgit.store.store import Store

LIVE_MEMORIES = Filter(kinds=("memory",))


class Reference(NamedTuple):
    """One of a record's anchors with its fingerprint, or a file with the names that the record has there."""

    id: str
    record_path: str
    anchor: str
    fingerprint: str | None
    names: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return "\n".join((self.record_path, self.anchor, self.fingerprint or "", *self.names))

    @property
    def path(self) -> str:
        return self.anchor if self.names else Anchor.parse(self.anchor).path


def all_references(store: Store) -> list[Reference]:
    """The anchors and names of every active memory. The first call may read much of git's history."""
    return anchor_references_in(store.catalog(), LIVE_MEMORIES) + name_references(store, thorough=True)


def anchor_references(record: Record) -> list[Reference]:
    return [Reference(record.id, record.path, text, record.fingerprints.get(text)) for text in record.files]


def anchor_references_in(
    catalog: Catalog, where: Filter, anchors: Sequence[str] | None = None
) -> list[Reference]:
    """The anchors of the records that pass a filter, or just some `anchors`. No record is built."""
    return [Reference(*row) for row in catalog.fingerprints(where, anchors)]


def name_references(
    store: Store, ids: Collection[str] | None = None, *, thorough: bool = False
) -> list[Reference]:
    """The names of the active memories with these ids, or of all.

    For a memory that lists no names, only its anchored files are read from history. `thorough` reads the
    whole commit, which is too slow for a search, and later calls then use that answer.
    """
    listed = [
        Reference(id, record_path, path, None, tuple(json.loads(names)))
        for id, record_path, path, names in store.catalog().listed_names(LIVE_MEMORIES, ids)
    ]
    return listed + _from_history(store, ids, thorough)


def named_files(store: Store) -> set[tuple[str, str]]:
    """The id of each memory with each file in which it is known to name something. It reads no history."""
    listed = {(id, path) for id, _, path, _ in store.catalog().listed_names(LIVE_MEMORIES)}
    return listed | {(id, path) for id, (_, (_, names)) in _cache(store).entries().items() for path in names}


def has_unread_names(store: Store) -> bool:
    """Whether a thorough call would have to read history."""
    tokens = {id: content for id, _, content, _ in store.catalog().without_names(LIVE_MEMORIES)}
    return bool(tokens) and sum(thorough for thorough, _ in _cache(store).get(tokens).values()) < len(tokens)


def _cache(store: Store) -> Derived:
    """By id, whether the whole commit was read, and the names by file."""
    return Derived(store.catalog(), "names", version=4)


def _from_history(store: Store, ids: Collection[str] | None, thorough: bool) -> list[Reference]:
    catalog, cache = store.catalog(), _cache(store)
    rows = catalog.without_names(LIVE_MEMORIES, ids)
    tokens = {id: content for id, _, content, _ in rows}
    past = cache.get(tokens) if tokens else {}
    if thorough:
        unknown = tokens.keys() - {id for id, (was_thorough, _) in past.items() if was_thorough}
    else:
        unknown = {id for id, *_, is_anchored in rows if is_anchored} - past.keys()
    if unknown:
        from oakgit.evidence.names_in_history import names_in_history

        found = names_in_history(store, catalog.by_id(sorted(unknown)).values(), everywhere=thorough)
        past |= {id: (thorough, names) for id, names in found.items()}
        cache.put({id: (tokens[id], past[id]) for id in found})
    return [
        Reference(id, record_path, path, None, tuple(names))
        for id, record_path, *_ in rows
        for path, names in past.get(id, (False, {}))[1].items()
        if names
    ]
