"""Comparing a few words with a short text, without an index."""

from collections.abc import Callable

COVERAGE = 0.6
"""The share of a topic's words that a text must hold."""
_SHORTEST_ABBREVIATION = 4


def terms(text: str) -> set[str]:
    """The stems of a text's words and of its identifiers' parts, without stop words."""
    from oakgit.index.analysis import STOP_WORDS, analyse, stems

    return set(stems(word for word, whole in analyse(text) if not whole and word not in STOP_WORDS))


def coverage(topic: str) -> Callable[[str, str], float]:
    """Gives the share of the topic's words that a text and its tags hold, or 0 if that is too few.

    A tag may be short for a word, as `auth` is for `authentication`.
    """
    from oakgit.index.analysis import fold_accents

    wanted = terms(topic)
    starts = [term.removesuffix("i")[:_SHORTEST_ABBREVIATION] for term in wanted]

    def share(text: str, tags: str) -> float:
        # Stemming every title is slow, and nearly all are ruled out by how the words begin.
        plain = fold_accents(f"{text} {tags}").casefold()
        if not wanted or sum(start in plain for start in starts) < COVERAGE * len(wanted):
            return 0
        short = tuple(tag for tag in terms(tags) if len(tag) >= _SHORTEST_ABBREVIATION)
        said = terms(f"{text} {tags}")
        found = sum(term in said or term.startswith(short) for term in wanted) / len(wanted)
        return round(found, 3) if found >= COVERAGE else 0

    return share
