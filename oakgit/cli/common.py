"""What every command shares: its common options, the store, and how results and notes are printed."""

import inspect
import json
import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from oakgit.prose import counted as counted

if TYPE_CHECKING:
    from oakgit.index.store import Store

Item = TypeVar("Item")

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", "-n", help="Say what would change, and change nothing.")]
Session = Annotated[str | None, typer.Option("--session", "-s", metavar="ID", help="The session to credit.")]
Reason = Annotated[
    str | None, typer.Option("--reason", "-r", metavar="TEXT", help="Why, for the file and the commit.")
]
At = Annotated[str | None, typer.Option("--at", metavar="REV", help="As it was at a commit, tag or branch.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=0, help="How many to show.")]
Offset = Annotated[int, typer.Option("--offset", "-o", min=0, help="How many to pass over first.")]

_LONG_WORK = 300
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_STATUS_COLOURS = {"active": "green", "superseded": "yellow", "abandoned": "yellow", "rejected": "yellow"}


@dataclass
class Invocation:
    """One run of the command line."""

    root: str | None = None
    cleanup: ExitStack = field(default_factory=ExitStack)


invocation: ContextVar[Invocation] = ContextVar("invocation")


def open_store(*, lasting: bool = False) -> "Store":
    """The store that the command line names. A `lasting` one, for a server, keeps looking at the files."""
    from oakgit.index.store import Store

    store = Store(invocation.get().root, note=note, progress=progress)
    if not lasting:
        invocation.get().cleanup.enter_context(store.steady())
    return store


def example(*commands: str) -> str:
    """The epilog of a command's help."""
    heading = "Examples:" if len(commands) > 1 else "Example:"
    return "\n  ".join((f"\b\n{heading}", *commands))  # \b keeps the lines from being rewrapped


def emit(result: Item, as_json: bool, render: Callable[[Item], Iterable[str]]) -> None:
    """Print a result as JSON, or as the lines that `render` gives. Colour reaches only a terminal."""
    if as_json:
        typer.echo(
            json.dumps(result, default=vars, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
        )
    elif lines := list(render(result)):
        typer.echo("\n".join(lines))


def note(text: str) -> None:
    typer.echo(paint(text, "yellow"), err=True)


def safe(text: object) -> str:
    """Someone's text, without what could drive the terminal."""
    return _CONTROL.sub("", str(text))


def paint(text: object, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    if os.environ.get("NO_COLOR"):
        return safe(text)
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


def _option(kind: Any, default: Any, *names: str, **settings: Any) -> tuple[Any, Any]:
    return Annotated[kind, typer.Option(*names, **settings)], default


_FILTERS = {
    "types": _option(
        list[str] | None, None, "--type", "-t", metavar="TYPE", help="Only this type of memory."
    ),
    "status": _option(
        list[str] | None, None, "--status", metavar="STATUS", help="Only this status, or `all`."
    ),
    "include_resolved": _option(bool, False, "--include-resolved", help="Any status."),
    "archived": _option(bool, False, "--archived", help="The archived ones instead."),
    "tags": _option(list[str] | None, None, "--tag", metavar="TAG", help="Only with this tag."),
    "files": _option(
        list[str] | None, None, "--file", metavar="PATH", help="Only anchored to this path or glob."
    ),
    "author": _option(str | None, None, "--author", metavar="NAME", help="Only by this author."),
    "session": _option(str | None, None, "--from-session", metavar="ID", help="Only from this session."),
    "since": _option(
        str | None, None, "--since", "--newer-than", metavar="AGE", help="Only newer than 7d or a date."
    ),
    "before": _option(
        str | None, None, "--before", "--older-than", metavar="AGE", help="Only older than 90d or a date."
    ),
}


def filtered(
    *, without: tuple[str, ...] = (), **defaults: Any
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the filter options in place of its parameter `where`.

    It receives a Filter, or None if no option was used. `defaults` are arguments of `Filter.of`.
    """
    options = {f"only_{name}": option for name, option in _FILTERS.items() if name not in without}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_filter(**arguments: Any) -> None:
            from oakgit.index.filters import Filter, words

            values = {name.removeprefix("only_"): arguments.pop(name) for name in options}
            if any(isinstance(value, str | list) and not words(value) for value in values.values()):
                raise typer.BadParameter("a filter is empty, and would match everything.")
            used = {name: value for name, value in values.items() if value}
            if "files" in used:
                from oakgit.evidence.targets import target

                used["files"] = [target(open_store(), file).path for file in words(used["files"])]
            command(**arguments, where=Filter.of(**defaults | used) if used else None)

        keyword = inspect.Parameter.KEYWORD_ONLY
        own = inspect.signature(command).parameters.values()
        parameters = [part.replace(kind=keyword) for part in own if part.name != "where"]
        parameters[-1:-1] = [
            inspect.Parameter(name, keyword, annotation=kind, default=default)
            for name, (kind, default) in options.items()
        ]
        with_filter.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_filter.__annotations__ = {part.name: part.annotation for part in parameters}
        return with_filter

    return decorate
