"""`oak export`: records as JSON lines, as a spreadsheet, or as a digest for an agent's instruction file."""

import csv
import io
import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from oakgit import files, plainyaml, redaction, spelling
from oakgit.errors import FileError, OakError, UsageError
from oakgit.importers.landing.updating import as_exported
from oakgit.index.filters import EVERYTHING, Filter, given
from oakgit.index.sources import WorkingTree
from oakgit.index.store import Store
from oakgit.prose import shorten
from oakgit.records import edit
from oakgit.records.model import FOLDERS, Record
from oakgit.search.context import BYTES_PER_TOKEN

FORMATS = ("jsonl", "csv", "digest")
BEGIN, END = "<!-- oak digest: begin -->", "<!-- oak digest: end -->"

_BY_SUFFIX = {".csv": "csv", ".md": "digest", ".mdc": "digest"}
_COLUMNS = (
    *("id", "kind", "type", "status", "archived", "title", "body", "tags", "files", "importance", "created"),
    *("author", "context", "session", "agent", "resolved_at", "resolved_by", "resolved_reason"),
    *("superseded_by", "supersedes", "confirms", "contradicts", "path"),
)
# A spreadsheet runs these as formulas, or turns them into numbers, dates and truth values.
_NOT_TEXT = re.compile(
    r"(?i)\s*[-=+@'＝＋－＠]|[\t\r]|\s*(?:[(#$€£]?[\d.][\d\s.,:/%)-]*(?:e[-+]?\d+|[ap]m)?|true|false"
    r"|(?:\d+[ -])?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ -]?\d[\d ,-]*)\s*$"
)
_LONGEST_CELL = 32_000  # Excel spills a longer one over the rows below
_HEADINGS = {
    "gotcha": "Gotchas",
    "decision": "Decisions",
    "trade_off": "Trade-offs",
    "bug_fix": "Fixed bugs",
    "discovery": "Discoveries",
}
_INTRO = "## Team knowledge\n\nFrom `oak export`. `oak show ID` has the rest of a record.\n"


@dataclass(frozen=True)
class Exported:
    format: str
    records: int
    path: str | None
    text: str | None
    """What was exported, unless it went to `path`."""


def export(
    store: Store,
    output: str | os.PathLike[str] | None = None,
    *,
    format: str | None = None,
    where: Filter | None = None,
    max_tokens: int = 1500,
) -> Exported:
    """Export records. The format is by default that of `output`'s name, else JSONL.

    A digest replaces only its own marked block of `output`.
    """
    format = format or _BY_SUFFIX.get(Path(output or "").suffix.lower(), "jsonl")
    format = given("format", spelling.choice, format, FORMATS)
    where = where or EVERYTHING
    if format == "digest":
        where = replace(where, kinds=("memory",), statuses=("active",), archived=False)
    records = store.catalog().select(replace(where, kinds=where.kinds or tuple(FOLDERS)))
    records.sort(key=lambda record: (record.created or "", record.id))
    if format == "digest":
        text, count = _digest(records, max_tokens)
    else:
        text, count = "".join(_jsonl(store, records)) if format == "jsonl" else _csv(records), len(records)
    if output:
        _save(store, Path(output), text, block=format == "digest")
    return Exported(format, count, os.fspath(output) if output else None, None if output else text)


def _jsonl(store: Store, records: Sequence[Record]) -> Iterator[str]:
    source = store.source or WorkingTree(store.repo, ())
    for record in store.progress(records, "Exporting", len(records)):
        row = asdict(record)
        # The fields say everything but a person's comments, quoting and order.
        markdown = plainyaml.decode(record.path, source.read(record.path) or b"")
        plain = edit.render(record)
        if markdown not in ("", plain):
            with suppress(FileError):  # its header can't be edited, so the fields have to do
                markdown = as_exported(record, markdown)
                row |= {"markdown": markdown} if markdown != plain else {}
        # Some readers split lines at these too.
        line = json.dumps(row, ensure_ascii=False)
        yield re.sub("[\x85\u2028\u2029]", lambda mark: f"\\u{ord(mark[0]):04x}", line) + "\n"


