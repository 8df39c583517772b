"""The names that each memory lists, as claims on the code.

A hand-written or imported memory lists none, nor does one from oak 0.1. Theirs come from git's history.
"""

import json
from collections.abc import Collection

from oakgit.evidence.traces import Claim
from oakgit.store.derived import Derived
from oakgit.store.filters import Filter
from oakgit.store.store import Store

_NO_NAMES = '{".":[]}'
"""What most memories list. Skipping it is much quicker than parsing it."""


def name_claims(store: Store, ids: Collection[str] | None = None, *, thorough: bool = False) -> list[Claim]:
    """The claims of the active memories with these ids, or of all.

    For a memory that lists no names, only its anchored files are read from history. `thorough` reads the
    whole commit, which is too slow for a search, and later calls then use that answer.
    """
    catalog = store.catalog()
    rows = [row for row in catalog.listed_names(Filter(kinds=("memory",)), ids) if row[2] != _NO_NAMES]
    tokens = {id: content for id, _, names, content, _ in rows if names is None}
    cache = Derived(catalog, "names", version=3)
    past = cache.get(tokens) if tokens else {}
    if thorough:
        unknown = tokens.keys() - {id for id, (was_thorough, _) in past.items() if was_thorough}
    else:
        unknown = {id for id, *_, is_anchored in rows if is_anchored and id in tokens} - past.keys()
    if unknown:
        from oakgit.evidence.past_names import past_names

        found = past_names(store, catalog.by_id(sorted(unknown)).values(), everywhere=thorough)
        past |= {id: (thorough, names) for id, names in found.items()}
        cache.put({id: (tokens[id], past[id]) for id in found})
    return [
        Claim(id, record_path, path, None, tuple(names))
        for id, record_path, listed, *_ in rows
        for path, names in (json.loads(listed) if listed else past.get(id, (False, {}))[1]).items()
        if names
    ]
