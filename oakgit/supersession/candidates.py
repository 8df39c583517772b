"""Finding the few memories that a new one may replace or repeat."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from heapq import nlargest

import numpy as np

from oakgit.elsewhere.combined import combined, origin_of
from oakgit.index import keywords
from oakgit.index.engine import SearchIndex
from oakgit.index.knowledge import index_of, knowledge_index
from oakgit.index.passages import Passages
from oakgit.index.words import Array
from oakgit.records.model import Record
from oakgit.search.query import MOST_WORDS
from oakgit.store.links import read_links
from oakgit.store.store import Store
from oakgit.supersession import judgement
from oakgit.supersession.grouping import may_group, same_trouble
from oakgit.supersession.likeness import Likeness, terms
from oakgit.supersession.relations import JUDGED, MOST_ASKED, Match, Relation, are_distinct, is_judged
from oakgit.supersession.subject import NEIGHBOURS, on_same_subject

SEARCHED = 25

ALIKE = 0.35
"""The likeness from which two memories are compared."""
MARGIN = 0.26
"""By how much a likely pair's likeness exceeds that of the tenth neighbour, which merely shares a topic."""


def relate(
    store: Store,
    record: Record,
    *,
    overrides: Mapping[str, Record | None] | None = None,
    links_only: bool = False,
) -> list[Match]:
    """The active memories that `record` may replace or repeat, the likeliest first.

    `overrides` adds memories that the store lacks, or with None leaves some out. `links_only` leaves out
    those that are only worth showing, and needs no model.
    """
    catalog = store.catalog()
    allowed = catalog.numbers(JUDGED)
    if not is_judged(record) or not (allowed or overrides):
        return []
    index = knowledge_index(store, download=not links_only)
    # A stored memory would be its own best match, and lower the scores of all others.
    own = catalog.ids(among=[record.id]).get(record.id)
    allowed = [number for number in allowed if number != own] if own else allowed
    overrides = {**(overrides or {}), record.id: None}
    matches = _matches(record, index, allowed, catalog.by_number, overrides, links_only=links_only)
    return [match for match in matches if not are_distinct(record, match.record)]


def alike_elsewhere(store: Store, record: Record) -> list[Match]:
    """The same among other branches, worktrees and repositories. These are shown, and never linked."""
    records = combined(store)
    if not (records.others and is_judged(record)):
        return []
    # Local neighbours take part too, since a match must stand out from all that share its topic.
    matches = _matches(record, index_of(store, records), records.numbers(JUDGED), records.by_number, {})
    return [
        Match(match.record, Relation.SIMILAR, match.score, f"in {origin}")
        for match in matches
        if (origin := origin_of(match.record))
    ][:MOST_ASKED]


def _matches(
    record: Record,
    index: SearchIndex,
    allowed: Sequence[int],
    read: Callable[[Iterable[int]], dict[int, Record]],
    overrides: Mapping[str, Record | None],
    *,
    links_only: bool = False,
) -> list[Match]:
    """The memories to link to, and then those that are only worth showing."""
    likeness = Likeness(cache(partial(keywords.frequency, index.passages)), len(allowed))
    rows = index.passages.among(np.asarray(allowed, int))
    numbers = _sharing_terms(record, index.passages, rows, likeness)
    similar = [] if links_only else on_same_subject(index, judgement.claim(record), rows)
    records = read({*numbers, *similar})
    found = {number: other for number, other in records.items() if other.id not in overrides}
    added = [other for other in overrides.values() if other and other.is_live and is_judged(other)]
    older = [*(found[number] for number in numbers if number in found), *added]
    linked = compare(record, older, likeness)
    known = {match.record.id for match in linked}
    shown = [found[number] for number in similar if number in found and found[number].id not in known]
    return linked + [Match(other, Relation.SIMILAR, likeness.between(record, other)) for other in shown]


def _sharing_terms(record: Record, index: Passages, allowed: Array, likeness: Likeness) -> list[int]:
    """The best memories by BM25 alone. The search's ranking depends on the model, which no link may."""
    held = [term for term in sorted(likeness.terms(record)) if likeness.holders(term)]
    weights = {term: likeness.weight(term) for term in nlargest(MOST_WORDS, held, key=likeness.weight)}
    rows = keywords.top(
        index, *keywords.candidates(index, weights, allowed, SEARCHED, np.zeros(0, int)), SEARCHED
    )
    return list(dict.fromkeys(index.rows["number"][rows].tolist()))


def with_repeats(store: Store, record: Record, matches: list[Match]) -> list[Match]:
    """With every copy of what is superseded: a fact may be repeated more often than a search finds."""
    catalog, found = store.catalog(), {match.record.id: match for match in matches}
    replaced = [match.record for match in matches if match.relation == Relation.SUPERSEDES]
    groups = read_links(catalog).groups if replaced else {}
    for copy in catalog.by_id(sorted({id for old in replaced for id in groups.get(old.id, ())})).values():
        if copy.is_live and not are_distinct(record, copy) and (reason := judgement.update(copy, record)):
            found.setdefault(copy.id, Match(copy, Relation.SUPERSEDES, reason=reason))
    return list(found.values())


def compare(record: Record, older: Iterable[Record], likeness: Likeness) -> list[Match]:
    """The links from a memory to those of some older ones that are like it. No model takes part."""
    scored = [(likeness.between(record, other), other) for other in older]
    scored = sorted(scored, key=lambda each: -each[0])[:NEIGHBOURS]
    tenth = scored[-1][0] if len(scored) == NEIGHBOURS else 0
    group = {other.id for other in same_trouble(record, [other for _, other in scored], likeness)}
    matches = []
    for score, other in scored:
        close = score >= ALIKE and likeness.share_enough(record, other)
        likely = close and score >= tenth + MARGIN
        if close and (worded := _by_wording(other, record, likeness, likely)):
            matches.append(Match(other, worded[0], score, worded[1]))
        elif other.id in group or (likely and may_group([other, record], likeness)):
            matches.append(Match(other, Relation.GROUPS, score, "seems to be the same trouble"))
        elif likely:
            matches.append(Match(other, Relation.RESEMBLES, score))
    return matches


def _by_wording(
    older: Record, newer: Record, likeness: Likeness, likely: bool
) -> tuple[Relation, str] | None:
    """The relation that the wording shows, and the reason."""
    # Each rule needs all but a value or an anchor of the older memory to be in the newer one.
    if len(likeness.terms(older) - likeness.terms(newer)) > 6 or judgement.apart(older, newer):
        return None
    if judgement.says_the_same(older, newer):
        return Relation.CONFIRMS, "says the same"
    if reason := judgement.update(older, newer):
        return Relation.SUPERSEDES, reason
    if not likely:  # one of a series
        return None
    if reason := judgement.conflict(older, newer):
        return Relation.CONTRADICTS, reason
    if terms(judgement.claim(newer)) == terms(judgement.claim(older)):
        return Relation.GROUPS, "has the same words"
    return None
