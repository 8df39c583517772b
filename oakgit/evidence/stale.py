"""The list of memories whose code has drifted, each with the commit that did it."""

from dataclasses import dataclass, replace

from oakgit.evidence.culprits import culprits
from oakgit.evidence.drift import LIVE_MEMORIES, Drift, claims_in, drift, drifted
from oakgit.evidence.targets import require_checkout
from oakgit.evidence.traces import traces
from oakgit.store.store import Store


@dataclass(frozen=True)
class StaleMemory:
    id: str
    path: str
    title: str
    type: str
    state: str
    anchors: tuple[Drift, ...]
    """Those that drifted, the worst first."""
    commit: str | None
    """The commit behind the first of them. None while the change is uncommitted."""


@dataclass(frozen=True)
class Stale:
    results: tuple[StaleMemory, ...]
    checked: int
    """How many active memories have anchors."""


def stale(store: Store) -> Stale:
    """Every active memory whose anchored code has changed or is gone, with the commit that did it."""
    require_checkout(store)
    catalog = store.catalog()
    claims = claims_in(catalog, LIVE_MEMORIES)
    found = drifted(traces(store, claims))
    commits = culprits(store, found)
    by_record: dict[str, list[Drift]] = {}
    for claim, trace in found.items():
        by_record.setdefault(claim.id, []).append(replace(drift(claim, trace), commit=commits[claim]))
    results = []
    records = catalog.by_id(by_record)
    for id, drifts in by_record.items():
        record, worst = records[id], drifts[0]
        commit = worst.commit.id if worst.commit else None
        results.append(
            StaleMemory(id, record.path, record.title, record.type, worst.state, tuple(drifts), commit)
        )
    return Stale(tuple(results), len({claim.id for claim in claims}))
