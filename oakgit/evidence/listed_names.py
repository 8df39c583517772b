"""The names that each memory lists, as claims on the code.

A hand-written or imported memory lists none, nor does one from oak 0.1. Theirs come from git's history.
"""

import json
from collections.abc import Collection

from oakgit.evidence.traces import Claim
from oakgit.store.derived import Derived
from oakgit.store.filters import Filter
from oakgit.store.store import Store

_MEMORIES = Filter(kinds=("memory",))


def name_claims(store: Store, ids: Collection[str] | None = None, *, thorough: bool = False) -> list[Claim]:
    """The claims of the active memories with these ids, or of all.

    For a memory that lists no names, only its anchored files are read from history. `thorough` reads the
    whole commit, which is too slow for a search, and later calls then use that answer.
    """
    listed = [
        Claim(id, record_path, path, None, tuple(json.loads(names)))
        for id, record_path, path, names in store.catalog().listed_names(_MEMORIES, ids)
    ]
    return listed + _from_history(store, ids, thorough)


def has_unread_names(store: Store) -> bool:
    """Whether a thorough call would have to read history."""
    tokens = {id: content for id, _, content, _ in store.catalog().without_names(_MEMORIES)}
    return bool(tokens) and sum(thorough for thorough, _ in _cache(store).get(tokens).values()) < len(tokens)


def _cache(store: Store) -> Derived:
    """By id, whether the whole commit was read, and the names by file."""
    return Derived(store.catalog(), "names", version=4)


def _from_history(store: Store, ids: Collection[str] | None, thorough: bool) -> list[Claim]:
    catalog, cache = store.catalog(), _cache(store)
    rows = catalog.without_names(_MEMORIES, ids)
    tokens = {id: content for id, _, content, _ in rows}
    past = cache.get(tokens) if tokens else {}
    if thorough:
        unknown = tokens.keys() - {id for id, (was_thorough, _) in past.items() if was_thorough}
    else:
        unknown = {id for id, *_, is_anchored in rows if is_anchored} - past.keys()
    if unknown:
        from oakgit.evidence.past_names import past_names

        found = past_names(store, catalog.by_id(sorted(unknown)).values(), everywhere=thorough)
        past |= {id: (thorough, names) for id, names in found.items()}
        cache.put({id: (tokens[id], past[id]) for id in found})
    return [
        Claim(id, record_path, path, None, tuple(names))
        for id, record_path, *_ in rows
        for path, names in past.get(id, (False, {}))[1].items()
        if names
    ]
