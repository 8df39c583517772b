"""Learnings on a topic, in three stages of which each is tried only if the one before found nothing."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from oakgit import spelling
from oakgit.activity import events, journal, labels
from oakgit.errors import UsageError
from oakgit.evidence.drift import records_by_id
from oakgit.evidence.learnings import SUMMARY_LENGTH, Learning, learnings_of
from oakgit.index.filters import Filter, Words, words
from oakgit.index.store import Store
from oakgit.records.anchors import Anchor
from oakgit.records.globs import covers
from oakgit.search.find import search
from oakgit.search.hits import snippet
from oakgit.search.learnings import check_share
from oakgit.search.repeats import cached

CANDIDATES = 50
COVERAGE = 0.6
"""The share of a topic's words that the later stages must find."""
SAME_FILES = 1.25
EVENT_CONFIDENCE, EVENT_DAYS, EVENT_SESSIONS = 0.3, 14, 30
_SHORTEST_ABBREVIATION = 4

_LIVE = Filter(kinds=("memory", "source"), without_types=("session_summary",))


@dataclass(frozen=True, kw_only=True)
class Found(Learning):
    similarity: float
    """How well it matches, from 0 to 1."""


@dataclass(frozen=True)
class Topic:
    strategy: str
    """`hybrid`, `semantic` or `keyword` from the index; else `tokens`, `events` or `none`."""
    results: tuple[Found, ...]


def topic_context(
    store: Store, topic: str, *, file_patterns: Words = None, limit: int = 10, min_confidence: float = 0.3
) -> Topic:
    """What is known about a topic, best first; nothing if the topic is foreign."""
    check_share(min_confidence=min_confidence)
    _check_limit(limit)
    paths = tuple(Anchor.parse(pattern).path for pattern in words(file_patterns))
    known = _known(store, topic, paths, limit, min_confidence)
    if known.results or store.source or min_confidence > EVENT_CONFIDENCE:
        return known
    # The journal grows with every tool call, so this stage is never cached.
    recent = sorted(_events(store, topic), key=lambda each: (each.similarity, each.created), reverse=True)
    distinct = {each.summary: each for each in recent}
    return Topic("events" if recent else "none", tuple(distinct.values())[:limit])


@cached
def semantic_search(store: Store, query: str, *, limit: int = 10, min_similarity: float = 0.4) -> Topic:
    """The learnings nearest to a query in meaning, the likest first."""
    check_share(min_similarity=min_similarity)
    _check_limit(limit)
    found = search(store, query, scope="memory", where=_LIVE, limit=CANDIDATES + limit, mode="semantic")
    alike = sorted(found.results, key=lambda hit: -hit.similarity)
    results = _as_learnings(
        store, {hit.id: hit.similarity for hit in alike if hit.similarity >= min_similarity}
    )
    return Topic(
        "semantic" if found.strategy == "hybrid" else found.strategy, tuple(results.values())[:limit]
    )


@cached
def _known(store: Store, topic: str, paths: tuple[str, ...], limit: int, least: float) -> Topic:
    def ranked(scores: dict[str, float], similarities: dict[str, float]) -> tuple[Found, ...]:
        weighed = [
            (scores[id] * (1.5 + each.confidence) * (SAME_FILES if _is_about(each, paths) else 1), each)
            for id, each in _as_learnings(store, similarities).items()
            if each.confidence >= least
        ]
        return tuple(each for _, each in sorted(weighed, key=lambda pair: -pair[0]))[:limit]

    found = search(
        store, topic, scope="memory", where=_LIVE, limit=CANDIDATES + limit, files=paths, relevant=True
    )
    hits = found.results
    if results := ranked({hit.id: hit.score for hit in hits}, {hit.id: hit.similarity for hit in hits}):
        return Topic(found.strategy, results)
    shares = dict(sorted(_by_tokens(store, topic), key=lambda pair: -pair[1])[: CANDIDATES + limit])
    results = ranked(shares, shares)
    return Topic("tokens" if results else "none", results)


