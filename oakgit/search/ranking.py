"""Ordering an index's passages for a query."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from oakgit.index import keywords
from oakgit.index.engine import SearchIndex
from oakgit.index.words import Array
from oakgit.search import phrases, relevance, signals
from oakgit.search import query as queries
from oakgit.search.query import Query

DEPTH = 50  # the passages that are compared with the query word by word
RRF_K = 60

NOTES = {
    "keywords": 0.11,
    "meaning": 0.14,
    "distinctness": 0.11,
    "coverage": 0.11,
    "prominence": 0.14,
    "nearness": 0.14,
    "order": 0.08,
    "opening": 0.17,
    "verbatim": 0.25,
}
CODE = {  # code doesn't keep the order of a question, and a short definition does one thing
    "keywords": 0.08,
    "meaning": 0.29,
    "distinctness": 0.05,
    "coverage": 0.16,
    "prominence": 0.05,
    "nearness": 0.16,
    "focus": 0.21,
    "verbatim": 0.25,
}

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
        return relevance.label(self.relevance)


def rank(
    index: SearchIndex,
    query: str,
    *,
    allowed: Collection[int] | Array | None = None,
    limit: int = 10,
    mode: str = "hybrid",
    parts: bool = False,
    boost: Boost | None = None,
    weights: Mapping[str, float] = NOTES,
) -> list[Match]:
    """The best matches among the `allowed` numbers: each one's best part, or with `parts` any of them.

    `boost` gives factors for the scores of the numbers in the running. It never lifts an irrelevant one.
    """
    queries.check(query, mode)
    if mode == "keyword" or index.model is None:
        index, mode = replace(index, model=None), "hybrid"
    mask = index.passages.worded
    if allowed is not None:
        numbers = allowed if isinstance(allowed, np.ndarray) else list(allowed)
        mask = mask & np.isin(index.passages.rows["number"], numbers)
    asked = queries.parse(index, query)
    if not len(asked.words):
        return []
    cosines = signals.cosines(index, asked)
    quoted = phrases.quoted(query)

    # A longer list only adds to a shorter one, so pages neither repeat nor skip a match.
    found: dict[tuple[int, int], Match] = {}
    depth = DEPTH
    while len(found) < limit:
        running = phrases.narrow(index, asked, quoted, mask, depth) if quoted else mask
        rows, shares = _shortlist(index, asked, cosines, running, depth, mode, weights)
        matches = list(_compare(index, asked, cosines, rows, shares, weights if mode == "hybrid" else {}))
        ceiling = min((match.score for match in found.values()), default=np.inf)
        for match in sorted(_boosted(matches, boost), key=lambda match: -match.score):
            capped = replace(match, score=ceiling) if match.score > ceiling else match
            found.setdefault((match.number, match.part if parts else 0), capped)
        if len(matches) < depth:
            break
        depth *= 4
    return list(found.values())[:limit]


def _shortlist(
    index: SearchIndex,
    query: Query,
    cosines: Array,
    mask: Array,
    depth: int,
    mode: str,
    weights: Mapping[str, float],
) -> tuple[Array, dict[str, Array]]:
    """The best rows by BM25 and by vector together, and what each of the two adds to their scores."""
    passages = index.passages
    by_meaning = keywords.top(passages, np.flatnonzero(mask), cosines[mask], depth)
    by_keywords = keywords.best(passages, query.terms, mask, depth) if mode != "semantic" else by_meaning[:0]
    rows = np.array(sorted({*by_keywords.tolist(), *by_meaning.tolist()}), int)  # np.union1d imports numpy.ma
    if mode == "rrf":
        shares = {"keywords": _reciprocal(rows, by_keywords), "meaning": _reciprocal(rows, by_meaning)}
    elif mode == "semantic":
        shares = {"meaning": cosines[rows]}
    else:
        bm25 = keywords.scores(passages, query.terms, rows)
        shares = {"keywords": weights["keywords"] * bm25 / bm25.max(initial=1e-9)}
        if index.model:
            shares["meaning"] = weights["meaning"] * np.maximum(cosines[rows], 0)
    chosen = keywords.top(passages, rows, np.sum(list(shares.values()), axis=0), depth)
    return chosen, {name: share[np.searchsorted(rows, chosen)] for name, share in shares.items()}


def _compare(
    index: SearchIndex,
    query: Query,
    cosines: Array,
    rows: Array,
    shares: dict[str, Array],
    weights: Mapping[str, float],
) -> Iterator[Match]:
    """Add the finer signals, a few rows at a time."""
    for start in range(0, len(rows), DEPTH):
        block = rows[start : start + DEPTH]
        compared = signals.compare_words(index, query, block)
        if index.model:
            compared["distinctness"] = signals.distinctness(index, block, cosines[block])
        columns = {name: share[start : start + DEPTH] for name, share in shares.items()}
        columns |= {name: weight * compared[name] for name, weight in weights.items() if name in compared}
        table = np.array(list(columns.values()), float).T.round(4)
        for (number, part), values, score, figure in zip(
            index.passages.rows[["number", "part"]][block].tolist(),
            table.tolist(),
            table.sum(axis=1).round(4).tolist(),
            relevance.relevance(query, compared, index.passages.searcher.num_docs).round(3).tolist(),
            strict=True,
        ):
            yield Match(number, part, score, figure, dict(zip(columns, values, strict=True)))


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
            yield Match(match.number, match.part, round(match.score * factor, 4), match.relevance, signals)
