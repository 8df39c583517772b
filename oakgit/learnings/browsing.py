"""Browsing learnings by what they are, rather than by topic."""

import re
from collections.abc import Iterable
from dataclasses import replace

from oakgit import parsing
from oakgit.evidence.confidence import HIGH_CONFIDENCE
from oakgit.learnings import table
from oakgit.learnings.categories import NAMES, category_name
from oakgit.learnings.learning import LEARNING_STATUSES, Learning, learnings_of
from oakgit.learnings.table import LIVE, Row
from oakgit.records.adoption import unadopted, unclear_status
from oakgit.records.anchors import Anchor
from oakgit.store.filters import Words, given, words
from oakgit.store.links import read_links
from oakgit.store.pages import Page, check_share, paged
from oakgit.store.store import Store

PATTERN_SOURCES = 2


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
    check_share(min_confidence=min_confidence, max_confidence=max_confidence)
    categories, wanted = _categories(category), {tag.removeprefix("#").casefold() for tag in words(tags)}
    statuses = {given("status", parsing.choice, word, (*LEARNING_STATUSES, "all")) for word in words(status)}
    where = replace(LIVE, kinds=("memory",))
    if statuses & {"obsolete", "all"}:
        where = replace(where, statuses=(), archived=None)
    ids = [
        row.id
        for row in table.rows(store, where)
        if (not statuses or "all" in statuses or row.status in statuses)
        and min_confidence <= row.confidence <= max_confidence
        and _is_in(row, categories)
        and wanted <= {tag.casefold() for tag in row.tags}
    ]
    page = paged(ids, limit, offset)
    return Page(tuple(_built(store, page.results)), page.total, offset=offset)


def decisions(
    store: Store, *, module: str | None = None, timeframe: str | None = None, limit: int = 50
) -> Page[Learning]:
    """The decisions in force, newest first. `module` is a tag, a path or a word of the title."""
    since = given("timeframe", parsing.ago, timeframe) if timeframe else ""
    ids = [
        row.id
        for row in table.rows(store)
        if row.category == "decision" or (row.type == "decision" and row.category != "convention")
    ]
    ids = [
        id for id, each in store.catalog().by_id(ids).items() if not unadopted(each) or unclear_status(each)
    ]
    found = [
        each
        for each in _built(store, ids)
        if (each.created or "") >= since and (not module or _concerns(each, module))
    ]
    return paged(sorted(found, key=lambda each: each.created or "", reverse=True), limit)


def patterns(store: Store, *, category: Words = None, limit: int = 50) -> Page[Learning]:
    """The learnings of high confidence that several independent sources support, the best supported first."""
    categories = _categories(category)
    found = [
        each
        for each in _built(store, sorted(read_links(store.catalog()).groups))
        if each.evidence_count >= PATTERN_SOURCES
        and each.confidence >= HIGH_CONFIDENCE
        and each.status != "obsolete"
        and _is_in(each, categories)
    ]
    found.sort(key=lambda each: (each.evidence_count, each.confidence, each.last_seen or ""), reverse=True)
    return paged(found, limit)


def _built(store: Store, ids: Iterable[str]) -> list[Learning]:
    """The learnings of these memories, in order and each once."""
    found = learnings_of(store, store.catalog().by_id(ids).values())
    return list({each.id: each for each in found.values()}.values())


def _categories(category: Words) -> set[str]:
    return {given("category", parsing.choice, word, NAMES) for word in words(category)}


def _is_in(learning: Learning | Row, names: set[str]) -> bool:
    """Whether it has one of the categories, or a tag that names one. With no names, all pass."""
    if not names:
        return True
    categories, tags = {NAMES[name].learning for name in names}, set(map(category_name, learning.tags))
    return learning.category in categories or bool(tags & (names | categories))


def _concerns(learning: Learning, module: str) -> bool:
    place = Anchor.parse(module).path
    named = re.compile(rf"(?<![^\W_]){re.escape(place)}(?![^\W_])", re.IGNORECASE)
    return learning.is_about(place) or any(
        map(named.search, (learning.title, *learning.tags, *learning.file_patterns))
    )
