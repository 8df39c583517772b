"""Codex's rollouts: lines of timestamp, type and payload, in ~/.codex/sessions."""

from __future__ import annotations

import re

from oakgit.journal.tools import decoded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from oakgit.journal.events import Event

_TOTALS = ("input_tokens", "cached_input_tokens", "output_tokens")
_FAILED = (
    r"(?m)^(?:Exit code:|Process exited with code) -?[1-9]|\"exit_code\": ?-?[1-9]|\Aapply_patch .*failed"
)


def read(lines: list[dict[str, Any]], cursor: dict[str, Any]) -> Iterator[Event]:
    calls: dict[str, Event] = {}
    for line in lines:
        at, payload = line.get("timestamp"), line.get("payload", {})
        match line.get("type"), payload:
            case "session_meta", {"id": str(session)} as meta if "id" not in cursor:
                cursor |= {"id": session, "cwd": meta.get("cwd")} | _lineage(meta)
            case "turn_context", {"model": str(model)}:
                cursor["model"] = model
            case "compacted", _:
                yield {"kind": "compact", "at": at}
            case "event_msg", {"type": "user_message", "message": str(text)}:
                yield {"kind": "prompt", "at": at, "text": text}
            case "event_msg", {"type": "agent_message", "message": str(text)}:
                yield {"kind": "reply", "at": at, "text": text}
            case "event_msg", {"type": "token_count", "info": {"total_token_usage": dict(totals)}}:
                yield from _usage(at, totals, cursor)
            case "response_item", {"type": "function_call" | "custom_tool_call", "call_id": str(key)} as call:
                arguments = decoded(call.get("arguments") or {"input": call.get("input")})
                calls[key] = {"tool": call.get("name"), "input": arguments, "began": at}
            case "response_item", {"call_id": str(key), "output": output} if key in calls:
                failed = re.search(_FAILED, str(output).partition("\nOutput:")[0])
                result = decoded(output)
                if isinstance(result, str):
                    result = result.partition("\nOutput:\n")[2] or result
                yield calls.pop(key) | {
                    "kind": "tool",
                    "key": key,
                    "at": at,
                    "error" if failed else "output": result,
                }


def _lineage(meta: dict[Any, Any]) -> dict[str, str]:
    match meta:
        case {"source": {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}}:
            return {"parent": parent, "reason": "subagent"}
        case {"forked_from_id": str(parent)}:
            return {"parent": parent, "reason": "fork"}
    return {}


def _usage(at: object, totals: dict[str, Any], cursor: dict[str, Any]) -> Iterator[Event]:
    """What was used since the last count. Counts are cumulative, and they repeat."""
    now = [count if type(count := totals.get(name)) is int else 0 for name in _TOTALS]
    before = cursor.get("totals", [0, 0, 0])
    if now == before:
        return
    cursor["totals"] = now
    restarted = now[0] < before[0]
    everything, cached, output = now if restarted else (a - b for a, b in zip(now, before, strict=True))
    tokens = {"input": everything - cached, "cache_read": cached, "output": output}
    yield {"kind": "usage", "at": at, "key": f"{at} {now[0]}", "model": cursor.get("model")} | tokens
