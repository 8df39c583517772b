"""OpenCode, which has plugins in place of hooks. Ours (install/opencode.js) speaks the standard protocol."""

from __future__ import annotations

from oakgit.agents.adapters import standard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.agents.adapters import HookEvent, Payload
    from oakgit.agents.install.parts import Part

TITLE = "OpenCode"
SIGNS: tuple[str, ...] = (".opencode", "opencode.json", "opencode.jsonc", "~/.config/opencode")
ADVICE = ""
IN_SUBFOLDERS = ""

answer = standard.answer


def parse(payload: Payload) -> HookEvent:
    event = standard.parse(payload)
    if standard.event_name(payload) == "PostToolUseFailure":  # a tool that threw has no result to add to
        event["listens"] = False
    return event


def parts(local: bool) -> list[Part]:
    from oakgit.agents.install.parts import OwnFile, Server, skill

    settings = (".opencode/opencode.json",) if local else ("opencode.jsonc", "opencode.json")
    schema = {"$schema": "https://opencode.ai/config.json"}  # or OpenCode adds it, and dirties the checkout
    return [
        Server(settings, "mcp", lambda arguments: {"type": "local", "command": ["oak", *arguments]}, schema),
        OwnFile((".opencode/plugins/oakgit.js",), "opencode.js", "hooks"),
        skill(),
    ]
