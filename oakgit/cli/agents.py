"""What connects a coding agent: agents install, uninstall and status; mcp; and hook."""

from typing import Annotated, Literal

from typer import Argument, Option

from oakgit import api
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import invocation, open_store
from oakgit.cli.options import DryRun, Texts
from oakgit.cli.output import emit, paint, safe, say

app = Commands()
agents = app.group(
    "agents", "Connect coding agents to this repository.", "oak agents install", "oak agents status"
)

_NAMES = ", ".join(api.AGENT_NAMES)
_TOOL_SETS = "core finds, remembers and reviews; oka adds Oka's tools; all is every tool."
_COLOURS = {"installed": "green", "outdated": "yellow", "unreadable": "red", "+": "green", "-": "red"}

Agents = Annotated[Texts, Argument(metavar="AGENT", help=f"Any of {_NAMES}.")]
ToolSet = Literal["core", "oka", "all"]


@agents.add("oak agents install", "oak agents install claude-code cursor --local")
def install(
    names: Agents = None,
    local: Annotated[bool, Option("--local", help="Only untracked files, which git then ignores.")] = False,
    tools: Annotated[ToolSet | None, Option(help=f"{_TOOL_SETS} A first install has core.")] = None,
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
    elif local:
        summary = f"Connected {connected}."
    else:
        summary = f"Connected {connected}. Commit what `git status` shows to connect your team too."
    _report(done, summary)


@agents.add("oak agents uninstall", "oak agents uninstall cursor --dry-run")
def uninstall(
    names: Agents = None,
    local: Annotated[bool, Option("--local", help="Leave the files that git tracks.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Take out what install put in.

    With no name, from every agent.
    """
    done = api.uninstall_agents(open_store(), names or (), local=local, dry_run=dry_run)
    kept = "Nothing was changed." if dry_run else "Your memories and sessions are still here."
    _report(done, kept if done.changes else "Nothing to remove.")


def _report(done: "api.AgentChanges", summary: str) -> None:
    for change in emit(done).changes:
        verb = f"would {change.action[:-1]}" if done.dry_run else change.action
        say(f"{paint(verb.ljust(7), bold=True)} {safe(change.path)}")
        if done.dry_run and change.action == "updated":
            say(*(f"  {paint(line, _COLOURS.get(line[0]))}" for line in change.diff.splitlines()[2:]))
    say(summary, *(paint(note, "yellow") for note in done.notes))


@agents.add("oak agents status")
def status(names: Agents = None) -> None:
    """Show which agents are in use, and which are connected."""
    found = emit(api.agent_status(open_store(), names or ()))
    say(paint(f"{'agent':13}{'in use':8}{'server':12}{'hooks':12}skill", bold=True))
    for each in found.results:
        cells = f"{'-':12}" * 3
        if each.hooks != "missing" or each.in_use:  # agents share the other files, so those prove nothing
            states = each.server, each.hooks, each.skill
            cells = "".join(paint(state, _COLOURS.get(state)) + " " * (12 - len(state)) for state in states)
        say(f"{each.agent:13}{'yes' if each.in_use else 'no':8}{cells}".rstrip())
    for problem in dict.fromkeys(problem for each in found.results for problem in each.problems):
        say(paint(problem, "red"))
    say(*(paint(each.in_subfolders, "yellow") for each in found.results if each.in_subfolders))
    if waiting := [each.agent for each in found.results if each.in_use and not each.installed]:
        say(f"To connect them, run: oak agents install {' '.join(waiting)}")
    if not found.on_path:
        say(paint("`oak` is not on PATH, where agents look for it.", "yellow"))


@app.add("oak mcp", "oak mcp --tools core")
def mcp(tools: Annotated[ToolSet, Option(help=_TOOL_SETS)] = "all") -> None:
    """Serve the tools to a coding agent, over stdio."""
    from oakgit.mcp.server import serve

    serve(invocation.get().root, tool_set=tools)


@app.add(
    """echo '{"hook_event_name": "SessionStart", "session_id": "s1"}' | oak hook claude-code""",
    context_settings={"ignore_unknown_options": True},
)
def hook(arguments: Annotated[Texts, Argument(metavar="AGENT", help=f"One of {_NAMES}.")] = None) -> None:
    """Record an agent's event from stdin. Agents run this themselves."""
    api.run_hook(arguments or [])
