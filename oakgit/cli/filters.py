"""The options that choose records, for each command that takes a Filter."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

import typer

from oakgit import api
from oakgit.api import Filter
from oakgit.cli.invocation import open_store
from oakgit.signatures import taking

Command = Callable[..., None]


def _option(kind: Any, *names: str, **settings: Any) -> Any:
    return Annotated[kind, typer.Option(*names, **settings)]


_ONE, _MANY = str | None, list[str] | None
_FILTERS = {
    "types": _option(_MANY, "--type", "-t", metavar="TYPE", help="Only this type of memory."),
    "status": _option(_MANY, "--status", metavar="STATUS", help="Only this status, or `all`."),
    "include_resolved": _option(bool | None, "--include-resolved", help="Any status."),
    "archived": _option(bool | None, "--archived", help="The archived ones instead."),
    "tags": _option(_MANY, "--tag", metavar="TAG", help="Only with this tag."),
    "files": _option(_MANY, "--file", metavar="PATH", help="Only anchored to this path or glob."),
    "author": _option(_ONE, "--author", metavar="NAME", help="Only by this author."),
    "session": _option(_ONE, "--from-session", metavar="ID", help="Only from this session."),
    "since": _option(_ONE, "--since", "--newer-than", metavar="AGE", help="Only newer than 7d or a date."),
    "before": _option(_ONE, "--before", "--older-than", metavar="AGE", help="Only older than 90d or a date."),
}


def filtered(*, without: tuple[str, ...] = (), **defaults: Any) -> Callable[[Command], Command]:
    """Give a command the filter options in place of its parameter `where`.

    It receives a Filter, or None if no option was used. `defaults` are arguments of `Filter.of`.
    """
    options = [
        Parameter(f"only_{name}", Parameter.KEYWORD_ONLY, annotation=option, default=None)
        for name, option in _FILTERS.items()
        if name not in without
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_filter(**arguments: Any) -> None:
            values = {part.name.removeprefix("only_"): arguments.pop(part.name) for part in options}
            if any(isinstance(value, str | list) and not api.words(value) for value in values.values()):
                raise typer.BadParameter("a filter is empty, and would match everything.")
            used = {name: value for name, value in values.items() if value}
            where = Filter.of(**defaults | used) if used else None
            if where and "files" in used:
                store = open_store()
                paths = tuple(api.target(store, file).path for file in api.places(store, used["files"]))
                where = replace(where, files=paths)
            command(**arguments, where=where)

        own = [part for part in signature(command).parameters.values() if part.name != "where"]
        return taking([*own, *options], with_filter)

    return decorate
