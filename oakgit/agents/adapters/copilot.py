"""GitHub Copilot, in VS Code and in its CLI, which share a file of hooks."""

import os
import re
import time

from oakgit.agents.adapters import HookEvent, Part, Payload, standard
from oakgit.journal import journal
from oakgit.journal.tools import common_name

TITLE = "Copilot"
MARKER_PATHS: tuple[str, ...] = (
    ".github/copilot-instructions.md",
    ".github/hooks",
    ".vscode/mcp.json",
    "~/.copilot",
)
ADVICE = (
    "Copilot reads a project's hooks once you trust its folder, and asks before each write. "
    "For `copilot -p`, allow writes with `--allow-tool oak`."
)
SUBFOLDER_WARNING = ""

_PLAN = r"(?m)^(?:#{1,3} +Plan\b|Plan: )"
_EXIT_CODE = r"<[^<>\n]*exit code (-?[1-9]\d{0,9})>\s*\Z"
_PLAN_WITHIN = 500
_FLUSH_SECONDS = 1
_TAIL_BYTES = 256 * 1024


def parts(local: bool) -> list[Part]:
    from oakgit.agents.install.parts import Hooks, Server, server_entry, skill

    hooks = Hooks(
        (".github/hooks/oakgit.json",), "copilot", standard.HOOKS, required={"version": 1}, powershell=True
    )
    return [
        Server(
            (".vscode/mcp.json",), "servers", lambda arguments: {"type": "stdio", **server_entry(arguments)}
        ),
        Server((".mcp.json",)),
        hooks,
        skill(),
    ]


def parse(payload: Payload) -> HookEvent:
    event = standard.parse(payload)
    if event["kind"] == "start":
        event["source"] = "startup" if event["source"] == "new" else event["source"]
        event["forgets"] = event["source"] == "resume"
    elif event["kind"] == "tool":
        event["output"] = event["output"] or standard.text(payload.get("tool_result"), "text_result_for_llm")
        if not event["error"] and common_name(event["tool"] or "") == "Bash":
            event["error"] = standard.reported_failure(standard.text(event, "output"), _EXIT_CODE)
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
    """Copilot's Stop doesn't carry the reply. Its transcript ends with it, though often a moment later."""
    deadline = time.monotonic() + _FLUSH_SECONDS
    while transcript and os.path.isdir(os.path.dirname(transcript)):
        turn = _latest_turn(transcript) if os.path.isfile(transcript) else []
        is_complete = bool(turn) and not turn[-1].get("toolRequests")
        if is_complete or time.monotonic() > deadline:
            return next(filter(None, (standard.text(message, "content") for message in reversed(turn))), None)
        time.sleep(0.02)
    return None


def _latest_turn(transcript: str) -> list[Payload]:
    """The model's messages since the last prompt."""
    from oakgit.journal.transcripts import objects

    turn: list[Payload] = []
    for entry in objects(transcript, {"offset": journal.tail_offset(transcript, _TAIL_BYTES)}):
        match entry:
            case {"type": "user.message"}:
                turn.clear()
            case {"type": "assistant.message", "data": dict(message)}:
                turn.append(message)
    return turn
