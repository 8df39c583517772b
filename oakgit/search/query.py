"""What a query asks for: its words with their weights, and corrections of its misspellings."""

from functools import cache, partial
from itertools import pairwise
from math import log1p
from typing import NamedTuple

import numpy as np

from oakgit.errors import UsageError
from oakgit.index import keywords
from oakgit.index.analysis import stems
from oakgit.index.engine import SearchIndex
from oakgit.index.passages import Passages
from oakgit.index.words import CONTENT, RAREST, STOP, WHOLE, Array, Lexicon, rarity

MODES = ("hybrid", "keyword", "semantic", "rrf")
LONGEST_QUERY = 10_000
MOST_WORDS = 48  # of a long query, the most informative
MOST_CORRECTIONS = 3
GUESS_SHARE = 0.4


class Query(NamedTuple):
    words: Array
    """WORD rows, in order."""
    weights: Array
    """Each word's IDF."""
    terms: dict[str, float]
    """The stems that BM25 looks for, with their weights."""
    has_unknown_word: bool
    """Whether one of its words is in no passage at all."""

    @property
    def is_literal(self) -> bool:
        """Whether it is an identifier, or long enough that no text has it word for word by accident."""
        return len(self.words) >= 4 or bool(np.any(self.words["role"] == WHOLE))


def check(text: str, mode: str) -> None:
    if mode not in MODES:
        raise UsageError(f"There is no mode {mode!r}. Use one of {', '.join(MODES)}.")
    if not text.strip():
        raise UsageError("The query is empty. Say what to look for.")
    if len(text) > LONGEST_QUERY:
        raise UsageError(
            f"A query may have {LONGEST_QUERY:,} characters, and this has {len(text):,}. Shorten it."
        )


def parse(index: SearchIndex, text: str) -> Query:
    passages, lexicon = index.passages, Lexicon(index.model)
    frequency = cache(partial(keywords.frequency, passages))
    typed = lexicon.numbered(text)
    words, terms = lexicon.rows(), stems(lexicon.words)
    unknown = [at for at, term in enumerate(terms) if lexicon.roles[at] == CONTENT and not frequency(term)]

    corrected, guesses = {}, []
    for at in sorted(unknown, key=lambda at: -int(words["rank"][at]))[:MOST_CORRECTIONS]:
        spellings = _corrections(passages, lexicon.words[at]) or _splits(passages, lexicon.words[at])
        guesses += spellings
        # A word that the model knows may well be spelled right, so it stays.
        if spellings and (index.model is None or words["rank"][at] == RAREST):
            corrected[at] = lexicon.numbered(spellings[0])
    order = [number for at in typed for number in corrected.get(at, [at])]

    words, terms = lexicon.rows(), stems(lexicon.words)
    counts = np.array([frequency(term) for term in terms])
    weights = rarity(words, counts, passages.searcher.num_docs, by="software_rank")
    # A pasted log is full of ids that are rare and find nothing.
    usefulness = (weights * np.where(counts, 1, 0.5)).tolist()
    informative = sorted(dict.fromkeys(order), key=lambda at: -usefulness[at])[:MOST_WORDS]
    order = [at for at in order if at in informative][: 2 * MOST_WORDS]
    searched = [at for at in informative if lexicon.roles[at] != STOP] or informative

    # `log in` may be written `login`, and `scroll view` `ScrollView`.
    guesses += [lexicon.words[one] + lexicon.words[other] for one, other in pairwise(order)]
    weighted = {
        term: GUESS_SHARE * log1p((passages.searcher.num_docs + 1) / frequency(term))
        for term in stems(guess for guess in guesses if len(guess) > 3)
        if frequency(term)
    }
    weighted |= {terms[at]: float(weights[at]) for at in searched}
    return Query(words[order], weights[order], weighted, has_unknown_word=bool(unknown))


def _corrections(passages: Passages, word: str) -> list[str]:
    """Indexed words that are one typo away, the commonest first."""
    if not (4 <= len(word) <= 30 and word.isalpha()):
        return []
    letters = set("abcdefghijklmnopqrstuvwxyz")
    if not word.isascii():  # an alphabet's letters are neighbours in Unicode
        letters = {
            near for near in map(chr, range(ord(max(word)) - 32, ord(max(word)) + 32)) if near.islower()
        }
    edits = set()
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        edits |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        edits.update(head + letter + rest for letter in letters for rest in (tail, tail[1:]))
    spellings = sorted(edits)
    by_stem = dict(zip(stems(spellings), spellings, strict=True))
    return _commonest({spelling: keywords.frequency(passages, stem) for stem, spelling in by_stem.items()})


def _splits(passages: Passages, word: str) -> list[str]:
    """Pairs of indexed words that this one may run together."""
    pairs = [(word[:at], word[at:]) for at in range(3, len(word) - 2) if word.isalpha()]
    counts = {
        " ".join(pair): min(keywords.frequency(passages, stem) for stem in stems(pair)) for pair in pairs
    }
    return _commonest(counts)


def _commonest(counts: dict[str, int]) -> list[str]:
    return sorted(filter(counts.get, counts), key=lambda text: -counts[text])[:MOST_CORRECTIONS]
