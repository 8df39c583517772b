"""Which memories are on the same subject as a new one. They are shown to the writer, and never linked.

An update changes most of what a memory says, but keeps its subject, which a memory names at its start. So
each word is matched with the most alike word of the other text, and early, rare words count the most. Words
are alike by how far they exceed the model's own chance level, so the same numbers hold for any model.
"""

import re
from math import log1p, log10

import numpy as np

from oakgit.index import keywords
from oakgit.index.analysis import stems
from oakgit.index.engine import SearchIndex
from oakgit.index.similarity import likeness
from oakgit.index.words import CONTENT, PRIOR_TEXTS, STOP, Array, Lexicon, distinct, rarity
from oakgit.search import signals
from oakgit.search.query import MOST_WORDS, Query

DEPTH = 30  # the passages that are compared: the best by keywords, and as many again by meaning
NEIGHBOURS = 10

# These were fitted to the benchmark's pairs with two models.
OLD_IN_NEW, NEW_IN_OLD, KEYWORDS = 0.5, 0.3, 0.2
ASKED = 0.31
"""By how much a memory's score must exceed what chance explains, for the writer to be asked.

Most new memories update nothing, so a lower bar would make most questions needless.
"""
PER_NEIGHBOUR = 0.3
"""Chance explains part of the tenth neighbour's score: where ten memories share a subject, it says little."""
LEAST_NEIGHBOUR, PER_STORE_SIZE = 0.1, 0.075
"""The least that score counts as, and what ten times the memories add, since some then match by chance."""
PER_LENGTH = 0.06
"""It explains this much more of a text with ten times the words."""
RUNNER_UP = 0.1
"""Once the writer is asked, a memory this near to the best is worth showing too."""

_AMOUNT = re.compile(r"(?<!\S)\d[\d.,]*(?<=\d) ?[a-z]+\b")
"""A number and its unit. That is what an update changes, and what unrelated memories share."""


def on_same_subject(index: SearchIndex, text: str, allowed: Array) -> list[int]:
    """The numbers of the likeliest memories among the `allowed` rows, best first. None may be likely."""
    query = _query(index, text)
    if not len(query.words):
        return []
    rows, bm25 = _shortlist(index, query, allowed)
    if not len(rows):
        return []
    old_in_new, new_in_old = _alignment(index, query, rows)
    shared = bm25 / np.sqrt(query.weights @ query.weights + 1)
    scores = OLD_IN_NEW * np.sqrt(old_in_new) + NEW_IN_OLD * np.sqrt(new_in_old) + KEYWORDS * np.sqrt(shared)

    best: dict[int, float] = {}  # a long memory has several passages
    for at in np.argsort(-scores, kind="stable"):
        best.setdefault(int(index.passages.rows["number"][rows[at]]), float(scores[at]))
    nearest = list(best.items())[:NEIGHBOURS]
    tenth = nearest[-1][1] if len(nearest) == NEIGHBOURS else 0
    tenth = max(tenth, LEAST_NEIGHBOUR + PER_STORE_SIZE * log10(np.count_nonzero(allowed)))
    needed = ASKED + PER_NEIGHBOUR * tenth + PER_LENGTH * log10(len(query.words))
    if (highest := nearest[0][1]) < needed:
        return []
    return [number for number, score in nearest if score >= min(needed, highest - RUNNER_UP)]


def _query(index: SearchIndex, text: str) -> Query:
    """The text's first distinct words, weighted from 0 to about 1. Unlike a search's, none is a typo."""
    lexicon, firsts = Lexicon(index.model), dict[str, int]()
    numbers = lexicon.numbered(_AMOUNT.sub(" ", text))
    numbers = [number for number in numbers if lexicon.roles[number] != STOP]
    for number, stem in zip(numbers, stems(lexicon.words[number] for number in numbers), strict=True):
        firsts.setdefault(stem, number)
    terms, total = list(firsts)[:MOST_WORDS], index.passages.searcher.num_docs
    words = lexicon.rows()[[firsts[term] for term in terms]]
    counts = np.array([keywords.frequency(index.passages, term) for term in terms])
    weights = rarity(words, counts, total, by="software_rank") / log1p(total + PRIOR_TEXTS) * _naming(words)
    return Query(words, weights, dict(zip(terms, weights.tolist(), strict=True)), has_unknown_word=False)


def _shortlist(index: SearchIndex, query: Query, allowed: Array) -> tuple[Array, Array]:
    """The rows to compare, and their BM25."""
    passages, cosines = index.passages, signals.cosines(index, query)
    by_meaning = keywords.top(passages, np.flatnonzero(allowed), cosines[allowed], DEPTH)
    scored, bm25 = keywords.candidates(passages, query.terms, allowed, DEPTH, also=by_meaning)
    by_keywords = keywords.top(passages, scored, bm25, DEPTH)
    rows = distinct(np.concatenate([by_keywords, by_meaning]), len(allowed))[0]
    return rows, bm25[np.searchsorted(scored, rows)]


def _alignment(index: SearchIndex, query: Query, rows: Array) -> tuple[Array, Array]:
    """From 0 to 1 for each row: how much of its start the new text has, and how much of that text it has."""
    passages = index.passages
    lengths = np.minimum(passages.rows["lengths"][rows].sum(axis=1), signals.LONGEST_PASSAGE)
    numbers, owners, _ = passages.read(rows, lengths)
    words = passages.words.take(numbers)
    # Only a word's first use counts, since a body often repeats its title.
    firsts = np.sort(np.unique(owners << 32 | words["stem"], return_index=True)[1])
    words, owners = words[firsts], owners[firsts]
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    earlier = np.cumsum(words["role"] != STOP) - (words["role"] != STOP)
    old_places, new_places = earlier - earlier[starts][owners], np.arange(len(query.words))[:, None]
    alike = likeness(query.words, words, index.model) * (words["role"] != STOP)

    # A word that is rare in the store may be an everyday one, so its rarity in the language counts too.
    old_weights = np.sqrt(_specific(words)) * _naming(words) / (1 + old_places / 10)
    new_weights = query.weights * _specific(query.words)
    in_new = (alike / (1 + new_places / 16)).max(axis=0)
    in_old = np.maximum.reduceat(alike / (1 + old_places / 40), starts, axis=1)
    return (
        np.bincount(owners, in_new * old_weights) / (np.bincount(owners, old_weights) + 0.01),
        new_weights @ in_old / (new_weights.sum() + 3),  # so that a few words aren't matched whole by chance
    )


def _specific(words: Array) -> Array:
    """From 0 to about 1, each word's rarity in writing about software. An identifier counts by its parts."""
    return np.where(words["role"] == CONTENT, rarity(words, by="software_rank") / 6, 0)


def _naming(words: Array) -> Array:
    """Half for what is no plain word: a number, an id or a letter or two seldom names a subject."""
    return np.where(words["head"] == 0, 0.5, 1)
