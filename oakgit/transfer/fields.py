"""Turning another tool's fields into a record's, and keeping those that don't fit."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from oakgit import plainyaml
from oakgit.records import read
from oakgit.records.layout import SLOTS
from oakgit.records.model import Record

ORIGIN = "imported_from"
"""The header key that names a record's source."""
HASHES = "imported_as"
"""The header key with hashes of what the source said at the last import: see `apply.updating`."""

_CANONICAL = json.JSONEncoder(sort_keys=True, default=vars)
_RESERVED = {*SLOTS, "date", "body", "path", "kind", "extra", ORIGIN, HASHES}
# These mean the same in any tool, provided that their values are ones that oak would accept.
_COMMON = {"id", "type", "importance", "archived", "files", "context", "session", "agent"}


def to_record(theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> Record:
    """A record with the fields `ours` and `theirs`. One of theirs that doesn't fit becomes `source_*`."""
    fields = {name: value for name, value in ours.items() if value is not None}
    extra = dict(fields.pop("extra", {}))
    taken = set(map(plainyaml.normal, extra))
    for key, value in theirs.items():
        name = plainyaml.normal(key)
        if value in (None, "", [], {}) or not name:
            continue
        accepted = _accepted(name, value) if name in _COMMON else None
        if accepted is not None and fields.setdefault(name, accepted) == accepted:
            continue
        key = f"source_{name}" if name in _RESERVED else key
        while plainyaml.normal(key) in taken:
            key = f"source_{key}"
        taken.add(plainyaml.normal(key))
        extra[key] = value
    fields.setdefault("id", "")
    return Record(path="", title=fields.pop("title", ""), extra=extra, **fields)


def as_field(kind: str, name: str, value: Any) -> Any:
    """A value read as it would be from a header, where numbers and flags are text. Raises ValueError."""
    return read.READERS[kind][name](value if isinstance(value, list | dict) else str(value))


def _accepted(name: str, value: Any) -> Any:
    try:
        return as_field("memory", name, value)
    except ValueError:
        return None


def short_hash(value: object, length: int) -> str:
    """A hash that is the same on every machine."""
    return hashlib.sha256(_CANONICAL.encode(value).encode()).hexdigest()[:length]
