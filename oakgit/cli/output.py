"""Printing: results to stdout, notes and progress to stderr, and colour only to a terminal.

Only a terminal needs typer's help, so a plain search into a pipe never imports it.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from datetime import datetime
from typing import TypeVar

from oakgit.parsing import MIDNIGHT, local_day

Item = TypeVar("Item")

wants_json: ContextVar[bool] = ContextVar("wants_json")
"""Whether this command line has `--json`."""

_LONG_WORK = 300
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_STATUS_COLOURS = {"active": "green", "superseded": "yellow", "abandoned": "yellow", "rejected": "yellow"}


def emit(result: Item, render: Callable[[Item], Iterable[str]], *, as_json: bool = False) -> None:
    """Print a result as JSON, or as the lines that `render` gives."""
    if as_json or wants_json.get():
        echo(json.dumps(result, default=vars, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None))
    elif lines := list(render(result)):
        echo("\n".join(lines))


def echo(text: str, *, err: bool = False) -> None:
    if _has_terminal():
        import typer

        typer.echo(text, err=err)  # drops the colours if this stream is not the terminal
    else:
        print(text, file=sys.stderr if err else sys.stdout, flush=True)


def _has_terminal() -> bool:
    return sys.stdout.isatty() or sys.stderr.isatty()


def note(text: str) -> None:
    echo(paint(text, "yellow"), err=True)


def hint(text: str) -> None:
    """A note that only a person has a use for."""
    if not wants_json.get():
        note(text)


def safe(text: object) -> str:
    """Someone's text, without what could drive the terminal."""
    return _CONTROL.sub("", str(text))


def paint(text: object, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    if os.environ.get("NO_COLOR") or not _has_terminal():
        return safe(text)
    import typer

    return typer.style(safe(text), fg=colour, bold=bold or None, dim=dim or None)


def paint_id(id: str) -> str:
    return paint(id, "cyan")


def paint_status(status: str) -> str:
    return paint(status, _STATUS_COLOURS.get(status, "blue"))


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """A bar on the terminal for long work, and otherwise nothing."""
    if not sys.stderr.isatty() or (total is not None and total < _LONG_WORK):
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, total, console=Console(stderr=True), transient=True)


def abridged(lines: Sequence[str], most: int | None = 20) -> Iterator[str]:
    """The first of many lines, and how many are left out."""
    yield from lines[:most]
    if most and len(lines) > most:
        yield paint(f"… and {len(lines) - most:,} more; --json lists them all", dim=True)


def next_page(total: int, shown: int) -> Iterator[str]:
    if total > shown:
        yield paint(f"{total - shown:,} more: --offset {shown}", dim=True)


def section(heading: str, lines: Iterable[str]) -> list[str]:
    """The lines, indented under a heading. No lines need no heading."""
    indented = [f"  {line}" for line in lines]
    return [heading, *indented] if indented else []


def fate(commit: str | None, waiting: str | None) -> str:
    return f"committed as {commit[:7]}" if commit else "waiting" if waiting else "nothing to commit"


def local_time(stamp: str | None, form: str = "%Y-%m-%d %H:%M") -> str:
    """A stamp in the user's time zone. A date that was stored with no time stays a date."""
    if not stamp:
        return "never"
    if stamp.endswith(MIDNIGHT) and form.startswith("%Y"):
        return local_day(stamp)
    return datetime.fromisoformat(stamp).astimezone().strftime(form)
