"""Declaring commands. A command calls one operation, gives its result to `emit`, and `say`s it in words."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter
from typing import Any

import typer

from oakgit.api.parameters import parameters_of, taking
from oakgit.cli.options import example
from oakgit.cli.output import flush

Command = Callable[..., None]


class Commands(typer.Typer):
    """A module's commands, or those of one group. The help of each ends with its `examples`."""

    def add(self, *examples: str, name: str | None = None, **settings: Any) -> Callable[[Command], Command]:
        def register(function: Command) -> Command:
            self.command(name, epilog=example(*examples), **settings)(_for_typer(function))
            return function

        return register

    def group(self, name: str, summary: str | None = None, *examples: str) -> "Commands":
        """A group of subcommands. With no `summary`, it takes its help from its `listing`."""
        settings: dict[str, Any] = {"help": summary, "epilog": example(*examples), "no_args_is_help": True}
        group = Commands(rich_markup_mode=None, **settings if summary else {})
        self.add_typer(group, name=name)
        return group

    def listing(self, *examples: str) -> Callable[[Command], Command]:
        """The subcommand `list`, which also runs when none is named."""

        def register(function: Command) -> Command:
            self.callback(invoke_without_command=True, epilog=example(*examples))(_for_typer(function))
            return self.add(*examples, name="list")(function)

        return register


def _for_typer(function: Command) -> Command:
    @wraps(function)
    def command(typer_context: typer.Context, **arguments: Any) -> None:
        if typer_context.invoked_subcommand:  # a group's own function is called before its subcommand
            return
        try:
            function(**arguments)
        finally:
            flush()

    context = Parameter("typer_context", Parameter.KEYWORD_ONLY, annotation=typer.Context)
    return taking([context, *parameters_of(function)], command)