def _as_learnings(store: Store, similarities: dict[str, float]) -> dict[str, Found]:
    """Each learning once, under the id of the first of its memories to match."""
    learnings = learnings_of(store, records_by_id(store.catalog(), similarities).values())
    firsts: dict[str, str] = {}
    for id in similarities:
        if id in learnings:
            firsts.setdefault(learnings[id].id, id)
    return {id: Found(**vars(learnings[id]), similarity=similarities[id]) for id in firsts.values()}


def _is_about(learning: Learning, paths: Iterable[str]) -> bool:
    anchors = (Anchor.parse(anchor).path for anchor in learning.file_patterns)
    return any(covers(anchor, path) or covers(path, anchor) for anchor in anchors for path in paths)


def _by_tokens(store: Store, topic: str) -> Iterator[tuple[str, float]]:
    """By tags and titles alone. A tag may be short for a word, as `auth` is for `authentication`."""
    test, values = _LIVE.sql()
    query = f"""SELECT id, json_extract(json, '$.title', '$.tags')
        FROM records JOIN documents USING (number) WHERE {test}"""
    coverage = _coverage(topic)
    for id, stated in store.catalog().rows(query, values):
        title, tags = json.loads(stated)
        if share := coverage(title, " ".join(tags or ())):
            yield id, share


def _events(store: Store, topic: str) -> Iterator[Found]:
    """Notes, replies and errors. Prompts are left out, since the caller's own would always match."""
    folder, coverage = events.folder(store.repo), _coverage(topic)
    since = time.time() - EVENT_DAYS * 24 * 3600
    files = (
        sorted(os.scandir(folder), key=lambda file: -file.stat().st_mtime) if os.path.isdir(folder) else []
    )
    for file in files[:EVENT_SESSIONS]:
        header, *entries = journal.read(file.path)[0] or [{}]
        for number, entry in enumerate(entries, 1):
            text = entry.get("text", "") if entry["kind"] in ("note", "reply") else entry.get("error", "")
            if text and entry["at"] >= since and (share := coverage(text, "")):
                yield Found(
                    id=f"{header.get('id')}#{number}",
                    path="",
                    title=labels.shorten(text, 100),
                    summary=snippet(text, topic, SUMMARY_LENGTH),
                    type="event",
                    category="bug_pattern" if "error" in entry else "domain_knowledge",
                    status="active",
                    confidence=EVENT_CONFIDENCE,
                    evidence_count=1,
                    sessions=(str(header.get("id")),),
                    created=spelling.stamp(entry["at"]),
                    suggested_actions=("Nobody has reviewed this. If it holds, record it with `observe`.",),
                    similarity=share,
                )


def _coverage(topic: str) -> Callable[[str, str], float]:
    """Gives the share of the topic's words that a text and its tags hold, or 0 if that is too few."""
    from oakgit.index.analysis import STOP_WORDS, analyse, fold_accents, stems

    def terms(text: str) -> set[str]:
        return set(stems(word for word, whole in analyse(text) if not whole and word not in STOP_WORDS))

    wanted = terms(topic)
    starts = [term.removesuffix("i")[:_SHORTEST_ABBREVIATION] for term in wanted]

    def share(text: str, tags: str) -> float:
        # Stemming every title is slow, and nearly all are ruled out by how the words begin.
        plain = fold_accents(f"{text} {tags}").casefold()
        if not wanted or sum(start in plain for start in starts) < COVERAGE * len(wanted):
            return 0
        short = tuple(tag for tag in terms(tags) if len(tag) >= _SHORTEST_ABBREVIATION)
        said = terms(f"{text} {tags}")
        found = sum(term in said or term.startswith(short) for term in wanted) / len(wanted)
        return round(found, 3) if found >= COVERAGE else 0

    return share


def _check_limit(limit: int) -> None:
    if limit < 1:
        raise UsageError("The limit must be at least 1.")
