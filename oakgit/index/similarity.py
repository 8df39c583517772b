"""How alike two texts are, on a scale that means the same with any model or none."""

from collections.abc import Sequence

import numpy as np

from oakgit.index.engine import SearchIndex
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


def neighbours(index: SearchIndex, numbers: Sequence[int], count: int) -> dict[int, list[int]]:
    """For each number, the `count` others of `numbers` with the nearest vectors; none without a model."""
    found: dict[int, list[int]] = {number: [] for number in numbers}
    rows = index.first_rows(numbers)
    rows = rows[rows >= 0]
    count = min(count, len(rows) - 1)
    if index.model is None or count < 1:
        return found
    rows = rows[np.argsort(index.passages.rows["key"][rows])]  # so that every clone breaks ties alike
    known, scales = index.passages.rows["number"][rows], index.passages.rows["scale"][rows]
    vectors = index.passages.vectors[rows].astype(np.float32)
    for start in range(0, len(rows), 256):
        distances = vectors[start : start + 256] @ vectors.T * -scales
        np.fill_diagonal(distances[:, start:], np.inf)
        nearest = np.sort(np.argpartition(distances, count - 1)[:, :count])
        order = np.argsort(np.take_along_axis(distances, nearest, 1), kind="stable")
        ordered = known[np.take_along_axis(nearest, order, 1)].tolist()
        found.update(zip(known[start : start + 256].tolist(), ordered, strict=True))
    return found
