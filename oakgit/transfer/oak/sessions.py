"""OAK's sessions, prompts, plans and tool calls, as the events of oak's journal."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from oakgit.transfer.batch import SessionEvents, short_hash
from oakgit.transfer.oak.dumps import Row
from oakgit.transfer.oak.tables import Tables, duration, json_value, text, time_of

_AGENTS = {"claude": "claude-code", "vscode-copilot": "copilot"}
_KEY_FIELDS = {"tool": ("at", "tool"), "prompt": ("at",), "reply": ("at",), "start": (), "end": ("at",)}


def read_sessions(tables: Tables) -> dict[str, SessionEvents]:
    """Each session that any row names, with its events in order."""
    rows = {text(row, "id"): row for row in tables["sessions"]}
    found: defaultdict[str, list[Row]] = defaultdict(list)
    numbers: Counter[str] = Counter()
    for batch in sorted(tables["prompt_batches"], key=time_of):
        id = text(batch, "session_id")
        numbers[id] += 1
        found[id] += _prompt_events(batch, numbers[id])
    for call in tables["activities"]:
        found[text(call, "session_id")].append(_call_event(call))
    for row in tables["memory_observations"]:
        events = found[text(row, "session_id")]  # a memory's session exists even if it has no events
        if row.get("memory_type") == "session_summary":
            summary = {"summary": text(row, "observation"), "by": "model"}
            events.append({"kind": "amend", "at": time_of(row)} | summary)
    sessions = {}
    for id in rows | found:
        row = rows.get(id, {})
        events = sorted(found[id], key=lambda event: event["at"])
        agent = text(row, "agent") or "unknown"
        events = _with_keys(_with_start_and_end(row, events) if row else events)
        sessions[id] = SessionEvents(id, _AGENTS.get(agent, agent), text(row, "project_root") or None, events)
    return sessions


def _prompt_events(batch: Row, number: int) -> Iterator[Row]:
    at = time_of(batch, "started_at")
    yield {"kind": "prompt", "at": at, "text": text(batch, "user_prompt")}
    if label := text(batch, "classification"):
        yield {"kind": "amend", "at": at, "number": number, "classification": label}
    if plan := text(batch, "plan_content"):
        path = text(batch, "plan_file_path") or f"prompt-{number}"
        yield {"kind": "plan", "at": at, "text": plan, "path": path}
    if batch.get("ended_at") or batch.get("response_summary"):
        yield {"kind": "reply", "at": at + duration(batch), "text": text(batch, "response_summary") or None}


def _call_event(call: Row) -> Row:
    files = json_value(call, "files_affected")
    return {
        "kind": "tool",
        "at": time_of(call, "timestamp"),
        "tool": text(call, "tool_name"),
        "input": json_value(call, "tool_input"),
        "output": json_value(call, "tool_output_summary"),
        "error": (text(call, "error_message") or "failed") if call.get("success") == 0 else None,
        "ms": call.get("duration_ms"),
        "files": files if files and isinstance(files, list) else [text(call, "file_path")],
    }


def _with_start_and_end(row: Row, events: list[Row]) -> list[Row]:
    start = time_of(row, "started_at")
    last = max([start + duration(row), *(event["at"] for event in events if event["kind"] != "amend")])
    whole = [{"kind": "start", "at": start, "transcript": text(row, "transcript_path")}, *events]
    if row.get("status") != "active":
        whole.append({"kind": "end", "at": last})
    amend = {"kind": "amend", "at": last}
    if parent := text(row, "parent_session_id"):
        whole.append(amend | {"parent": parent, "reason": text(row, "parent_session_reason")})
    for name in ("title", "summary"):
        by = "user" if name == "title" and row.get("title_manually_edited") else "model"
        whole += [amend | {name: text(row, name), "by": by}] if text(row, name) else []
    return whole


def _with_keys(events: list[Row]) -> list[Row]:
    """Give each event a key that is the same in every dump. Equal calls in one second get different keys."""
    seen: Counter[str] = Counter()
    for event in events:
        names = _KEY_FIELDS.get(event["kind"], [name for name in event if name != "at"])
        key = short_hash([event["kind"], *(event[name] for name in names)], 12)
        seen[key] += 1
        event["key"] = f"oak:{key}:{seen[key]}"
    return events
