"""Records as JSON lines: what `oak export` writes, and what a script can easily write too."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from oakgit import parsing, plainyaml
from oakgit.records.model import FOLDERS, STATUSES, kind_of
from oakgit.records.read import READERS
from oakgit.transfer.batch import ImportBatch, Incoming, as_field, short_hash, to_record
from oakgit.transfer.inputs import InputFile

NAME = "jsonl"

_BODY_KEYS = ("body", "text", "content", "observation")


def claims(folder: Sequence[InputFile]) -> list[InputFile]:
    return [file for file in folder if file.suffix in (".jsonl", ".ndjson")]


def read(files: Iterable[InputFile], batch: ImportBatch) -> None:
    for file in files:
        for place, entry in file.json_lines(batch):
            with batch.reading(place):
                batch.shared.append(to_item(entry, place, batch))


def to_item(entry: dict[str, Any], place: str, batch: ImportBatch) -> Incoming:
    """The item that one line's fields describe. Raises ValueError."""
    keys = {plainyaml.normal(key): key for key in entry}

    def take(name: str, expected: type) -> Any:
        return entry.pop(keys[name]) if isinstance(entry.get(keys.get(name, "")), expected) else None

    if "sessionid" in keys or "payload" in keys:
        raise ValueError("an agent's transcript, which is private; use `oak sessions import`")
    kind = parsing.choice(take("kind", str) or "memory", FOLDERS)
    path, markdown, extra = take("path", str), take("markdown", str), take("extra", dict)
    fields: dict[str, Any] = {"kind": kind, "status": STATUSES[kind][0], "extra": extra or {}}
    if kind != "memory":
        fields["type"] = kind
        take("type", str)
    fields["body"] = next(filter(None, (take(name, str) for name in _BODY_KEYS)), "")
    for name in READERS[kind]:
        value = entry.get(keys.get(name, ""))
        if value is not None and value != "":
            try:
                fields[name] = as_field(kind, name, value)
                del entry[keys[name]]
            except ValueError as error:
                batch.warn(place, f"{name}: {error}")
    if date := fields.pop("date", None):
        fields.setdefault("created", date)
    if not fields["body"].strip() and not fields.get("title"):
        raise ValueError("a record needs a title or a body")
    record = to_record(entry, fields)
    name = f"jsonl:{record.id or short_hash(record.title or record.body, 12)}"
    if record.id and path and kind_of(path) == kind and path.lower().endswith(".md"):
        return Incoming(name, place, replace(record, path=path), dated=True, exported=True, markdown=markdown)
    return Incoming(name, place, record)
