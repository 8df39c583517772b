"""What a search returns, and the piece of a text that shows why it matched."""

import re
from dataclasses import dataclass, field
from typing import Any

from oakgit.index.analysis import STOP_WORDS, analyse, stems
from oakgit.search.ranking import Match

SNIPPET_LENGTH = 200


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
    signals: dict[str, float] = field(default_factory=dict)
    """What each signal added to the score, when that was asked for."""


@dataclass(frozen=True)
class Results:
    strategy: str
    """`hybrid` when vectors and keywords took part, else `keyword` or `semantic`."""
    results: tuple[Hit, ...]


def hit(match: Match, **fields: Any) -> Hit:
    """A hit with the match's figures."""
    return Hit(
        score=match.score, relevance=match.label, similarity=match.relevance, signals=match.signals, **fields
    )


def snippet(text: str, query: str, length: int = SNIPPET_LENGTH) -> str:
    """About `length` characters on one line, from where most of the query's words come together."""
    flat = " ".join(text.split())
    if len(flat) <= length:
        return flat
    wanted = set(stems(word for word, _ in analyse(query[:500]) if word not in STOP_WORDS))
    lowered = flat.lower()
    # A stem is the start of its word, but for the `i` that stands for a final `y`.
    beginnings = [stem.removesuffix("i") or stem for stem in wanted]
    places = sorted(
        (found.start(), beginning)
        for beginning in beginnings
        for found, _ in zip(re.finditer(re.escape(beginning), lowered), range(8), strict=False)
        if len(beginning) > 3 or not lowered[found.start() - 1 : found.start()].isalpha()
    )
    best, most = 0, 0
    for first, (at, _) in enumerate(places):
        near = {word for place, word in places[first : first + 12] if place < at + length * 3 // 4}
        if len(near) > most:
            best, most = at, len(near)
    reach = best - length // 4
    start = 0 if reach <= 0 else flat.rfind(". ", reach, best) + 2
    if start == 1:
        start = flat.find(" ", reach, best) + 1 or best
    piece = flat[start : start + length]
    if start + length < len(flat):
        piece = (piece.rpartition(" ")[0] if " " in piece[length // 2 :] else piece) + "…"
    return "…" * (start > 0) + piece
