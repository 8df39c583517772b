"""Learnings on a topic, in three stages of which each is tried only if the one before found nothing."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt

from oakgit import parsing
from oakgit.context.question import CLOSED_DECISIONS
from oakgit.elsewhere.combined import combined, origin_of
from oakgit.journal import events
from oakgit.learnings.learning import SUMMARY_LENGTH, Learning, learnings_of
from oakgit.learnings.table import LIVE
from oakgit.prose import shorten
from oakgit.records.adoption import REJECTED, unadopted
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.search.coverage import coverage
from oakgit.search.find import search
from oakgit.search.hits import Hit, snippet
from oakgit.store.filters import Words
from oakgit.store.pages import check_page, check_share
from oakgit.store.path_arguments import places
from oakgit.store.store import Store

CANDIDATES = 50
TRUSTED = 0.3
FAIR_SCORE = 0.3
"""About what a paraphrase scores. An unrelated text in a small store scores far less."""
SAME_FILES = 1.25
BASE_WEIGHT = 1.5
"""Added to a confidence before it multiplies a score, so that confidence only decides near ties."""
EVENT_CONFIDENCE, EVENT_DAYS, EVENT_SESSIONS = 0.3, 14, 30


@dataclass(frozen=True, kw_only=True)
class Found(Learning):
    similarity: float
    """How well it matches, from 0 to 1."""
    origin: str | None = None
    """Where it is from, if not from this checkout."""


@dataclass(frozen=True)
class Topic:
    strategy: str
    """`hybrid`, `semantic` or `keyword` from the index; else `tokens`, `events` or `none`."""
    results: tuple[Found, ...]


def topic_context(
    store: Store, topic: str, *, file_patterns: Words = None, limit: int = 10, min_confidence: float = TRUSTED
) -> Topic:
    """What is known about a topic, best first; nothing if the topic is foreign."""
    check_share(min_confidence=min_confidence)
    check_page(limit)
    paths = tuple(Anchor.parse(pattern).path for pattern in places(store, file_patterns))
    known = _known(store, topic, paths, limit, min_confidence)
    if known.results or store.source or min_confidence > EVENT_CONFIDENCE:
        return known
    recent = sorted(_events(store, topic), key=lambda each: (each.similarity, each.created), reverse=True)
    distinct = {each.summary: each for each in recent}
    return Topic("events" if recent else "none", tuple(distinct.values())[:limit])


def semantic_search(store: Store, query: str, *, limit: int = 10, min_similarity: float = 0.4) -> Topic:
    """The learnings nearest to a query in meaning, the best first."""
    check_share(min_similarity=min_similarity)
    check_page(limit)
    found = search(store, query, scope="memory", where=LIVE, limit=CANDIDATES + limit)
    # A paraphrase shares few words with its answer, so it gets a lower bar than a relevant hit has.
    alike = {hit.id: round(sqrt(hit.similarity * min(1, hit.score / FAIR_SCORE)), 3) for hit in found.results}
    results = _as_learnings(store, {id: value for id, value in alike.items() if value >= min_similarity})
    return Topic(
        "semantic" if found.strategy == "hybrid" else found.strategy, tuple(results.values())[:limit]
    )


def _known(store: Store, topic: str, paths: tuple[str, ...], limit: int, least: float) -> Topic:
    def ranked(scores: dict[str, float], similarities: dict[str, float]) -> tuple[Found, ...]:
        trusted = {
            id: each for id, each in _as_learnings(store, similarities).items() if _passes(each, least)
        }

        def weight(id: str) -> float:
            boost = SAME_FILES if any(map(trusted[id].is_about, paths)) else 1
            return scores[id] * (BASE_WEIGHT + trusted[id].confidence) * boost

        return tuple(trusted[id] for id in sorted(trusted, key=weight, reverse=True)[:limit])

    found = search(
        store,
        topic,
        scope="memory",
        where=LIVE,
        limit=CANDIDATES + limit,
        files=paths,
        relevant=True,
    )
    hits = [*found.results, *_rejected(store, topic)]
    if results := ranked({hit.id: hit.score for hit in hits}, {hit.id: hit.similarity for hit in hits}):
        return Topic(found.strategy, results)
    shares = dict(sorted(_by_tokens(store, topic), key=lambda pair: -pair[1])[: CANDIDATES + limit])
    results = ranked(shares, shares)
    return Topic("tokens" if results else "none", results)


def _rejected(store: Store, topic: str) -> list[Hit]:
    """The options on a topic that were turned down, which are closed and yet worth knowing."""
    hits = search(store, topic, scope="memory", where=CLOSED_DECISIONS, repo=".", relevant=True).results
    return [hit for hit in hits if unadopted(store.catalog().get(hit.id)) == REJECTED]


def _passes(learning: Learning, least: float) -> bool:
    """Age and drift rank a learning lower, but hide it only from a caller who raises the bar."""
    lost = (
        sum(term.value for term in learning.terms if term.name in ("age", "drift")) if least <= TRUSTED else 0
    )
    return learning.status == "obsolete" or round(learning.confidence - lost, 2) >= least


def _as_learnings(store: Store, similarities: dict[str, float]) -> dict[str, Found]:
    """Each learning once, under the id of the first of its memories to match."""
    records = combined(store)
    by_store: dict[Store, list[Record]] = defaultdict(list)
    for number, record in records.by_number(n for id in similarities for n in records.named(id)).items():
        by_store[records.store_of(number) or store].append(record)
    found = {}
    for holder, held in by_store.items():
        learnings = learnings_of(holder, held)
        for record in held:
            facts = vars(learnings[record.id])
            found[record.id] = Found(**facts, similarity=similarities[record.id], origin=origin_of(record))
    firsts: dict[str, str] = {}
    for id in filter(found.__contains__, similarities):
        firsts.setdefault(found[id].id, id)
    return {id: found[id] for id in firsts.values()}


def _by_tokens(store: Store, topic: str) -> Iterator[tuple[str, float]]:
    """By tags and titles alone."""
    covered = coverage(topic)
    for id, title, tags in store.catalog().titles(LIVE):
        if share := covered(title, " ".join(tags)):
            yield id, share


def _events(store: Store, topic: str) -> Iterator[Found]:
    """Notes, replies and errors. Prompts are left out, since the caller's own would always match."""
    covered = coverage(topic)
    since = time.time() - EVENT_DAYS * 24 * 3600
    for file in reversed(events.journals(store.repo)[-EVENT_SESSIONS:]):
        entries = events.read_file(file.path)[0]
        session = str(events.session_of(entries))
        for number, entry in enumerate(entries):
            text = entry.get("text", "") if entry["kind"] in ("note", "reply") else entry.get("error", "")
            if text and entry["at"] >= since and (share := covered(text, "")):
                yield Found(
                    id=f"{session}#{number}",
                    path="",
                    title=shorten(text, 100),
                    summary=snippet(text, topic, SUMMARY_LENGTH),
                    type="event",
                    category="bug_pattern" if "error" in entry else "domain_knowledge",
                    status="active",
                    confidence=EVENT_CONFIDENCE,
                    evidence_count=1,
                    sessions=(session,),
                    created=parsing.stamp(entry["at"]),
                    suggested_actions=("Nobody has reviewed this. If it holds, record it with `observe`.",),
                    similarity=share,
                )
