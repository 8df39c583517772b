"""Agents' own transcripts, read as events: one module for each format.

A reader takes a transcript's lines and a `cursor`, in which it leaves the session's `id` and, where the
transcript tells, its `cwd`, `parent` and the `reason` for that. It can resume later from the same cursor.
These formats change without notice, so a line of any other shape is skipped.
"""

import json
import os
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

from oakgit.journal import JsonObject
from oakgit.journal.transcripts import claude, codex, gemini

_READERS = {"claude-code": claude.read, "codex": codex.read, "gemini": gemini.read}


def read(path: str, cursor: JsonObject, most_bytes: float = 1e18) -> list[JsonObject]:
    """The events after `cursor`. The cursor advances, and gains `agent` and `id` if this is a transcript."""
    lines = []
    for line in objects(path, cursor, most_bytes):
        if agent := cursor.get("agent") or _agent_of(line):
            cursor["agent"] = agent
            lines.append(line)
    found = list(_READERS[cursor["agent"]](lines, cursor)) if lines else []
    for event in found:
        # An undated event takes its neighbour's time, so that reading it again gives the same event.
        cursor["at"] = event["at"] = _seconds(event.get("at")) or cursor.get("at") or os.path.getmtime(path)
        if began := _seconds(event.pop("began", None)):
            event.setdefault("ms", (event["at"] - began) * 1000)
    # Only a turn's last message is its reply, even if a tool call came after them.
    said = [event for event in found if event["kind"] in ("prompt", "reply")]
    interim = {id(first) for first, then in pairwise(said) if first["kind"] == then["kind"] == "reply"}
    return [event for event in found if id(event) not in interim]


def objects(path: str, cursor: JsonObject, most_bytes: float = 1e18) -> Iterator[JsonObject]:
    """The JSON objects after the cursor's `offset`, which advances."""
    with open(path, "rb") as file:
        if path.lower().endswith(".json") and (whole := _object(file.read())):
            yield whole
            return
        offset = cursor.get("offset", 0)
        file.seek(offset if offset <= os.path.getsize(path) else 0)
        for data in file:
            line = _object(data)
            if line or data.endswith(b"\n"):  # else the agent is still writing it
                cursor["offset"] = file.tell()
            if line:
                yield line
            elif line is None and data.endswith(b"\n") and data.strip():
                cursor["damaged"] = cursor.get("damaged", 0) + 1
            if file.tell() - offset > most_bytes:
                return


def _object(data: bytes) -> JsonObject | None:
    try:
        value = json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _agent_of(line: JsonObject) -> str | None:
    match line:
        case {"type": "session_meta"}:
            return "codex"
        case {"sessionId": str(), "projectHash": _} | {"sessionId": str(), "messages": _}:
            return "gemini"
        case {"sessionId": str(), "message": dict()}:
            return "claude-code"
    return None


def _seconds(timestamp: object) -> float | None:
    try:
        moment = datetime.fromisoformat(str(timestamp))
    except ValueError:
        return None
    return moment.timestamp() if 2000 < moment.year < 3000 else None
