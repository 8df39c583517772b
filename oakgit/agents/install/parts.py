"""The parts that oak installs in an agent's settings. Each can add itself to a text, and remove itself."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib import resources
from typing import Any, Literal, Protocol

from oakgit.agents.install import jsonc

ToolSet = Literal["core", "oka", "all"]

_CORE = ("oak_context", "oak_search", "oak_fetch", "oak_inbox")
_OKA = (
    *("context", "learnings", "decisions", "patterns", "semantic_search"),
    *("suggest", "backlog", "priorities", "entities"),
)
READ_ONLY: dict[ToolSet, tuple[str, ...]] = {
    "core": _CORE,
    "oka": (*_CORE, *_OKA),
    "all": (*_CORE, *_OKA, "oak_memories", "oak_sessions", "oak_activity", "oak_stats"),
}
"""The tools of each set of `oak mcp --tools` that change nothing, and so may run without asking."""
SERVER_NAME = "oak"
SUBFOLDERS = "subfolders"
"""The role of a part that each clone needs in an untracked file, for agents that start in a subfolder."""

_SIGNATURE = "Written by `oak agents install`"
_ARGUMENTS = {tools: ["mcp", "--tools", tools] for tools in READ_ONLY}
_NO_TOOL_SET = ["mcp"]


class Part(Protocol):
    """Both methods raise ValueError for a text that they can't safely change."""

    @property
    def role(self) -> str:
        """`server`, `hooks`, `skill` or `subfolders`."""

    @property
    def paths(self) -> tuple[str, ...]:
        """Where it may go: the first of these that exists, else the last."""

    def add(self, text: str, tools: ToolSet | None) -> str:
        """Without `tools`, a set that was chosen earlier stays, and otherwise it is `core`."""

    def remove(self, text: str) -> str:
        """An empty result means that nothing but oak's was in the file."""


@dataclass(frozen=True)
class Hooks:
    """One command, run on each of several events."""

    paths: tuple[str, ...]
    agent: str
    events: Mapping[str, Mapping[str, Any]]
    """What each event's entry holds beside the command."""
    nested: bool = False
    """Whether entries sit in groups, `[{"hooks": [entry]}]`."""
    required: Mapping[str, Any] = field(default_factory=dict)
    """The top-level keys that the file must have."""
    powershell: bool = False
    under: tuple[str, ...] = ("hooks",)
    """The keys that lead to the events."""
    role: str = "hooks"

    def add(self, text: str, tools: ToolSet | None) -> str:
        text = _with_required(text, self.required)
        # For a teammate who has no oak, or another program of that name, this says and blocks nothing.
        entry = {"command": f"oak hook {self.agent} 2>/dev/null || true"}
        if self.powershell:
            entry["powershell"] = f"try {{ oak hook {self.agent} 2>$null }} catch {{ }}; exit 0"
        hooked = {path[len(self.under)] for path in self._installed(text)}
        for event, options in self.events.items():
            if event not in hooked:
                hook = {**options, **entry}
                text = jsonc.add(
                    text, (*self.under, event, jsonc.APPEND), {"hooks": [hook]} if self.nested else hook
                )
        return text

    def remove(self, text: str) -> str:
        for path in reversed(list(self._installed(text))):
            text = _remove(text, path, self.required)
        return text

    def _installed(self, text: str) -> Iterator[jsonc.Path]:
        settings = jsonc.read(text)
        paths: list[jsonc.Path] = _members(settings, self.under)
        paths = [entry for event in paths for entry in _members(settings, event)]
        if self.nested:
            paths = [entry for group in paths for entry in _members(settings, (*group, "hooks"))]
        for path in paths:
            if str(_get(settings, (*path, "command"))).split()[:3] == ["oak", "hook", self.agent]:
                yield path


def server_entry(arguments: list[str]) -> dict[str, Any]:
    return {"command": "oak", "args": arguments}


@dataclass(frozen=True)
class Server:
    """The MCP server's entry. An entry that someone has edited is left alone."""

    paths: tuple[str, ...]
    key: str = "mcpServers"
    entry: Callable[[list[str]], dict[str, Any]] = server_entry
    """The entry that runs `oak` with these arguments."""
    required: Mapping[str, Any] = field(default_factory=dict)
    role: str = "server"

    def add(self, text: str, tools: ToolSet | None) -> str:
        path = (self.key, SERVER_NAME)
        if path in _members(jsonc.read(text), (self.key,)):
            if not _replaceable(self._arguments(text), tools):
                return text
            text = jsonc.remove(text, path)
        return jsonc.add(_with_required(text, self.required), path, self.entry(_ARGUMENTS[tools or "core"]))

    def remove(self, text: str) -> str:
        return _remove(text, (self.key, SERVER_NAME), self.required) if self._arguments(text) else text

    def _arguments(self, text: str) -> list[str] | None:
        return _own_arguments(_get(jsonc.read(text), (self.key, SERVER_NAME)), self.entry)


