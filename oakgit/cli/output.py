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

from oakgit.api.wording import mask_paths
from oakgit.parsing import MIDNIGHT, local_day

Item = TypeVar("Item")

wants_json: ContextVar[bool] = ContextVar("wants_json")
"""Whether this command line has `--json`."""

_LONG_WORK = 300
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_STATUS_COLOURS = {"active": "green", "superseded": "yellow", "abandoned": "yellow", "rejected": "yellow"}
_said: list[str] = []


def emit(
    result: Item, render: Callable[[Item], Iterable[str]] | None = None, *, as_json: bool = False
) -> Item:
    """Print a command's result as JSON, if that was asked for, and return it.

    Otherwise `render` may give its lines. That is for text that is too slow to make only for `say` to drop.
    """
    if as_json:
        wants_json.set(True)
    if wants_json.get():
        echo(json.dumps(result, default=vars, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None))
    elif render:
        say(*render(result))
        flush()
    return result


def say(*lines: str) -> None:
    """Add to a command's text, unless it prints JSON."""
    if not wants_json.get():
        _said.extend(lines)


def flush() -> None:
    """Print the text so far in one write, so that `| head` doesn't make the command fail halfway."""
    if _said:
        text = "\n".join(_said)
        _said.clear()
        echo(text)


def echo(text: str, *, err: bool = False) -> None:
    flush()
    text = mask_paths(text)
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


def say_next_page(total: int, shown: int) -> None:
    if total > shown:
        say(paint(f"{total - shown:,} more: --offset {shown}", dim=True))


def hint_more(shown: int, total: int) -> None:
    if total > shown:
        hint(f"{shown} of {total:,}; -n shows more.")


def say_commit(commit: str | None, branch: str | None = None) -> None:
    if commit:
        say(paint(f"  commit {commit[:7]}" + (f" on {branch}" if branch else ""), dim=True))


def section(heading: str, lines: Iterable[str]) -> None:
    """Say the lines, indented under a heading. No lines need no heading."""
    if indented := [f"  {line}" for line in lines]:
        say(heading, *indented)


def paragraph(text: str, indent: str) -> str:
    import textwrap

    return textwrap.indent(textwrap.fill(safe(text), 100), indent)


def tally(counts: dict[str, int]) -> str:
    """As in `3 active, 1 resolved`."""
    return ", ".join(f"{number:,} {safe(name)}" for name, number in counts.items())


def commit_state(commit: str | None, waiting: str | None) -> str:
    return f"committed as {commit[:7]}" if commit else "waiting" if waiting else "nothing to commit"


def local_time(stamp: str | None, form: str = "%Y-%m-%d %H:%M") -> str:
    """A stamp in the user's time zone. A date that was stored with no time stays a date."""
    if not stamp:
        return "never"
    if stamp.endswith(MIDNIGHT) and form.startswith("%Y"):
        return local_day(stamp)
    return datetime.fromisoformat(stamp).astimezone().strftime(form)
