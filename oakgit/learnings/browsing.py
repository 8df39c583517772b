"""Browsing learnings by what they are, rather than by topic."""

import re
from collections.abc import Iterable
from dataclasses import replace

from oakgit import parsing
from oakgit.evidence.categories import NAMES, category_name
from oakgit.evidence.confidence import AGELESS, BASE, HIGH_CONFIDENCE
from oakgit.evidence.drift import all_drift
from oakgit.evidence.learnings import STANDINGS, Learning, learnings_of
from oakgit.journal import uses
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.store.catalog import Catalog
from oakgit.store.filters import Filter, Words, given, words
from oakgit.store.links import read_links
from oakgit.store.pages import Page, check_page, check_share, paged
from oakgit.store.store import Store

PATTERN_SOURCES = 2

LIVE = Filter(kinds=("memory", "source"), without_types=("session_summary",))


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
) -> Page[Learning]:
    """Learnings, the most trusted first. With no `status`, all that are not obsolete."""
    check_page(limit, offset)
    check_share(min_confidence=min_confidence, max_confidence=max_confidence)
    categories, wanted = _categories(category), {tag.removeprefix("#").casefold() for tag in words(tags)}
    standings = {given("status", parsing.choice, word, (*STANDINGS, "all")) for word in words(status)}
    catalog, where = store.catalog(), replace(LIVE, kinds=("memory",), tags=tuple(wanted))
    if standings & {"obsolete", "all"}:
        where = replace(where, statuses=(), archived=None)
    # Building a `Learning` is slow, so those that rank below this page are only counted.
    numbers, counted = set(catalog.numbers(where)), 0
    if min_confidence > BASE or (standings and standings <= {"reinforced", "contradicted"}):
        numbers.difference_update(*_at_base_confidence(store, where))
    elif not (category or standings or min_confidence or max_confidence < 1):
        for queue in _at_base_confidence(store, where):
            numbers.difference_update(outranked := queue[offset + limit :])
            counted += len(outranked)
    # A group has the tags of all its memories.
    records = [*catalog.by_number(numbers).values(), *(_repeated(catalog) if wanted else ())]
    standings = set(STANDINGS) if "all" in standings else standings or set(STANDINGS) - {"obsolete"}
    found = [
        each
        for each in trusted_first(store, records)
        if each.type != "source"
        and _is_in(each, categories)
        and each.status in standings
        and min_confidence <= each.confidence <= max_confidence
        and wanted <= {tag.casefold() for tag in each.tags}
    ]
    return Page(tuple(found[offset : offset + limit]), len(found) + counted, offset=offset)


def decisions(
    store: Store, *, module: str | None = None, timeframe: str | None = None, limit: int = 50
) -> Page[Learning]:
    """The decisions in force, newest first. `module` is a tag, a path or a word of the title."""
    since = given("timeframe", parsing.ago, timeframe) if timeframe else ""
    found = [
        each
        for each in trusted_first(store, store.catalog().possible_decisions(LIVE))
        if (each.category == "decision" or (each.type == "decision" and each.category != "convention"))
        and (each.created or "") >= since
        and (not module or _concerns(each, module))
    ]
    return paged(sorted(found, key=lambda each: each.created or "", reverse=True), limit)


def patterns(store: Store, *, category: Words = None, limit: int = 50) -> Page[Learning]:
    """The learnings of high confidence that several independent sources support, the best supported first."""
    categories = _categories(category)
    found = [
        each
        for each in trusted_first(store, _repeated(store.catalog()))
        if each.evidence_count >= PATTERN_SOURCES
        and each.confidence >= HIGH_CONFIDENCE
        and each.status != "obsolete"
        and _is_in(each, categories)
    ]
    return paged(sorted(found, key=lambda each: -each.evidence_count), limit)


def _repeated(catalog: Catalog) -> Iterable[Record]:
    return catalog.by_id(read_links(catalog).groups).values()


def _at_base_confidence(store: Store, where: Filter) -> tuple[list[int], list[int]]:
    """The numbers of the memories whose confidence depends on nothing but their age, the most trusted first.

    The first list has the types that age, and the second those that don't.
    """
    catalog = store.catalog()
    linked = read_links(catalog)
    adjusted = {
        *linked.groups,
        *linked.conflicts,
        *linked.ratings,
        *uses.users(store.repo),
        *all_drift(store),
    }
    queues: tuple[list[int], list[int]] = [], []
    for number, id, type in catalog.unconfirmed(where):
        if id not in adjusted:
            queues[type in AGELESS].append(number)
    return queues


def trusted_first(store: Store, records: Iterable[Record]) -> list[Learning]:
    distinct = {each.id: each for each in learnings_of(store, records).values()}
    found = sorted(distinct.values(), key=lambda each: each.id)
    return sorted(found, key=lambda each: (each.confidence, each.last_seen or ""), reverse=True)


def _categories(category: Words) -> set[str]:
    return {given("category", parsing.choice, word, NAMES) for word in words(category)}


def _is_in(learning: Learning, names: set[str]) -> bool:
    """Whether it has one of the categories, or a tag that names one. With no names, all pass."""
    categories, tags = {NAMES[name].learning for name in names}, set(map(category_name, learning.tags))
    return not names or learning.category in categories or bool(tags & (names | categories))


def _concerns(learning: Learning, module: str) -> bool:
    place = Anchor.parse(module).path
    named = re.compile(rf"(?<![^\W_]){re.escape(place)}(?![^\W_])", re.IGNORECASE)
    return learning.is_about(place) or any(
        map(named.search, (learning.title, *learning.tags, *learning.file_patterns))
    )
