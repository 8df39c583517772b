"""What a search returns, and the piece of a text that shows why it matched."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from oakgit.prose import shorten

if TYPE_CHECKING:
    from oakgit.search.ranking import Ranked

SNIPPET_LENGTH = 200
_RULE = re.compile(r"\s*(?:(?:```|~~~).*|[-=*_|:\s]+)")  # a fence, a rule or a table's
_LINE_MARKS = re.compile(r"^[\s>]*(?:[-*+]\s+(?:\[[ xX]\]\s+)?|\|)?")
_CODE_BOLD_OR_LINK = re.compile(
    r"(`[^`]+`)|(?<!\S)\*\*([^*]+)(?<!\s)\*\*(?![\w/])|(?<!\w)!?\[([^\][]+)\]\([^()\s]+\)"
)


@dataclass(frozen=True)
class Hit:
    id: str
    path: str
    title: str
    type: str
    status: str
    score: float
    """Orders the hits of one search."""
    relevance: str
    """`high`, `medium` or `low`."""
    similarity: float
    """The figure behind `relevance`, from 0 to 1. It means the same for any query, store and model."""
    kind: str = "memory"
    snippet: str = ""
    section: str | None = None
    """The heading of the part that matched, in a long record."""
    symbol: str | None = None
    lines: tuple[int, int] | None = None
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    created: str | None = None
    drift: str | None = None
    """`changed` or `gone`, when the code that it is anchored to is no longer as it was."""
    repeats: int | None = None
    """How many other memories say the same, and so are left out."""
    pair: str | None = None
    """Says that a newer memory may replace this one, or that this is the newer."""
    caveat: str | None = None
    """Says that a decision is only proposed, was rejected, or may not have been adopted."""
    origin: str | None = None
    """Where it is from, if not from this checkout: a branch, a worktree, a repository or personal memory."""
    branch: str | None = None
    """The unmerged branch that holds it."""
    repo: str | None = None
    """The followed repository that holds it, or `personal`."""
    signals: dict[str, float] = field(default_factory=dict)
    """What each signal added to the score, when that was asked for."""


@dataclass(frozen=True)
class Results:
    strategy: str
    """`hybrid` when vectors took part, else `keyword`."""
    results: tuple[Hit, ...]


def hit(match: Ranked, **fields: Any) -> Hit:
    """A hit with the match's figures."""
    return Hit(
        score=match.score, relevance=match.label, similarity=match.relevance, signals=match.signals, **fields
    )


def snippet(text: str, query: str, length: int = SNIPPET_LENGTH) -> str:
    """About `length` characters on one line, from where most of the query's words come together."""
    flat = " ".join(unmarked(text).split())
    if len(flat) <= length:
        return flat
    best = densest(flat, query, length * 3 // 4)
    reach, start = best - length // 4, 0
    if reach > 0:  # begin with the sentence if it is near, else with a word
        sentence = flat.rfind(". ", reach, best)
        start = sentence + 2 if sentence >= 0 else flat.find(" ", reach, best) + 1 or best
    return "…" * (start > 0) + shorten(flat[start : start + 2 * length], length)


def unmarked(text: str) -> str:
    """Markdown as it reads: a heading becomes a label, and the marks of lists, links and bold text go."""
    if "# " in text:
        from oakgit.records.markdown import headings_as_labels

        text = headings_as_labels(text)
    lines = [
        _LINE_MARKS.sub("", line) for line in map(str.strip, text.splitlines()) if not _RULE.fullmatch(line)
    ]
    flat = " ".join(lines)
    return _CODE_BOLD_OR_LINK.sub(r"\1\2\3", flat) if "**" in flat or "](" in flat else flat


def densest(text: str, query: str, span: int = SNIPPET_LENGTH, sections: Sequence[int] = ()) -> int:
    """Where the most of the query's words begin to appear within `span` characters and within one section."""
    lowered = text.replace("İ", "i").lower()  # the one letter that grows, which would shift every place
    starts, words, read = [], [], 0
    present = [word for word in _word_starts(query) if word in lowered]
    places = [(at, -len(word), word) for word in present for at in _places(word, lowered)]
    for at, _, word in sorted(places):
        if at >= read:  # an identifier counts once, and not again for its parts
            starts.append(at)
            words.append(word)
            read = at + len(word)
    best, most = 0, 0
    for first, at in enumerate(starts):
        end = min([at + span, *(start for start in sections if start > at)]) if sections else at + span
        near = len(set(words[first : bisect_left(starts, end)]))
        if near > most:
            best, most = at, near
    return best


def _places(word: str, text: str) -> Iterator[int]:
    """Searching for each word is several times quicker than compiling and running `word_pattern`."""
    at, is_short = text.find(word), _is_short(word)
    while at >= 0:
        if not (at and is_short and (text[at - 1].isalnum() or text[at - 1] == "_")):
            yield at
        at = text.find(word, at + len(word))


def word_pattern(query: str) -> re.Pattern[str]:
    """Matches the start of each lower-case word that shares a stem with one of the query's."""
    choices = (r"\b" * _is_short(word) + re.escape(word) for word in reversed(_word_starts(query)))
    return re.compile("|".join(choices) or "(?!)")


def _is_short(word: str) -> bool:
    """Whether it would turn up inside other words by accident."""
    return len(word) < 4 and word.isascii()


@lru_cache(maxsize=4)
def _word_starts(query: str) -> list[str]:
    from oakgit.index.analysis import STOP_WORDS, analyse, stems  # loads Tantivy

    wanted = stems(word for word, _ in analyse(query[:500]) if word not in STOP_WORDS)
    # A stem is the start of its word, but for the `i` that stands for a final `y`.
    return sorted({stem.removesuffix("i") if len(stem) > 3 else stem for stem in wanted})
