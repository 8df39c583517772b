"""Codex's rollouts: lines of timestamp, type and payload, in ~/.codex/sessions."""

import re
from collections.abc import Iterator

from oakgit.journal import JsonObject
from oakgit.journal.tools import command_of, decoded, exit_failure, message_text

_TOTALS = ("input_tokens", "cached_input_tokens", "output_tokens")
_FAILED = (
    r"(?m)^(?:Exit code:|Process exited with code) -?[1-9]|\"exit_code\": ?-?[1-9]|\Aapply_patch .*failed"
)


def read(lines: list[JsonObject], cursor: JsonObject) -> Iterator[JsonObject]:
    calls: dict[str, JsonObject] = {}
    done: set[object] = set()
    for line in lines:
        at, payload = line.get("timestamp"), line.get("payload", {})
        match line.get("type"), payload:
            case "session_meta", {"id": str(session)} as meta if "id" not in cursor:
                cursor |= {"id": session, "cwd": meta.get("cwd")} | _parent(meta)
            case "turn_context", {"model": str(model)}:
                cursor["model"] = model
            case "compacted", _:
                yield {"kind": "compact", "at": at}
            case "event_msg", {"type": "item_completed", "item": dict(item)}:
                for event in _item(item):
                    done.add(event.get("key"))
                    yield event | {"at": at, "ms": _duration(payload)}
            case "response_item", {"type": "custom_tool_call", "name": "exec"}:
                pass  # a script, whose own calls are items
            case "event_msg", {"type": "user_message", "message": str(text)}:
                yield {"kind": "prompt", "at": at, "text": text}
            case "event_msg", {"type": "agent_message", "message": str(text)}:
                yield {"kind": "reply", "at": at, "text": text}
            case "event_msg", {"type": "token_count", "info": {"total_token_usage": dict(totals)}}:
                yield from _usage(at, totals, cursor)
            case "response_item", {"type": "function_call" | "custom_tool_call", "call_id": str(key)} as call:
                arguments = decoded(call.get("arguments") or {"input": call.get("input")})
                calls[key] = {"tool": call.get("name"), "input": arguments, "began": at}
            case "response_item", {"call_id": str(key), "output": output} if key in calls and key not in done:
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


def _item(item: JsonObject) -> Iterator[JsonObject]:
    """The event for one finished message or call."""
    call = {"kind": "tool", "key": str(item.get("id"))}
    failure = None if item.get("status") == "completed" else str(item.get("status") or "failed")
    match item:
        case {"type": "UserMessage" | "AgentMessage" as kind} if text := message_text(item.get("content")):
            yield {"kind": "prompt" if kind == "UserMessage" else "reply", "text": text}
        case {"type": "Plan", "text": str(text)}:
            yield {"kind": "plan", "key": call["key"], "text": text}
        case {"type": "CommandExecution", "command": command}:
            output = item.get("aggregated_output")
            error = exit_failure(item.get("exit_code"), output) or failure
            yield call | {
                "tool": "Bash",
                "input": {"command": command_of(command)},
                "output": output,
                "error": error,
            }
        case {"type": "FileChange", "changes": dict(changes)}:
            adds_only = all(isinstance(each, dict) and each.get("type") == "add" for each in changes.values())
            error = failure and (item.get("stderr") or failure)
            yield call | {"tool": "Write" if adds_only else "Edit", "files": list(changes), "error": error}
        case {"type": "McpToolCall", "server": server, "tool": tool}:
            result = {
                "output": item.get("result"),
                "error": failure and (item.get("error") or item.get("result") or failure),
            }
            yield call | {"tool": f"mcp__{server}__{tool}", "input": item.get("arguments")} | result


def _duration(payload: JsonObject) -> int | None:
    match payload:
        case {"started_at_ms": int(began), "completed_at_ms": int(ended)} if ended > began:
            return ended - began
    return None


def _parent(meta: JsonObject) -> dict[str, str]:
    match meta:
        case {"source": {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}}:
            return {"parent": parent, "reason": "subagent"}
        case {"forked_from_id": str(parent)}:
            return {"parent": parent, "reason": "fork"}
    return {}


def _usage(at: object, totals: JsonObject, cursor: JsonObject) -> Iterator[JsonObject]:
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
