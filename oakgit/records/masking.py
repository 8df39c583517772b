"""Masking a hand-written record when it is read, and keeping the file's text when it is edited."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from oakgit import redaction
from oakgit.errors import FileError
from oakgit.records.model import LINKS, TRANSITIONS, Record, Transition, differing, new_id

_TEXTS = ("title", "body", "context", "status", "author", "session", "agent")


def with_safe_ids(record: Record) -> Record:
    """The record with a derived id in place of each that holds a secret, so that links still meet."""

    def safe(id: str) -> str:
        return new_id(record.kind, id) if redaction.is_in_name(id) else id

    links: dict[str, Any] = {name: tuple(map(safe, getattr(record, name))) for name in LINKS}
    successor = record.superseded_by and safe(record.superseded_by)
    return replace(record, id=safe(record.id), superseded_by=successor, **links)


def masked(record: Record) -> Record:
    """The record without its secrets. The path stays, since it is where the file is."""
    transitions = {name: vars(transition) for name in TRANSITIONS if (transition := getattr(record, name))}
    words = [*(getattr(record, name) for name in _TEXTS), *record.tags, *record.files]
    words += [file for file in record.fingerprints if file not in record.files]
    words += [word for path, names in record.names.items() for word in (path, *names)]
    words += [fact for transition in transitions.values() for fact in transition.values()]
    words += [id for name in LINKS for id in getattr(record, name)]
    words += [record.id, record.superseded_by]
    words.append(json.dumps(record.extra, ensure_ascii=False) if record.extra else None)
    # Nearly every record is clean, and one scan of all its text is much faster than one for each field.
    if not redaction.find("# " + "\n\n".join(filter(None, words))):
        return record
    values = {
        name: redaction.mask_all(getattr(record, name))[0] for name in (*_TEXTS, "tags", "files", "extra")
    }
    values |= {
        name: Transition(**redaction.mask_all(transition)[0]) for name, transition in transitions.items()
    }
    values["body"] = redaction.mask(record.body, record.title)[0]
    values["fingerprints"] = {redaction.mask(file)[0]: mark for file, mark in record.fingerprints.items()}
    values["names"] = {
        redaction.mask(path)[0]: [redaction.mask(name)[0] for name in names]
        for path, names in record.names.items()
    }
    return with_safe_ids(replace(record, **values))


def masked_file(path: str, text: str) -> tuple[str, list[str]]:
    """`redaction.mask` for a whole file, which stays readable: a mask dropped into YAML reads as a list."""
    from oakgit.records import edit, read

    if not (kinds := redaction.mask(text)[1]):
        return text, []
    with suppress(FileError, UnicodeError):  # it was no record to begin with
        stated = read.parse(path, text.encode())
        safe = masked(stated)
        text = edit.change(path, text, {name: safe.values.get(name) for name in differing(stated, safe, ())})
    return redaction.mask(text)[0], kinds


def restored(values: Mapping[str, Any], stated: Record) -> dict[str, Any]:
    """An edit's values, with each masked line or item that it left alone put back as the file has it.

    An editor sees the record masked, and saving that would overwrite the file's text with masks.
    """
    original, shown = (each.values | {"extra": each.extra} for each in (stated, masked(stated)))
    return {name: _restored(value, shown.get(name), original.get(name)) for name, value in values.items()}


def _restored(value: Any, shown: Any, original: Any) -> Any:
    if shown == original:
        return value
    if value == shown:
        return original
    if isinstance(value, str) and isinstance(original, str):
        text = "\n".join(_with_originals(value.split("\n"), shown.split("\n"), _lines(original)))
        # If the edit removed the line that named a secret, the secret would no longer be masked.
        return text if redaction.mask(text)[0] == value else value
    if isinstance(value, list | tuple) and isinstance(original, list | tuple):
        return type(value)(_with_originals(value, shown, original))
    if isinstance(value, dict) and isinstance(original, dict):
        return dict(_with_originals(*(list(each.items()) for each in (value, shown, original))))
    return value


def _lines(text: str) -> list[str]:
    """A secret of several lines counts as one, as it does once it is masked."""
    for start, end, _ in redaction.find(text):
        text = text[:start] + text[start:end].replace("\n", "\0") + text[end:]
    return [line.replace("\0", "\n") for line in text.split("\n")]


def _with_originals(new: Sequence[Any], shown: Sequence[Any], original: Sequence[Any]) -> list[Any]:
    """`new`, with each item that is still as it was `shown` replaced by its original."""
    from difflib import SequenceMatcher

    items, matcher = list(new), SequenceMatcher(None, list(map(repr, shown)), list(map(repr, new)))
    for was, now, size in matcher.get_matching_blocks() if len(shown) == len(original) else ():
        items[now : now + size] = original[was : was + size]
    return items
