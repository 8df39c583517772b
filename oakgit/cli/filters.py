"""The options that choose records, for each command that takes a Filter."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Annotated, Any

from typer import BadParameter, Option

from oakgit import api
from oakgit.api.parameters import optional, parameters_of, taking
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Text, Texts

Command = Callable[..., None]

_FILTERS = {
    "types": (Texts, Option("--type", "-t", metavar="TYPE", help="Only this type of memory.")),
    "status": (Texts, Option("--status", metavar="STATUS", help="Only this status, or `all`.")),
    "include_resolved": (bool | None, Option("--include-resolved", help="Any status.")),
    "archived": (bool | None, Option("--archived", help="The archived ones instead.")),
    "tags": (Texts, Option("--tag", metavar="TAG", help="Only with this tag.")),
    "files": (Texts, Option("--file", metavar="PATH", help="Only anchored to this path or glob.")),
    "author": (Text, Option("--author", metavar="NAME", help="Only by this author.")),
    "session": (Text, Option("--from-session", metavar="ID", help="Only from this session.")),
    "since": (Text, Option("--since", "--newer-than", metavar="AGE", help="Only newer than 7d or a date.")),
    "before": (
        Text,
        Option("--before", "--older-than", metavar="AGE", help="Only older than 90d or a date."),
    ),
}


def filtered(*, without: tuple[str, ...] = (), **defaults: Any) -> Callable[[Command], Command]:
    """Give a command the filter options in place of its parameter `where`.

    It receives a Filter, or None if no option was used. `defaults` are arguments of `Filter.of`.
    """
    names = [name for name in _FILTERS if name not in without]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_filter(**arguments: Any) -> None:
            values = {name: arguments.pop(f"only_{name}") for name in names}
            command(**arguments, where=_filter(values, defaults))

        own = [part for part in parameters_of(command) if part.name != "where"]
        options = [optional(f"only_{name}", Annotated[_FILTERS[name]]) for name in names]
        return taking([*own, *options], with_filter)

    return decorate


def _filter(values: dict[str, Any], defaults: dict[str, Any]) -> "api.Filter | None":
    if any(isinstance(value, str | list) and not api.words(value) for value in values.values()):
        raise BadParameter("a filter is empty, and would match everything.")
    if not (used := {name: value for name, value in values.items() if value}):
        return None
    where = api.Filter.of(**defaults | used)
    if "files" not in used:
        return where
    store = open_store()
    return replace(
        where, files=tuple(api.target(store, file).path for file in api.places(store, used["files"]))
    )
