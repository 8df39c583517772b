"""Mulch: `.mulch/expertise/<domain>.jsonl`, and the same under `.mulch/archive/`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from oakgit import parsing
from oakgit.errors import FileError
from oakgit.git.repo import Repo
from oakgit.records import read as records
from oakgit.records.model import Record, Transition
from oakgit.store.record_history import record_changes
from oakgit.transfer.fields import build
from oakgit.transfer.source import File, ImportBatch, Item, json_lines

NAME = "mulch"

_TYPES = {"decision": "decision", "convention": "decision", "failure": "gotcha"}
_IMPORTANCE = {"foundational": 8, "tactical": 5, "observational": 3}


def claims(folder: Sequence[File]) -> list[File]:
    return [file for file in folder if _is_expertise(file) or file.path.parent.name == ".mulch"]


def _is_expertise(file: File) -> bool:
    has_records = b'"recorded_at"' in file.start and b'"kind"' not in file.start
    return file.suffix == ".jsonl" and (file.path.parent.name == "expertise" or has_records)


def read(files: Iterator[File], batch: ImportBatch) -> None:
    items: dict[str, Item] = {}
    for file in files:
        if file.path.parent.name == ".mulch" and not _is_expertise(file):
            batch.skip(file.shown, "one of Mulch's own files")
            continue
        authors = _authors(file)
        for line, entry in json_lines(file, batch):
            author = authors.get(str(entry.get("recorded_at")))
            try:
                record = _record({key.lower(): value for key, value in entry.items()}, file.path.stem, author)
            except ValueError as error:
                batch.fail(FileError(file.shown, line, str(error)))
                continue
            name = f"mulch:{_domain(file)}/{record.id or record.title or record.created}"
            # Mulch's ids hash a record's name, so different records can share one; and its files merge by
            # union, so one record can appear twice.
            if name in items and items[name].record != record:
                name += f"@{record.created}"
            while name in items and items[name].record != record:
                name += "+"
            items[name] = Item(name, f"{file.shown}:{line}", record)
    _mark_superseded(items)
    batch.shared += items.values()


def _authors(file: File) -> dict[str, str]:
    """By `recorded_at`, who first committed each record. Many people append to one file."""
    if not file.created:  # git doesn't have it, or the clone is too shallow to tell
        return {}
    repo = Repo.find(file.path.parent)
    # An archived record was first committed in the same domain's file of expertise.
    paths = [file.path, file.path.parent.with_name("expertise") / file.path.name]
    inside = [str(path) for path in paths if path.is_relative_to(repo.root)]
    return {  # newest first, so the oldest commit wins
        time.decode(errors="replace"): change.commit.author
        for change in record_changes(repo, ["HEAD"], paths=inside)
        for time in re.findall(rb'"recorded_at": ?"([^"]+)"', change.new_data or b"")
    }


def _mark_superseded(items: dict[str, Item]) -> None:
    by_id: defaultdict[str, list[str]] = defaultdict(list)
    for name, item in items.items():
        by_id[item.record.id].append(name)
    for newer in list(items.values()):
        domain = newer.name.partition("/")[0] + "/"
        for id in newer.record.supersedes:
            for name in sorted(by_id[id], key=lambda name: not name.startswith(domain))[:1]:
                ended = Transition(at=newer.record.created, by=newer.record.author)
                record = replace(items[name].record, status="superseded", resolved=ended)
                if id != newer.record.id:
                    items[name] = replace(items[name], record=replace(record, superseded_by=newer.record.id))


def _domain(file: File) -> str:
    """The file's domain, after its project's name if that is another: two may have the same ids."""
    path = Path(file.name) if ".mulch/" in file.name or file.in_repo else file.path
    folders = [name for name in path.parent.parts if name not in ("/", ".mulch", "expertise", "archive")]
    return ":".join([*folders[-1:], file.path.stem])


def _record(entry: dict[str, Any], domain: str, author: str | None) -> Record:
    def take(name: str) -> str:
        return entry.pop(name).strip() if isinstance(entry.get(name), str) else ""

    kind, status, weight = (
        str(entry.get(name)).strip().lower() for name in ("type", "status", "classification")
    )
    title = take("title") or take("name")
    parts = [take("content"), take("description"), take("rationale")]
    if resolution := take("resolution"):
        parts.append(f"**Resolution:** {resolution}")
    body = "\n\n".join(filter(None, parts))
    if not body and not title:
        if "recorded_at" not in entry:
            raise ValueError("not a Mulch record: it has no content, description or rationale")
        # A team's own type names its own fields.
        own = {
            key: value for key, value in entry.items() if key not in ("id", "recorded_at", "classification")
        }
        body = "\n".join(f"- {key}: {value}" for key, value in own.items() if isinstance(value, str))
    evidence = entry.get("evidence")
    cited = evidence.get("file") if isinstance(evidence, dict) else None
    anchors = [
        *parsing.several(entry.pop("files", None)),
        *parsing.several(entry.pop("dir_anchors", None)),
    ]
    if related := parsing.several(entry.pop("relates_to", None)):
        entry["related"] = [id.rpartition(":")[2] for id in related]  # `domain:id` points into another domain
    fields: dict[str, Any] = {
        "title": title,
        "body": body,
        "type": _TYPES.get(kind) or ("gotcha" if resolution else "discovery"),
        "tags": records.tags([domain, *parsing.several(entry.pop("tags", None))]),
        "created": parsing.instant(entry.pop("recorded_at")) if entry.get("recorded_at") else None,
        "author": take("owner") or author,
        "importance": _IMPORTANCE.get(weight),
        "files": tuple(
            dict.fromkeys([*anchors, *parsing.several(cited if isinstance(cited, str) else None)])
        ),
        "supersedes": tuple(id.rpartition(":")[2] for id in parsing.several(entry.pop("supersedes", None))),
        "archived": status == "archived",
    }
    if status == "deprecated":
        fields |= {"status": "resolved", "resolved": Transition(reason="deprecated")}
    return build(entry, fields)