def _csv(records: Sequence[Record]) -> str:
    sheet = io.StringIO()
    sheet.write("\ufeff")  # without it Excel takes UTF-8 for the local code page
    rows = csv.writer(sheet)
    rows.writerow(_COLUMNS)
    for record in records:
        ended = vars(record.resolved) if record.resolved else {}
        values = vars(record) | {f"resolved_{name}": value for name, value in ended.items()}
        rows.writerow([_cell(values.get(column)) for column in _COLUMNS])
    return sheet.getvalue()


def _cell(value: object) -> object:
    text = ", ".join(value) if isinstance(value, tuple) else value
    if not isinstance(text, str):
        return value
    text = text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"
    return f"'{text}" if _NOT_TEXT.match(text[:200]) else text


def _digest(records: Sequence[Record], max_tokens: int) -> tuple[str, int]:
    """The weightiest memories that fit, by type. The same records always give the same text."""
    budget, spent = max_tokens * BYTES_PER_TOKEN, len(f"{BEGIN}\n{_INTRO}{END}\n")
    if budget < spent:
        raise UsageError(f"A digest needs at least {spent // BYTES_PER_TOKEN + 1} tokens.")
    confirmations = Counter(id for record in records for id in record.confirms)
    present = {record.id for record in records}
    candidates = [
        record
        for record in reversed(records)
        if record.type in _HEADINGS and not present.intersection(record.confirms)
    ]
    order = list(_HEADINGS)
    candidates.sort(
        key=lambda record: (-record.importance - confirmations[record.id], order.index(record.type))
    )
    chosen: dict[str, list[str]] = {type: [] for type in _HEADINGS}
    for record in candidates[:max_tokens]:
        line = _line(record)
        heading = "" if chosen[record.type] else f"\n### {_HEADINGS[record.type]}\n\n"
        cost = len((heading + line).encode())
        if spent + cost <= budget:
            spent += cost
            chosen[record.type].append(line)
    groups = [f"\n### {_HEADINGS[type]}\n\n{''.join(lines)}" for type, lines in chosen.items() if lines]
    return f"{BEGIN}\n{_INTRO}{''.join(groups)}{END}\n", sum(map(len, chosen.values()))


def _line(record: Record) -> str:
    body = record.body
    # A decision record opens with its background, and only then says what was decided.
    if outcome := re.search(r"(?im)^#+ *decision(?: outcome)?\W*$", body):
        body = body[outcome.end() :]
    paragraphs = (
        part for part in body[:4000].split("\n\n") if not re.match(r"\s*(?:[#|<>`~-]|\W*\w+\W*: |$)", part)
    )
    gist = " ".join(next(paragraphs, "").split())
    text = gist if gist.startswith(record.title.rstrip("…")) else f"{record.title}: {gist}".removesuffix(": ")
    text = shorten(redaction.mask(text)[0], 240)
    line = f"- {text} ({', '.join([*record.files[:2], record.id])})"
    # A record's words must not end the block, or be an agent's `@file` include.
    return re.sub(r"(?<!\w)@(?=\S)", r"\\@", line.replace("<!--", "&lt;!--").replace("\n", " ")) + "\n"


def _save(store: Store, output: Path, text: str, *, block: bool) -> None:
    target, root = output.resolve(), store.repo.root
    if Path(os.path.abspath(output)).is_relative_to(root) and not target.is_relative_to(root):
        raise OakError(f"{output} is a symbolic link that leaves the repository. Name another file.")
    try:
        if block and target.is_file():
            text = _with_block(str(output), plainyaml.decode(str(output), target.read_bytes()), text)
        if target.exists() and not target.is_file():  # a pipe or a device can't be replaced
            target.write_bytes(text.encode())
        else:
            files.write_atomic(str(target), text.encode())
    except OSError as error:
        raise OakError(f"Can't write {output}: {error.strerror}.") from None


def _with_block(name: str, page: str, block: str) -> str:
    newline = "\r\n" if "\r\n" in page else "\n"
    block = block.replace("\n", newline)
    before, begun, rest = page.partition(BEGIN)
    if not begun:
        ended = page if page.endswith("\n") else page + newline
        return ended + newline + block if page else block
    if END not in rest:
        raise OakError(f"{name} has {BEGIN} and no {END}. Mend or remove the block.")
    return before + block.removesuffix(newline) + rest.partition(END)[2]
