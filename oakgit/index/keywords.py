"""BM25 over an index, by Tantivy, with the caller's weight for each stem in place of its IDF."""

from collections.abc import Mapping, Sequence
from math import log1p

import numpy as np
from tantivy import Occur, Query

from oakgit.index.passages import Passages
from oakgit.index.words import Array

TITLE_SHARE = 0.5
_FULL_MATCH = 2.2  # the most that Tantivy gives one term, as a multiple of its IDF


def frequency(index: Passages, stem: str) -> int:
    """How many live passages hold the stem. Tantivy's own count includes deleted ones until a merge."""
    counted = index.searcher.doc_freq("text", stem)
    if counted and index.searcher.num_docs < len(index.rows):
        return int(index.searcher.search(_term(index, "text", stem), 1).count)  # type: ignore[attr-defined]
    return counted


def rows_with(index: Passages, stems: Sequence[str]) -> Array:
    """The rows that hold every one of the stems."""
    clauses = [(Occur.Must, _term(index, "text", stem)) for stem in stems]
    return _search(index, Query.boolean_query(clauses), len(index.rows))[0]


def candidates(
    index: Passages, weights: Mapping[str, float], allowed: Array, count: int, also: Array
) -> tuple[Array, Array]:
    """The rows `also` and at least the `count` best allowed ones, in ascending order, each with its BM25."""
    query = _weighted(index, weights)
    # A bonus above any BM25 brings the rows `also` into the same search.
    bonus = (1 + TITLE_SHARE) * sum(weights.values()) + 1
    either = Query.boolean_query([(Occur.Should, query), (Occur.Should, _among(index, also, bonus))])
    limit = count + len(also)
    while limit < np.count_nonzero(allowed):
        found, values = _search(index, either, limit)
        if len(found) < limit or np.count_nonzero(allowed[found]) >= count + len(also):
            values[: len(also)] -= bonus
            kept = np.flatnonzero(allowed[found])
            kept = kept[np.argsort(found[kept])]
            return found[kept], values[kept].round(4).clip(0)
        limit *= 4
    rows = np.flatnonzero(allowed)
    return rows, scores(index, weights, rows)


def scores(index: Passages, weights: Mapping[str, float], rows: Array) -> Array:
    """The BM25 of each row's whole text, plus a share of its title's."""
    both = [(Occur.Must, _among(index, rows, 0)), (Occur.Must, _weighted(index, weights))]
    found, values = _search(index, Query.boolean_query(both), len(rows))
    by_row = np.zeros(len(index.rows))
    by_row[found] = values
    return by_row.take(rows).round(4)


def top(index: Passages, rows: Array, values: Array, count: int) -> Array:
    """The `count` rows of highest positive value, best first. Ties go by key, never by row."""
    least = np.partition(values, -count)[-count] if len(values) > count else 0
    kept = (values >= least) & (values > 0)
    rows, found = rows[kept], index.rows.take(rows[kept])
    ordered: Array = rows[np.lexsort((found["part"], found["key"], -values[kept]))[:count]]
    return ordered


def _weighted(index: Passages, weights: Mapping[str, float]) -> Query:
    clauses = []
    for stem, weight in weights.items():
        for field, share in (("text", 1), ("title", TITLE_SHARE)):
            if holders := index.searcher.doc_freq(field, stem):
                # Dividing by Tantivy's IDF leaves the weight in its place.
                idf = log1p((len(index.rows) - holders + 0.5) / (holders + 0.5))
                boost = share * weight / idf / _FULL_MATCH
                clauses.append((Occur.Should, Query.boost_query(_term(index, field, stem), boost)))
    return Query.boolean_query(clauses)


def _among(index: Passages, rows: Array, score: float) -> Query:
    return Query.const_score_query(Query.term_set_query(index.schema, "row", rows.tolist()), score)


def _term(index: Passages, field: str, stem: str) -> Query:
    return Query.term_query(index.schema, field, stem, "freq")


def _search(index: Passages, query: Query, limit: int) -> tuple[Array, Array]:
    hits = index.searcher.search(query, max(1, limit), count=False).hits
    rows = index.searcher.fast_field_values("row", [address for _, address in hits])
    return np.array(rows, int), np.array([score for score, _ in hits])
