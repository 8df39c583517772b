"""`oak stale`: the memories whose code has changed or is gone, each with the commit that did it."""

from dataclasses import astuple, dataclass, replace

from oakgit.code.checkout import Checkout
from oakgit.evidence.drift import STATES, Blame, Drift, findings
from oakgit.evidence.locations import Location
from oakgit.evidence.references import Reference, all_references
from oakgit.git.history import is_ancestor
from oakgit.store.derived import Derived
from oakgit.store.path_arguments import require_checkout
from oakgit.store.store import Store


@dataclass(frozen=True)
class StaleMemory:
    id: str
    path: str
    title: str
    type: str
    state: str
    anchors: tuple[Drift, ...]
    """What drifted, the worst first."""
    commit: str | None
    """The commit behind the first of them. None while the change is uncommitted."""


@dataclass(frozen=True)
class Stale:
    results: tuple[StaleMemory, ...]
    checked: int
    """How many active memories have anchors, or name something in the code."""


def stale(store: Store, *, all: bool = False) -> Stale:
    """Memories that name code which has changed or is gone. `all` adds those whose files were edited."""
    require_checkout(store)
    catalog, refs = store.catalog(), all_references(store)
    found = findings(store, refs, touched=all)
    commits = _cached_blame(store, {ref: location for each in found.values() for _, ref, location in each})
    results = []
    for id, record in catalog.by_id(found).items():
        drifts = tuple(replace(drift, commit=commits[ref]) for drift, ref, _ in found[id])
        commit = drifts[0].commit.id if drifts[0].commit else None
        results.append(
            StaleMemory(id, record.path, record.title, record.type, drifts[0].state, drifts, commit)
        )
    results.sort(key=lambda each: (STATES.index(each.state), each.anchors[0].anchor, each.id))
    return Stale(tuple(results), len({ref.id for ref in refs}))


def _cached_blame(store: Store, drifted: dict[Reference, Location]) -> dict[Reference, Blame | None]:
    """A cached commit stays valid while the branch only grows. "No commit" is valid for one HEAD."""
    head = store.repo.head() if drifted else None
    if head is None:
        return dict.fromkeys(drifted)
    cache, checkout = Derived(store.catalog(), "blame", version=2), Checkout(store.repo)
    tokens = {ref.key: f"{checkout.signature(location.path)} {location}" for ref, location in drifted.items()}
    cached = cache.get(tokens)
    heads = {then for then, _ in cached.values()}
    ancestors = {then for then in heads if then == head or is_ancestor(store.repo, then)}
    found: dict[Reference, Blame | None] = {}
    for ref in drifted:
        then, commit = cached.get(ref.key, (None, None))
        if then == head or (commit and then in ancestors):
            found[ref] = Blame(*commit) if commit else None
    if unknown := {ref: location for ref, location in drifted.items() if ref not in found}:
        from oakgit.evidence.blame import blame

        found |= zip(unknown, blame(checkout, unknown), strict=True)
        rows = {ref.key: [head, (each := found[ref]) and astuple(each)] for ref in unknown}
        cache.put({key: (tokens[key], row) for key, row in rows.items()})
    return found
