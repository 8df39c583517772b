"""Ordering an index's passages for a query, and saying how relevant each one is."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from oakgit.index import keywords
from oakgit.index.analysis import fold_accents, stems
from oakgit.index.engine import SearchIndex
from oakgit.index.words import Array
from oakgit.search import query as queries
from oakgit.search import signals
from oakgit.search.query import Query

DEPTH = 50  # the passages compared word by word
WEIGHTS = {"keywords": 0.2, "meaning": 0.25, "words": 0.35, "title": 0.2}
RRF_K = 60
HIGH, MEDIUM = 0.7, 0.45

Boost = Callable[[list[int]], Mapping[int, float]]


@dataclass(frozen=True)
class Match:
    number: int
    part: int
    score: float
    """Orders the matches of one query."""
    relevance: float
    """From 0 to 1, and comparable between queries, indexes and models."""
    signals: dict[str, float]
    """What each signal added to the score."""

    @property
    def label(self) -> str:
        return "high" if self.relevance >= HIGH else "medium" if self.relevance >= MEDIUM else "low"


def rank(
    index: SearchIndex,
    query: str,
    *,
    allowed: Collection[int] | Array | None = None,
    limit: int = 10,
    mode: str = "hybrid",
    parts: bool = False,
    boost: Boost | None = None,
) -> list[Match]:
    """The best matches among the `allowed` numbers: each one's best part, or with `parts` any of them.

    `boost` gives factors for the scores of the numbers in the running. It never lifts an irrelevant one.
    """
    queries.check(query, mode)
    if mode == "keyword" or index.model is None:
        index, mode = replace(index, model=None), "hybrid"
    rows = index.passages.rows
    mask = index.passages.live & rows["lengths"].any(axis=1)
    if allowed is not None:
        mask &= np.isin(rows["number"], allowed if isinstance(allowed, np.ndarray) else list(allowed))
    asked = queries.parse(index, query)
    if not len(asked.words):
        return []
    cosines = signals.cosines(index, asked)

    # A longer list only adds to a shorter one, so pages neither repeat nor skip a match.
    found: dict[tuple[int, int], Match] = {}
    depth = DEPTH
    while len(found) < limit:
        running = mask
        if phrases := queries.phrases(query):
            running = _with_phrases(index, asked, phrases, mask, depth)
        matches = list(_matches(index, asked, cosines, running, depth, mode))
        ceiling = min((match.score for match in found.values()), default=np.inf)
        for match in sorted(_boosted(matches, boost), key=lambda match: -match.score):
            capped = replace(match, score=ceiling) if match.score > ceiling else match
            found.setdefault((match.number, match.part if parts else 0), capped)
        if len(matches) < depth:
            break
        depth *= 4
    return list(found.values())[:limit]


def _matches(
    index: SearchIndex, query: Query, cosines: Array, mask: Array, depth: int, mode: str
) -> Iterator[Match]:
    passages = index.passages
    by_meaning = keywords.top(passages, np.flatnonzero(mask), cosines[mask], depth)
    by_keywords = keywords.best(passages, query.terms, mask, depth) if mode != "semantic" else by_meaning[:0]
    rows = np.union1d(by_keywords, by_meaning)
    if not len(rows):
        return
    if mode == "rrf":
        shares = {"keywords": _reciprocal(rows, by_keywords), "meaning": _reciprocal(rows, by_meaning)}
    elif mode == "semantic":
        shares = {"meaning": cosines[rows]}
    else:
        bm25 = keywords.scores(passages, query.terms, rows)
        shares = {
            "keywords": WEIGHTS["keywords"] * bm25 / max(bm25.max(), 1e-9),
            "meaning": WEIGHTS["meaning"] * np.maximum(cosines[rows], 0),
        }
    chosen = keywords.top(passages, rows, np.sum(list(shares.values()), axis=0), depth)
    for start in range(0, len(chosen), DEPTH):
        block = chosen[start : start + DEPTH]
        compared = signals.compare_words(index, query, block)
        columns = {name: share[np.searchsorted(rows, block)] for name, share in shares.items()}
        if mode == "hybrid":
            columns |= {name: WEIGHTS[name] * compared[name] for name in WEIGHTS if name in compared}
        table = np.array(list(columns.values()), float).T
        for row, values, score, relevance in zip(
            passages.rows[["number", "part"]][block].tolist(),
            table.round(4).tolist(),
            table.sum(axis=1).round(4).tolist(),
            compared["found"].astype(float).round(3).tolist(),
            strict=True,
        ):
            yield Match(row[0], row[1], score, relevance, dict(zip(columns, values, strict=True)))


def _reciprocal(rows: Array, ranked: Array) -> Array:
    """Reciprocal rank fusion's share for one list, scaled so that first place in both makes 1."""
    shares = np.zeros(len(rows))
    shares[np.searchsorted(rows, ranked)] = (RRF_K + 1) / 2 / (RRF_K + 1 + np.arange(len(ranked)))
    return shares


def _boosted(matches: list[Match], boost: Boost | None) -> Iterator[Match]:
    factors = boost(list(dict.fromkeys(match.number for match in matches))) if boost and matches else {}
    for match in matches:
        factor = factors.get(match.number, 1)
        if factor == 1 or (factor > 1 and match.label == "low"):
            yield match
        else:
            signals = match.signals | {"standing": round(match.score * (factor - 1), 4)}
            yield replace(match, score=round(match.score * factor, 4), signals=signals)


def _with_phrases(index: SearchIndex, query: Query, phrases: list[str], mask: Array, count: int) -> Array:
    """Narrow the mask to the best `count` rows that hold every phrase, but for case, accents and spacing."""
    passages = index.passages
    # Only plain words can be relied on: `getuser` in a phrase also matches `getUser` in a text.
    words = [word for phrase in phrases for word in re.findall(r"(?<!\S)[a-z]+(?!\S)", phrase.lower())]
    rows = keywords.holding(passages, stems(words)) if words else np.flatnonzero(mask)
    rows = rows[mask[rows]]
    rows = keywords.top(passages, rows, 1 + keywords.scores(passages, query.terms, rows), len(rows) or 1)
    patterns = [_pattern(phrase) for phrase in phrases]
    kept = np.zeros_like(mask)
    for start in range(0, len(rows), 200):
        block = rows[start : start + 200]
        texts: dict[int, list[str]] = {}
        for one in index.source.read(np.unique(passages.rows["number"][block]).tolist()):
            texts.setdefault(one.number, []).append(fold_accents(f"{one.title}\n{one.body}\n{one.extra}"))
        for row, (number, part) in zip(block, passages.rows[["number", "part"]][block].tolist(), strict=True):
            text = "".join(texts.get(number, [])[part : part + 1])
            kept[row] = all(pattern.search(text) for pattern in patterns)
        if np.count_nonzero(kept) >= count:
            break
    return kept


def _pattern(phrase: str) -> re.Pattern[str]:
    words = fold_accents(phrase).split()
    before, after = (edge.isascii() and edge.isalnum() for edge in (words[0][0], words[-1][-1]))
    body = r"\s+".join(map(re.escape, words))
    return re.compile("(?<![a-z0-9])" * before + body + "(?![a-z0-9])" * after, re.IGNORECASE)
