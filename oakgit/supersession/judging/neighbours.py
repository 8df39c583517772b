"""Finds, in bulk, the earlier texts that share most of a text's words.

It uses no embedding model, because two clones may have different ones and must still agree.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from oakgit.index.words import Array
from oakgit.supersession.judging.tokens import SMALL
from oakgit.supersession.judging.vocabulary import meaning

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
    bags, holders = _numbered(texts)
    earlier = np.zeros(len(holders), np.int32)  # by word, how many of the texts so far have it
    held = np.zeros(len(holders), bool)
    for bag in bags:
        likeliest = _likeliest(bag, holders, earlier[bag])
        earlier[bag] += 1
        held[bag] = True
        close = []
        for at in likeliest:
            shared, total = 2 * int(np.count_nonzero(held[bags[at]])), len(bag) + len(bags[at])
            overlap = shared / total
            if overlap >= min_overlap or (overlap >= SHORT_OVERLAP and total - shared <= FEW_WORDS):
                close.append((at, overlap))
        held[bag] = False
        yield sorted(close, key=lambda pair: -pair[1])


def _numbered(texts: Sequence[str]) -> tuple[list[Array], list[Array]]:
    """Each text's words, numbered in the alphabet's order, and each word's texts."""
    worded = [tuple(_bag(text)) for text in texts]
    numbers = {word: number for number, word in enumerate(sorted(set(chain.from_iterable(worded))))}
    bags = [np.array(sorted(map(numbers.__getitem__, words)), np.intp) for words in worded]
    every = np.concatenate(bags) if bags else np.empty(0, np.intp)
    owners = np.repeat(np.arange(len(bags), dtype=np.int32), [len(bag) for bag in bags])
    return bags, np.split(owners[np.argsort(every, kind="stable")], np.cumsum(np.bincount(every))[:-1])


def _likeliest(bag: Array, holders: list[Array], counts: Array) -> list[int]:
    """The earlier texts that have most of a text's rare words. `counts` says how many have each word."""
    rarest = np.argsort(counts, kind="stable")[np.count_nonzero(counts == 0) :][:RARE_WORDS]
    lists, size = [], 0
    for word, count in zip(bag[rarest].tolist(), counts[rarest].tolist(), strict=True):
        if size < MAX_POSTINGS:
            lists.append(holders[word][: min(count, MAX_POSTINGS)])
            size += count
    if not lists:
        return []
    positions, shared = np.unique(np.concatenate(lists), return_counts=True)
    return list(positions[np.argsort(-shared.astype(np.int8), kind="stable")[:COMPARED]].tolist())


def standouts(close: list[tuple[int, float]]) -> list[int]:
    """The neighbours worth reading. In a long series of like notes, each is about its own thing."""
    least = min(1, close[CROWD // 2][1] + STANDS_OUT) if len(close) >= CROWD else 0
    return [at for at, overlap in close if overlap >= least][:KEPT]


def share_a_subject(title: str, other: str) -> bool:
    """Whether two titles have at least a few of their words in common."""
    one, two = _bag(title), _bag(other)
    return 2 * len(one & two) >= TITLE_OVERLAP * (len(one) + len(two))


def _bag(text: str) -> set[str]:
    return {key for key, _ in map(meaning, set(_WORD.findall(text.lower())) - SMALL)}
