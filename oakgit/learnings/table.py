"""A cached row for each learning, which listings and the entity graph filter and sort.

Building a `Learning` for every memory takes a second at 10,000, so only changed rows are built again.
"""

from datetime import UTC, date, datetime
from functools import cache, lru_cache
from typing import NamedTuple

from oakgit.evidence.confidence import ageing
from oakgit.evidence.drift import all_drift
from oakgit.journal import uses
from oakgit.journal.journal import checksum
from oakgit.learnings.graph import mentions
from oakgit.learnings.learning import Learning, learnings_of
from oakgit.store.catalog import Catalog
from oakgit.store.derived import Derived
from oakgit.store.filters import Filter
from oakgit.store.links import read_links
from oakgit.store.store import Store

LIVE = Filter(kinds=("memory", "source"), without_types=("session_summary",))

Local = tuple[tuple[str, str], ...]
"""The inputs that aren't in the records: a memory's id with its drift, or with its number of uses."""


class Row(NamedTuple):
    """The first fields are those of its `Learning`."""

    id: str
    title: str
    type: str
    category: str
    status: str
    confidence: float
    last_seen: str | None
    evidence: list[str]
    contradicted_by: list[str]
    authors: list[str]
    tags: list[str]
    file_patterns: list[str]
    text: str
    """Its summary and tags, in lower case."""
    mentions: str
    dependencies: list[list[mentions.Party]]


def rows(store: Store, where: Filter = LIVE) -> list[Row]:
    """The learnings of the records that pass a filter, the most trusted first."""
    drifts = [(id, drift.state) for id, drift in all_drift(store).items()]
    used = [(id, str(len(users))) for id, users in uses.users(store.repo).items()]
    return _rows(store, where, store.catalog().version, datetime.now(UTC).date(), (*drifts, *used))


@lru_cache(maxsize=4)
def _rows(store: Store, where: Filter, version: str, today: date, local: Local) -> list[Row]:
    catalog = store.catalog()
    tokens = _tokens(catalog, where, local)
    stored = _stored(catalog, catalog.build)
    age = cache(lambda day: ageing(day, today) if day else 0)

    def token(id: str, row: Row) -> str:
        return f"{tokens[id]} {age((row.last_seen or '')[:10])}"

    if stale := [id for id in tokens if id not in stored or stored[id][0] != token(id, stored[id][1])]:
        records = store.progress(catalog.by_id(stale).values(), "Reading learnings", len(stale))
        built = {id: _row(learning) for id, learning in learnings_of(store, records).items()}
        fresh = {id: (token(id, row), row) for id, row in built.items()}
        Derived(catalog, "learnings").put(fresh)
        stored |= fresh
    distinct = {stored[id][1].id: stored[id][1] for id in tokens if id in stored}
    by_id = map(distinct.__getitem__, sorted(distinct))
    return sorted(by_id, key=lambda row: (row.confidence, row.last_seen or ""), reverse=True)


def _tokens(catalog: Catalog, where: Filter, local: Local) -> dict[str, str]:
    """By a memory's id, a token for all the inputs of its learning but the date."""
    linked = read_links(catalog)
    tokens = {id: str(revision) for id, revision in catalog.revisions(where).items()}
    for id, fact in local:
        if id in tokens:
            tokens[id] += f" {fact}"
    # A linked memory depends on other records, so any change makes its row stale.
    everything = f"{catalog.version} {checksum(local)}"
    linked_ids = tokens.keys() & {*linked.groups, *linked.conflicts, *linked.ratings}
    return tokens | dict.fromkeys(linked_ids, everything)


@lru_cache(maxsize=4)
def _stored(catalog: Catalog, build: str) -> dict[str, tuple[str, Row]]:
    """By a memory's id, its token and row. A server reads them once, and `rows` keeps them current."""
    entries = Derived(catalog, "learnings").entries()
    return {id: (token, Row(*values)) for id, (token, values) in entries.items()}


def _row(learning: Learning) -> Row:
    return Row(
        id=learning.id,
        title=learning.title,
        type=learning.type,
        category=learning.category,
        status=learning.status,
        confidence=learning.confidence,
        last_seen=learning.last_seen,
        evidence=list(learning.evidence),
        contradicted_by=list(learning.contradicted_by),
        authors=list(learning.authors),
        tags=list(learning.tags),
        file_patterns=list(learning.file_patterns),
        text=" ".join((learning.summary, *learning.tags)).casefold(),
        mentions=mentions.names(learning.title, learning.summary),
        dependencies=mentions.dependencies(learning.summary),
    )
