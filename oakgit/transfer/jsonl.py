"""Records as JSON lines: what `oak export` writes, and what a script can easily write too."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from oakgit import parsing, plainyaml
from oakgit.errors import FileError
from oakgit.records.model import FOLDERS, STATUSES, kind_of
from oakgit.records.read import READERS
from oakgit.transfer.fields import as_field, build, digest
from oakgit.transfer.source import File, ImportBatch, Item, json_lines

NAME = "jsonl"

BODIES = ("body", "text", "content", "observation")


def claims(folder: Sequence[File]) -> list[File]:
    return [file for file in folder if file.suffix in (".jsonl", ".ndjson")]


def read(files: Iterator[File], batch: ImportBatch) -> None:
    for file in files:
        for line, entry in json_lines(file, batch):
            add(entry, file, line, batch)


def add(entry: dict[str, Any], file: File, line: int, batch: ImportBatch, *, partial: bool = False) -> None:
    """Add the record that one line's fields describe."""
    try:
        batch.shared.append(replace(_item(entry, f"{file.shown}:{line}", batch), partial=partial))
    except ValueError as error:
        batch.fail(FileError(file.shown, line, str(error)))


def _item(entry: dict[str, Any], place: str, batch: ImportBatch) -> Item:
    spelt = {plainyaml.normal(key): key for key in entry}

    def take(name: str, expected: type) -> Any:
        return entry.pop(spelt[name]) if isinstance(entry.get(spelt.get(name, "")), expected) else None

    if "sessionid" in spelt or "payload" in spelt:
        raise ValueError("an agent's transcript, which is private; use `oak sessions import`")
    kind = parsing.choice(take("kind", str) or "memory", FOLDERS)
    path, markdown, extra = take("path", str), take("markdown", str), take("extra", dict)
    fields: dict[str, Any] = {"kind": kind, "status": STATUSES[kind][0], "extra": extra or {}}
    if kind != "memory":
        fields["type"] = kind
        take("type", str)
    fields["body"] = next(filter(None, (take(name, str) for name in BODIES)), "")
    for name in READERS[kind]:
        value = entry.get(spelt.get(name, ""))
        if value is not None and value != "":
            try:
                fields[name] = as_field(kind, name, value)
                del entry[spelt[name]]
            except ValueError as error:
                batch.warn(place, f"{name}: {error}")
    if date := fields.pop("date", None):
        fields.setdefault("created", date)
    if not fields["body"].strip() and not fields.get("title"):
        raise ValueError("a record needs a title or a body")
    record = build(entry, fields)
    name = f"jsonl:{record.id or digest(record.title or record.body, 12)}"
    if record.id and path and kind_of(path) == kind and path.lower().endswith(".md"):
        return Item(name, place, replace(record, path=path), dated=True, exported=True, markdown=markdown)
    return Item(name, place, record)
