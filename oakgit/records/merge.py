"""Merging two versions of a record, field by field."""

from dataclasses import dataclass, fields
from typing import Any

from oakgit.records import edit, read
from oakgit.records.model import Record

# These say one thing between them, so they come from one side together.
_STANDING = ("status", "resolved", "reopened", "moved", "superseded_by")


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
    was, have, want = _values(old), _values(mine), _values(other)
    changes: dict[str, Any] = {}
    clashes, notes = [], []
    if _standing(other) not in (_standing(old), _standing(mine)):
        contested = _standing(mine) != _standing(old)
        winner = (
            max(mine, other, key=lambda side: (_moved_at(side), str(_standing(side)))) if contested else other
        )
        if contested:
            loser = mine if winner is other else other
            notes.append(f"the later transition won: {winner.status}, over {loser.status}")
        changes |= {name: getattr(winner, name) for name in _STANDING}
    for name in have | want | was:
        before, left, right = was.get(name), have.get(name), want.get(name)
        if name in _STANDING or right in (before, left):
            continue
        if left == before:
            changes[name] = right
        elif isinstance(left, tuple | list) and isinstance(right, tuple | list):
            dropped = [item for item in before or () if item not in right]
            added = [item for item in right if item not in left and item not in (before or ())]
            changes[name] = [item for item in left if item not in dropped] + added
        elif name == "fingerprints":
            fresh = {
                anchor: mark
                for anchor, mark in other.fingerprints.items()
                if old.fingerprints.get(anchor) != mark
            }
            dropped = list(old.fingerprints.keys() - other.fingerprints.keys())
            changes[name] = {
                key: mark for key, mark in (mine.fingerprints | fresh).items() if key not in dropped
            }
        elif name == "confirmed":
            changes[name] = max(left, right, key=lambda when: (when and when.at) or "")
        else:
            clashes.append(name)
    changes = {name: value for name, value in changes.items() if value != have.get(name)}
    return Merged(edit.change(path, ours, changes), tuple(clashes), tuple(notes))


def _values(record: Record) -> dict[str, Any]:
    return record.extra | {
        part.name: getattr(record, part.name) for part in fields(record) if part.name != "extra"
    }


def _standing(record: Record) -> list[object]:
    return [getattr(record, name) for name in _STANDING]


def _moved_at(record: Record) -> str:
    return max(
        (step.at or "" for step in (record.resolved, record.reopened, record.moved) if step), default=""
    )
