"""How alike two words are, on a scale that means the same with any model or none."""

import numpy as np

from oakgit.index.model import Model
from oakgit.index.words import Array, distinct, word_vectors

FLOOR = 0.7  # of the model's chance level, under which a cosine counts for nothing
ABBREVIATION = 0.5  # the least likeness of two words when one begins the other
INFLECTION = 0.7  # and when they share a stem
_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)


def likeness(some: Array, others: Array, model: Model | None) -> Array:
    """For each pair of words, from 0 where they are no closer than chance to 1 where they are the same."""
    alike = np.zeros((len(some), len(others)), np.float32)
    if model:
        # Words share tokens, so each token meets `some` once, and a word's product is the sum of its own.
        tokens, places = distinct(others["tokens"].T, len(model.table))
        products = word_vectors(some, model) @ model.table.take(tokens, axis=0).astype(np.float32).T
        cosines = (
            sum(products.take(row, axis=1) for row in places) / some["length"][:, None] / others["length"]
        )
        floor = FLOOR * model.chance
        alike = np.clip((cosines - floor) / (1 - floor), 0, 1)
    # Programmers shorten words (`config`, `auth`, `dict`) in ways that a model has seldom seen.
    left, right = some["head"][:, None], others["head"].copy()
    shared = _letters(left) & _letters(right)
    begins = ((left ^ right) & shared == 0) & (shared > 0)
    alike[begins] += ABBREVIATION * (1 - alike[begins])
    related = some["stem"][:, None] == others["stem"]
    alike[related] += INFLECTION * (1 - alike[related])
    alike[related & (left == right)] = 1
    return alike


def _letters(heads: Array) -> Array:
    """A mask of the bytes that each head uses."""
    masks: Array = _BYTES[np.searchsorted(_BYTES, heads)]
    return masks
