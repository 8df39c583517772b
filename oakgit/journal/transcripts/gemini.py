"""Gemini CLI's chats, in ~/.gemini/tmp: one object with `messages`, or lately a line for each message."""

import re
from collections.abc import Iterator

from oakgit.journal import JsonObject
from oakgit.journal.tools import message_text, without_hook_context


def read(lines: list[JsonObject], cursor: JsonObject) -> Iterator[JsonObject]:
    # `$rewindTo` is skipped: the calls that it takes back still ran, and their tokens were spent.
    messages: dict[str, JsonObject] = {}
    for line in lines:
        if isinstance(line.get("sessionId"), str):
            cursor.setdefault("id", line["sessionId"])
        match line:
            case {"messages": list(versions)} | {"$set": {"messages": list(versions)}}:
                pass
            case _:
                versions = [line]
        messages |= {str(each["id"]): each for each in versions if isinstance(each, dict) and "id" in each}
    for key, message in messages.items():
        at, text = message.get("timestamp"), message_text(message.get("content"))
        if message.get("type") == "user":
            if (typed := without_hook_context(text)) and not typed.startswith("<session_context>"):
                yield {"kind": "prompt", "at": at, "text": typed}
        elif message.get("type") == "gemini":
            if text:
                yield {"kind": "reply", "at": at, "text": text}
            if isinstance(message.get("toolCalls"), list):
                yield from (_call(call, at) for call in message["toolCalls"] if isinstance(call, dict))
            if isinstance(message.get("tokens"), dict):
                usage = {"kind": "usage", "at": at, "key": key, "model": message.get("model")}
                yield usage | _tokens(message["tokens"])


def _call(call: JsonObject, began: object) -> JsonObject:
    output, failed = call.get("resultDisplay"), call.get("status") in ("error", "cancelled")
    match call.get("result"):
        case [{"functionResponse": {"response": {"output": str(text)} | {"error": str(text)}}}, *_]:
            # A shell command that fails still has the status "success".
            failed = failed or bool(
                call.get("name") == "run_shell_command" and re.search(r"\nExit Code: [1-9]", text)
            )
            output = output if output and isinstance(output, str) else text
    result = {"error": output or "failed"} if failed else {"output": output}
    names = {"key": call.get("id"), "tool": call.get("name"), "input": call.get("args")}
    return {"kind": "tool", "at": call.get("timestamp") or began, "began": began} | names | result


def _tokens(counts: JsonObject) -> dict[str, int]:
    """`input` includes what was cached, and thoughts are billed as output."""
    names = ("input", "cached", "tool", "output", "thoughts")
    prompt, cached, tool, output, thoughts = (
        n if type(n := counts.get(name)) is int else 0 for name in names
    )
    return {"input": prompt - cached + tool, "cache_read": cached, "output": output + thoughts}
