"""Saving a run's payloads and transcripts in tests/captured, where `make test` replays them.

Only the conversation is kept: no path of this machine, and none of the agent's own instructions.
"""

import json
import os
import re
import shutil
from pathlib import Path

from workspace import FAILING, NEW_LINE, PROMPT

_CAPTURED = Path(__file__).parents[1] / "captured"
_LONGEST_TEXT = 120
_SCRIPTED = (PROMPT, FAILING.split()[-1], NEW_LINE.strip())
_CODEX_TOP_AGENT = re.compile(r"/root\b")  # starts each sub-agent's name, and looks like a home folder
_BULKY_KEYS = {
    *("base_instructions", "collaboration_mode", "permission_profile", "file_system_sandbox_policy"),
    *("internal_chat_message_metadata_passthrough", "metadata", "rate_limits", "last_token_usage"),
    *("structuredContent", "mcpMeta", "displayName", "transformedContent"),
}


def save(workspace, name):
    """Does nothing unless CAPTURE is set."""
    if not os.environ.get("CAPTURE"):
        return
    payloads = workspace.payloads()
    named = {payload.get(key) for payload in payloads for key in ("transcript_path", "agent_transcript_path")}
    transcripts = sorted(Path(path) for path in named if path and os.path.isfile(path))
    top = Path(os.path.commonpath([path.parent for path in transcripts] or [workspace.home]))
    places = {top: "/transcripts", workspace.root: "/shop", workspace.folder: "/elsewhere"}
    folder = _CAPTURED / name
    shutil.rmtree(folder, ignore_errors=True)
    _write(folder / "hooks.jsonl", payloads, places)
    for path in transcripts:
        lines = map(json.loads, path.read_text().splitlines())
        _write(folder / "transcripts" / path.relative_to(top), filter(_is_conversation, lines), places)


def _is_conversation(line):
    match line:
        case {"type": "response_item", "payload": payload}:
            return "call_id" in payload
        case {"type": "event_msg", "payload": payload}:
            return payload["type"] in ("item_completed", "token_count")
        case {"type": kind}:
            return kind.removesuffix(".message") in (
                "user",
                "assistant",
                "gemini",
                "session_meta",
                "turn_context",
            )
    return "projectHash" in line


def _write(path, lines, places):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(_scrub(line, places), separators=(",", ":")) + "\n" for line in lines))


def _scrub(value, places):
    if isinstance(value, dict):
        kept = {key: item for key, item in value.items() if key not in _BULKY_KEYS}
        if "status" in kept:  # Gemini CLI stores each tool's description with its call
            kept.pop("description", None)
        return {_scrub(key, places): _scrub(item, places) for key, item in kept.items()}
    if isinstance(value, list):
        return [_scrub(item, places) for item in value]
    if not isinstance(value, str):
        return value
    for real, shown in places.items():
        value = value.replace(str(real), shown).replace(re.sub(r"\W|_", "-", str(real)), "-shop")
    value = _CODEX_TOP_AGENT.sub("/main", value)
    if len(value) <= _LONGEST_TEXT or value.startswith("/") or any(text in value for text in _SCRIPTED):
        return value
    tag = re.match(r"<(\w+)>", value)
    return f"<{tag[1]}>(omitted)</{tag[1]}>" if tag else "(omitted)"
