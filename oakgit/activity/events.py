"""A session's events: what they hold, and how they reach its journal.

An event is a dict with a `kind`, a time `at` (Unix seconds; by default now) and any of:

    start           source (startup, resume, clear, compact, fork, subagent), parent, transcript
    prompt          text
    tool_start      tool, input; not journalled, but it times the call and tells who is calling oak
    tool            tool, input, output, error, ms, files (by default those that the input names)
    reply           text; ends the turn
    subagent_start  name, text
    subagent_stop   name, text
    compact         text
    thought         text
    note            name (such as explore, deviation or done), text, input
    plan            text, path; replaces the session's earlier plan from that path
    usage           model, input, output, cache_read, cache_write; replaces an earlier one with that key
    end             text (the reason)
    amend           title, summary, by (user or model); or parent, reason; or related, unrelated;
                    or number, classification; or a plan's path, with its text or status

`key` is the agent's own id for the prompt or call; an agent that has none may give its own time as `stamp`.
`cwd` is what relative paths start from, and `subagent` names the sub-agent that acted.
Each journal begins with a `session` line: id, agent and root.

Hooks import this module, so it loads little.
"""

from __future__ import annotations

import json
import os
import re
import time
import zlib

from oakgit import redaction
from oakgit.activity import journal, presence, tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from oakgit.git.repo import Repo

Event = dict[str, "Any"]

_TEXT_LIMITS = {"prompt": 10_000, "reply": 15_000, "plan": 200_000, "note": 10_000, "amend": 200_000}
_FIELD_LIMIT = 500
_MOST_VALUES = 60
_DEEPEST = 20
_MASKING_MARGIN = 4_000
_COUNTED_ONLY = {"content", "contents", "new_source", "old_string", "new_string", "oldString", "newString"}
_TEXT_FIELDS = (
    *("key", "source", "parent", "transcript", "tool", "error", "name", "path", "model", "subagent"),
    *("by", "reason", "related", "unrelated", "classification", "status"),
)
_COUNT_FIELDS = ("ms", "number")
TOKEN_FIELDS = ("input", "output", "cache_read", "cache_write")

LONGEST_ID = 200
LOOSE_PLANS = "plans"
"""The journal of private plans that came from no session."""

_TAIL_BYTES = 1 << 20
_ECHO_SECONDS = 2.0


def folder(repo: Repo) -> str:
    return os.path.join(repo.private, "sessions")


def journal_path(repo: Repo, session: str, of: str = "sessions") -> str:
    """A session's own journal or, with `of`, its log of what was `injected` or proposed for the `inbox`."""
    return os.path.join(repo.private, of, presence.file_name(session) + ".jsonl")


def read(repo: Repo, session: str) -> list[Event]:
    return journal.read(journal_path(repo, session))[0]


def record(repo: Repo, session: str, agent: str, event: Event) -> Event | None:
    """Journal what a hook saw just now. Gives the event as it was stored, or None for a repeat delivery."""
    entry = clean(event, repo.root)
    entry["digest"] = digest = _digest(event, entry)
    with presence.Lock(repo):
        seen = presence.load(repo, session)
        if "key" in entry or event.get("stamp"):
            if seen.get("digest") == digest or digest.encode() in _tail(journal_path(repo, session)):
                return None
        # Without the agent's own id, only an immediate echo is a repeat: people do say "continue" twice.
        elif seen.get("digest") == digest and time.time() - seen["at"] < _ECHO_SECONDS:
            return None
        if entry["kind"] == "start" and entry.get("source") == "clear" and "parent" not in entry:
            entry |= presence.predecessor(repo, session, agent)
        if entry["kind"] == "tool" and (began := seen.get("calls", {}).get(presence.call_name(entry))):
            entry.setdefault("ms", max(round((entry["at"] - began["at"]) * 1000), 0))
        if entry["kind"] != "tool_start":
            append(repo, session, agent, repo.root, [entry])
        presence.update(repo, session, agent, entry, seen)
    return entry


def sight(repo: Repo, session: str, agent: str, event: Event) -> None:
    """With capture off, note only that the session is running, so that its writes still name it."""
    if event["kind"] in ("start", "prompt", "reply", "end"):
        entry = {"kind": event["kind"], "source": event.get("source"), "digest": None}
        with presence.Lock(repo):
            if entry["source"] == "clear":
                entry |= presence.predecessor(repo, session, agent)
            presence.update(repo, session, agent, entry, presence.load(repo, session))


