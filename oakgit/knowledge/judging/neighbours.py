"""Finds, in bulk, the earlier texts that share most of a text's words.

It uses no embedding model, because two clones may have different ones and must still agree.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from oakgit.knowledge.judging.tokens import SMALL
from oakgit.knowledge.judging.vocabulary import meaning

RARE_WORDS = 12
MAX_POSTINGS = 4000
"""Bounds the work for one text where a small vocabulary makes every word common."""
COMPARED = 8
KEPT = 3
SHORT_OVERLAP, FEW_WORDS = 0.4, 6
"""Short texts share less, and are close all the same if only a few words differ."""
TITLE_OVERLAP = 0.25
CROWD = 6
STANDS_OUT = 0.08

_WORD = re.compile(r"\w+")


def earlier_neighbours(texts: Sequence[str], min_overlap: float) -> Iterator[list[tuple[int, float]]]:
    """For each text, the positions of the few earlier ones most like it, and their share of words."""
    bags = [_bag(text) for text in texts]
    holders: dict[str, list[int]] = defaultdict(list)
    for position, bag in enumerate(bags):
        for word in bag:
            holders[word].append(position)
    postings = {
        word: np.array(positions, np.int32) for word, positions in holders.items() if len(positions) > 1
    }
    earlier: dict[str, int] = defaultdict(int)
    for bag in bags:
        lists, size = [], 0
        for count, word in sorted((earlier[word], word) for word in bag if earlier[word])[:RARE_WORDS]:
            if size < MAX_POSTINGS:
                lists.append(postings[word][: min(count, MAX_POSTINGS)])
                size += count
        for word in bag:
            earlier[word] += 1
        if not lists:
            yield []
            continue
        positions, counts = np.unique(np.concatenate(lists), return_counts=True)
        likeliest = positions[np.argsort(-counts.astype(np.int8), kind="stable")[:COMPARED]].tolist()
        overlaps = [(at, 2 * len(bag & bags[at]) / (len(bag) + len(bags[at]))) for at in likeliest]
        close = [
            pair
            for pair in overlaps
            if pair[1] >= min_overlap or (pair[1] >= SHORT_OVERLAP and len(bag ^ bags[pair[0]]) <= FEW_WORDS)
        ]
        yield sorted(close, key=lambda pair: -pair[1])


def standouts(close: list[tuple[int, float]]) -> list[int]:
    """The neighbours worth reading. In a long series of like notes, each is about its own thing."""
    least = min(1, close[CROWD // 2][1] + STANDS_OUT) if len(close) >= CROWD else 0
    return [at for at, overlap in close if overlap >= least][:KEPT]


def share_a_subject(title: str, other: str) -> bool:
    """Whether two titles have at least a few of their words in common."""
    one, two = _bag(title), _bag(other)
    return 2 * len(one & two) >= TITLE_OVERLAP * (len(one) + len(two))


def _bag(text: str) -> frozenset[str]:
    return frozenset(meaning(word)[0] for word in set(_WORD.findall(text.lower())) - SMALL)
