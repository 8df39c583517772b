"""OAK's tables, from its database or from a dump, and the values in their rows."""

import json
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from oakgit import parsing
from oakgit.errors import FileError
from oakgit.transfer.batch import ImportBatch
from oakgit.transfer.inputs import InputFile
from oakgit.transfer.oak import dumps
from oakgit.transfer.oak.dumps import Row

Tables = defaultdict[str, list[Row]]

SQLITE = b"SQLite format 3\0"
USED = ("sessions", "prompt_batches", "activities", "memory_observations", "resolution_events")
_LARGEST_DUMP = 256 << 20


def load(file: InputFile, batch: ImportBatch) -> Tables:
    """The rows of each table. What can't be read is reported in the batch."""
    tables: Tables = defaultdict(list)
    with batch.reading(file.shown):
        if file.start.startswith(SQLITE):
            return _database(file)
        for row in dumps.rows(file.shown, file.text(_LARGEST_DUMP)):
            if isinstance(row, FileError):
                batch.fail(f"{row.path}:{row.line}", row.cause)
            else:
                tables[row[0]].append(row[1])
    return tables


def _database(file: InputFile) -> Tables:
    tables: Tables = defaultdict(list)
    # Even a reader makes SQLite write beside a database in WAL mode, so a copy is read, with its log.
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(file.path, Path(folder, "copy.db"))
        if (log := Path(f"{file.path}-wal")).is_file():
            shutil.copyfile(log, f"{copy}-wal")
        try:
            with closing(sqlite3.connect(copy)) as database:
                database.text_factory = lambda data: data.decode(errors="replace")
                database.row_factory = sqlite3.Row
                if database.execute("PRAGMA application_id").fetchone()[0]:
                    raise FileError(file.shown, 1, "not OAK's database; oak rebuilds its own from the files")
                names = database.execute("SELECT name FROM sqlite_master WHERE type='table'")
                present = {name for (name,) in names}
                if "memory_observations" not in present:
                    raise FileError(file.shown, 1, "not OAK's database: it has no memory_observations table")
                for table in present.intersection(USED):
                    tables[table] = [dict(row) for row in database.execute(f"SELECT * FROM {table}")]
        except sqlite3.Error as error:
            raise FileError(file.shown, 1, f"SQLite can't read it: {error}") from None
    return tables


def text(row: Row, column: str) -> str:
    return "" if row.get(column) is None else str(row[column])


def json_value(row: Row, column: str) -> Any:
    try:
        return json.loads(text(row, column))
    except (ValueError, RecursionError):
        return text(row, column) or None


def written_time(row: Row, column: str) -> float:
    """A column's time, as if it were UTC where it names no zone; 0 if it has none."""
    try:
        moment = datetime.fromisoformat(text(row, column))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return 0


def time_of(row: Row, column: str = "created_at") -> float:
    """A row's time: the seconds of the `_epoch` column, and the fraction from the text, which has no zone."""
    epoch = row.get(f"{column}_epoch", row.get("created_at_epoch"))
    if isinstance(epoch, int | float) and 0 < epoch < 1e11:
        return int(epoch) + written_time(row, column) % 1
    return written_time(row, column)


def duration(row: Row) -> float:
    began, ended = written_time(row, "started_at"), written_time(row, "ended_at")
    return max(ended - began, 0) if began else 0


def stamp(seconds: float) -> str | None:
    return parsing.stamp(seconds) if 0 < seconds < 1e11 else None
