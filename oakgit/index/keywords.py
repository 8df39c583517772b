"""BM25 over an index.

Tantivy finds the best passages. Its statistics count deleted ones until a merge, so their scores are then
taken again from the stored words: an index that was updated answers exactly as one that was rebuilt.
"""

from collections.abc import Mapping, Sequence
from math import log1p

import numpy as np
from tantivy import Occur, Query

from oakgit.index.passages import TITLE, Passages
from oakgit.index.words import Array, distinct, stem_hash

K1, B = 1.2, 0.75  # Tantivy's own
TITLE_SHARE = 0.5


def frequency(index: Passages, stem: str) -> int:
    """How many live passages hold the stem."""
    counted = index.searcher.doc_freq("text", stem)
    if counted and index.searcher.num_docs < len(index.rows):
        return int(index.searcher.search(_term(index, "text", stem), 1).count)  # type: ignore[attr-defined]
    return counted


def holding(index: Passages, stems: Sequence[str]) -> Array:
    """The rows that hold every one of the stems."""
    clauses = [(Occur.Must, _term(index, "text", stem)) for stem in stems]
    return _search(index, Query.boolean_query(clauses), len(index.rows))[0]


def candidates(
    index: Passages, weights: Mapping[str, float], allowed: Array, count: int, also: Array
) -> tuple[Array, Array]:
    """The rows `also` and at least the `count` best allowed ones, in order, each with its BM25."""
    clauses = []
    for stem, weight in weights.items():
        for field, share in (("text", 1), ("title", TITLE_SHARE)):
            if holders := index.searcher.doc_freq(field, stem):
                # Dividing by Tantivy's IDF leaves ours in its place.
                idf = log1p((max(index.searcher.num_docs, holders) - holders + 0.5) / (holders + 0.5))
                clauses.append(
                    (Occur.Should, Query.boost_query(_term(index, field, stem), share * weight / idf))
                )
    limit = 2 * count
    while limit < np.count_nonzero(allowed):
        found, rough = _search(index, Query.boolean_query(clauses), limit)
        wanted = allowed[found]
        rows = distinct(np.concatenate([found[wanted], also]), len(allowed))[0]
        values = scores(index, weights, rows)
        if len(found) < limit:
            return rows, values
        exact = values[np.searchsorted(rows, found[wanted])]
        if len(exact) >= count:
            ceiling = rough[-1] * np.max(exact / rough[wanted]) * 1.02  # for any row not yet seen
            if np.sort(exact)[-count] > ceiling:
                return rows, values
        limit *= 4
    rows = np.flatnonzero(allowed)
    return rows, scores(index, weights, rows)


def scores(index: Passages, weights: Mapping[str, float], rows: Array) -> Array:
    """The BM25 of each row's whole text, plus a share of its title's."""
    if len(rows) > 5000:
        return np.concatenate(
            [scores(index, weights, rows[at : at + 5000]) for at in range(0, len(rows), 5000)]
        )
    if not weights:
        return np.zeros(len(rows))
    hashed = {stem_hash(stem): weight for stem, weight in weights.items()}
    hashes = np.array(sorted(hashed), np.uint32)
    lengths = index.rows["lengths"][rows]
    numbers, owners, positions = index.read(rows, lengths.sum(axis=1))
    found = index.stems.take(numbers)
    # A sieve on the low bits is several times quicker than np.isin.
    sieve = np.zeros(1 << 16, bool)
    sieve[hashes.astype(np.uint16)] = True
    hits = np.flatnonzero(sieve.take(found.astype(np.uint16)))
    hits = hits[hashes.take(np.searchsorted(hashes, found[hits]), mode="clip") == found[hits]]
    cells = owners[hits] * len(hashes) + np.searchsorted(hashes, found[hits])
    in_title = positions[hits] < lengths[owners[hits], TITLE]

    def saturated(cells: Array, length: Array, mean: float) -> Array:
        counts = np.bincount(cells, minlength=len(rows) * len(hashes)).reshape(len(rows), len(hashes))
        result: Array = counts / (counts + K1 * (1 - B + B * length[:, None] / max(mean, 1e-9)))
        return result

    each = saturated(cells, lengths.sum(axis=1), index.mean_lengths.sum())
    each += TITLE_SHARE * saturated(cells[in_title], lengths[:, TITLE], index.mean_lengths[TITLE])
    total: Array = (each * [hashed[stem] for stem in hashes.tolist()]).sum(axis=1)
    return total


def top(index: Passages, rows: Array, values: Array, count: int) -> Array:
    """The `count` rows of highest positive value, best first. Ties go by key, never by row."""
    least = np.partition(values, -count)[-count] if len(values) > count else 0
    kept = (values >= least) & (values > 0)
    rows, found = rows[kept], index.rows.take(rows[kept])
    ordered: Array = rows[np.lexsort((found["part"], found["key"], -values[kept]))[:count]]
    return ordered


def _term(index: Passages, field: str, stem: str) -> Query:
    return Query.term_query(index.schema, field, stem, "freq")


def _search(index: Passages, query: Query, limit: int) -> tuple[Array, Array]:
    hits = index.searcher.search(query, max(1, limit), count=False).hits
    rows = index.searcher.fast_field_values("row", [address for _, address in hits])
    return np.array(rows, int), np.array([score for score, _ in hits])
