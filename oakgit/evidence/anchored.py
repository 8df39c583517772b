"""From code to knowledge: the records that are anchored to a file, a symbol or a line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from oakgit.code.checkout import Checkout
from oakgit.code.source import Lines
from oakgit.elsewhere.combined import combined
from oakgit.errors import UsageError
from oakgit.evidence.drift import Drift, drift_of
from oakgit.evidence.locations import Location, locations
from oakgit.evidence.moves import moved_to
from oakgit.evidence.references import anchor_references_in
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.store.filters import Filter
from oakgit.store.store import Store

OPEN = Filter(kinds=("memory", "plan", "source"))
_TYPE_ORDER = ("gotcha", "decision", "trade_off", "bug_fix")


@dataclass(frozen=True)
class Anchored:
    record: Record
    anchor: str
    lines: Lines | None
    """Where the anchored symbol or lines are now. None for a whole file, a folder or a glob."""
    drift: Drift | None


def anchored(
    store: Store, targets: Sequence[Anchor], *, where: Filter = OPEN, follow: bool = False
) -> list[Anchored]:
    """The records anchored to some files, symbols or lines: gotchas and decisions first, then the most exact.

    Code that moved here is known once its records have been checked for drift. `follow` checks them first.
    """
    catalog, checkout = store.catalog(), Checkout(store.repo)
    paths = [target.path for target in targets]
    arrived = moved_to(store, paths, where, check=follow) if paths else {}
    refs = anchor_references_in(catalog, replace(where, files=tuple(paths))) if paths else []
    spans = [(target.path, _span(checkout, target)) for target in targets]
    best: dict[str, tuple[tuple[int, int], str, Lines | None]] = {}
    for ref, location in locations(store, [*refs, *arrived]).items():
        anchor = Anchor.parse(ref.anchor)
        lines = location.lines if anchor.symbol or anchor.lines else None
        if (ref in arrived and not (anchor.symbol or anchor.lines)) or any(
            _points_at(anchor, location, lines, path, span) for path, span in spans
        ):
            # The fewest lines first, then a whole file, then a folder or a glob.
            breadth = (0, lines[1] - lines[0]) if lines else (1 if location.lines else 2, 0)
            if ref.id not in best or breadth < best[ref.id][0]:
                best[ref.id] = (breadth, ref.anchor, lines)
    records = list(catalog.by_id(best).values())
    records.sort(key=lambda record: (urgency(record), best[record.id][0], -record.importance, record.id))
    drifts = drift_of(store, records)
    return [Anchored(record, *best[record.id][1:], drifts.get(record.id)) for record in records]


def anchored_on_branches(store: Store, target: Anchor, where: Filter) -> list[Anchored]:
    """The same for unmerged branches and other worktrees. Their lines differ, so only the file counts."""
    found = []
    for record in combined(store).on_branches(replace(where, files=(target.path,))):
        matching = (text for text in record.files if Anchor.parse(text).matches(target.path))
        found.append(Anchored(record, next(matching, record.files[0]), None, None))
    return found


def urgency(record: Record) -> int:
    """Sorts gotchas first, then decisions."""
    return _TYPE_ORDER.index(record.type) if record.type in _TYPE_ORDER else len(_TYPE_ORDER)


def _span(checkout: Checkout, target: Anchor) -> Lines | None:
    if not target.symbol or not (source := checkout.source(target.path)):
        return target.lines
    if found := source.find(target.symbol):
        return found[0].start, found[-1].end
    raise UsageError(f"{target.path} defines no {target.symbol}. Check the spelling, or name a line instead.")


def _points_at(
    anchor: Anchor, location: Location, lines: Lines | None, path: str, span: Lines | None
) -> bool:
    here = Anchor(path).matches(location.path) and location.lines is not None  # `path` may be a folder
    if lines:
        return here and (span is None or (lines[0] <= span[1] and span[0] <= lines[1]))
    if span and (anchor.symbol or anchor.lines):
        return False
    return here or anchor.matches(path) or Anchor(path).matches(anchor.path)
