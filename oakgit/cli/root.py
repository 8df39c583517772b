"""The root of the command line: which module has which command."""

import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command, get_command_name, get_group

from oakgit import __version__
from oakgit.cli import placeholders, values
from oakgit.cli.invocation import invocation
from oakgit.cli.options import example
from oakgit.cli.output import wants_json

# Each entry is `command:module`. A module is imported only when one of its commands is used.
EVERYDAY = {
    "Set up": "init:setup agents:agents import:transfer doctor:setup",
    "Write": """remember:writing edit:writing resolve:transitions supersede:transitions
        reopen:transitions""",
    "Find": "search:search context:code why:drift show:records memories:records log:records ui:ui",
    "Keep it true": "inbox:inbox stale:drift confirm:drift",
    "Share": "status:status commit:status review:review check:review merge:sharing",
}
"""What `oak --help` shows."""
GROUPS = EVERYDAY | {
    "Tidy": """tag:transitions archive:transitions unarchive:transitions delete:transitions
        consolidate:backlog restore:status""",
    "Teams": "propose:sharing news:sharing remote:sharing backlog:backlog",
    "Sessions and plans": "sessions:sessions plans:plans prune:sessions mcp:agents hook:agents",
    "Analyse": """learnings:learnings patterns:learnings entities:entities feedback:learnings stats:stats
        sql:sql report:reports schedule:reports""",
    "Move data": "export:transfer backup:transfer restore-backup:transfer",
    "Maintain": "reindex:setup index:code exclude:code deinit:setup",
    "As OAK and Oka spell them": """agent:reports team:sql decisions:learnings semantic-search:learnings
        observe:observations decision:observations learning:observations explore:observations
        deviation:observations work:observations suggest:backlog priorities:backlog""",
}
"""What `oak --help --all` shows."""
_MODULES = dict(entry.split(":") for entries in GROUPS.values() for entry in entries.split())


class _Commands(TyperGroup):
    show_all = False

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        self.show_all = "--all" in args and set(args) <= {"--all", *values.HELP}
        return super().parse_args(ctx, ["--help"] if self.show_all else args)

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        name = cmd_name.replace("_", "-")
        if name not in _MODULES:
            from difflib import get_close_matches

            if not ctx.resilient_parsing and (near := get_close_matches(name, _MODULES, 1)):
                ctx.fail(f"No such command {cmd_name!r}. Did you mean {near[0]!r}?")
            return None
        whole = import_module(f"oakgit.cli.{_MODULES[name]}").app
        # Typer takes a millisecond to build each command, so only the one that was asked for is built.
        one = typer.Typer(rich_markup_mode=None)
        one.registered_groups = [group for group in whole.registered_groups if group.name == name]
        one.registered_commands = [
            command
            for command in whole.registered_commands
            if (command.name or get_command_name(command.callback.__name__)) == name
        ]
        command = get_group(one).commands[name]
        for each in (command, *getattr(command, "commands", {}).values()):
            values.pass_plain(each)
            placeholders.name_values(each)
            each.params += [option for option in self.params if "--json" in option.opts]
        return command

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        groups = {
            heading: [entry.split(":")[0] for entry in entries.split()]
            for heading, entries in (GROUPS if self.show_all else EVERYDAY).items()
        }
        width = max(len(name) for names in groups.values() for name in names)
        for heading, names in groups.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        (name.ljust(width), command.get_short_help_str(200))
                        for name, command in commands.items()
                        if command and not command.hidden
                    ]
                )
        if not self.show_all:
            formatter.write_paragraph()
            formatter.write_text("`oak --help --all` lists every command.")


app = typer.Typer(
    cls=_Commands,
    rich_markup_mode=None,
    no_args_is_help=True,
    context_settings={"help_option_names": values.HELP, "max_content_width": 110},
)


def _json(asked: bool) -> None:
    if asked:
        wants_json.set(True)


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"oakgit {__version__}")
        raise typer.Exit


@app.callback(
    epilog=example('oak remember "Tokens expire after 15 minutes" -t gotcha', 'oak search "token lifetime"')
)
def oak(
    directory: Annotated[
        str | None, typer.Option("-C", metavar="DIR", help="The repository, if not this one (or OAK_ROOT).")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", callback=_json, expose_value=False, help="Print the result as JSON.")
    ] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Memory for coding agents and their teams, kept as markdown in git."""
    invocation.get().root = directory


def dispatch(arguments: list[str]) -> None:
    """Have typer parse a command line and run it. This ends in SystemExit."""
    name = os.path.basename(sys.argv[0]).removesuffix(".exe")
    root = get_command(app)
    values.pass_plain(root)
    root.main(arguments, name if name in ("oakgit", "git-oak") else "oak")
