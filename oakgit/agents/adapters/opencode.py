"""OpenCode, which has plugins in place of hooks. Ours (install/opencode.js) speaks the standard protocol."""

from oakgit.agents.adapters import HookEvent, Part, Payload, standard

TITLE = "OpenCode"
MARKER_PATHS: tuple[str, ...] = (".opencode", "opencode.json", "opencode.jsonc", "~/.config/opencode")
ADVICE = ""
SUBFOLDER_WARNING = ""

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
