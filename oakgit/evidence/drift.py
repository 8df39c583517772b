"""Drift: memories whose anchored code has changed or is gone. Searches import this, so it loads little."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from oakgit.evidence.traces import GONE, SAME, Claim, Trace, traces
from oakgit.records.anchors import Anchor
from oakgit.records.model import CLOSED, Record
from oakgit.store.catalog import Catalog
from oakgit.store.filters import Filter
from oakgit.store.store import Store

if TYPE_CHECKING:
    from oakgit.evidence.culprits import Culprit

LIVE_MEMORIES = Filter(kinds=("memory",))


@dataclass(frozen=True)
class Drift:
    """What happened to the code behind one anchor."""

    state: str
    """`changed` or `gone`."""
    anchor: str
    now: str | None = None
    """The anchor that points at the code today, if it has moved or been renamed."""
    commit: "Culprit | None" = None
    """Only `stale` looks for it."""

    @property
    def note(self) -> str:
        what = f"{self.anchor} is gone" if self.state == GONE else f"{self.anchor} has changed"
        return f"{what} (now {self.now})" if self.now else what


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


def claims_of(record: Record) -> list[Claim]:
    return [Claim(record.id, record.path, text, record.fingerprints.get(text)) for text in record.files]


def claims_in(catalog: Catalog, where: Filter, anchors: Sequence[str] | None = None) -> list[Claim]:
    """The claims of the records that pass a filter, or just those on some `anchors`. No record is built."""
    test, values = where.sql()
    if anchors is not None:
        test, values = (
            f"anchor IN (SELECT value FROM json_each(?)) AND {test}",
            [json.dumps(anchors), *values],
        )
    query = f"""SELECT id, files.path, anchor, fingerprint
        FROM anchors CROSS JOIN records USING (number) JOIN files USING (number) WHERE {test}"""
    return [Claim(*row) for row in catalog.rows(query, values)]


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
