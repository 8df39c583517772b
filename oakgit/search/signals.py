"""The measures of how well a passage answers a query. Each is about 0 for no match and 1 for a full one."""

import numpy as np

from oakgit.index.engine import SearchIndex
from oakgit.index.passages import BODY, TITLE
from oakgit.index.similarity import beyond_chance, likeness
from oakgit.index.words import WHOLE, Array, rarity, unit, word_vectors
from oakgit.search.query import Query

LONGEST_PASSAGE = 600  # words
BLOCK = 1024  # vectors widened to floats at a time, which stay in the processor's cache


def cosines(index: SearchIndex, query: Query) -> Array:
    """The cosine between the query's vector and every row's."""
    found = np.zeros(len(index.passages.rows), np.float32)
    if index.model:
        weights = np.where(query.words["role"] == WHOLE, 0, query.weights)
        vector = np.rint(255 * unit(weights @ unit(word_vectors(query.words, index.model)))).astype(
            np.float32
        )
        for start in range(0, len(found), BLOCK):
            found[start : start + BLOCK] = (
                index.passages.vectors[start : start + BLOCK].astype(np.float32) @ vector
            )
        found *= index.passages.rows["scale"] / 255
    return found


def compare_words(index: SearchIndex, query: Query, rows: Array) -> dict[str, Array]:
    """Match each word of the query with its likest in each passage, and the other way round for titles."""
    lengths = index.passages.rows["lengths"][rows]
    numbers, owners, positions = index.passages.read(rows, np.minimum(lengths.sum(axis=1), LONGEST_PASSAGE))
    used, places = np.unique(numbers, return_inverse=True)
    words = index.passages.words[used]
    alike = likeness(query.words, words, index.model)[:, places]
    starts = np.flatnonzero(positions == 0)
    in_title = positions < lengths[owners, TITLE]
    in_body = ~in_title & (positions < (lengths[:, TITLE] + lengths[:, BODY])[owners])
    prominence = np.where(in_body, 0.9 / (1 + positions / 150), 1).astype(np.float32)

    weights = np.sqrt(query.weights)
    best = np.maximum.reduceat(alike, starts, axis=1)
    title_weights = rarity(words)[places[in_title]]
    title = np.bincount(owners[in_title], alike[:, in_title].max(axis=0) * title_weights, len(rows))
    return {
        "words": np.average(np.maximum.reduceat(alike * prominence, starts, axis=1), axis=0, weights=weights),
        "title": title / np.maximum(np.bincount(owners[in_title], title_weights, len(rows)), 1e-9),
        "found": np.average(np.sqrt(beyond_chance(best, index.model)), axis=0, weights=query.weights),
    }
