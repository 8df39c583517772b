"""Drift: memories whose anchored code has changed or is gone."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from oakgit.evidence.targets import require_checkout
from oakgit.evidence.traces import GONE, SAME, Claim, Culprit, Trace, traces
from oakgit.index.catalog import Catalog
from oakgit.index.filters import Filter
from oakgit.index.store import Store
from oakgit.records.anchors import Anchor
from oakgit.records.model import CLOSED, Record

LIVE_MEMORIES = Filter(kinds=("memory",), statuses=("active",), archived=False)


@dataclass(frozen=True)
class Drift:
    """What happened to the code behind one anchor."""

    state: str
    """`changed` or `gone`."""
    anchor: str
    now: str | None = None
    """The anchor that points at the code today, if it has moved or been renamed."""
    commit: Culprit | None = None
    """Only `stale` looks for it."""

    @property
    def note(self) -> str:
        what = f"{self.anchor} is gone" if self.state == GONE else f"{self.anchor} has changed"
        return f"{what} (now {self.now})" if self.now else what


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


def drift_of(store: Store, records: Iterable[Record]) -> dict[str, Drift]:
    """By id, the worst drift of those of some records that have any. Cheap enough for every search hit."""
    claims = [claim for record in records if _can_drift(record) for claim in claims_of(record)]
    if not claims or store.source:
        return {}
    traced = traces(store, claims, lambda: claims_in(store.catalog(), LIVE_MEMORIES))
    return _worst({claim: traced[claim] for claim in claims})


def all_drift(store: Store) -> dict[str, Drift]:
    """The same for every active memory."""
    return {} if store.source else _worst(traces(store, claims_in(store.catalog(), LIVE_MEMORIES)))


def _worst(traced: Mapping[Claim, Trace]) -> dict[str, Drift]:
    return {claim.id: drift(claim, trace) for claim, trace in reversed(drifted(traced).items())}


def stale(store: Store) -> Stale:
    """Every active memory whose anchored code has changed or is gone, with the commit that did it."""
    from oakgit.evidence.culprits import culprits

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


def claims_of(record: Record) -> list[Claim]:
    return [Claim(record.id, record.path, text, record.fingerprints.get(text)) for text in record.files]


def claims_in(catalog: Catalog, where: Filter) -> list[Claim]:
    """The anchors of all the records that pass a filter, without the cost of building those records."""
    test, values = where.sql()
    query = f"""SELECT id, files.path, json_extract(json, '$.files', '$.fingerprints')
        FROM records JOIN files USING (number) JOIN documents USING (number)
        WHERE {test} AND number IN (SELECT number FROM anchors)"""
    claims = []
    for id, path, stated in catalog.rows(query, values):
        anchors, known = json.loads(stated)
        claims += [Claim(id, path, text, known.get(text) if known else None) for text in anchors]
    return claims


def drifted(traced: Mapping[Claim, Trace]) -> dict[Claim, Trace]:
    """The claims that no longer hold, what is gone first."""
    found = [(claim, trace) for claim, trace in traced.items() if trace.state != SAME]
    return dict(sorted(found, key=lambda item: (item[1].state != GONE, item[0].anchor, item[0].id)))


def drift(claim: Claim, trace: Trace) -> Drift:
    anchor = Anchor.parse(claim.anchor)
    now = present(anchor, trace)
    return Drift(trace.state, claim.anchor, str(now) if now and now != anchor else None)


def present(anchor: Anchor, trace: Trace) -> Anchor | None:
    """The anchor as it would be written today, if there is anything left to point at."""
    if trace.lines is None:
        return None if trace.state == GONE else anchor
    return Anchor(trace.path, trace.symbol, trace.lines if anchor.lines else None)


def _can_drift(record: Record) -> bool:
    # A plan or a backlog item names the code that it means to change.
    return record.kind == "memory" and record.status not in CLOSED