@dataclass(frozen=True)
class TomlServer:
    """The MCP server's table, at the end of a TOML file."""

    paths: tuple[str, ...]
    role: str = "server"

    def add(self, text: str, tools: ToolSet | None) -> str:
        if _replaceable(_own_arguments(self._entry(text), server_entry), tools):
            text = self.remove(text)
        if self._entry(text) is not None:
            return text
        newline = "\r\n" if "\r\n" in text else "\n"
        added = text + (newline if text else "") + newline.join(self._lines(_ARGUMENTS[tools or "core"]))
        try:
            self._entry(added)
        except tomllib.TOMLDecodeError:
            raise ValueError("mcp_servers must be written as [mcp_servers.NAME] tables") from None
        return added

    def remove(self, text: str) -> str:
        if not (arguments := _own_arguments(self._entry(text), server_entry)):
            return text
        table = r"\r?\n".join(map(re.escape, self._lines(arguments)))
        return re.sub(rf"^(\r?\n)?{table}", "", text, flags=re.MULTILINE)

    def _lines(self, arguments: list[str]) -> list[str]:
        return [f"[mcp_servers.{SERVER_NAME}]", 'command = "oak"', f"args = {json.dumps(arguments)}", ""]

    def _entry(self, text: str) -> Any:
        return _get(tomllib.loads(text.removeprefix("\ufeff")), ("mcp_servers", SERVER_NAME))


def _own_arguments(found: Any, entry: Callable[[list[str]], dict[str, Any]]) -> list[str] | None:
    """The arguments in a server's entry, if it is one that installing writes."""
    return next((each for each in (_NO_TOOL_SET, *_ARGUMENTS.values()) if entry(each) == found), None)


def _replaceable(arguments: list[str] | None, tools: ToolSet | None) -> bool:
    """Whether an entry that oak wrote names no tool set, or a different one from `tools`."""
    return arguments == _NO_TOOL_SET or bool(arguments and tools and arguments != _ARGUMENTS[tools])


@dataclass(frozen=True)
class AllowedTools:
    """The server's read-only tools, in the agent's list of what may run without asking."""

    paths: tuple[str, ...]
    under: tuple[str, ...]
    """The keys that lead to the list."""
    prefix: str
    """What the agent puts before the name of one of oak's tools."""
    role: str = "server"

    def add(self, text: str, tools: ToolSet | None) -> str:
        listed = self._installed(text).values()
        for tool in READ_ONLY[tools or "core"]:
            if self.prefix + tool not in listed:
                text = jsonc.add(text, (*self.under, jsonc.APPEND), self.prefix + tool)
        return text

    def remove(self, text: str) -> str:
        for path in reversed(self._installed(text)):
            text = _remove(text, path, {})
        return text

    def _installed(self, text: str) -> dict[jsonc.Path, str]:
        settings, names = jsonc.read(text), [self.prefix + tool for tool in READ_ONLY["all"]]
        entries = {path: _get(settings, path) for path in _members(settings, self.under)}
        return {path: name for path, name in entries.items() if name in names}


@dataclass(frozen=True)
class OwnFile:
    """A whole file that comes with oak. A copy whose signature was taken out is left alone."""

    paths: tuple[str, ...]
    resource: str
    role: str

    def add(self, text: str, tools: ToolSet | None) -> str:
        ours = resources.files("oakgit.agents.install").joinpath(self.resource).read_text("utf-8")
        return text if self.remove(text) or text.replace("\r\n", "\n") == ours else ours

    def remove(self, text: str) -> str:
        return "" if _SIGNATURE in text else text


def skill(folder: str = ".agents") -> OwnFile:
    """The skill. Every agent but Claude Code reads the `.agents` folder."""
    return OwnFile((f"{folder}/skills/oakgit/SKILL.md",), "skill.md", "skill")


def _get(value: Any, path: jsonc.Path) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _members(settings: Any, path: jsonc.Path) -> list[jsonc.Path]:
    value = _get(settings, path)
    steps = value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)
    return [(*path, step) for step in steps]


def _with_required(text: str, required: Mapping[str, Any]) -> str:
    for key, value in required.items():
        if (key,) not in _members(jsonc.read(text), ()):
            text = jsonc.add(text, (key,), value)
    return text


def _remove(text: str, path: jsonc.Path, required: Mapping[str, Any]) -> str:
    """Take a value out, and then each container that is left with neither values nor comments."""
    text = jsonc.remove(text, path)
    while (path := path[:-1]) and jsonc.is_bare(text, path):
        text = jsonc.remove(text, path)
    return "" if "".join(text.split()) in ("{}", "".join(json.dumps(required).split())) else text
