"""Write the reference pages from the code: `make docs`. A test fails when they are out of date."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Unpack, get_args, get_origin

from typer.main import get_command

from oakgit import Oak
from oakgit.cli.root import GROUPS, app
from oakgit.mcp import server

NOTICE = "<!-- Written by `make docs` from the code. -->"


def commands() -> Iterator[str]:
    yield f"""# Commands

{NOTICE}

`oak --help` lists the everyday commands, `oak --help --all` every one, and `oak COMMAND --help` explains each
option, with examples. `oakgit` and `git oak` are the same program.
`-C DIR` or `OAK_ROOT` names the repository, and `oak --install-completion` sets up your shell.

Every command takes `--json`. Data goes to stdout, and notes and progress to stderr. The exit code is 0 on
success, an empty search included, 1 on a failure or a finding, and 2 on a usage error.

Dates that you type or read are in your time zone. An age such as `7d` works wherever a date does.

`oak ci COMMAND` is [OAK's spelling](oak-and-oka.md#oaks-commands-and-tools), in which `search`, `context` and
`remember` print JSON."""
    root = get_command(app)
    for heading, entries in GROUPS.items():
        yield f"\n## {heading}\n\n| Command | | Options |\n|---|---|---|"
        for entry in entries.split():
            name = entry.partition(":")[0]
            yield from _command(f"oak {name}", root.get_command(None, name))


def _command(name: str, command) -> Iterator[str]:
    if command.hidden:
        return
    shown = [part for part in command.params if not part.hidden and "--json" not in part.opts]
    arguments = [_argument(part) for part in shown if part.param_type_name == "argument"]
    options = [part for part in shown if part.param_type_name == "option"]
    names = [f"`{'/'.join(part.opts + part.secondary_opts)}`" for part in options]
    summary = (command.help or "").partition("\n\n")[0]
    yield f"| `{' '.join([name, *arguments])}` | {_cell(summary)} | {' '.join(names)} |"
    for word, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {word}", inner)


def _argument(part) -> str:
    name = part.metavar + "…" * (part.nargs == -1)
    return name if part.required else f"[{name}]"


def tools() -> Iterator[str]:
    yield f"""# MCP tools

{NOTICE}

`oak agents install` registers the `core` set, which costs an agent about 1,100 tokens. `--tools oka` adds
[Oka's tools](oak-and-oka.md#okas-tools) to it, and `--tools all` is every tool, as is a bare `oak mcp`.
Each tool is marked with the smallest set that has it.

A result has a short text, and structured content with the keys of the matching command's `--json`, less
those that are empty. In the `core` and `oka` sets, which are for agents, `oak_context` and `oak_inbox` give
only the text, and a hit of `oak_search` has `id`, `title`, `type` and `relevance`, with any `snippet`,
`caveat`, `drift`, `origin`, `pair` or closed `status`.

A list parameter also takes one string, a comma-separated one or JSON text. Required parameters are bold.
Clients are told each effect: `reads` is read-only, `adds` is not idempotent, and `hides` is destructive.

| Tool | Effect, set | Parameters | |
|---|---|---|---|"""
    for tool in server.TOOLS.values():
        listing = tool.listing()
        schema = listing.input_schema
        parameters = [
            f"**{name}**"
            if name in schema["required"]
            else name + (f"={part['default']}" if "default" in part else "")
            for name, part in schema["properties"].items()
        ]
        effect = f"{tool.effect}, {server.smallest_set(tool)}"
        yield f"| `{tool.name}` | {effect} | {', '.join(parameters)} | {_cell(listing.description)} |"


def python() -> Iterator[str]:
    yield f"# The Python API\n\n{NOTICE}\n"
    yield """```python
from oakgit import Filter, Oak

oak = Oak(".")
saved = oak.remember("Tokens expire after 15 minutes", type="gotcha", tags=["auth"])
for hit in oak.search("token lifetime", where=Filter.of(tags="auth", since="30d")).results:
    print(hit.id, hit.relevance, hit.title)
oak.resolve(saved.id, reason="They are refreshed in the background now")
```

The methods are the functions that the commands and tools call. They are typed, return frozen dataclasses
whose fields are the keys of `--json`, and raise `OakError` with a message that can be shown. Pass
`note=print` to `Oak` to see what a command would say on stderr. Each call sees the files as they are now.
From its third call, an `Oak` learns of changes from a file watcher, as the MCP server and the page do; on a
network disk, another machine's edits then take up to 30 seconds to show. `oak.at("v1.2")` is a read-only
store of a revision.

| Method | |
|---|---|"""
    for name, method in vars(Oak).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            parameters = list(inspect.signature(method).parameters.values())[1:]
            words = ", ".join(map(_parameter, parameters))
            summary = (inspect.getdoc(method) or "").partition("\n\n")[0]
            yield f"| `{name}({words})` | {_cell(summary)} |"


def _parameter(part: inspect.Parameter) -> str:
    if get_origin(part.annotation) is Unpack:
        return ", ".join(f"{name}=" for name in get_args(part.annotation)[0].__annotations__)
    stars = {part.VAR_POSITIONAL: "*", part.VAR_KEYWORD: "**"}.get(part.kind, "")
    return stars + part.name + "=" * (part.default is not part.empty)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def pages() -> dict[Path, str]:
    made = {"commands.md": commands(), "mcp.md": tools(), "python.md": python()}
    return {Path(__file__).with_name(name): "\n".join(lines).rstrip() + "\n" for name, lines in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
