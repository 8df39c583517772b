"""Merging three versions of one record: oak merges the fields, and git merges the lines that remain."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from oakgit import plainyaml
from oakgit.errors import OakError
from oakgit.git import history
from oakgit.git.diffs import merge_lines
from oakgit.git.objects import as_checked_out
from oakgit.git.repo import Repo
from oakgit.records import edit, header, merge, read
from oakgit.records.model import path_id


class Sides(NamedTuple):
    base: str | None
    """None if both sides added the file."""
    ours: str
    theirs: str


def read_blobs(repo: Repo, path: str, *blobs: str | None) -> list[str | None]:
    """The text of each version of a file. None stands for no file."""
    contents, texts = history.Blobs(repo, blobs), dict[str | None, str]()
    for blob in filter(None, blobs):
        if (data := as_checked_out(repo, contents, blob, path)) is None:
            raise OakError(f"{path}: git can't fetch one of its versions")
        texts[blob] = plainyaml.decode(path, data)
    return [texts.get(blob) for blob in blobs]


def align(repo: Repo, path: str, sides: Sides) -> tuple[Sides, list[str]]:
    """Write each merged field into all three texts, so that only real conflicts differ. Also gives notes."""
    if sides.ours == sides.theirs or sides.base in (sides.ours, sides.theirs):
        return sides, []
    ids = {read.parse(path, text.encode()).id for text in sides if text} - {path_id(path)}
    if len(ids) > 1:
        raise OakError(f"git has mixed up different records ({', '.join(sorted(ids))}); keep the right one")
    merged = merge.merge(path, *sides)
    notes = list(merged.notes)
    keys = sorted({key for text in sides if text for key in header.split(path, text).entries})
    agreed = _fields(path, merged.text, [key for key in keys if key not in (*merged.clashes, "title")])
    if sides.base:
        # Each side keeps its own text where it can, so that comments in the header merge too.
        own = Sides(*(edit.change(path, text or "", _differing(path, text or "", agreed)) for text in sides))
        text, clean = merge_lines(repo, *own)
        if clean and _reads_as(path, text, agreed):
            return own, notes
    if _comments(path, sides.theirs) - _comments(path, sides.base or "") - _comments(path, sides.ours):
        notes.append("a comment in their header is left out")
    base, theirs = (
        edit.change(path, merged.text, _fields(path, text, merged.clashes))
        for text in (sides.base or "", sides.theirs)
    )
    return Sides(base, merged.text, theirs), notes


def _fields(path: str, text: str, names: Iterable[str]) -> dict[str, Any]:
    """Some fields of a file, as `edit.change` takes them. None stands for a key that it doesn't state."""
    record, head = read.parse(path, text.encode()), header.split(path, text)
    known = {"title", "body", *(name for name in head.entries if name in read.READERS[record.kind])}
    return {
        name: getattr(record, name)
        if name in known and hasattr(record, name)
        else head.values.get(plainyaml.normal(name))
        for name in names
    }


def _differing(path: str, text: str, wanted: dict[str, Any]) -> dict[str, Any]:
    present = _fields(path, text, wanted)
    return {name: value for name, value in wanted.items() if present[name] != value}


def _reads_as(path: str, text: str, wanted: dict[str, Any]) -> bool:
    try:
        return not _differing(path, text, wanted)
    except OakError:  # such as a key that each side put in a different place
        return False


def _comments(path: str, text: str) -> set[str]:
    head = header.split(path, text)
    return set(re.findall(r"(?m)(?:^|\s)(# .*\S)", text[head.start : head.end]))
