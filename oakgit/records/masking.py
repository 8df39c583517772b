"""A record as oak may hand it on. Oak masks what it writes, but a person's file can hold anything."""

import json
from dataclasses import replace

from oakgit import redaction
from oakgit.records.model import Record

_TEXTS = ("title", "body", "context", "status", "author", "session", "agent")
_TRANSITIONS = ("resolved", "reopened", "moved", "confirmed")


def masked(record: Record) -> Record:
    """The record without the secrets in its text, its other keys and the reasons for its transitions."""
    steps = {name: step for name in _TRANSITIONS if (step := getattr(record, name)) and step.reason}
    words = [*(getattr(record, name) for name in _TEXTS), *record.tags, *record.files]
    words += [step.reason for step in steps.values()]
    words.append(json.dumps(record.extra, ensure_ascii=False) if record.extra else None)
    # Nearly every record is clean, and one look at all of it is much quicker than one at each field.
    if not redaction.find("\n\n".join(filter(None, words))):
        return record
    values = {
        name: redaction.mask_all(getattr(record, name))[0] for name in (*_TEXTS, "tags", "files", "extra")
    }
    for name, step in steps.items():
        values[name] = replace(step, reason=redaction.mask(step.reason)[0])
    return replace(record, **values)
