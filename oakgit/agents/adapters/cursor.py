"""Cursor."""

import os

from oakgit.agents.adapters import HookEvent, Part, Payload, standard

TITLE = "Cursor"
MARKER_PATHS: tuple[str, ...] = (".cursor", ".cursorrules", "~/.cursor")
ADVICE = "Cursor asks you to enable the oak server in its MCP settings, and asks before each call."
SUBFOLDER_WARNING = ""

_KINDS = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "tool_start",
    "postToolUse": "tool",
    "postToolUseFailure": "tool",
    "subagentStart": "subagent_start",
    "subagentStop": "subagent_stop",
    "preCompact": "compact",
    "afterAgentResponse": "reply",
    "stop": "reply",
    "sessionEnd": "end",
}
# Parsed if they arrive, but not installed: postToolUse reports each edit too, and thoughts are too many.
_OPTIONAL = {"afterFileEdit": "tool", "afterAgentThought": "thought"}


def parts(local: bool) -> list[Part]:
    from oakgit.agents.install.parts import Hooks, Server, skill

    events = {name: {"timeout": standard.TIMEOUT_SECONDS} for name in _KINDS}
    return [
        Server((".cursor/mcp.json",)),
        Hooks((".cursor/hooks.json",), "cursor", events, required={"version": 1}),
        skill(),
    ]


def parse(payload: Payload) -> HookEvent:
    name = standard.event_name(payload)
    event = standard.parse(payload, standard.KINDS | _KINDS | _OPTIONAL)
    event["session"] = standard.text(payload, "parent_conversation_id", "conversation_id", "session_id") or ""
    event["listens"] = name in ("sessionStart", "beforeSubmitPrompt", "postToolUse")
    listed = payload.get("workspace_roots")
    roots = [root for root in listed if isinstance(root, str)] if isinstance(listed, list) else []
    if roots and not event["cwd"]:
        project = os.environ.get("CURSOR_PROJECT_DIR")
        event["cwd"] = project if project in roots else roots[0]
    if len(roots) > 1:
        event["roots"] = roots
    if name == "afterFileEdit":
        event |= {"tool": "Edit", "input": {key: payload.get(key) for key in ("file_path", "edits")}}
    if event["kind"] == "tool" and event["tool"] in ("CreatePlan", "create_plan"):
        event["plan"] = standard.text(event["input"], "plan")
    return event


def answer(payload: Payload, context: str) -> Payload | None:
    output: Payload = {"continue": True} if standard.event_name(payload) == "beforeSubmitPrompt" else {}
    return output | {"additional_context": context} if context else output
