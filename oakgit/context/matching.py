"""Matching a long text, such as a task or a command's output, against the memories.

Search compares a query with a memory word by word. A task says far more than any one memory does, so here
the measure is the weight of the words that they share, against the weight of the whole task.
"""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from oakgit.index import keywords
from oakgit.index.analysis import stems
from oakgit.index.engine import SearchIndex
from oakgit.index.passages import TITLE
from oakgit.index.words import CONTENT, STOP, WHOLE, Array, Lexicon, is_among, rarity, text_vectors
from oakgit.records.model import Record

_MOST_TERMS = 64
_HEADLINE, _MEANING = 0.4, 0.3  # beside 1 for the words of the whole text
_HEADLINE_CHARACTERS = 200
_TYPICAL_WEIGHT = 5
_OPENING_WORDS = 16
_UNCOMMON, _RARE = 500, 12_000  # by rank in the language

_ERROR_WEIGHT = 8.0  # about two uncommon words
_ERROR_SHARE = 0.6
_PATH_OR_NUMBER = r"\S*[/\\]\S*|\S+\.\w{1,4}:\d\S*|\b\d\w*"


@dataclass(frozen=True)
class Overlap:
    number: int
    part: int
    fit: float
    """How much of the text the passage shares. It means the same for any text, store and model."""
    opening_share: float
    """How much of the passage's title, or first words, the text has, from 0 to 1."""
    score: float
    """Orders the passages of one text, from 1 down."""


class TaskText:
    """A text's stems, each with how much finding it would tell."""

    def __init__(self, index: SearchIndex, text: str) -> None:
        self.index, self._lexicon = index, Lexicon(index.model)
        self._typed = self._lexicon.numbered(text)
        self._headline = self._lexicon.numbered(text.strip().partition("\n")[0][:_HEADLINE_CHARACTERS])
        self._words, self._stems = self._lexicon.rows(), stems(self._lexicon.words)
        self._holders = np.array([keywords.frequency(index.passages, stem) for stem in self._stems], int)
        total = index.passages.searcher.num_docs
        self._weights = rarity(self._words, self._holders, total, by="software_rank")
        self.weights: dict[str, float] = dict(zip(self._stems, self._weights.tolist(), strict=True))
        self._is_content = self._words["role"] == CONTENT
        self.length = int(self._is_content.sum())
        """How many different words it has, apart from stop words."""

    def subjects(self) -> tuple[int, int]:
        """How many of the words that it shares with the index are uncommon, and how many are rare."""
        ranks = self._words["software_rank"][self._is_content & (self._holders > 0)]
        return int(np.sum(ranks > _UNCOMMON)), int(np.sum(ranks > _RARE))

    def identifiers_known(self) -> list[bool]:
        """For each of its identifiers and file names, whether the index has it."""
        return [bool(count) for count in self._holders[self._words["role"] == WHOLE]]

    def overlaps(self, allowed: Array, count: int) -> list[Overlap]:
        """The best passage of each of the `count` best records among the `allowed` numbers."""
        passages = self.index.passages
        terms, norm = self._terms(self._typed)
        if not terms:
            return []
        rows, shared = keywords.candidates(passages, terms, passages.among(allowed), count, np.zeros(0, int))
        best = keywords.top(passages, rows, shared, count)
        if not len(best):
            return []
        shared = shared[np.searchsorted(rows, best)]
        # People say what they want first, and then add background, logs and links.
        headline = keywords.scores(passages, self._terms(self._headline)[0], best)
        scores = _scaled(shared) + _HEADLINE * _scaled(headline) + _MEANING * _scaled(self._closeness(best))
        shares = self._opening_shares(best)
        found: dict[int, Overlap] = {}
        for at in np.argsort(-scores, kind="stable").tolist():
            number, part = (int(passages.rows[name][best[at]]) for name in ("number", "part"))
            fit = float(shared[at]) / norm / _TYPICAL_WEIGHT
            found.setdefault(
                number, Overlap(number, part, fit, float(shares[at]), float(scores[at] / scores.max()))
            )
        return list(found.values())

    def _terms(self, numbers: list[int]) -> tuple[dict[str, float], float]:
        """The most telling stems that the index has, weighted as in a TF-IDF cosine, and the text's norm."""
        counts = Counter(at for at in numbers if self._lexicon.roles[at] != STOP)
        terms: dict[str, float] = {}
        squares = 0.0
        for at, count in counts.items():
            weight = float(self._weights[at])
            squares += count * weight**2
            if self._holders[at]:
                terms[self._stems[at]] = max(terms.get(self._stems[at], 0), count**0.5 * weight**2)
        return dict(sorted(terms.items(), key=lambda item: -item[1])[:_MOST_TERMS]), squares**0.5

    def _opening_shares(self, rows: Array) -> Array:
        passages = self.index.passages
        lengths = passages.rows["lengths"][rows]
        numbers, owners, _ = passages.read(
            rows, np.clip(lengths[:, TITLE], _OPENING_WORDS, lengths.sum(axis=1))
        )
        words = passages.words.take(numbers)
        weights = rarity(words, by="software_rank") * (words["role"] == CONTENT)
        shared = weights * is_among(words["stem"], self._words["stem"])
        # One more word, which the text lacks, keeps a very short title from being matched by accident.
        whole = np.bincount(owners, weights, len(rows)) + _TYPICAL_WEIGHT
        shares: Array = np.bincount(owners, shared, len(rows)) / whole
        return shares

    def _closeness(self, rows: Array) -> Array:
        """How much closer in meaning a row is than the furthest of them, so that no model's scale shows."""
        passages = self.index.passages
        if not self.index.model:
            return np.zeros(len(rows))
        vector = text_vectors([self._typed], self._words, self.index.model)[0]
        cosines: Array = passages.vectors[rows].astype(np.float32) @ vector * passages.rows["scale"][rows]
        cosines -= cosines.min()
        return cosines


