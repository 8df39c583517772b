"""Devin, in its CLI and as Devin Local in the editor that was Windsurf."""

import os

from oakgit.agents.adapters import HookEvent, Part, Payload, standard

TITLE = "Devin"
MARKER_PATHS: tuple[str, ...] = (".devin", "~/.config/devin")
ADVICE = "Devin asks before each write to the team's memory."
SUBFOLDER_WARNING = ""

_KINDS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool_start",
    "PostToolUse": "tool",
    "PostCompaction": "compact",
    "Stop": "reply",
    "SessionEnd": "end",
}

answer = standard.answer


def parts(local: bool) -> list[Part]:
    from oakgit.agents.install.parts import AllowedTools, Hooks, Server, skill

    suffix = ".local.json" if local else ".json"
    events = dict.fromkeys(_KINDS, standard.HOOK)
    return [
        Server((f".devin/mcp_config{suffix}",)),
        AllowedTools((f".devin/config{suffix}",), ("permissions", "allow"), "mcp__oak__"),
        Hooks((".devin/hooks.v1.json",), "devin", events, nested=True, under=()),
        skill(),
    ]


def parse(payload: Payload) -> HookEvent:
    event = standard.parse(payload, _KINDS)
    event["cwd"] = event["cwd"] or os.environ.get("DEVIN_PROJECT_DIR")
    if event.get("tool") == "exec":
        event["tool"] = "Bash"
    return event
