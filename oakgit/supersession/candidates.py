"""What a new memory does to those that are already there."""

from dataclasses import dataclass

from oakgit.prose import unquoted
from oakgit.records.model import Record
from oakgit.store.filters import Filter
from oakgit.store.store import Store
from oakgit.supersession.judgement import Relation, claim, judge

CANDIDATES = 20
SIMILAR_SHOWN = 5
MIN_SIMILARITY = 0.5
JUDGED_SIMILARITY = 0.2
LONG = 400

JUDGED = Filter(kinds=("memory",), without_types=("session_summary",))
"""A summary tells of one session, so nothing makes it untrue."""


@dataclass(frozen=True)
class Match:
    record: Record
    score: float
    """How alike the two are, from 0 to 1."""
    reason: str = ""


@dataclass(frozen=True)
class Relations:
    supersedes: tuple[Match, ...] = ()
    confirms: tuple[Match, ...] = ()
    contradicts: tuple[Match, ...] = ()
    similar: tuple[Match, ...] = ()
    """Left for the writer to decide, likeliest first."""


def relate(store: Store, record: Record) -> Relations:
    """The active memories that `record` replaces, repeats, contradicts or merely resembles."""
    from oakgit.index.knowledge import knowledge_index
    from oakgit.index.similarity import similarity
    from oakgit.search.ranking import rank

    catalog = store.catalog()
    allowed = catalog.numbers(JUDGED)
    if not allowed or record.kind != "memory" or record.type == "session_summary":
        return Relations()
    index = knowledge_index(store, catalog=catalog)
    text = unquoted(claim(record))
    numbers = [match.number for match in rank(index, text, allowed=allowed, limit=CANDIDATES)]
    others = [other for other in catalog.by_number(numbers).values() if other.id != record.id]
    scores = similarity(index.model, text, [claim(other) for other in others])

    found: dict[Relation, list[Match]] = {relation: [] for relation in Relation}
    for other, score in sorted(zip(others, scores, strict=True), key=lambda pair: -pair[1]):
        # Judging costs time by the word, and a long memory can only be replaced by much the same text.
        if score < (JUDGED_SIMILARITY if len(claim(other)) < LONG else MIN_SIMILARITY):
            continue
        verdict = judge(other, record)
        relation = verdict.relation
        alike = relation == Relation.UNRELATED and score >= MIN_SIMILARITY
        if alike or (relation == Relation.SUPERSEDES and not store.settings.auto_supersede):
            relation = Relation.SIMILAR
        found[relation].append(Match(other, round(max(score, verdict.score), 3), verdict.reason))

    # An outdated fact may have been repeated more often than there are candidates.
    seen = {record.id, *(other.id for other in others)}
    for match in list(found[Relation.SUPERSEDES]):
        for id in {match.record.id, *match.record.confirms}:
            for other in [*catalog.find(id), *catalog.linking("confirms", id)]:
                if other.id not in seen and other.status == "active" and not other.archived:
                    seen.add(other.id)
                    if (verdict := judge(other, record)).relation == Relation.SUPERSEDES:
                        found[Relation.SUPERSEDES].append(Match(other, verdict.score, verdict.reason))

    # One link joins a group, and its oldest memory stands for it.
    repeated = sorted(
        found[Relation.CONFIRMS], key=lambda match: (bool(match.record.confirms), *age(match.record))
    )
    return Relations(
        supersedes=tuple(found[Relation.SUPERSEDES]),
        confirms=tuple(repeated[:1]),
        contradicts=tuple(found[Relation.CONTRADICTS]),
        similar=tuple(found[Relation.SIMILAR][:SIMILAR_SHOWN]),
    )


def age(record: Record) -> tuple[str, str]:
    """Sorts records oldest first, in the same order in every clone."""
    return record.created or "9999", record.id
