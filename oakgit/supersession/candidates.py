"""Finding the few memories that a new one may replace or repeat."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

from oakgit.index import keywords
from oakgit.index.knowledge import knowledge_index
from oakgit.index.model import Model
from oakgit.index.similarity import similarity
from oakgit.prose import unquoted
from oakgit.records.model import Record
from oakgit.search.ranking import rank
from oakgit.store.links import read_links
from oakgit.store.store import Store
from oakgit.supersession import judgement
from oakgit.supersession.likeness import NEIGHBOURS, Likeness, terms
from oakgit.supersession.relations import (
    JUDGED,
    MOST_ASKED,
    Match,
    Relation,
    are_distinct,
    is_judged,
    is_trouble,
)

SEARCHED, COMPARED_BY_MEANING = 25, 14

# In a large store every memory has neighbours that merely share its subject. So each bar is a likeness, and
# a margin by which that must exceed the likeness of the memory's tenth neighbour.
ASKED = 0.25, 0.1
LIKELY = 0.35, 0.28
SAME_TROUBLE = 0.36, 0.23
ASKED_BY_MEANING = 0.26, 0.15
SAME_TROUBLE_OF_THREE = 0.16
"""Or twice the tenth neighbour's likeness. Three that are all alike are less often an accident than two."""


def relate(
    store: Store,
    record: Record,
    *,
    overrides: Mapping[str, Record | None] | None = None,
    use_model: bool = True,
) -> list[Match]:
    """The active memories that `record` may replace or repeat, the likeliest first.

    `overrides` adds memories that the store lacks, or with None leaves some out.
    """
    catalog = store.catalog()
    allowed = catalog.numbers(JUDGED)
    if not is_judged(record) or not (allowed or overrides):
        return []
    index = knowledge_index(store, download=use_model)
    text = unquoted(judgement.claim(record))
    hits = rank(index, text, allowed=allowed, limit=SEARCHED, mode="hybrid" if use_model else "keyword")
    known = {other.id: other for other in catalog.by_number(hit.number for hit in hits).values()}
    others = [
        other
        for id, other in (known | dict(overrides or {})).items()
        if other and id != record.id and other.is_live and is_judged(other)
    ]
    likeness = Likeness(partial(keywords.frequency, index.passages), len(allowed))
    matches = compare(record, others, likeness)
    if use_model and len(matches) < MOST_ASKED:
        found = {match.record.id for match in matches}
        reworded = _reworded(index.model, text, others[:COMPARED_BY_MEANING])
        matches += [match for match in reworded if match.record.id not in found]
    return [match for match in matches if not are_distinct(record, match.record)]


def _reworded(model: Model | None, text: str, others: Sequence[Record]) -> list[Match]:
    """The memories that share few words with a text, but much of its meaning."""
    scores = similarity(model, text, list(map(judgement.claim, others)))
    bar = _bar(ASKED_BY_MEANING, _tenth(scores))
    scored = sorted(zip(scores, others, strict=True), key=lambda each: -each[0])
    return [Match(other, Relation.SIMILAR, score) for score, other in scored if score >= bar]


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
    """How a memory bears on those of some older ones that are like it. No model takes part."""
    scored = [(likeness.between(record, other), other) for other in older]
    scored = sorted(scored, key=lambda each: -each[0])[:NEIGHBOURS]
    tenth = _tenth([score for score, _ in scored])
    troubles = [other for _, other in scored if is_trouble(other)] if is_trouble(record) else []
    trio = _trio(record, troubles, likeness, max(SAME_TROUBLE_OF_THREE, 2 * tenth))
    matches = []
    for score, other in scored:
        match, likely = Match(other, Relation.SIMILAR, score), score >= _bar(LIKELY, tenth)
        asked = score >= min(_bar(ASKED, tenth), 2 * ASKED[0]) and likeness.share_enough(record, other)
        same_trouble = asked and score >= _bar(SAME_TROUBLE, tenth) and _may_group(other, record)
        if asked and score >= LIKELY[0] and (worded := _by_wording(match, record, likeness, likely)):
            matches.append(worded)
        elif same_trouble or other.id in trio:
            matches.append(replace(match, relation=Relation.GROUPS, reason="seems to be the same trouble"))
        elif asked:
            matches.append(replace(match, relation=Relation.RESEMBLES) if likely else match)
    return matches


def _tenth(scores: Sequence[float]) -> float:
    return sorted(scores)[-NEIGHBOURS] if len(scores) >= NEIGHBOURS else 0


def _bar(kind: tuple[float, float], tenth: float) -> float:
    least, margin = kind
    return max(least, tenth + margin)


def _by_wording(match: Match, newer: Record, likeness: Likeness, stands_out: bool) -> Match | None:
    older = match.record
    # Each rule needs all but a value or an anchor of the older memory to be in the newer one.
    if len(likeness.bag(older)[0] - likeness.bag(newer)[0]) > 6 or judgement.apart(older, newer):
        return None
    if judgement.says_the_same(older, newer):
        return replace(match, relation=Relation.CONFIRMS, reason="says the same")
    if reason := judgement.update(older, newer):
        return replace(match, relation=Relation.SUPERSEDES, reason=reason)
    if not stands_out:  # one of a series
        return None
    if reason := judgement.conflict(older, newer):
        return replace(match, relation=Relation.CONTRADICTS, reason=reason)
    if terms(judgement.claim(newer)) == terms(judgement.claim(older)):
        return replace(match, relation=Relation.GROUPS, reason="has the same words")
    return None


def _may_group(older: Record, newer: Record) -> bool:
    """Reports of one trouble agree or add to one another. Other memories that are alike may disagree."""
    if not (is_trouble(older) and is_trouble(newer)):
        return False
    # Reports of different troubles may share a template or a log, which their titles don't.
    titles_meet = all(terms(a.title) & terms(judgement.claim(b)) for a, b in ((older, newer), (newer, older)))
    return titles_meet and not judgement.look_alike(older, newer)


def _trio(record: Record, older: Sequence[Record], likeness: Likeness, bar: float) -> list[str]:
    """The ids of the nearest memory and the next that resembles both. Asking that of all prevents chains."""
    for other in older[1:4]:
        pairs = list(combinations((older[0], other, record), 2))
        scores = least, middle, _ = sorted(likeness.between(*pair) for pair in pairs)
        if min(sum(scores) / 3, middle, 2 * least) >= bar and all(_may_group(*pair) for pair in pairs):
            return [older[0].id, other.id]
    return []
