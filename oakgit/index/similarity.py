"""How alike two texts are, on a scale that means the same with any model or none."""

from collections.abc import Sequence

import numpy as np

from oakgit.index.model import Model
from oakgit.index.words import WHOLE, Array, Lexicon, rarity, word_vectors

LONGEST_TEXT = 1000  # words
FLOOR = 0.7  # of the model's chance level, under which a cosine counts for nothing
ABBREVIATION = 0.5  # the least likeness of two words when one begins the other
INFLECTION = 0.7  # and when they share a stem
_BYTES = np.array([256**count - 1 for count in range(1, 9)], np.uint64)


def likeness(some: Array, others: Array, model: Model | None) -> Array:
    """For each pair of words, from 0 where they are no closer than chance to 1 where they are the same."""
    alike = np.zeros((len(some), len(others)), np.float32)
    if model:
        left, right = word_vectors(some, model), word_vectors(others, model)
        lengths = [np.sqrt(np.einsum("ij,ij->i", side, side)) + 1e-9 for side in (left, right)]
        cosines = left @ right.T / lengths[0][:, None] / lengths[1]
        floor = FLOOR * model.chance
        alike = np.clip((cosines - floor) / (1 - floor), 0, 1)
    # Programmers shorten words (`config`, `auth`, `dict`) in ways that a model has seldom seen.
    shorter = np.minimum(some["head"][:, None], others["head"])
    letters = _BYTES[np.searchsorted(_BYTES, shorter)]
    begins = ((some["head"][:, None] ^ others["head"]) & letters == 0) & (shorter > 0)
    alike[begins] += ABBREVIATION * (1 - alike[begins])
    related = some["stem"][:, None] == others["stem"]
    alike[related] += INFLECTION * (1 - alike[related])
    alike[related & (some["head"][:, None] == others["head"])] = 1
    return alike


def similarity(model: Model | None, text: str, others: Sequence[str]) -> list[float]:
    """From 0 to 1, how much of each text the other says too. Symmetric, and independent of any store."""
    lexicon = Lexicon(model)
    texts = [np.array(sorted(set(lexicon.numbered(one)[:LONGEST_TEXT])), int) for one in (text, *others)]
    words = lexicon.rows()
    first, *rest = (one[words["role"][one] != WHOLE] for one in texts)
    alike = likeness(words[first], words, model)
    weights = rarity(words)
    results = []
    for other in rest:
        said = (
            np.average(alike[:, other].max(axis=1), weights=weights[first])
            if len(first) and len(other)
            else 0
        )
        heard = np.average(alike[:, other].max(axis=0), weights=weights[other]) if said else 0
        results.append(round(float(np.sqrt(said * heard)), 4))
    return results
