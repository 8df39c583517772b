"""Words as rows of numbers, and their vectors. Everything here depends on the word and the model alone."""

import zlib
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oakgit.index import common_words
from oakgit.index.analysis import analyse, is_stop_word, pieces, stems
from oakgit.index.model import Model

Array = NDArray[Any]

TOKENS_PER_WORD = 4
LETTERS_PER_TOKEN = 1.5
STEM_LETTERS = 5
CONTENT, STOP, WHOLE = range(3)
WORD = np.dtype(
    [
        ("head", "<u8"),  # its first 8 letters in an integer, for prefix matches such as `config`
        ("stem", "<u4"),  # a hash of it
        ("tokens", "<i4", TOKENS_PER_WORD),  # padded with -1, the table's row of zeros
        ("rank", "<u2"),  # its rough rank by frequency in English
        ("software_rank", "<u2"),  # and in writing about software
        ("length", "<f4"),  # of its vector; infinite if that has no meaning, which makes its cosines 0
        ("role", "<u4"),
    ]
)
RAREST = 30_000
PRIOR_TEXTS = 200


def describe(words: Sequence[str], roles: Sequence[int], model: Model | None) -> Array:
    """A WORD row for each word."""
    rows = np.zeros(len(words), WORD)
    stemmed = stems(words)
    rows["stem"] = [zlib.crc32(stem.encode()) for stem in stemmed]
    rows["role"] = roles
    heads = np.array(
        [word if word.isascii() and word.isalpha() and len(word) > 2 else "" for word in words], "S8"
    )
    rows["head"] = heads.view("<u8") * (rows["role"] == CONTENT)
    rows["tokens"] = -1
    if model is None:  # long words are the rare ones
        rows["rank"] = [min(RAREST, 4 * len(word) ** 4) for word in words]
    elif len(words):
        ids, offsets = model.tokenizer.tokenize(words)
        counts = np.diff(offsets)
        places = np.arange(TOKENS_PER_WORD)
        used = places < counts[:, None]
        rows["tokens"][used] = ids[(offsets[:-1, None].astype(int) + places)[used]]
        # A word that the model splits into letters, such as a hash or a Russian word, has no useful vector.
        is_ascii = np.array([word.isascii() for word in words])
        spelled = (counts * LETTERS_PER_TOKEN > [len(word) for word in words]) & ((counts > 1) | ~is_ascii)
        rows["length"] = np.where(spelled, np.inf, _lengths(word_vectors(rows, model)))
        for at in np.flatnonzero(spelled & ~is_ascii).tolist():  # the stemmer knows only English
            rows["stem"][at] = zlib.crc32(words[at][:STEM_LETTERS].encode())
        first = rows["tokens"][:, 0] - model.commonest
        # Single characters come before `the`, and a word of several tokens is rarer than any of one.
        rows["rank"] = np.where(counts == 1, np.where(first < 0, 100, np.minimum(first + 1, RAREST)), RAREST)
    rows["rank"][rows["role"] == STOP] = 1
    rows["software_rank"] = np.minimum(
        rows["rank"], [common_words.RANKS.get(stem, RAREST) for stem in stemmed]
    )
    return rows


def word_vectors(words: Array, model: Model) -> Array:
    """The sum of each word's token vectors. These are whole numbers, so that no sum depends on its order."""
    vectors: Array = model.table.take(words["tokens"].T, axis=0).sum(axis=0, dtype=np.int16)
    return vectors.astype(np.float32)


def unit(vectors: Array) -> Array:
    scaled: Array = vectors / _lengths(vectors)[..., None]
    return scaled


def _lengths(vectors: Array) -> Array:
    lengths: Array = np.maximum(np.sqrt(np.einsum("...i,...i", vectors, vectors)), 1e-9)
    return lengths


def distinct(numbers: Array, size: int) -> tuple[Array, Array]:
    """As `np.unique` with its inverse, but without sorting, for indexes into `size` things."""
    places = np.zeros(size, np.int32)
    places[numbers] = 1
    used = np.flatnonzero(places != 0)
    places[used] = np.arange(len(used))
    return used, places.take(numbers)


def is_among(values: Array, wanted: Array) -> Array:
    """As `np.isin`, which would spend a tenth of a search importing `numpy.ma`."""
    ordered = np.sort(wanted)
    found: Array = np.searchsorted(ordered, values, "right") > np.searchsorted(ordered, values)
    return found


class Lexicon(dict[str, list[int]]):
    """Numbers the words of many texts, analysing each piece of text only once."""

    def __init__(self, model: Model | None) -> None:
        self.model = model
        self.words: list[str] = []
        self.roles: list[int] = []
        self._numbers: dict[tuple[str, int], int] = {}
        self._rows = np.zeros(0, WORD)

    def numbered(self, text: str) -> list[int]:
        """The text's words in order, each identifier after its parts."""
        return list(chain.from_iterable(map(self.__getitem__, pieces(text))))

    def rows(self) -> Array:
        """The WORD row of each number given out so far."""
        if (known := len(self._rows)) < len(self.words):
            self._rows = np.append(self._rows, describe(self.words[known:], self.roles[known:], self.model))
        return self._rows

    def __missing__(self, piece: str) -> list[int]:
        numbers = self[piece] = []
        for word, is_whole in analyse(piece):
            role = WHOLE if is_whole else STOP if is_stop_word(word) else CONTENT
            numbers.append(number := self._numbers.setdefault((word, role), len(self.words)))
            if number == len(self.words):
                self.words.append(word)
                self.roles.append(role)
        return numbers


def text_vectors(texts: Sequence[Sequence[int]], words: Array, model: Model) -> Array:
    """A unit vector for each text, given as numbers of `words`. A repeated word counts by the square root."""
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    numbers = np.fromiter(chain.from_iterable(texts), np.int64, len(owners))
    content = words["role"][numbers] == CONTENT
    pairs, counts = np.unique(owners[content] << 32 | numbers[content], return_counts=True)
    used, places = distinct(pairs & 0xFFFFFFFF, len(words))
    vectors = word_vectors(words[used], model)
    weights = np.rint(2 * np.sqrt(counts) * rarity(words[used])[places]).astype(np.float32)
    ends = np.searchsorted(pairs >> 32, np.arange(len(texts) + 1)).tolist()
    sums = [weights[start:end] @ vectors[places[start:end]] for start, end in pairwise(ends)]
    return unit(np.array(sums))


def rarity(words: Array, counts: Array | int = 0, total: int = 0, *, by: str = "rank") -> Array:
    """Each word's IDF, given that `counts` of `total` texts hold it.

    A few records say nothing about which words are common, so the count starts from what Zipf's law expects
    of PRIOR_TEXTS texts. That keeps weights, and so relevance, alike in a store of five and one of 50,000.
    """
    expected = 1 / (1 + words[by] / 10)
    weights: Array = np.log1p((total + PRIOR_TEXTS) / (counts + PRIOR_TEXTS * expected + 0.5))
    return np.where(words["role"] == STOP, weights / 4, weights)
