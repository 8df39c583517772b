"""Finding the few memories that a new one may replace or repeat."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

from oakgit.evidence.ledger import ledger
from oakgit.index import keywords
from oakgit.index.knowledge import knowledge_index
from oakgit.index.similarity import similarity
from oakgit.prose import unquoted
from oakgit.records.model import Record
from oakgit.search.ranking import rank
from oakgit.store.store import Store
from oakgit.supersession import judgement
from oakgit.supersession.likeness import NEIGHBOURS, Likeness, terms
from oakgit.supersession.relations import JUDGED, Match, Relation, are_distinct, is_judged, is_trouble

SEARCHED = 25

# In a large store every memory has neighbours that merely share its subject. So each bar is a likeness, and
# a margin by which that must exceed the likeness of the memory's tenth neighbour.
ASKED = 0.25, 0.1
LIKELY = 0.35, 0.28
SAME_TROUBLE = 0.36, 0.23
SAME_TROUBLE_OF_THREE = 0.17, 0.12
"""Three that all resemble one another are less often an accident than two."""
ASKED_BY_MEANING = 0.45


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
    index = knowledge_index(store, catalog=catalog, download=use_model)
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
    if use_model and index.model:
        rest = [other for other in others if all(other is not match.record for match in matches)]
        scores = similarity(index.model, text, list(map(judgement.claim, rest)))
        bar = max(ASKED_BY_MEANING, _background(scores) + ASKED[1])
        reworded = sorted(zip(scores, rest, strict=True), key=lambda pair: -pair[0])
        matches += [Match(other, Relation.SIMILAR, score) for score, other in reworded if score >= bar]
    return [match for match in matches if not are_distinct(record, match.record)]


def with_repeats(store: Store, record: Record, matches: list[Match]) -> list[Match]:
    """With every copy of what is superseded: a fact may be repeated more often than a search finds."""
    catalog, found = store.catalog(), {match.record.id: match for match in matches}
    replaced = [match.record for match in matches if match.relation == Relation.SUPERSEDES]
    groups = ledger(catalog).groups if replaced else {}
    for copy in catalog.by_id(sorted({id for old in replaced for id in groups.get(old.id, ())})).values():
        if copy.is_live and not are_distinct(record, copy) and (reason := judgement.update(copy, record)):
            found.setdefault(copy.id, Match(copy, Relation.SUPERSEDES, reason=reason))
    return list(found.values())


def compare(record: Record, older: Iterable[Record], likeness: Likeness) -> list[Match]:
    """How a memory bears on those of some older ones that are like it. No model takes part."""
    scored = [Match(other, Relation.SIMILAR, likeness.between(record, other)) for other in older]
    scored = sorted(scored, key=lambda match: -match.score)[:NEIGHBOURS]
    background = _background([match.score for match in scored])

    def bar(kind: tuple[float, float]) -> float:
        return max(kind[0], background + kind[1])

    troubles = [match for match in scored if match.score > background and _may_group(match.record, record)]
    grouped = {match.record.id for match in troubles if match.score >= bar(SAME_TROUBLE)}
    grouped.update(_trios(troubles, likeness, bar(SAME_TROUBLE_OF_THREE)))
    matches = []
    for match in scored:
        if match.score >= LIKELY[0] and (worded := _by_wording(match, record, match.score >= bar(LIKELY))):
            matches.append(worded)
        elif match.record.id in grouped:
            matches.append(replace(match, relation=Relation.GROUPS, reason="seems to be the same trouble"))
        elif match.score >= bar(LIKELY):
            matches.append(replace(match, relation=Relation.RESEMBLES))
        elif match.score >= bar(ASKED) or match.score >= 2 * ASKED[0]:
            matches.append(match)
    return matches


def _background(scores: Sequence[float]) -> float:
    return sorted(scores)[-NEIGHBOURS] if len(scores) >= NEIGHBOURS else 0


def _by_wording(match: Match, newer: Record, stands_out: bool) -> Match | None:
    older, apart = match.record, judgement.apart(match.record, newer)
    ours, theirs = terms(judgement.claim(newer)), terms(judgement.claim(older))
    if ours == theirs and not apart and judgement.says_the_same(older, newer):
        return replace(match, relation=Relation.CONFIRMS, reason="says the same")
    # A rule below needs all but a value or two of the older text to be in the newer one.
    if len(theirs - ours) > 3 or apart:
        return None
    if reason := judgement.update(older, newer):
        return replace(match, relation=Relation.SUPERSEDES, reason=reason)
    if not stands_out:  # one of a series
        return None
    if reason := judgement.conflict(older, newer):
        return replace(match, relation=Relation.CONTRADICTS, reason=reason)
    if ours == theirs:
        return replace(match, relation=Relation.GROUPS, reason="has the same words")
    return None


def _may_group(older: Record, newer: Record) -> bool:
    """Reports of one trouble agree or add to one another. Other memories that are alike may disagree."""
    if not (is_trouble(older) and is_trouble(newer)):
        return False
    # Reports of different troubles may share a template or a log, which their titles don't.
    titles_meet = all(terms(a.title) & terms(judgement.claim(b)) for a, b in ((older, newer), (newer, older)))
    return titles_meet and not judgement.look_alike(older, newer)


def _trios(matches: Sequence[Match], likeness: Likeness, bar: float) -> Iterator[str]:
    """The ids of each two that resemble one another as well as the new memory, which prevents chains."""
    for one, other in combinations(matches, 2):
        least, middle, _ = sorted((one.score, other.score, likeness.between(one.record, other.record)))
        if (least + middle) / 2 >= bar and least >= bar / 2 and _may_group(one.record, other.record):
            yield from (one.record.id, other.record.id)
