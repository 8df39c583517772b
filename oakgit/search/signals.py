"""The measures of how well a passage answers a query. Each is about 0 for no match and 1 for a full one."""

import numpy as np

from oakgit.index.engine import SearchIndex
from oakgit.index.passages import BODY, TITLE
from oakgit.index.similarity import likeness
from oakgit.index.words import CONTENT, STOP, WHOLE, Array, distinct, rarity, unit, word_vectors
from oakgit.search.query import Query

LONGEST_PASSAGE = 1000  # words
SMOOTHING = 5  # the weight of one more word, so that a text of very few isn't matched whole by accident
BLOCK = 512  # vectors widened to floats at a time, which stay in the processor's cache


def cosines(index: SearchIndex, query: Query) -> Array:
    """The cosine between the query's vector and every row's."""
    stored = index.passages.vectors
    found = np.zeros(len(index.passages.rows), np.float32)
    if index.model:
        weights = np.where(query.words["role"] == WHOLE, 0, np.sqrt(query.weights))
        vector = np.rint(255 * unit(weights @ unit(word_vectors(query.words, index.model)))).astype(
            np.float32
        )
        for start in range(0, len(found), BLOCK):
            found[start : start + BLOCK] = stored[start : start + BLOCK].astype(np.float32) @ vector
        found *= index.passages.rows["scale"] / 255
    return found


def distinctness(index: SearchIndex, rows: Array, cosines: Array) -> Array:
    """How much of the query's meaning each row explains that the others don't, by ridge regression."""
    vectors = index.passages.vectors[rows].astype(np.float32)
    scales = index.passages.rows["scale"][rows].astype(float)
    overlaps = vectors @ vectors.T * scales * scales[:, None]
    shares: Array = np.clip(3 * np.linalg.solve(overlaps + np.eye(len(rows)) / 2, cosines), 0, 1)
    return shares


def compare_words(index: SearchIndex, query: Query, rows: Array) -> dict[str, Array]:
    """The signals that come of matching each word of the query with each word of each passage."""
    lengths = index.passages.rows["lengths"][rows]
    numbers, owners, positions = index.passages.read(rows, np.minimum(lengths.sum(axis=1), LONGEST_PASSAGE))
    used, places = distinct(numbers, len(index.passages.words))
    words = index.passages.words.take(used)
    alike = np.take(likeness(query.words, words, index.model), places, axis=1)
    roles, starts = words["role"][places], np.flatnonzero(positions == 0)
    title_ends = lengths[owners, TITLE]
    in_body = (positions >= title_ends) & (positions < title_ends + lengths[owners, BODY])
    weights = np.sqrt(query.weights) / np.where(query.words["role"] == STOP, 2, 1)

    anywhere = np.maximum.reduceat(alike, starts, axis=1)
    prominence = np.where(in_body, 0.9 / (1 + positions / 150), 1).astype(np.float32)
    prominent = np.maximum.reduceat(alike * prominence, starts, axis=1)
    titled = np.maximum.reduceat(alike[query.words["role"] == CONTENT] * ~in_body, starts, axis=1)
    # A word that all these rows have counts for less, since it can't tell them apart.
    deciding = weights * (1.2 - np.mean(anywhere > 0.9, axis=1))
    # A subject is named by words that are rare in the language, unless this index is full of them.
    naming = weights * rarity(query.words, by="software_rank") ** 1.5 * (query.words["role"] != WHOLE)
    within_sixteen = alike
    for distance in (1, 2, 4, 8):
        within_sixteen = np.maximum(within_sixteen, _ahead(within_sixteen, distance, owners))

    asked_for = alike.max(axis=0)
    rarities = (rarity(words, by="software_rank") * (words["role"] != WHOLE))[places]
    early = rarities / (1 + positions / 10)
    return {
        "coverage": _mean(np.sqrt(anywhere), query.weights),
        "prominence": _mean(prominent, deciding),
        "nearness": np.maximum.reduceat(_mean(within_sixteen, weights), starts),
        "order": _order(alike[query.words["role"] == CONTENT], owners, (roles == CONTENT) | (positions == 0)),
        "verbatim": _verbatim(query, alike, owners, roles != WHOLE),
        "opening": np.bincount(owners, asked_for * early) / (np.bincount(owners, early) + SMOOTHING),
        "focus": np.bincount(owners, asked_for * rarities) / (np.bincount(owners, rarities) + 1e-9),
        "subject": _mean(prominent, naming),
        "titled": titled.min(axis=0) if len(titled) else np.zeros(len(rows)),
    }


def _mean(by_word: Array, weights: Array) -> Array:
    mean: Array = np.einsum("ij,i->j", by_word, (weights / max(weights.sum(), 1e-9)).astype(np.float32))
    return mean


def _ahead(alike: Array, distance: int, owners: Array) -> Array:
    """Each column replaced by the one `distance` words later in the same passage, or by zeros."""
    shifted = np.zeros_like(alike)
    np.multiply(alike[:, distance:], owners[distance:] == owners[:-distance], out=shifted[:, :-distance])
    return shifted


def _order(alike: Array, owners: Array, kept: Array) -> Array:
    """The share of the query's pairs of neighbours that follow each other, with at most one word between."""
    if len(alike) < 2:
        return np.zeros(owners[-1] + 1)
    alike, owners = np.compress(kept, alike, axis=1), owners[kept]
    following = np.maximum(_ahead(alike[1:], 1, owners), _ahead(alike[1:], 2, owners))
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    share: Array = np.maximum.reduceat(alike[:-1] * following, starts, axis=1).mean(axis=0)
    return share


def _verbatim(query: Query, alike: Array, owners: Array, kept: Array) -> Array:
    """1 where a passage has the whole query word for word, as with a pasted symbol, path or error message."""
    found = np.zeros(owners[-1] + 1)
    if query.is_literal:
        asked, columns = np.flatnonzero(query.words["role"] != WHOLE), np.flatnonzero(kept)
        begins = np.flatnonzero(alike[asked[0], columns[: max(0, len(columns) - len(asked) + 1)]] == 1)
        spans = columns[begins[:, None] + np.arange(len(asked))]
        whole = (alike[asked, spans] == 1).all(axis=1) & (owners[spans[:, 0]] == owners[spans[:, -1]])
        found[owners[spans[whole, 0]]] = 1
    return found
