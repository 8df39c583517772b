"""What each source file imports, parsed again only when the file has changed."""

import json
import os

from oakgit import files
from oakgit.code.checkout import Checkout
from oakgit.code.languages import language_of
from oakgit.code.selection import role, skipped_by_name
from oakgit.code.source import MAX_SOURCE_BYTES
from oakgit.index.exclusions import is_excluded
from oakgit.store.store import Store

_FILE = "imports-2.json"


def imports(store: Store) -> dict[str, list[str]]:
    """By path, the modules that the checkout's own code names. Tests are left out, and a view has no code."""
    if store.source:
        return {}
    checkout, cache = Checkout(store.repo), os.path.join(store.cache, _FILE)
    try:
        with open(cache, "rb") as file:
            known = {path: (stamp, list(map(str, names))) for path, (stamp, names) in json.load(file).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        known = {}
    paths = [
        path
        for path in checkout.paths
        if language_of(path)
        and role(path) == "source"
        and not (skipped_by_name(path) or is_excluded(path, store.settings.exclude))
        and checkout.stamp(path)
    ]
    stale = [path for path in paths if path not in known or known[path][0] != checkout.stamp(path)]
    for path in store.progress(stale, "Reading imports", len(stale)):
        source = checkout.source(path, MAX_SOURCE_BYTES + 1)
        known[path] = checkout.stamp(path), source.imports() if source else []
    if stale:
        files.write_atomic(cache, json.dumps({path: known[path] for path in paths}).encode())
    return {path: known[path][1] for path in paths}