def _scaled(values: Array) -> Array:
    scaled: Array = values / max(values.max(), 1e-9)
    return scaled


class ErrorText(TaskText):
    """What a failed command printed, less the paths and numbers that differ from one time to the next."""

    def __init__(self, index: SearchIndex, output: str) -> None:
        plain = re.sub(_PATH_OR_NUMBER, " ", output)
        super().__init__(index, plain)
        self._lines = [words for line in dict.fromkeys(plain.splitlines()) if (words := _words(line))]

    def described_by(self, record: Record) -> float:
        """The weight of the most that a memory has of any one line, or 0 if it describes none.

        Any memory may quote three or more words of a line. One about a failure need only have most of them.
        """
        said = _words(f"{record.text} {record.context or ''}")
        known, triples = set(said), set(zip(said, said[1:], said[2:], strict=False))
        best = 0.0
        for line in self._lines:
            runs = (run for run in zip(line, line[1:], line[2:], strict=False) if run in triples)
            quoted = {word for run in runs for word in run}
            # Most of a line word for word is no accident, even in common words.
            best = max(
                best, self._weight(quoted) * (2 if len(quoted) >= _ERROR_SHARE * len(set(line)) else 1)
            )
            shared = self._weight(known.intersection(line))
            if record.type in ("gotcha", "bug_fix") and shared >= _ERROR_SHARE * self._weight(set(line)):
                best = max(best, shared)
        return best if best >= _ERROR_WEIGHT else 0

    def _weight(self, words: set[str]) -> float:
        return sum(self.weights.get(word, 0) for word in words)


def _words(text: str) -> list[str]:
    """The stems of a text's words, with each identifier as one word."""
    return stems(re.findall(r"[^\W_]+", re.sub(_PATH_OR_NUMBER, " ", text).replace("_", "").casefold()))
