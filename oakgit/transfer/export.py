"""`oak export`: records as JSON lines, as a spreadsheet, or as a digest for an agent's instruction file."""

import io
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from oakgit import cores, files, parsing, plainyaml, redaction
from oakgit.errors import FileError, OakError
from oakgit.evidence.drift import all_drift
from oakgit.evidence.moves import following
from oakgit.git.commits import refuse_unsafe_change
from oakgit.git.repo import index_in_hook
from oakgit.records import edit
from oakgit.records.model import FOLDERS, Record
from oakgit.records.secret_names import has_secret_name, mask_paths
from oakgit.store.catalog import Catalog
from oakgit.store.filters import EVERYTHING, Filter, given
from oakgit.store.sources import WorkingTree
from oakgit.store.store import Store
from oakgit.transfer import digest, spreadsheet
from oakgit.transfer.apply.updating import as_exported
from oakgit.transfer.inputs import leaves_by_symlink

FORMATS = ("jsonl", "csv", "digest")

_BY_SUFFIX = {".csv": "csv", ".md": "digest", ".mdc": "digest"}
_PAGE = 1000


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
    format = given("format", parsing.choice, format, FORMATS)
    where = following(store, where or EVERYTHING)
    if format == "digest":
        where = replace(where, kinds=("memory",), statuses=("active",), archived=False)
    catalog = store.catalog()
    rows = catalog.brief(catalog.numbers(replace(where, kinds=where.kinds or tuple(FOLDERS))))
    oldest_first = sorted((created or "", id, number) for number, id, _, created in rows)
    numbers = [number for _, _, number in oldest_first]
    count = len(numbers)
    records = store.progress(_paged(catalog, numbers), "Exporting", count)
    data = io.BytesIO()
    if format == "digest":
        stale = all_drift(store)
        text, count = digest.block([record for record in records if record.id not in stale], max_tokens)
        if stale:
            store.note("The digest leaves out the memories that `oak stale` lists, until they are confirmed.")
        data.write(text.encode())
    elif format == "csv":
        data.write(spreadsheet.write(records).encode())
    else:
        data.writelines(_jsonl(store, records))
    if not output:
        return Exported(format, count, None, data.getvalue().decode())
    _save(store, Path(output), data.getvalue(), is_block=format == "digest")
    return Exported(format, count, os.fspath(output), None)


def _paged(catalog: Catalog, numbers: Sequence[int]) -> Iterator[Record]:
    for start in range(0, len(numbers), _PAGE):
        for record in catalog.by_number(numbers[start : start + _PAGE]).values():
            yield replace(record, path=mask_paths(record.path)) if has_secret_name(record.path) else record


def _jsonl(store: Store, records: Iterable[Record]) -> Iterator[bytes]:
    source = store.source or WorkingTree(store.repo, ())

    def line(record: Record) -> bytes:
        row = dict(vars(record))
        data = None if redaction.MASK in record.path else source.read(record.path)
        if markdown := _markdown(record, data or b""):
            row["markdown"] = markdown
        text = json.dumps(row, ensure_ascii=False, default=vars)
        for mark in "\x85\u2028\u2029":  # some readers split lines at these too
            text = text.replace(mark, f"\\u{ord(mark):04x}")
        return f"{text}\n".encode()

    return cores.parallel_map(line, records)


def _markdown(record: Record, data: bytes) -> str | None:
    """The record's file, if it has what the fields can't say: a person's comments, quoting or order."""
    markdown, rendered = plainyaml.decode(record.path, data), edit.render(record)
    # The catalog has masked the fields, but not the file.
    if markdown in ("", rendered) or redaction.find(markdown.removesuffix(f"{record.body}\n")):
        return None
    with suppress(FileError):  # a header that oak can't edit
        if (markdown := as_exported(record, markdown)) != rendered:
            return markdown
    return None


def _save(store: Store, output: Path, data: bytes, *, is_block: bool) -> None:
    target = output.resolve()
    if leaves_by_symlink(store.repo, output):
        raise OakError(f"{output} is a symbolic link that leaves the repository. Name another file.")
    # A commit hook that renews the file means to change it.
    if target.is_relative_to(store.repo.root) and not index_in_hook():
        refuse_unsafe_change(store.repo, [target.relative_to(store.repo.root).as_posix()])
    try:
        if is_block and target.is_file():
            page = plainyaml.decode(str(output), target.read_bytes())
            data = digest.put(str(output), page, data.decode()).encode()
        if target.exists() and not target.is_file():  # a pipe or a device can't be replaced
            target.write_bytes(data)
        else:
            files.write_atomic(str(target), data)
    except OSError as error:
        raise OakError(f"Can't write {output}: {error.strerror}.") from None
