"""Browsing learnings by what they are, rather than by topic."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from oakgit import spelling
from oakgit.evidence.categories import CATEGORIES, OBSERVED
from oakgit.evidence.confidence import HIGH_CONFIDENCE
from oakgit.evidence.learnings import STANDINGS, Learning, learnings_of
from oakgit.evidence.ledger import ledger
from oakgit.index.bounds import check_page, check_share
from oakgit.index.filters import Filter, Words, given, words
from oakgit.index.store import Store
from oakgit.records.anchors import Anchor
from oakgit.search.repeats import cached

PATTERN_SOURCES = 2


@dataclass(frozen=True)
class Learnings:
    results: tuple[Learning, ...]
    total: int
    """How many there were before the limit."""


def learnings(
    store: Store,
    *,
    category: Words = None,
    status: Words = None,
    min_confidence: float = 0,
    max_confidence: float = 1,
    tags: Words = None,
    limit: int = 50,
    offset: int = 0,
) -> Learnings:
    """Learnings, the most trusted first. With no `status`, all that are not obsolete."""
    check_share(min_confidence=min_confidence, max_confidence=max_confidence)
    categories, wanted = _categories(category), {tag.removeprefix("#").casefold() for tag in words(tags)}
    standings = {given("status", spelling.choice, word, (*STANDINGS, "all")) for word in words(status)}
    found = [
        each
        for each in every(store, closed=bool(standings & {"obsolete", "all"}))
        if each.type != "source"
        and each.category in categories
        and (not standings or "all" in standings or each.status in standings)
        and min_confidence <= each.confidence <= max_confidence
        and (not wanted or wanted <= {tag.casefold() for tag in each.tags})
    ]
    return _page(found, limit, offset)


def decisions(
    store: Store, *, module: str | None = None, timeframe: str | None = None, limit: int = 50
) -> Learnings:
    """The decisions in force, newest first. `module` is a tag, a path or a word of the title."""
    since = given("timeframe", spelling.ago, timeframe) if timeframe else ""
    found = [
        each
        for each in every(store, closed=False)
        if (each.category == "decision" or each.type == "decision")
        and (each.created or "") >= since
        and (not module or _concerns(each, module))
    ]
    return _page(sorted(found, key=lambda each: each.created or "", reverse=True), limit)


@cached
def patterns(store: Store, *, category: Words = None, limit: int = 50) -> Learnings:
    """The learnings of high confidence that several independent sources support, the best supported first."""
    categories, catalog = _categories(category), store.catalog()
    repeated = catalog.by_id(ledger(catalog).groups).values()
    found = [
        each
        for each in _trusted_first(learnings_of(store, repeated).values())
        if each.evidence_count >= PATTERN_SOURCES
        and each.confidence >= HIGH_CONFIDENCE
        and each.status != "obsolete"
        and each.category in categories
    ]
    return _page(sorted(found, key=lambda each: -each.evidence_count), limit)


@cached
def every(store: Store, *, closed: bool) -> tuple[Learning, ...]:
    """The learnings of all memories and sources, the most trusted first."""
    where = Filter(
        kinds=("memory", "source"),
        without_types=("session_summary",),
        statuses=() if closed else ("active",),
        archived=None if closed else False,
    )
    return _trusted_first(learnings_of(store, store.catalog().select(where)).values())


def _trusted_first(found: Iterable[Learning]) -> tuple[Learning, ...]:
    distinct = sorted({each.id: each for each in found}.values(), key=lambda each: each.id)
    return tuple(sorted(distinct, key=lambda each: (each.confidence, each.last_seen or ""), reverse=True))


def _categories(category: Words) -> set[str]:
    names = (
        given("category", spelling.choice, word, {**dict.fromkeys(CATEGORIES), **OBSERVED})
        for word in words(category)
    )
    return {OBSERVED.get(name, name) for name in names} or set(CATEGORIES)


def _concerns(learning: Learning, module: str) -> bool:
    place = Anchor.parse(module).path
    named = re.compile(rf"(?<![^\W_]){re.escape(place)}(?![^\W_])", re.IGNORECASE)
    return learning.is_about(place) or any(
        map(named.search, (learning.title, *learning.tags, *learning.file_patterns))
    )


def _page(found: list[Learning], limit: int, offset: int = 0) -> Learnings:
    check_page(limit, offset)
    return Learnings(tuple(found[offset : offset + limit]), len(found))
