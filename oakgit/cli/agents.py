"""What connects a coding agent: agents install, uninstall and status; mcp; and hook."""

from collections.abc import Iterator
from typing import Annotated, Literal

import typer

from oakgit import api
from oakgit.api import AGENT_NAMES as NAMES
from oakgit.api import AgentChanges, AgentStatuses
from oakgit.cli.invocation import invocation, open_store
from oakgit.cli.options import DryRun, example
from oakgit.cli.output import emit, paint, safe

app = typer.Typer()
agents = typer.Typer(
    help="Connect coding agents to this repository.",
    epilog=example("oak agents install", "oak agents status"),
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.add_typer(agents, name="agents")

Agents = Annotated[list[str] | None, typer.Argument(metavar="AGENT", help=f"Any of {', '.join(NAMES)}.")]

_TOOLS_HELP = "core finds, remembers and reviews; oka adds Oka's tools; all is every tool."
_COLOURS = {"installed": "green", "outdated": "yellow", "unreadable": "red", "+": "green", "-": "red"}


@agents.command(epilog=example("oak agents install", "oak agents install claude-code cursor --local"))
def install(
    names: Agents = None,
    local: Annotated[
        bool, typer.Option("--local", help="Only untracked files, which git then ignores.")
    ] = False,
    tools: Annotated[
        Literal["core", "oka", "all"] | None, typer.Option(help=f"{_TOOLS_HELP} A first install has core.")
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Add the MCP server, the hooks and the skill.

    With no name, to each agent that is in use.
    """
    done = api.install_agents(open_store(), names or (), local=local, tools=tools, dry_run=dry_run)
    connected = ", ".join(done.agents)
    if not done.changes:
        summary = f"Nothing to change for {connected}."
    elif dry_run:
        summary = f"This would connect {connected}. Nothing was changed."
    else:
        summary = f"Connected {connected}." + (
            "" if local else " Commit what `git status` shows to connect your team too."
        )
    emit(done, lambda done: _change_lines(done, summary))


@agents.command(epilog=example("oak agents uninstall", "oak agents uninstall cursor --dry-run"))
def uninstall(
    names: Agents = None,
    local: Annotated[bool, typer.Option("--local", help="Leave the files that git tracks.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Take out what install put in.

    With no name, from every agent.
    """
    done = api.uninstall_agents(open_store(), names or (), local=local, dry_run=dry_run)
    kept = "Nothing was changed." if dry_run else "Your memories and sessions are still here."
    emit(done, lambda done: _change_lines(done, kept if done.changes else "Nothing to remove."))


@agents.command(epilog=example("oak agents status"))
def status(names: Agents = None) -> None:
    """Show which agents are in use, and which are connected."""
    emit(api.agent_status(open_store(), names or ()), _status_lines)


@app.command(epilog=example("oak mcp", "oak mcp --tools core"))
def mcp(
    tools: Annotated[Literal["core", "oka", "all"], typer.Option(help=_TOOLS_HELP)] = "all",
) -> None:
    """Serve the tools to a coding agent, over stdio."""
    from oakgit.mcp.server import serve

    serve(invocation.get().root, tool_set=tools)


@app.command(
    context_settings={"ignore_unknown_options": True},
    epilog=example("""echo '{"hook_event_name": SessionStart, "session_id": "s1"}' | oak hook claude-code"""),
)
def hook(
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="AGENT", help=f"One of {', '.join(NAMES)}.")
    ] = None,
) -> None:
    """Record an agent's event from stdin. Agents run this themselves."""
    api.run_hook(arguments or [])


def _change_lines(done: AgentChanges, summary: str) -> Iterator[str]:
    for change in done.changes:
        verb = f"would {change.action[:-1]}" if done.dry_run else change.action
        yield f"{paint(verb.ljust(7), bold=True)} {safe(change.path)}"
        if done.dry_run and change.action == "updated":
            yield from (f"  {paint(line, _COLOURS.get(line[0]))}" for line in change.diff.splitlines()[2:])
    yield summary
    yield from (paint(note, "yellow") for note in done.notes)


def _status_lines(statuses: AgentStatuses) -> Iterator[str]:
    yield paint(f"{'agent':13}{'in use':8}{'server':12}{'hooks':12}skill", bold=True)
    for each in statuses.results:
        # Agents share some files, so having those alone is no sign of an installation.
        states = (
            (each.server, each.hooks, each.skill) if each.hooks != "missing" or each.in_use else ("-",) * 3
        )
        cells = (
            paint(state, None if state == "-" else _COLOURS.get(state)) + " " * (12 - len(state))
            for state in states
        )
        yield f"{each.agent:13}{'yes' if each.in_use else 'no':8}{''.join(cells)}".rstrip()
    for problem in dict.fromkeys(problem for each in statuses.results for problem in each.problems):
        yield paint(problem, "red")
    yield from (paint(each.in_subfolders, "yellow") for each in statuses.results if each.in_subfolders)
    if waiting := [each.agent for each in statuses.results if each.in_use and not each.installed]:
        yield f"To connect them, run: oak agents install {' '.join(waiting)}"
    if not statuses.on_path:
        yield paint("`oak` is not on PATH, where agents look for it.", "yellow")
