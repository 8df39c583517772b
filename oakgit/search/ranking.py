"""Ordering an index's passages for a query."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from oakgit.index import keywords
from oakgit.index.engine import SearchIndex
from oakgit.index.words import Array, distinct
from oakgit.search import phrases, relevance, signals
from oakgit.search import query as queries
from oakgit.search.query import Query

DEPTH = 50  # the passages that are compared with the query word by word
RRF_K = 60

NOTES = {
    "keywords": 0.08,
    "meaning": 0.11,
    "distinctness": 0.11,
    "coverage": 0.09,
    "prominence": 0.18,
    "nearness": 0.1,
    "order": 0.11,
    "opening": 0.22,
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


class Ranked(NamedTuple):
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
    allowed: Sequence[int] | Array | None = None,
    limit: int = 10,
    mode: str = "hybrid",
    parts: bool = False,
    boost: Boost | None = None,
    weights: Mapping[str, float] = NOTES,
    same: Mapping[int, int] | None = None,
) -> list[Ranked]:
    """The best matches among the `allowed` numbers: each one's best part, or with `parts` any of them.

    `boost` gives factors for the scores of the shortlisted numbers. It never lifts an irrelevant one.
    Numbers that have one value in `same` are repeats, of which only the best is returned.
    """
    queries.check(query, mode)
    if mode == "keyword" or index.model is None:
        index, mode = index._replace(model=None), "hybrid"
    mask = index.passages.searchable if allowed is None else index.passages.among(np.asarray(allowed, int))
    asked = queries.parse(index, query)
    if not len(asked.words):
        return []
    cosines = signals.cosines(index, asked)
    quoted = phrases.quoted(query)

    # A longer list only adds to a shorter one, so pages neither repeat nor skip a match.
    found: dict[tuple[int, int], Ranked] = {}
    depth = DEPTH
    while len(found) < limit:
        eligible = phrases.narrow(index, asked, quoted, mask, depth) if quoted else mask
        rows, shares = _shortlist(index, asked, cosines, eligible, depth, mode, weights)
        ceiling = min((match.score for match in found.values()), default=np.inf)
        for match in _matches(
            index, asked, cosines, rows, shares, weights if mode == "hybrid" else {}, boost
        ):
            capped = match._replace(score=ceiling) if match.score > ceiling else match
            place = same.get(match.number, match.number) if same else match.number
            found.setdefault((place, match.part if parts else 0), capped)
            if len(found) == limit:
                break
        if len(rows) < depth:
            break
        depth *= 4
    return list(found.values())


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
    if mode == "semantic":
        return by_meaning, {"meaning": cosines[by_meaning]}
    scored, bm25 = keywords.candidates(passages, query.terms, mask, depth, also=by_meaning)
    by_keywords = keywords.top(passages, scored, bm25, depth)
    rows = distinct(np.concatenate([by_keywords, by_meaning]), len(mask))[0]
    if mode == "rrf":
        shares = {"keywords": _reciprocal(rows, by_keywords), "meaning": _reciprocal(rows, by_meaning)}
    else:
        bm25 = bm25[np.searchsorted(scored, rows)]
        shares = {"keywords": weights["keywords"] * bm25 / bm25.max(initial=1e-9)}
        if index.model:
            shares["meaning"] = weights["meaning"] * np.maximum(cosines[rows], 0)
    chosen = keywords.top(passages, rows, np.sum(list(shares.values()), axis=0), depth)
    return chosen, {name: share[np.searchsorted(rows, chosen)] for name, share in shares.items()}


def _matches(
    index: SearchIndex,
    query: Query,
    cosines: Array,
    rows: Array,
    shares: dict[str, Array],
    weights: Mapping[str, float],
    boost: Boost | None,
) -> Iterator[Ranked]:
    """The rows with the finer signals and the boost added, best first."""
    if not len(rows):
        return
    blocks = [_compare(index, query, cosines, rows[at : at + DEPTH]) for at in range(0, len(rows), DEPTH)]
    compared = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    columns = shares | {name: weight * compared[name] for name, weight in weights.items() if name in compared}
    table = np.array(list(columns.values()), float).T.round(4)
    relevances = relevance.relevance(query, compared, index.passages.searcher.num_docs).round(3)

    numbers, parts = (index.passages.rows[name][rows].tolist() for name in ("number", "part"))
    boosts = boost(list(dict.fromkeys(numbers))) if boost else {}
    factors = np.array([boosts.get(number, 1.0) for number in numbers])
    factors[(factors > 1) & (relevances < relevance.MEDIUM)] = 1
    unboosted = table.sum(axis=1).round(4)
    scores = (unboosted * factors).round(4)
    for at in np.argsort(-scores, kind="stable").tolist():
        added = dict(zip(columns, table[at].tolist(), strict=True))
        if factors[at] != 1:
            added["standing"] = round(float(scores[at] - unboosted[at]), 4)
        yield Ranked(numbers[at], parts[at], float(scores[at]), float(relevances[at]), added)


def _compare(index: SearchIndex, query: Query, cosines: Array, rows: Array) -> dict[str, Array]:
    compared = signals.compare_words(index, query, rows)
    if index.model:
        compared["distinctness"] = signals.distinctness(index, rows, cosines[rows])
    return compared


def _reciprocal(rows: Array, ranked: Array) -> Array:
    """Reciprocal rank fusion's share for one list, scaled so that first place in both makes 1."""
    shares = np.zeros(len(rows))
    shares[np.searchsorted(rows, ranked)] = (RRF_K + 1) / 2 / (RRF_K + 1 + np.arange(len(ranked)))
    return shares
