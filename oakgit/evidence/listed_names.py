"""The names that each memory lists, as claims on the code.

A hand-written or imported memory lists none, nor does one from oak 0.1. Theirs come from git's history.
"""

import json
from collections.abc import Collection

from oakgit.evidence.traces import Claim
from oakgit.store.catalog import Catalog
from oakgit.store.derived import Derived
from oakgit.store.filters import Filter
from oakgit.store.store import Store

_QUERY = """SELECT id, path, json_extract(json, '$.names'), hex(content),
        number IN (SELECT number FROM anchors)
    FROM records JOIN files USING (number) JOIN documents USING (number) WHERE {}"""


def named_files(catalog: Catalog) -> list[tuple[str, str]]:
    """Each file in which a memory lists names, with that memory's id."""
    return catalog.rows(
        """SELECT key, records.id FROM documents JOIN records USING (number),
            json_each(documents.json, '$.names')
        WHERE instr(documents.json, '"names":{') AND served"""
    )


def name_claims(store: Store, ids: Collection[str] | None = None, *, thorough: bool = False) -> list[Claim]:
    """Those of some active memories, or of all.

    For a memory that lists no names, only its anchored files are read from history. `thorough` reads the
    whole commit, which is too slow for a search, and later calls then use that answer.
    """
    catalog = store.catalog()
    test, values = Filter(kinds=("memory",)).sql()
    if ids is not None:
        test, values = f"id IN (SELECT value FROM json_each(?)) AND {test}", [json.dumps([*ids]), *values]
    rows = catalog.rows(_QUERY.format(test), values)
    tokens = {id: content for id, _, names, content, _ in rows if names is None}
    cache = Derived(catalog, "names")
    past = cache.get(tokens) if tokens else {}
    unknown = [
        id
        for id, *_, is_anchored in rows
        if id in tokens and (thorough and not past[id][0] if id in past else thorough or is_anchored)
    ]
    if unknown:
        from oakgit.evidence.past_names import past_names

        found = past_names(store, catalog.by_id(unknown).values(), everywhere=thorough)
        past |= {id: (thorough, names) for id, names in found.items()}
        cache.put({id: (tokens[id], past[id]) for id in found})
    return [
        Claim(id, record_path, path, None, tuple(names))
        for id, record_path, listed, *_ in rows
        for path, names in (json.loads(listed) if listed else past.get(id, (False, {}))[1]).items()
        if names
    ]
