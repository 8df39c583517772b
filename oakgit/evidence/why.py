"""The decisions and gotchas behind a piece of code."""

from dataclasses import dataclass, replace

from oakgit.code.checkout import Checkout
from oakgit.elsewhere.combined import origin_of
from oakgit.errors import OakError
from oakgit.evidence.anchored import OPEN, Anchored, anchored, anchored_on_branches
from oakgit.mining.lookup import PastChange
from oakgit.mining.reading import read_history
from oakgit.records.adoption import caveat
from oakgit.records.anchors import Anchor
from oakgit.store.path_arguments import require_checkout, target
from oakgit.store.store import Store

_MOST_HISTORY = 8


@dataclass(frozen=True)
class Reason:
    id: str
    path: str
    title: str
    type: str
    status: str
    body: str
    author: str | None
    created: str | None
    anchor: str
    lines: tuple[int, int] | None
    """Where the anchored symbol or lines are now."""
    drift: str | None
    origin: str | None = None
    """The branch or worktree that has it, if this checkout doesn't."""
    caveat: str | None = None
    """Says that a decision may not be in force."""


@dataclass(frozen=True)
class Why:
    target: str
    symbol: str | None
    """The innermost definition around the line that was asked about."""
    results: tuple[Reason, ...]
    history: tuple[PastChange, ...] = ()
    """The reverts and fixes behind it."""


def why(store: Store, place: str, *, include_resolved: bool = False) -> Why:
    """What is recorded about `PATH`, `PATH:LINE` or `PATH#SYMBOL`, following code that has moved there."""
    require_checkout(store)
    asked = target(store, place)
    checkout = Checkout(store.repo)
    source = checkout.source(asked.path)
    symbol = asked.symbol
    if source and asked.lines:
        line = asked.lines[0]
        if not 1 <= line <= len(source.lines):
            raise OakError(f"{asked.path} has no line {line}: it has {len(source.lines)}.")
        symbol = around.symbol if (around := source.definition_at(line)) else None
    where = replace(OPEN, statuses=()) if include_resolved else OPEN
    found = anchored(store, [asked], where=where, follow=True) + anchored_on_branches(store, asked, where)
    if not (found or source or checkout.first(asked.path, Anchor(asked.path).matches)):
        raise OakError(f"There is no file {asked.path}, and no record is anchored to it. Check the spelling.")
    history = read_history(store).behind(asked)[:_MOST_HISTORY] if source else []
    return Why(str(asked), symbol, tuple(map(_reason, found)), tuple(history))


def _reason(found: Anchored) -> Reason:
    record = found.record
    return Reason(
        id=record.id,
        path=record.path,
        title=record.title,
        type=record.type,
        status=record.status,
        body=record.body,
        author=record.author,
        created=record.created,
        anchor=found.anchor,
        lines=found.lines,
        drift=found.drift.state if found.drift else None,
        origin=origin_of(record),
        caveat=caveat(record),
    )
