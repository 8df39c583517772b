"""Mulch: `.mulch/expertise/<domain>.jsonl`, and the same under `.mulch/archive/`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from oakgit import parsing
from oakgit.git.repo import Repo
from oakgit.records import read as records
from oakgit.records.model import Record, Transition
from oakgit.store.record_history import record_changes
from oakgit.transfer.batch import ImportBatch, Incoming, to_record
from oakgit.transfer.inputs import InputFile

NAME = "mulch"

_TYPES = {"decision": "decision", "convention": "decision", "failure": "gotcha"}
_IMPORTANCE = {"foundational": 8, "tactical": 5, "observational": 3}


def claims(folder: Sequence[InputFile]) -> list[InputFile]:
    return [file for file in folder if _is_expertise(file) or file.path.parent.name == ".mulch"]


def _is_expertise(file: InputFile) -> bool:
    has_records = b'"recorded_at"' in file.start and b'"kind"' not in file.start
    return file.suffix == ".jsonl" and (file.path.parent.name == "expertise" or has_records)


def read(files: Iterable[InputFile], batch: ImportBatch) -> None:
    items: dict[str, Incoming] = {}
    for file in files:
        if file.path.parent.name == ".mulch" and not _is_expertise(file):
            batch.skip(file.shown, "one of Mulch's own files")
            continue
        authors = _authors(file)
        for place, entry in file.json_lines(batch):
            with batch.reading(place):
                author = authors.get(str(entry.get("recorded_at")))
                record = _record({key.lower(): value for key, value in entry.items()}, file.path.stem, author)
                name = _unique_name(file, record, items)
                items[name] = Incoming(name, place, record)
    _mark_superseded(list(items.values()))
    batch.shared += items.values()


def _unique_name(file: InputFile, record: Record, items: dict[str, Incoming]) -> str:
    """Mulch's ids hash a record's name, so two records can share one. A merge can also repeat a record."""
    name = f"mulch:{_domain(file)}/{record.id or record.title or record.created}"
    if name in items and items[name].record != record:
        name += f"@{record.created}"
    while name in items and items[name].record != record:
        name += "+"
    return name


def _authors(file: InputFile) -> dict[str, str]:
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


def _mark_superseded(items: list[Incoming]) -> None:
    """Mulch notes supersession only in the newer record. An id means the one in its own domain, if any."""
    by_id: defaultdict[str, list[Incoming]] = defaultdict(list)
    for item in items:
        by_id[item.record.id].append(item)
    for item in items:
        newer, domain = item.record, item.name.partition("/")[0] + "/"
        for id in newer.supersedes:
            if by_id[id] and id != newer.id:
                old = min(by_id[id], key=lambda each: not each.name.startswith(domain))
                ended = Transition(at=newer.created, by=newer.author)
                old.record = replace(old.record, status="superseded", resolved=ended, superseded_by=newer.id)


def _domain(file: InputFile) -> str:
    """The file's domain. That of another project is `project:domain`, since two may use the same ids."""
    path = Path(file.name) if ".mulch/" in file.name or file.in_repo else file.path
    folders = [name for name in path.parent.parts if name not in ("/", ".mulch", "expertise", "archive")]
    return ":".join([*folders[-1:], file.path.stem])


def _record(entry: dict[str, Any], domain: str, author: str | None) -> Record:
    def take(name: str) -> str:
        return entry.pop(name).strip() if isinstance(entry.get(name), str) else ""

    def take_list(name: str) -> list[str]:
        return parsing.several(entry.pop(name, None))

    def word(name: str) -> str:
        return str(entry.get(name)).strip().lower()

    title = take("title") or take("name")
    parts = [take("content"), take("description"), take("rationale")]
    if resolution := take("resolution"):
        parts.append(f"**Resolution:** {resolution}")
    body = "\n\n".join(filter(None, parts))
    if not body and not title:
        if "recorded_at" not in entry:
            raise ValueError("not a Mulch record: it has no content, description or rationale")
        # A type that a team defined has fields of its own.
        body = "\n".join(
            f"- {key}: {value}"
            for key, value in entry.items()
            if isinstance(value, str) and key not in ("id", "recorded_at", "classification")
        )
    anchors = [*take_list("files"), *take_list("dir_anchors")]
    if isinstance(evidence := entry.get("evidence"), dict) and isinstance(evidence.get("file"), str):
        anchors += parsing.several(evidence["file"])
    if related := take_list("relates_to"):
        entry["related"] = [id.rpartition(":")[2] for id in related]  # `domain:id` points into another domain
    fields: dict[str, Any] = {
        "title": title,
        "body": body,
        "type": _TYPES.get(word("type")) or ("gotcha" if resolution else "discovery"),
        "tags": records.tags([domain, *take_list("tags")]),
        "created": parsing.instant(entry.pop("recorded_at")) if entry.get("recorded_at") else None,
        "author": take("owner") or author,
        "importance": _IMPORTANCE.get(word("classification")),
        "files": tuple(dict.fromkeys(anchors)),
        "supersedes": tuple(id.rpartition(":")[2] for id in take_list("supersedes")),
        "archived": word("status") == "archived",
    }
    if word("status") == "deprecated":
        fields |= {"status": "resolved", "resolved": Transition(reason="deprecated")}
    return to_record(entry, fields)
