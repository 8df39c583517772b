"""The reverts and fixes behind some code, or behind what a change does to it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from oakgit.code.checkout import Checkout
from oakgit.code.definitions import Definition
from oakgit.code.selection import role
from oakgit.code.source import Source
from oakgit.mining import matching
from oakgit.mining.matching import NEAR, Mined, Text
from oakgit.parsing import local_day
from oakgit.records.anchors import Anchor

if TYPE_CHECKING:
    from oakgit.mining.matching import Rows

_SHORT_FUNCTION = 10


@dataclass(frozen=True)
class PastChange:
    commit: str
    kind: str
    """`revert` or `fix`."""
    subject: str
    reason: str
    """What the message's body says. Only a revert that is undone may have none."""
    author: str
    at: str
    path: str
    lines: tuple[int, int]
    """Where its code is now."""
    symbol: str | None
    undone: bool = False
    """Whether the change under review takes it back."""

    @property
    def short_id(self) -> str:
        return self.commit[:10]

    @property
    def note_id(self) -> str:
        return matching.note_id(self.commit, self.undone)

    @property
    def anchor(self) -> str:
        return str(Anchor(self.path, self.symbol) if self.symbol else Anchor(self.path, lines=self.lines))

    @property
    def label(self) -> str:
        label = f"{self.kind} {self.short_id} of {self.anchor}, {local_day(self.at)}"
        return f"{label} ({self.warning})" if self.undone else label

    @property
    def text(self) -> str:
        return f"{self.subject} — {self.reason}" if self.reason else self.subject

    @property
    def warning(self) -> str:
        """What to tell a change that has `undone` it."""
        return "this undoes a fix" if self.kind == "fix" else "this brings back a change that was reverted"


def behind(rows: Rows, checkout: Checkout, place: Anchor) -> list[PastChange]:
    """What history says of a file, a symbol or some lines, which stand for the function around them."""
    source = checkout.source(place.path)
    if source is None or source.binary:
        return []
    text = Text(source.lines)
    found = ranked(
        _past(mined, source, span)
        for mined in matching.candidates(rows, source.path, text.keys)
        for span in _standing(mined, checkout, source, text)
    )
    if place.symbol:
        spans = [(each.top, each.end) for each in source.find(place.symbol)]
        found = [each for each in found if any(_distance(each.lines, span) <= 0 for span in spans)]
    elif lines := place.lines:
        around = _around(source, lines)
        inside = around is not None and around.kind == "function"
        span = (around.top, around.end) if around and inside else lines
        found = [each for each in found if _distance(each.lines, span) <= 0]
        found.sort(key=lambda each: max(_distance(each.lines, lines), 0))
    return once_each(_unrecorded(rows, found))


def in_change(rows: Rows, checkout: Checkout, before: Source, after: Source) -> list[PastChange]:
    """The commits that a change to a file undoes, then those whose code it changes."""
    if before.binary or after.binary:
        return []
    old, new = matching.differing(before.lines, after.lines)
    found = []
    for mined in matching.candidates(rows, before.path, old.keys + new.keys):
        taken_back = list(matching.undone(mined, before.path, old, new))
        own = [hunk for hunk in mined["hunks"] if hunk["path"] == before.path]
        # One small hunk of a large revert may come back by chance.
        if taken_back and (any(hunk["explains"] for hunk, _ in taken_back) or 2 * len(taken_back) > len(own)):
            found.append(_past(mined, after, taken_back[0][1], undone=True))
        for first, last in _standing(mined, checkout, before, old):
            if not new.keeps(old, *_reach(before, first, last)):
                found.append(_past(mined, before, (first, last)))
    return once_each(ranked(_unrecorded(rows, found)))


def _unrecorded(rows: Rows, found: list[PastChange]) -> list[PastChange]:
    """Without the commits that a memory on the same file cites, since that says it better."""
    citing = "SELECT 1 FROM anchors JOIN documents USING (number) WHERE path = ? AND instr(json, ?)"
    return [each for each in found if each.undone or not rows(citing, [each.path, each.commit[:7]])]


def _reach(source: Source, first: int, last: int) -> tuple[int, int]:
    """The lines that a commit's own bear on: in a short function, also those near them."""
    around = _around(source, (first, last))
    if around is None or around.kind != "function" or around.end - around.start >= _SHORT_FUNCTION:
        return first, last
    return max(first - NEAR, around.start), min(last + NEAR, around.end)


def once_each(found: Iterable[PastChange]) -> list[PastChange]:
    """The first of each commit. A rebased or reworded copy has the same author and time."""
    firsts: dict[str, PastChange] = {}
    copies: dict[tuple[object, ...], PastChange] = {}
    for each in found:
        if copies.setdefault((each.author, each.at, each.kind, each.path, each.lines), each) is each:
            firsts.setdefault(each.commit, each)
    return list(firsts.values())


def ranked(found: Iterable[PastChange]) -> list[PastChange]:
    """What is undone comes first, then reverts, then the newest."""
    return sorted(found, key=lambda each: (each.undone, each.kind == "revert", each.at), reverse=True)


def _standing(mined: Mined, checkout: Checkout, source: Source, text: Text) -> Iterator[tuple[int, int]]:
    for hunk, span in matching.standing(mined, source.path, text):
        origin = checkout.source(hunk["path"]) if hunk["path"] != source.path else None
        if origin and Text(origin.lines).find(hunk["after"], hunk["before"]):
            continue  # this is similar code, and not the same code moved
        if around := _around(source, span):
            if role(around.symbol.replace(".", "/")) != "test":  # Rust keeps tests in the source file
                yield span
        elif mined["kind"] == "revert" or not source.definitions:  # else a fix's imports would be told
            yield span


def _past(mined: Mined, source: Source, span: tuple[int, int], *, undone: bool = False) -> PastChange:
    facts = {name: value for name, value in mined.items() if name != "hunks"}
    symbol = around.symbol if (around := _around(source, span)) else None
    return PastChange(**facts, path=source.path, lines=span, symbol=symbol, undone=undone)


def _around(source: Source, span: tuple[int, int]) -> Definition | None:
    """The innermost definition that holds the first of some lines, or else the last."""
    holding = (each for line in span for each in source.definitions[::-1] if each.top <= line <= each.end)
    return next(holding, None)


def _distance(one: tuple[int, int], other: tuple[int, int]) -> int:
    return max(one[0], other[0]) - min(one[1], other[1])