def _digest(event: Event, entry: Event) -> str:
    """What two deliveries of one event have in common."""
    parts = [entry["kind"], entry.get("key"), entry.get("text")]
    if "key" not in entry:
        parts += [event.get("stamp"), event.get("input")]
        parts += [entry.get(name) for name in ("tool", "files", "output", "source", "name", "subagent")]
    data = repr(parts).encode("utf-8", "replace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def add(repo: Repo, session: str, agent: str, events: Iterable[Event], *, root: str | None = None) -> int:
    """Journal events that don't show the session to be running: imported ones, or a person's amendments.

    `root` is where the repository was when they happened. Gives how many there were.
    """
    root = root or repo.root
    entries = [clean(event, root) for event in events]
    if entries:
        with presence.Lock(repo):
            append(repo, session, agent, root, entries)
    return len(entries)


def append(repo: Repo, session: str, agent: str, root: str, entries: list[Event]) -> None:
    """Write events that `clean` has been over. The caller holds the lock."""
    path = journal_path(repo, session)
    if not os.path.exists(path):
        names = {"id": session, "agent": agent, "root": root.encode("utf-8", "replace").decode()}
        # `copy` tells a journal from one that was deleted and written again.
        entries = [{"kind": "session", "copy": os.urandom(6).hex(), "at": entries[0]["at"]} | names, *entries]
    journal.append(path, *entries)
    if not os.path.exists(presence.path(repo, session)):
        # The SQL database watches running sessions, and the folder's time for all the rest.
        os.utime(folder(repo), ns=(time.time_ns(),) * 2)


def _tail(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            return file.read()
    except FileNotFoundError:
        return b""


def clean(event: Event, root: str) -> Event:
    """The event as the journal holds it: known fields of the right type, masked, cut, with relative paths."""
    kind = event["kind"]
    entry: Event = {"kind": kind, "at": round(_number(event.get("at"), 1e11) or time.time(), 3)}
    for name in _TEXT_FIELDS:
        if event.get(name):
            entry[name] = _text(event[name], _FIELD_LIMIT, root if name == "error" else None)
    for name in ("text", "title", "summary"):
        if event.get(name) is not None:
            entry[name] = _text(event[name], _TEXT_LIMITS.get(kind, _FIELD_LIMIT))
    for name in TOKEN_FIELDS if kind == "usage" else _COUNT_FIELDS:
        if (count := _number(event.get(name), 1e12)) is not None:
            entry[name] = round(count)
    cwd = event["cwd"] if isinstance(event.get("cwd"), str) and event["cwd"].isprintable() else None
    if "path" in entry and kind == "plan":
        entry["path"] = tools.relative(entry["path"], root, cwd)
    if kind in ("tool", "tool_start"):
        entry |= _call(event, tools.common_name(entry.get("tool", "unknown")), root, cwd)
    if kind != "usage" and event.get("input") is not None:
        entry["input"] = redaction.mask_all(_outline(event["input"], root, [_MOST_VALUES]))[0]
    return entry


def _call(event: Event, name: str, root: str, cwd: str | None) -> Event:
    effect, files = tools.describe(name, event.get("input"))
    if isinstance(event.get("files"), list):
        files = [path for path in event["files"] if isinstance(path, str)] or files
    files = [tools.relative(_text(path, _FIELD_LIMIT), root, cwd) for path in files[:_MOST_VALUES] if path]
    output = event.get("output")
    if output and name == "Read":
        output = f"({len(_plain(output))} characters)"
    elif isinstance(output, dict) and effect in ("edit", "create"):
        if output.get("type") == "update":  # how Claude Code says that Write replaced a file
            effect = "edit"
        output = None  # it repeats the file's content
    call = {
        "tool": name,
        "effect": effect,
        "files": files,
        "output": output and _text(output, _FIELD_LIMIT, root),
    }
    return {key: value for key, value in call.items() if value}


def _number(value: Any, most: float) -> float | None:
    return value if type(value) in (int, float) and 0 <= value < most else None


def _plain(value: Any, depth: int = 0) -> str:
    """The words in a result, which agents wrap in blocks and objects."""
    if depth > _DEEPEST:
        return "…"
    if isinstance(value, list):
        return "\n".join(_plain(item, depth + 1) for item in value)
    if not isinstance(value, dict):
        return str(value)
    keys = [key for key in ("text", "stdout", "stderr", "output", "content", "llmContent") if key in value]
    if keys:
        return "\n".join(_plain(value[key], depth + 1) for key in keys if value[key])
    return json.dumps(value, ensure_ascii=False)


def _text(value: Any, limit: int, root: str | None = None) -> str:
    whole = _plain(value)
    # Masking comes before the cut, and looks past it, since half a secret no longer looks like one.
    text = redaction.mask(whole[: limit + _MASKING_MARGIN])[0]
    if len(whole) > limit + _MASKING_MARGIN:
        text = text[: max(len(text) - _FIELD_LIMIT, 0)]
    if root and root + os.sep in text:
        text = re.sub(r"(?<![\w./~-])" + re.escape(root + os.sep), "", text)
    text = text if len(text) <= limit else text[: limit - 1] + "…"
    # JSON can carry half a surrogate pair and NUL, which SQLite's text can't.
    return text.encode("utf-8", "replace").decode().replace("\0", "")


def _outline(value: Any, root: str, budget: list[int]) -> Any:
    """A call's arguments, with file contents counted and not kept. `budget` bounds how many values stay."""
    budget[0] -= 1
    if isinstance(value, dict):
        return {
            _text(key, 100): f"({len(item)} characters)"
            if key in _COUNTED_ONLY and isinstance(item, str)
            else _outline(item, root, budget)
            for key, item in value.items()
            if budget[0] > 0
        }
    if isinstance(value, list):
        return [_outline(item, root, budget) for item in value if budget[0] > 0]
    if isinstance(value, float) and not abs(value) < float("inf"):
        return None
    return _text(value, _FIELD_LIMIT, root) if isinstance(value, str) else value
