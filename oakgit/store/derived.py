"""The one way to keep a computed value between commands: a row of `cache.db`, beside the catalog.

A value is stored with a token that describes its inputs, such as a file's stat or a commit's id, and is
returned only for the same token. The catalog opens the file, rebuilds it if it is damaged or came with a
clone, and drops it with each release. Storing is best effort: it never waits long and never fails.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from oakgit import files
from oakgit.store.catalog import Catalog

_PLACE = r"\.oak/(?:index|views/(?:review|(?:all-)?branches|at/[0-9a-f]+|remotes/[\w-]+))"
_NAMES = (
    r"(?:cache|catalog)\.db(?:-wal|-shm|\.lock)?",
    r"(?:clean|drift|graph|imports)(?:-\d+)?(?:\.json|\.lock|\.db(?:-journal|-wal|-shm)?)?",
    r"settings\.json|unlinked|(?:borrowing|catch-up|review)\.lock",
    r"(?:knowledge|code|sessions)/(?:lock|state|[0-9a-f]{12}/[^/]+)",
    rf"(?:\w+/)?\.[0-9a-f]+{re.escape(files.DRAFT)}",
)
"""Every file that oak writes in a store's cache, or that an earlier release left there."""
_DERIVED = rf"(?:.*/)?{_PLACE}/(?:{'|'.join(_NAMES)})"


class Derived:
    """JSON values by key. Raise `version` with any change to how they are computed."""

    def __init__(self, catalog: Catalog, name: str, version: int = 1) -> None:
        self._catalog, self._name = catalog, f"{name} {version}"

    def entries(self, keys: Iterable[str] | None = None) -> dict[str, tuple[str, Any]]:
        """The stored token and value of these keys, or of all, for a caller that checks tokens itself."""
        query, values = "SELECT key, token, value FROM derived WHERE name = ?", [self._name]
        if keys is not None:
            query += " AND key IN (SELECT value FROM json_each(?))"
            values.append(json.dumps(list(keys)))
        return {key: (token, json.loads(value)) for key, token, value in self._catalog.rows(query, values)}

    def get(self, tokens: Mapping[str, str]) -> dict[str, Any]:
        """The values that are still valid, given each key's present token."""
        return {key: value for key, (token, value) in self.entries(tokens).items() if token == tokens[key]}

    def put(self, entries: Mapping[str, tuple[str, Any]]) -> None:
        """Store a token and a value for each key."""
        rows = [(self._name, key, token, json.dumps(value)) for key, (token, value) in entries.items()]
        self._catalog.try_write("REPLACE INTO derived VALUES (?, ?, ?, ?)", rows)

    def values(
        self, tokens: Mapping[str, str], compute: Callable[[list[str]], Iterable[Any]]
    ) -> dict[str, Any]:
        """The value of each key. `compute` gives those of the keys that have no valid one, in order."""
        found = self.get(tokens)
        if missing := [key for key in tokens if key not in found]:
            found |= zip(missing, compute(missing), strict=True)
            self.put({key: (tokens[key], found[key]) for key in missing})
        return found

    def value(self, token: str, compute: Callable[[], Any]) -> Any:
        """The same for a name that has only one value."""
        return self.values({"": token}, lambda keys: [compute()])[""]


def remove(folder: str) -> None:
    """Delete oak's files at any depth in a folder under .oak, and the folders which that empties.

    Other tools and people keep files under .oak too, and those always stay.
    """
    emptied = set()
    for parent, folders, names in os.walk(folder, topdown=False):
        ours = [name for name in names if re.fullmatch(_DERIVED, f"{parent}/{name}".replace(os.sep, "/"))]
        left = {*names, *(name for name in folders if os.path.join(parent, name) not in emptied)} - {*ours}
        try:
            # The ignore rule goes last, so that it hides whatever stays.
            if left == {".gitignore"} and files.read_inside(parent, ".gitignore", 8) == b"*\n":
                ours.append(left.pop())
            for name in ours:
                os.remove(os.path.join(parent, name))
            if not left:
                os.rmdir(parent)
                emptied.add(parent)
        except OSError:  # another process is at work here; Windows keeps what it has open
            continue
