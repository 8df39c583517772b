"""The things that oak puts into an agent's files. Each knows how to add itself to a text and to leave it."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib import resources
from typing import Any, Protocol

from oakgit.agents.install import jsonc

SERVER = {"command": "oak", "args": ["mcp"]}
SERVER_NAME = "oak"

_SIGNATURE = "Written by `oak agents install`"
_TOML_SERVER = f'[mcp_servers.{SERVER_NAME}]\ncommand = "oak"\nargs = ["mcp"]\n'


class Part(Protocol):
    """Both methods raise ValueError for a text that they can't safely change."""

    @property
    def role(self) -> str:
        """`server`, `hooks` or `skill`."""

    @property
    def paths(self) -> tuple[str, ...]:
        """Where it may go: the first of these that exists, else the last."""

    def add(self, text: str) -> str: ...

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
    preamble: Mapping[str, Any] = field(default_factory=dict)
    """What the file must hold beside hooks."""
    powershell: bool = False
    role: str = "hooks"

    def add(self, text: str) -> str:
        text = _with(text, self.preamble)
        # For a teammate who has no oak, or another program of that name, this says and blocks nothing.
        entry = {"command": f"oak hook {self.agent} 2>/dev/null || true"}
        if self.powershell:
            entry["powershell"] = f"try {{ oak hook {self.agent} 2>$null }} catch {{ }}; exit 0"
        hooked = {path[1] for path in self._ours(text)}
        for event, options in self.events.items():
            if event not in hooked:
                hook = {**options, **entry}
                text = jsonc.add(
                    text, ("hooks", event, jsonc.APPEND), {"hooks": [hook]} if self.nested else hook
                )
        return text

    def remove(self, text: str) -> str:
        for path in reversed(list(self._ours(text))):
            text = _remove(text, path, self.preamble)
        return text

    def _ours(self, text: str) -> Iterator[jsonc.Path]:
        settings = jsonc.read(text)
        paths: list[jsonc.Path] = _members(settings, ("hooks",))
        paths = [entry for event in paths for entry in _members(settings, event)]
        if self.nested:
            paths = [entry for group in paths for entry in _members(settings, (*group, "hooks"))]
        for path in paths:
            if str(_get(settings, (*path, "command"))).split()[:3] == ["oak", "hook", self.agent]:
                yield path


@dataclass(frozen=True)
class Server:
    """The MCP server's entry. One that somebody has adjusted is theirs, and stays as it is."""

    paths: tuple[str, ...]
    key: str = "mcpServers"
    entry: Mapping[str, Any] = field(default_factory=lambda: SERVER)
    preamble: Mapping[str, Any] = field(default_factory=dict)
    role: str = "server"

    def add(self, text: str) -> str:
        if (self.key, SERVER_NAME) in _members(jsonc.read(text), (self.key,)):
            return text
        return jsonc.add(_with(text, self.preamble), (self.key, SERVER_NAME), self.entry)

    def remove(self, text: str) -> str:
        path = (self.key, SERVER_NAME)
        return _remove(text, path, self.preamble) if _get(jsonc.read(text), path) == self.entry else text


@dataclass(frozen=True)
class TomlServer:
    """The MCP server's table, at the end of a TOML file."""

    paths: tuple[str, ...]
    role: str = "server"

    def add(self, text: str) -> str:
        if self._entry(text) is not None:
            return text
        newline = "\r\n" if "\r\n" in text else "\n"
        added = text + (newline if text else "") + _TOML_SERVER.replace("\n", newline)
        try:
            self._entry(added)
        except tomllib.TOMLDecodeError:
            raise ValueError("mcp_servers must be written as [mcp_servers.NAME] tables") from None
        return added

    def remove(self, text: str) -> str:
        if self._entry(text) != SERVER:
            return text
        table = r"\r?\n".join(map(re.escape, _TOML_SERVER.split("\n")))
        return re.sub(rf"^(\r?\n)?{table}", "", text, flags=re.MULTILINE)

    def _entry(self, text: str) -> Any:
        return _get(tomllib.loads(text.removeprefix("\ufeff")), ("mcp_servers", SERVER_NAME))


@dataclass(frozen=True)
class OwnFile:
    """A whole file that comes with oak. A copy whose signature was taken out is left alone."""

    paths: tuple[str, ...]
    resource: str
    role: str

    def add(self, text: str) -> str:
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


def _with(text: str, preamble: Mapping[str, Any]) -> str:
    for key, value in preamble.items():
        if (key,) not in _members(jsonc.read(text), ()):
            text = jsonc.add(text, (key,), value)
    return text


def _remove(text: str, path: jsonc.Path, preamble: Mapping[str, Any]) -> str:
    """Take a value out, and then each container that is left with neither values nor comments."""
    text = jsonc.remove(text, path)
    while (path := path[:-1]) and jsonc.is_bare(text, path):
        text = jsonc.remove(text, path)
    return "" if "".join(text.split()) in ("{}", "".join(json.dumps(preamble).split())) else text
