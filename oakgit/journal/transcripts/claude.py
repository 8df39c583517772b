"""Claude Code's transcripts: a line for each content block, in ~/.claude/projects."""

import re
from collections.abc import Iterator

from oakgit.journal import Json, JsonObject
from oakgit.journal.tools import message_text

_GENERATED_PREFIXES = ("<local-command-", "<bash-", "[Request interrupted")
_TOKENS = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_read": "cache_read_input_tokens",
    "cache_write": "cache_creation_input_tokens",
}


def read(lines: list[JsonObject], cursor: JsonObject) -> Iterator[JsonObject]:
    own_id = next(
        (line["sessionId"] for line in reversed(lines) if isinstance(line.get("sessionId"), str)), None
    )
    calls: dict[str, JsonObject] = {}
    usage: dict[str, JsonObject] = {}
    # A fork begins with a copy of its parent. Only the replies in that copy name the parent.
    copied = [n for n, line in enumerate(lines) if line.get("requestSessionId", own_id) not in (own_id, None)]
    if copied:
        cursor |= {"parent": lines[copied[-1]]["requestSessionId"], "reason": "fork"}
    for line in lines[copied[-1] + 1 if copied else 0 :]:
        at = line.get("timestamp")
        match line:
            # Earlier versions of Claude Code mark each copied line instead.
            case {"forkedFrom": {"sessionId": str(parent)}}:
                cursor |= {"parent": parent, "reason": "fork"}
            case {"sessionId": str(parent), "message": _} if parent != own_id:
                cursor |= {"parent": parent, "reason": "resume"}
            case {"type": "system", "subtype": "compact_boundary"}:
                yield {"kind": "compact", "at": at}
            case {"type": "custom-title", "customTitle": str(title)}:
                yield {"kind": "amend", "title": title, "by": "user"}
            case {"type": "user" | "assistant", "message": dict(message), "sessionId": str(session)}:
                _identify(line, session, cursor)
                content = message.get("content")
                if line["type"] == "user" and (prompt := _prompt(line, message_text(content))):
                    yield {"kind": "prompt", "at": at, "text": prompt}
                elif line["type"] == "assistant" and (text := message_text(content)):
                    yield {"kind": "reply", "at": at, "text": text}
                yield from _finished_calls(line, content if isinstance(content, list) else [], calls)
                match message:
                    # Each line of one reply repeats its usage, and only the last is complete.
                    case {"id": str(key), "usage": dict(counts), "model": model} if model != "<synthetic>":
                        tokens = {name: counts.get(theirs) for name, theirs in _TOKENS.items()}
                        usage[key] = {"kind": "usage", "at": at, "key": key, "model": model} | tokens
    yield from usage.values()


def _identify(line: JsonObject, session: str, cursor: JsonObject) -> None:
    if "id" in cursor:
        return
    cursor |= {"id": session, "cwd": line.get("cwd")}
    if line.get("isSidechain") and isinstance(line.get("agentId"), str):  # it carries its parent's id
        cursor |= {"id": f"agent-{line['agentId']}-{session}", "parent": session, "reason": "subagent"}


def _prompt(line: JsonObject, text: str) -> str:
    """A user line's text if it was a prompt, and not the program's own bookkeeping."""
    if line.get("isMeta") or line.get("isCompactSummary") or text.startswith(_GENERATED_PREFIXES):
        return ""
    if text.startswith("<command-"):
        name, arguments = (re.search(f"<command-{part}>([^<]*)", text) for part in ("name", "args"))
        return f"{name[1]} {arguments[1]}" if name and arguments and arguments[1].strip() else ""
    return text


def _finished_calls(
    line: JsonObject, blocks: list[Json], calls: dict[str, JsonObject]
) -> Iterator[JsonObject]:
    at = line.get("timestamp")
    for block in blocks:
        match block:
            case {"type": "tool_use", "id": str(key), "name": name}:
                calls[key] = {"tool": name, "input": block.get("input"), "began": at}
            case {"type": "tool_result", "tool_use_id": str(key)} if key in calls:
                call = calls.pop(key) | {"kind": "tool", "key": key, "at": at}
                detail = line.get("toolUseResult")
                if block.get("is_error"):
                    yield call | {"error": block.get("content") or "failed"}
                elif call["tool"] in ("Write", "ExitPlanMode") and isinstance(detail, dict):
                    yield call | {"output": detail}
                else:
                    yield call | {"output": block.get("content")}
