"""Merging two versions of a record, field by field."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from oakgit.records import edit, read
from oakgit.records.model import STANDING, Record


@dataclass(frozen=True)
class Merged:
    text: str
    """Our file with their changes. Where the two clash, it keeps ours."""
    clashes: tuple[str, ...]
    """The fields that the two sides set differently, `title` and `body` among them."""
    notes: tuple[str, ...]
    """What was decided for the user."""


def merge(path: str, base: str | None, ours: str, theirs: str) -> Merged:
    """Apply to `ours` what `theirs` changed since `base`. Lists unite, and the later transition wins."""
    old, mine, other = (read.parse(path, text.encode()) for text in (base or "", ours, theirs))
    was, have, want = old.values, mine.values, other.values
    changes: dict[str, Any] = {}
    clashes, notes = [], []
    if _status_fields(other) not in (_status_fields(old), _status_fields(mine)):
        winner = other
        if _status_fields(mine) != _status_fields(old):
            loser, winner = sorted(
                (mine, other), key=lambda side: (_moved_at(side), str(_status_fields(side)))
            )
            notes.append(f"the later transition won: {_outcome(winner)}, over {_outcome(loser)}")
        changes |= {name: getattr(winner, name) for name in STANDING}
    for name in have | want | was:
        before, left, right = was.get(name), have.get(name), want.get(name)
        if name in STANDING or right in (before, left):
            continue
        if left == before:
            changes[name] = right
        elif isinstance(left, tuple | list) and isinstance(right, tuple | list):
            changes[name] = _union(before or (), left, right)
        elif name in ("fingerprints", "names"):
            changes[name] = _by_anchor(before or {}, left or {}, right or {})
        elif name == "confirmed":
            changes[name] = max(left, right, key=lambda when: (when and when.at) or "")
        else:
            clashes.append(name)
    changes = {name: value for name, value in changes.items() if value != have.get(name)}
    return Merged(edit.change(path, ours, changes), tuple(clashes), tuple(notes))


def _union(base: Sequence[Any], ours: Sequence[Any], theirs: Sequence[Any]) -> list[Any]:
    """What either side added, less what either removed."""
    kept = [item for item in ours if item in theirs or item not in base]
    return kept + [item for item in theirs if item not in ours and item not in base]


def _by_anchor(base: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    kept = {anchor: mark for anchor, mark in ours.items() if anchor in theirs or anchor not in base}
    return kept | {anchor: mark for anchor, mark in theirs.items() if base.get(anchor) != mark}


def _status_fields(record: Record) -> list[object]:
    return [getattr(record, name) for name in STANDING]


def _outcome(record: Record) -> str:
    return f"{record.status} by {record.superseded_by}" if record.superseded_by else record.status


def _moved_at(record: Record) -> str:
    return max(
        (step.at or "" for step in (record.resolved, record.reopened, record.moved) if step), default=""
    )
