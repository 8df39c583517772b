"""Claude Code's hook protocol, which most other agents follow with different names for fields."""

import re

from oakgit.agents.adapters import HookEvent, Payload
from oakgit.journal import Json
from oakgit.journal.tools import decoded, exit_failure

KINDS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool_start",
    "PostToolUse": "tool",
    "PostToolUseFailure": "tool",
    "SubagentStart": "subagent_start",
    "SubagentStop": "subagent_stop",
    "PreCompact": "compact",
    "Stop": "reply",
    "SessionEnd": "end",
}
TIMEOUT_SECONDS = 15
HOOK = {"type": "command", "timeout": TIMEOUT_SECONDS}
"""What an event's entry in the settings holds beside the command."""
HOOKS = dict.fromkeys(KINDS, HOOK)

_TEXTS = {
    "prompt": ("prompt",),
    "reply": ("last_assistant_message", "prompt_response", "text"),
    "subagent_start": ("task",),
    "subagent_stop": ("last_assistant_message", "summary"),
    "compact": ("trigger",),
    "thought": ("text",),
    "end": ("reason",),
}


def text(payload: Json, *keys: str) -> str | None:
    """The first of these fields that holds text. Any field may be missing, or of another type."""
    values = (payload.get(key) for key in keys) if isinstance(payload, dict) else ()
    return next((value for value in values if isinstance(value, str) and value), None)


def event_name(payload: Payload) -> str:
    return text(payload, "hook_event_name", "hookEventName") or ""


def parse(payload: Payload, kinds: dict[str, str] = KINDS) -> HookEvent:
    name = event_name(payload)
    kind = kinds.get(name, "")
    event: HookEvent = {
        "kind": kind,
        "session": text(payload, "session_id", "sessionId", "sessionID") or "",
        "cwd": text(payload, "cwd"),
        "transcript": text(payload, "transcript_path"),
        "stamp": text(payload, "timestamp"),
        "text": text(payload, *_TEXTS.get(kind, ())),
        # Context at the end of a turn would make the agent continue.
        "listens": kind in ("start", "prompt", "tool"),
    }
    if kind == "start":
        parent = text(payload, "parent_session_id", "parent_id")
        return event | {"source": text(payload, "source") or "startup", "parent": parent}
    if kind in ("subagent_start", "subagent_stop"):
        subagent = text(payload, "agent_id", "subagent_id")
        role = text(payload, "agent_type", "subagent_type", "agentName")
        return event | {"key": subagent, "name": role, "transcript": text(payload, "agent_transcript_path")}
    if kind in ("prompt", "reply"):
        return event | {"key": text(payload, "prompt_id", "turn_id", "generation_id")}
    if kind in ("tool_start", "tool"):
        return event | _call(payload, failed=name.endswith("Failure"))
    return event


def _call(payload: Payload, *, failed: bool) -> HookEvent:
    output = payload.get("tool_response") or decoded(payload.get("tool_output"))
    return {
        "key": text(payload, "tool_use_id"),
        "subagent": text(payload, "agent_id"),
        "tool": text(payload, "tool_name"),
        "input": decoded(payload.get("tool_input")),
        "output": output,
        "error": (text(payload, "error", "error_message") or "Failed") if failed else _failure(output),
        "ms": payload.get("duration_ms", payload.get("duration")),
    }


def _failure(output: Json) -> str | None:
    """The error that a tool's result reports. Text on stderr alone is no failure."""
    if not isinstance(output, dict):
        return None
    code = output.get("exit_code", output.get("exitCode"))
    if error := exit_failure(code, text(output, "stderr", "stdout", "output")):
        return error
    if output.get("success") is False:
        return text(output, "error", "output") or "Failed"
    if output.get("isError") is True:
        blocks = output.get("content")
        return text(blocks[0] if isinstance(blocks, list) and blocks else None, "text") or "Failed"
    return None


def reported_failure(output: str | None, pattern: str) -> str | None:
    """The failure of a shell command whose exit code, the group in `pattern`, is only in its output."""
    if output and "xit" in output and (found := re.search(pattern, output)):
        return exit_failure(int(found[1]), output[: found.start()] + output[found.end() :])
    return None


def answer(payload: Payload, context: str) -> Payload | None:
    if not context:
        return None
    return {"hookSpecificOutput": {"hookEventName": event_name(payload), "additionalContext": context}}
