"""What each source file imports, parsed again only when the file has changed."""

from collections.abc import Iterator

from oakgit.code.checkout import Checkout
from oakgit.code.languages import language_of
from oakgit.code.selection import role, skipped_by_name
from oakgit.code.source import MAX_SOURCE_BYTES
from oakgit.index.exclusions import is_excluded
from oakgit.store.derived import Derived
from oakgit.store.store import Store


def imports(store: Store) -> dict[str, list[str]]:
    """By path, the modules that the checkout's own code names. Tests are left out, and a view has no code."""
    if store.source:
        return {}
    checkout = Checkout(store.repo)
    paths = [
        path
        for path in checkout.paths
        if language_of(path)
        and role(path) == "source"
        and not (skipped_by_name(path) or is_excluded(path, store.settings.exclude))
        and checkout.signature(path)
    ]

    def parse(changed: list[str]) -> Iterator[list[str]]:
        for path in store.progress(changed, "Reading imports", len(changed)):
            source = checkout.source(path, MAX_SOURCE_BYTES + 1)
            yield source.imports() if source else []

    found = Derived(store.catalog(), "imports").values(
        {path: checkout.signature(path) for path in paths}, parse
    )
    return {path: found[path] for path in paths}
