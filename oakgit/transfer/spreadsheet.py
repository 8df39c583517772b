"""Records as CSV: what `oak export` writes, also after a spreadsheet has saved it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from oakgit import plainyaml
from oakgit.errors import FileError
from oakgit.prose import FORMULA
from oakgit.records.model import CLOSED, Record
from oakgit.transfer import jsonl
from oakgit.transfer.batch import ImportBatch
from oakgit.transfer.inputs import InputFile

NAME = "csv"

_COLUMNS = (
    *("id", "kind", "type", "status", "archived", "title", "body", "tags", "files", "importance", "created"),
    *("author", "context", "session", "agent", "resolved_at", "resolved_by", "resolved_reason"),
    *("superseded_by", "supersedes", "confirms", "contradicts", "path"),
)
_RESOLVED = ("at", "by", "reason")
# A spreadsheet runs these as formulas, or turns them into numbers, dates and truth values.
_NOT_TEXT = re.compile(
    rf"(?i){FORMULA}|\s*'|\s*(?:[(#$€£]?[\d.][\d\s.,:/%)-]*(?:e[-+]?\d+|[ap]m)?|true|false"
    r"|(?:\d+[ -])?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ -]?\d[\d ,-]*)\s*$"
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")  # a terminal would obey these
_LONGEST_CELL = 32_000  # Excel spills a longer one over the rows below
_LARGEST_FILE = 256 << 20


def write(records: Iterable[Record]) -> str:
    sheet = io.StringIO()
    sheet.write("\ufeff")  # without it Excel takes UTF-8 for the local code page
    rows = csv.writer(sheet)
    rows.writerow(_COLUMNS)
    for record in records:
        rows.writerow(map(_cell, _row(record).values()))
    return sheet.getvalue()


def _row(record: Record) -> dict[str, Any]:
    ended = vars(record.resolved) if record.resolved else {}
    values = vars(record) | {f"resolved_{name}": value for name, value in ended.items()}
    return {column: values.get(column) for column in _COLUMNS}


def _cell(value: object) -> object:
    text = ", ".join(value) if isinstance(value, tuple) else value
    if not isinstance(text, str):
        return value
    text = _CONTROL.sub("", text)
    text = text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"
    return f"'{text}" if _NOT_TEXT.match(text[:200]) else text


def _text(cell: str) -> str:
    """A cell without the quote that `_cell` put before it."""
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell[1:201]) else cell


def claims(folder: Sequence[InputFile]) -> list[InputFile]:
    """Only sheets with oak's own columns: a folder of notes may hold any table of data."""
    sheets = [file for file in folder if file.suffix in (".csv", ".tsv")]
    return [file for file in sheets if _header(file.start.decode(errors="replace"))]


def _header(text: str) -> tuple[int, str] | None:
    """How many lines are above the columns' names, and the delimiter. Excel's varies with the locale."""
    for number, line in enumerate(text[:4096].lower().split("\n")[:10]):
        delimiter = max(",;\t", key=line.count)
        if {"title", "body"} <= {name.strip('" ') for name in line.split(delimiter)}:
            return number, delimiter
    return None


def read(files: Iterable[InputFile], batch: ImportBatch) -> None:
    for file in files:
        with batch.reading(file.shown):
            for place, row in _rows(file):
                with batch.reading(place):
                    if entry := _entry(row):
                        batch.shared.append(replace(jsonl.to_item(entry, place, batch), partial=True))


def _rows(file: InputFile) -> Iterator[tuple[str, dict[str | None, Any]]]:
    text = file.text(_LARGEST_FILE)
    above, delimiter = _header(text) or (0, ",")
    rows = csv.DictReader(io.StringIO(text.split("\n", above)[-1]), delimiter=delimiter)
    try:
        for row in rows:
            yield f"{file.shown}:{above + rows.line_num}", row
    except csv.Error as error:
        raise FileError(file.shown, above + rows.reader.line_num, f"not CSV: {error}") from None


def _entry(row: dict[str | None, Any]) -> dict[str, Any]:
    """A row's fields as a line of JSON would have them."""
    if None in row:
        raise ValueError("more cells than the first row has columns")
    entry: dict[str, Any] = {
        plainyaml.normal(str(key)): _text(cell) for key, cell in row.items() if cell and cell.strip()
    }
    resolved = {name: entry.pop(f"resolved_{name}", None) for name in _RESOLVED}
    return entry | {"resolved": resolved} if any(resolved.values()) else entry


def completed(row: Record, existing: Record) -> Record:
    """The existing record with the cells that were edited in the sheet. A row lacks many of its fields."""
    own, theirs = _row(existing), _row(row)
    changed = {column for column in _COLUMNS if _cell(own[column]) != _cell(theirs[column])} - {"path"}
    names = {"resolved" if column.startswith("resolved_") else column for column in changed}
    values = {name: getattr(row, name) for name in names}
    if "status" in changed and row.status not in CLOSED:
        values["resolved"] = None
    elif row.resolved and existing.resolved:  # the sheet has no column for its session, agent or commit
        values["resolved"] = replace(
            existing.resolved, **{name: getattr(row.resolved, name) for name in _RESOLVED}
        )
    return replace(existing, **values)
