"""GitHub Copilot, in VS Code and in its CLI, which share a file of hooks."""

from __future__ import annotations

import os
import re

from oakgit.agents.adapters import standard
from oakgit.journal import journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.agents.adapters import Payload
    from oakgit.agents.install.parts import Part

TITLE = "Copilot"
SIGNS: tuple[str, ...] = (
    ".github/copilot-instructions.md",
    ".github/hooks",
    ".vscode/mcp.json",
    "~/.copilot",
)
ADVICE = ""

_PLAN = r"(?m)^(?:#{1,3} +Plan\b|Plan: )"
_PLAN_WITHIN = 500
_TAIL_BYTES = 256 * 1024


def parts(local: bool) -> list[Part]:
    from oakgit.agents.install.parts import SERVER, Hooks, Server, skill

    hooks = Hooks(
        (".github/hooks/oakgit.json",), "copilot", standard.HOOKS, preamble={"version": 1}, powershell=True
    )
    return [
        Server((".vscode/mcp.json",), "servers", {"type": "stdio", **SERVER}),
        Server((".mcp.json",)),
        hooks,
        skill(),
    ]


def parse(payload: Payload) -> Payload:
    event = standard.parse(payload)
    if event["kind"] == "start" and event["source"] == "new":
        event["source"] = "startup"
    elif event["kind"] == "prompt":
        event["listens"] = _from_editor(payload)  # the CLI drops what a prompt hook prints
    elif event["kind"] == "tool":
        event["output"] = event["output"] or standard.text(payload.get("tool_result"), "text_result_for_llm")
    elif event["kind"] == "reply":
        event["text"] = event["text"] or _last_reply(event["transcript"])
        if re.search(_PLAN, (event["text"] or "")[:_PLAN_WITHIN]):
            event["plan"] = event["text"]
    return event


def answer(payload: Payload, context: str) -> Payload | None:
    # VS Code expects this key in every answer; the CLI reads the context at the top level.
    output = standard.answer(payload, context) or {
        "hookSpecificOutput": {"hookEventName": standard.event_name(payload)}
    }
    return output | {"additionalContext": context} if context and not _from_editor(payload) else output


def _from_editor(payload: Payload) -> bool:
    return "transcript_path" in payload or "hookEventName" in payload


def _last_reply(transcript: str | None) -> str | None:
    """Copilot's Stop doesn't carry the reply, but its transcript ends with it."""
    if not transcript or not os.path.isfile(transcript):
        return None
    from oakgit.journal.transcripts import objects

    for entry in reversed(list(objects(transcript, {"offset": journal.last(transcript, _TAIL_BYTES)}))):
        if entry.get("type") == "user.message":
            break
        if entry.get("type") == "assistant.message" and (text := standard.text(entry.get("data"), "content")):
            return text
    return None
