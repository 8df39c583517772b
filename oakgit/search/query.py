"""What a query asks for: its words with their weights, and what its misspellings meant."""

import string
from dataclasses import dataclass

import numpy as np

from oakgit.errors import UsageError
from oakgit.index import keywords
from oakgit.index.analysis import stems
from oakgit.index.engine import SearchIndex
from oakgit.index.words import CONTENT, RAREST, STOP, WHOLE, Array, Lexicon, describe, rarity

MODES = ("hybrid", "keyword", "semantic", "rrf")
LONGEST_QUERY = 10_000
MOST_WORDS = 48  # of a long query, the most telling
MOST_CORRECTIONS = 3
GUESS_SHARE = 0.3


@dataclass(frozen=True)
class Query:
    words: Array
    """WORD rows, in order."""
    weights: Array
    """How much finding each word would tell."""
    terms: dict[str, float]
    """The stems that BM25 looks for, with their weights."""
    unheard: bool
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
    lexicon = Lexicon(index.model)
    order = np.array(lexicon.numbered(text), int)
    words, terms = lexicon.rows(), stems(lexicon.words)
    counts = np.array([keywords.frequency(index.passages, term) for term in terms], int)

    guesses = []
    unknown = np.flatnonzero((counts == 0) & (words["role"] == CONTENT))
    for at in sorted(unknown, key=lambda at: -int(words["rank"][at]))[:MOST_CORRECTIONS]:
        count, word, term = _correction(index, lexicon.words[at])
        if count and (words["rank"][at] == RAREST or index.model is None):
            words[at], terms[at], counts[at] = describe([word], [CONTENT], index.model)[0], term, count
        elif count:  # it is a word in its own right, and may well be what was meant
            guesses.append((term, at))

    weights = rarity(words, counts, index.passages.searcher.num_docs)
    telling = np.argsort(-weights, kind="stable")[:MOST_WORDS]
    order = order[np.isin(order, telling)][: 2 * MOST_WORDS]
    searched = [at for at in telling if words["role"][at] != STOP] or telling
    weighted = {term: GUESS_SHARE * float(weights[at]) for term, at in guesses}
    weighted |= {terms[at]: float(weights[at]) for at in searched}
    return Query(words[order], weights[order], weighted, unheard=bool(len(unknown)))


def _correction(index: SearchIndex, word: str) -> tuple[int, str, str]:
    """The commonest indexed word one slip away: how many passages hold it, itself and its stem."""
    if not (4 <= len(word) <= 30 and word.isalpha()):
        return 0, word, word
    letters = set(string.ascii_lowercase)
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
    is_indexed = index.passages.searcher.doc_freq
    found = [stem for stem in by_stem if is_indexed("text", stem)]
    return max(
        ((keywords.frequency(index.passages, stem), by_stem[stem], stem) for stem in found),
        default=(0, "", ""),
    )
