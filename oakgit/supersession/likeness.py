"""How alike memories are, by the rare words, identifiers and anchors that they share.

It uses no embedding model, because two clones may have different ones and must write the same links.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from math import fsum, log1p, sqrt

import numpy as np

from oakgit.index import common_words
from oakgit.index.analysis import STOP_WORDS, analyse, stems
from oakgit.index.words import PRIOR_TEXTS, RAREST
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.supersession.judgement import claim

_SHORTLIST = 20
_MOST_POSTINGS = 1500  # bounds the work for one memory where a small vocabulary makes every word common

Terms = frozenset[str]


def terms(text: str) -> Terms:
    """The stems of a text's words, and of its identifiers both whole and in parts."""
    return frozenset().union(*map(_chunk_terms, text.split()))


@lru_cache(maxsize=100_000)
def _chunk_terms(chunk: str) -> list[str]:
    return stems(word for word, _ in analyse(chunk) if word not in STOP_WORDS)


class Likeness:
    """The cosine of two memories' terms, each weighted by how few of the store's `total` texts hold it."""

    def __init__(self, holders: Callable[[str], int], total: int) -> None:
        self.holders, self._total = holders, total
        self.weight = cache(self._weight)
        self._terms: dict[str, Terms] = {}
        self._size = cache(self.weigh)

    @classmethod
    def among(cls, records: Sequence[Record]) -> "Likeness":
        counts = Counter[str]()
        likeness = cls(counts.__getitem__, len(records))
        counts.update(chain.from_iterable(map(likeness.terms, records)))
        return likeness

    def _weight(self, term: str) -> float:
        """A term's IDF. A small store knows little, so the count starts from a guess: long words are rare."""
        rank = min(4 * len(term) ** 4, common_words.RANKS.get(term, RAREST))
        expected = PRIOR_TEXTS / (1 + rank / 10)
        return log1p((self._total + PRIOR_TEXTS) / (self.holders(term) + expected + 1))

    def weigh(self, some: Terms) -> float:
        return fsum(map(self.weight, some))

    def terms(self, record: Record) -> Terms:
        """An anchor is one term, so that sharing a file is never enough."""
        if record.id not in self._terms:
            anchors = (Anchor.parse(file).path.casefold() for file in record.files[:3])
            self._terms[record.id] = terms(claim(record)).union(anchors)
        return self._terms[record.id]

    def shared(self, one: Record, other: Record) -> Terms:
        return self.terms(one) & self.terms(other)

    def between(self, one: Record, other: Record) -> float:
        """From 0 to 1."""
        ours, theirs = self.terms(one), self.terms(other)
        shared = self.weigh(ours & theirs)
        return shared and round(shared / sqrt(self._size(ours) * self._size(theirs)), 3)

    def share_enough(self, one: Record, other: Record) -> bool:
        """One term in common is chance, however short the texts."""
        return len(self.shared(one, other)) >= min(2, len(self.terms(one)), len(self.terms(other)))


def earlier_neighbours(records: Sequence[Record], likeness: Likeness) -> Iterator[list[Record]]:
    """For each record, the earlier ones that have the most of its rare terms."""
    holders: dict[str, list[int]] = defaultdict(list)
    for position, record in enumerate(records):
        found: list[int] = []
        weights, counts = [], []
        for term in sorted(sorted(likeness.terms(record)), key=likeness.weight, reverse=True):
            if len(found) < _MOST_POSTINGS and (earlier := holders[term][:_MOST_POSTINGS]):
                found += earlier
                counts.append(len(earlier))
                weights.append(likeness.weight(term))
            holders[term].append(position)
        positions, places = np.unique(np.array(found, int), return_inverse=True)
        shared = np.bincount(places, np.repeat(weights, counts)) if found else np.zeros(0)
        yield [records[at] for at in positions[np.argsort(-shared, kind="stable")[:_SHORTLIST]].tolist()]
