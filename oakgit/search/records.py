"""Searching the records of a store."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import lru_cache

import numpy as np

from oakgit.elsewhere.combined import OUTSIDE_WEIGHT, Combined, is_outside
from oakgit.evidence.ranking import factors as evidence_factors
from oakgit.index import knowledge
from oakgit.index.words import Array
from oakgit.parsing import listed
from oakgit.records.adoption import caveat
from oakgit.records.anchors import Anchor
from oakgit.records.globs import overlap
from oakgit.records.model import DEFAULT_IMPORTANCE, Record
from oakgit.search import hits
from oakgit.search.hits import Hit
from oakgit.search.ranking import DEPTH, Ranked, rank
from oakgit.store.catalog import Catalog
from oakgit.store.filters import Filter
from oakgit.store.links import open_pairs
from oakgit.store.store import Store

# The most that each can move a score: enough to settle a close call, and no more.
IMPORTANCE, RECENCY, SAME_FILE = 0.08, 0.03, 0.12
HALF_LIFE_DAYS = 180
_SHOWN = ("id", "path", "title", "type", "status", "kind", "tags", "created", "origin", "branch", "repo")
_NAME = re.compile(r"[^\s,;()\[\]<>\"'`]*\w")
_ID_START = re.compile(r"[a-z]-\w{4,}|[0-9a-f-]{8,}|(?=.*\d)(?=.*[a-z])[0-9a-z]{6,10}")


def record_hits(
    store: Store,
    records: Combined,
    query: str,
    where: Filter,
    *,
    repo: str | None,
    limit: int,
    mode: str,
    files: Sequence[str],
    relevant: bool,
    brief: bool,
    wait: bool,
) -> list[Hit]:
    allowed = _passing(records, where, repo)
    if not len(allowed):
        return []
    names = _NAME.findall(query)
    paths = [Anchor.parse(path).path for path in (*listed(files), *(name for name in names if "/" in name))]
    matches = rank(
        knowledge.index_of(store, records, wait=wait),
        query,
        allowed=allowed,
        limit=max(limit, DEPTH * relevant),
        mode=mode,
        boost=lambda numbers: _boosts(store, records.local, numbers, paths),
        same=records.repeat_groups,
    )
    top = 1 + max((match.score for match in matches), default=0)
    named = {n: Ranked(n, 0, top, 1.0, {"named": top}) for n in _named(records, names) if n in allowed}
    taken = {records.repeat_groups.get(number, number) for number in named}
    others = (
        match for match in matches if records.repeat_groups.get(match.number, match.number) not in taken
    )
    matches = [match for match in (*named.values(), *others) if not relevant or match.label != "low"][:limit]

    found = records.by_number(match.number for match in matches)
    drifts = _drifts(store, [each for number, each in found.items() if not is_outside(number)])
    pairs, group_sizes = open_pairs(records.local), Counter(records.repeat_groups.values())
    by_id = {
        record.id: _hit(
            match,
            record,
            None if brief and match.label == "low" else query,
            drift=drifts.get(record.id),
            pair=pairs.mark(record.id),
            caveat=caveat(record),
            repeats=group_sizes.get(records.repeat_groups.get(match.number, -1), 1) - 1 or None,
        )
        for match in matches
        if (record := found.get(match.number))
    }
    if named or not pairs.newer:
        return list(by_id.values())
    # The scores stay in order, since lists from several indexes are merged by them.
    return [
        replace(by_id[id], score=place.score)
        for id, place in zip(pairs.newer_first(by_id), by_id.values(), strict=True)
    ]


def _drifts(store: Store, local: list[Record]) -> dict[str, str]:
    if not local:
        return {}
    from oakgit.evidence.drift import drift_of

    return {id: drift.state for id, drift in drift_of(store, local).items()}


@lru_cache(maxsize=8)
def _passing(records: Combined, where: Filter, repo: str | None) -> Array:
    return np.array(records.numbers(where, repo), np.int64)


def _named(records: Combined, names: list[str]) -> Iterator[int]:
    """The records whose id or path the query gives, or the unique start of whose id."""
    for name in [name for name in names if len(names) == 1 or not name.isalpha()][:20]:
        found = records.named(name)
        for number, record in records.by_number(found if len(found) == 1 else ()).items():
            exact = name.lower() in (record.id.lower(), record.path.lower())
            if (exact and (len(names) == 1 or len(name) > 4)) or _ID_START.fullmatch(name):
                yield number


def _boosts(store: Store, catalog: Catalog, numbers: list[int], paths: list[str]) -> dict[int, float]:
    """A factor for each record, from its origin, importance and age, the caller's files and its evidence."""
    factors = dict.fromkeys(filter(is_outside, numbers), OUTSIDE_WEIGHT)
    anchors = catalog.anchor_paths(numbers) if paths else []
    overlapping = {n for n, anchor in anchors if any(overlap(anchor, p) for p in paths)}
    briefs, today = catalog.brief(numbers), datetime.now(UTC).date()
    for number, _, importance, created in briefs:
        days = max(0, (today - date.fromisoformat(created[:10])).days) if created else 0
        aged = 1 - 0.5 ** (days / HALF_LIFE_DAYS)
        by_importance = IMPORTANCE * (importance - DEFAULT_IMPORTANCE) / 10
        factors[number] = 1 + by_importance - RECENCY * aged + SAME_FILE * (number in overlapping)
    for number, factor in evidence_factors(store, catalog, {id: number for number, id, *_ in briefs}).items():
        factors[number] *= factor
    return factors


def matched_section(record: Record, part: int, query: str) -> tuple[str | None, str]:
    """The heading, if there is one, and the text of the section in which a record's passage matched."""
    pieces = knowledge.passages(record)
    start, whole = pieces[min(part, len(pieces) - 1)]
    text, section = whole, None
    if headings := knowledge.headings(knowledge.full_text(record)):
        # A passage may hold several short sections: show the one with the most of the query's words.
        place = start + hits.densest(text, query, sections=[at - start for at in headings])
        above = max((at for at in headings if at <= place), default=None)
        if above is not None:
            section = headings[above]
            text = text[: min((at - start for at in headings if at > place), default=None)]
            text = text[above - start :].partition("\n")[2] if above >= start else text
    return section, text.strip() or whole


def _hit(match: Ranked, record: Record, query: str | None, **marks: object) -> Hit:
    """With a query, the hit also has the record's files and the text that matched."""
    fields = {name: getattr(record, name, None) for name in _SHOWN}
    if query:
        section, text = matched_section(record, match.part, query)
        fields |= {"files": record.files, "section": section, "snippet": hits.snippet(text, query)}
    return hits.hit(match, **fields, **marks)
