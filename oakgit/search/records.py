"""Searching the records of a store."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from functools import lru_cache

import numpy as np

from oakgit.evidence.factors import factors as learned
from oakgit.index import knowledge
from oakgit.index.words import Array
from oakgit.parsing import listed
from oakgit.records.anchors import Anchor
from oakgit.records.globs import covers
from oakgit.records.model import DEFAULT_IMPORTANCE, Record
from oakgit.search import hits
from oakgit.search.hits import Hit
from oakgit.search.ranking import DEPTH, Match, rank
from oakgit.store.catalog import Catalog
from oakgit.store.filters import Filter
from oakgit.store.store import Store

# The most that each can move a score: enough to settle a close call, and no more.
IMPORTANCE, RECENCY, SAME_FILE = 0.08, 0.03, 0.12
HALF_LIFE_DAYS = 180
_SHOWN = ("id", "path", "title", "type", "status", "kind", "tags", "files", "created")
_NAME = re.compile(r"[^\s,;()\[\]<>\"'`]*\w")
_ID_START = re.compile(r"[a-z]-\w{4,}|[0-9a-f-]{8,}|(?=.*\d)(?=.*[a-z])[0-9a-z]{6,10}")


def record_hits(
    store: Store,
    query: str,
    where: Filter,
    limit: int,
    mode: str,
    files: Sequence[str],
    *,
    skip: int,
    relevant: bool,
    wait: bool,
) -> list[Hit]:
    catalog = store.catalog(wait=wait)
    allowed = _passing(catalog, catalog.version, where)
    if not len(allowed):
        return []
    index = knowledge.knowledge_index(store, wait=wait, catalog=catalog)
    names = _NAME.findall(query)
    paths = [Anchor.parse(path).path for path in (*listed(files), *(name for name in names if "/" in name))]
    matches = rank(
        index,
        query,
        allowed=allowed,
        limit=max(limit, DEPTH * relevant),
        mode=mode,
        boost=lambda numbers: _standing(store, catalog, numbers, paths),
    )
    top = 1 + max((match.score for match in matches), default=0)
    named = {n: Match(n, 0, top, 1.0, {"named": top}) for n in _named(catalog, names) if n in allowed}
    matches = [*named.values(), *(match for match in matches if match.number not in named)]
    matches = [match for match in matches if not relevant or match.label != "low"][skip:limit]
    records = catalog.by_number(match.number for match in matches)
    drifts = _drifts(store, [record for record in records.values() if record.files])
    return [
        _hit(match, record, query, drifts.get(record.id))
        for match in matches
        if (record := records.get(match.number))
    ]


def _drifts(store: Store, anchored: list[Record]) -> dict[str, str]:
    if not anchored:
        return {}
    from oakgit.evidence.drift import drift_of

    return {id: drift.state for id, drift in drift_of(store, anchored).items()}


@lru_cache(maxsize=8)
def _passing(catalog: Catalog, version: str, where: Filter) -> Array:
    return np.array(catalog.numbers(where), np.int64)


def _named(catalog: Catalog, names: list[str]) -> Iterator[int]:
    """The records whose id or path the query gives, or the unique start of whose id."""
    for name in [name for name in names if len(names) == 1 or not name.isalpha()][:20]:
        found = catalog.find(name)
        if len(found) == 1:
            (record,) = found
            exact = name.lower() in (record.id.lower(), record.path.lower())
            if (exact and (len(names) == 1 or len(name) > 4)) or _ID_START.fullmatch(name):
                yield catalog.rows("SELECT number FROM files WHERE path = ?", [record.path])[0][0]


def _standing(store: Store, catalog: Catalog, numbers: list[int], paths: list[str]) -> dict[int, float]:
    """A factor for each record, from its importance, its age, the caller's files and its evidence."""
    chosen = ("WHERE number IN (SELECT value FROM json_each(?))", [json.dumps(numbers)])
    anchors = catalog.rows(f"SELECT number, path FROM anchors {chosen[0]}", chosen[1]) if paths else []
    overlapping = {n for n, anchor in anchors if any(covers(anchor, p) or covers(p, anchor) for p in paths)}
    facts = catalog.rows(f"SELECT number, importance, created FROM records {chosen[0]}", chosen[1])
    today = datetime.now(UTC).date()
    factors = {}
    for number, importance, created in facts:
        days = max(0, (today - date.fromisoformat(created[:10])).days) if created else 0
        aged = 1 - 0.5 ** (days / HALF_LIFE_DAYS)
        weighty = IMPORTANCE * (importance - DEFAULT_IMPORTANCE) / 10
        factors[number] = 1 + weighty - RECENCY * aged + SAME_FILE * (number in overlapping)
    for number, factor in learned(store, catalog, numbers).items():
        factors[number] = factors.get(number, 1) * factor
    return factors


def _hit(match: Match, record: Record, query: str, drift: str | None) -> Hit:
    pieces = knowledge.passages(record)
    start, whole = pieces[min(match.part, len(pieces) - 1)]
    text, section = whole, None
    if headings := knowledge.headings(knowledge.full_text(record)):
        # A passage may hold several short sections: show the one with the most of the query's words.
        place = start + hits.densest(text, query, sections=[at - start for at in headings])
        above = max((at for at in headings if at <= place), default=None)
        if above is not None:
            section = headings[above]
            text = text[: min((at - start for at in headings if at > place), default=None)]
            text = text[above - start :].partition("\n")[2] if above >= start else text
    return hits.hit(
        match,
        **{name: getattr(record, name) for name in _SHOWN},
        snippet=hits.snippet(text.strip() or whole, query),
        section=section,
        drift=drift,
    )
