"""Merging two versions of a record, field by field."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from oakgit.records import edit, read
from oakgit.records.model import STATUS_FIELDS, Record


@dataclass(frozen=True)
class MergedFields:
    text: str
    """Our file with their changes. Where the two clash, it keeps ours."""
    clashes: tuple[str, ...]
    """The fields that the two sides set differently, `title` and `body` among them."""
    notes: tuple[str, ...]
    """What was decided for the user."""


def merge(path: str, base: str | None, ours: str, theirs: str) -> MergedFields:
    """Apply to `ours` what `theirs` changed since `base`. Lists unite, and the later transition wins."""
    old, mine, other = (read.parse(path, text.encode()) for text in (base or "", ours, theirs))
    changes: dict[str, Any] = {}
    clashes, notes = [], []
    if _status_fields(other) not in (_status_fields(old), _status_fields(mine)):
        winner = other
        if _status_fields(mine) != _status_fields(old):
            loser, winner = sorted((mine, other), key=_transition_order)
            notes.append(f"the later transition won: {_outcome(winner)}, over {_outcome(loser)}")
        changes |= {name: getattr(winner, name) for name in STATUS_FIELDS}
    old_values, my_values, other_values = old.values, mine.values, other.values
    for name in my_values | other_values | old_values:
        before, left, right = old_values.get(name), my_values.get(name), other_values.get(name)
        if name in STATUS_FIELDS or right in (before, left):
            continue
        if left == before:
            changes[name] = right
        elif isinstance(left, tuple | list) and isinstance(right, tuple | list):
            changes[name] = _merge_lists(before or (), left, right)
        elif name in ("fingerprints", "names"):
            changes[name] = _merge_dicts(before or {}, left or {}, right or {})
        elif name == "confirmed":
            changes[name] = max(left, right, key=lambda when: (when and when.at) or "")
        else:
            clashes.append(name)
    changes = {name: value for name, value in changes.items() if value != my_values.get(name)}
    return MergedFields(edit.change(path, ours, changes), tuple(clashes), tuple(notes))


def _merge_lists(base: Sequence[Any], ours: Sequence[Any], theirs: Sequence[Any]) -> list[Any]:
    """What either side added, less what either removed."""
    kept = [item for item in ours if item in theirs or item not in base]
    return kept + [item for item in theirs if item not in ours and item not in base]


def _merge_dicts(base: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    kept = {anchor: mark for anchor, mark in ours.items() if anchor in theirs or anchor not in base}
    return kept | {anchor: mark for anchor, mark in theirs.items() if base.get(anchor) != mark}


def _status_fields(record: Record) -> list[object]:
    return [getattr(record, name) for name in STATUS_FIELDS]


def _outcome(record: Record) -> str:
    return f"{record.status} by {record.superseded_by}" if record.superseded_by else record.status


def _transition_order(record: Record) -> tuple[str, str]:
    """The time of its last status change, then its text, so that both clones break a tie the same way."""
    times = [step.at or "" for step in (record.resolved, record.reopened, record.moved) if step]
    return max(times, default=""), str(_status_fields(record))
