"""sql and team."""

import csv
import io
import re
import sys
from collections.abc import Iterator
from typing import Annotated, Literal

from typer import Argument, Option, echo

from oakgit import api
from oakgit.cli.commands import Commands
from oakgit.cli.editor import or_piped
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Text
from oakgit.cli.output import emit, note, paint, safe, say
from oakgit.prose import FORMULA, counted, shorten

app = Commands()
team = app.group("team", "Build the SQL database. There is no daemon.", "oak team start")

_WIDEST = 100


@app.add('oak sql "SELECT status, count(*) FROM memory_observations GROUP BY status"')
def sql(
    query: Annotated[Text, Argument(help="One statement, or - to read it from stdin.")] = None,
    schema: Annotated[bool, Option("--schema", help="List the tables and their columns.")] = False,
    form: Annotated[
        Literal["table", "csv", "json"], Option("--format", "-f", help="How to print.")
    ] = "table",
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Query memories and sessions with read-only SQL."""
    result = api.sql(open_store(), api.SQL_SCHEMA if schema else or_piped(query) or "")
    if as_csv or form == "csv":
        output = io.StringIO()
        rows = (map(_cell, row) for row in (result.columns, *result.rows))
        csv.writer(output, lineterminator="\n").writerows(rows)
        echo(output.getvalue(), nl=False)
    else:
        emit(result, _tables if schema else _grid, as_json=form == "json")


@team.add("oak team start")
def start(rebuild: Annotated[bool, Option("--rebuild", help="Start from nothing.")] = False) -> None:
    """Bring .oak/ci/activities.db up to date, and exit."""
    db = emit(api.build_database(open_store(), rebuild=rebuild))
    counts = (
        counted(db.memories, "memory"),
        counted(db.sessions, "session"),
        counted(db.activities, "activity"),
    )
    say(f"{db.path} is current: {', '.join(counts)}. There is no daemon to keep running.")


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    return f"'{text}" if re.match(FORMULA, text := safe(value)) else text


def _tables(schema: "api.Table") -> Iterator[str]:
    for table in dict.fromkeys(row[0] for row in schema.rows):
        yield f"{paint(table, bold=True)}: {', '.join(row[1] for row in schema.rows if row[0] == table)}"


def _grid(table: "api.Table") -> Iterator[str]:
    """Aligned columns. Only a terminal has long values cut short."""
    from rich.cells import cell_len

    cells = [
        [safe(" ".join(str("" if v is None else v).split())) for v in row]
        for row in (table.columns, *table.rows)
    ]
    if sys.stdout.isatty() and len(table.columns) > 1 and any(len(c) > _WIDEST for row in cells for c in row):
        cells = [[shorten(cell, _WIDEST) for cell in row] for row in cells]
        note("Long values are cut short; --json and --csv give them whole.")
    widths = [min(max(map(cell_len, column)), _WIDEST) for column in zip(*cells, strict=True)]
    figures = [not any(isinstance(row[at], str) for row in table.rows) for at in range(len(widths))]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        padded = (
            gap + cell if right else cell + gap for cell, gap, right in zip(row, gaps, figures, strict=True)
        )
        yield "  ".join(padded).rstrip()
