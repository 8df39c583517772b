"""OAK's `activities.db`, and its dumps in `oak/history/`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from oakgit.records import read as records
from oakgit.records.model import Record, Transition
from oakgit.transfer.batch import ImportBatch, Incoming, SessionEvents, short_hash, to_record
from oakgit.transfer.inputs import InputFile
from oakgit.transfer.oak.dumps import Row
from oakgit.transfer.oak.sessions import read_sessions
from oakgit.transfer.oak.tables import SQLITE, USED, load, stamp, text, time_of, written_time

NAME = "oak"

# What a record holds under another name, and OAK's own bookkeeping.
_MAPPED = {
    *("observation", "tags", "created_at", "created_at_epoch"),
    *("session_id", "file_path", "context", "status"),
    *("resolved_at", "resolved_by_session_id", "superseded_by", "source_machine_id", "memory_type"),
    *("prompt_batch_id", "embedded", "content_hash"),
}


def claims(folder: Sequence[InputFile]) -> list[InputFile]:
    dump = re.compile(rb'(?i)\A-- OAK |INSERT INTO "?(?:memory_observations|prompt_batches)\b')
    return [
        file
        for file in folder
        if (file.suffix == ".sql" and (dump.search(file.start) or file.path.parent.name == "history"))
        or (file.suffix in (".db", ".sqlite", ".sqlite3") and file.start.startswith(SQLITE))
    ]


def read(files: Iterable[InputFile], batch: ImportBatch) -> None:
    items: dict[str, Incoming] = {}
    resolutions: list[Row] = []
    for file in files:
        tables = load(file, batch)
        sessions = read_sessions(tables)
        batch.sessions += sessions.values()
        resolutions += tables["resolution_events"]
        for row in tables["memory_observations"]:
            place = f"{file.shown} ({row.get('id')})"
            if not text(row, "observation").strip():
                batch.skip(place, "an empty memory")
            elif row.get("memory_type") != "session_summary":
                record = _memory(row, sessions[text(row, "session_id")])
                name = f"oak:{record.id or short_hash(record.body, 12)}"
                # Several machines' dumps may hold the same memory, and one may have resolved it.
                if name not in items or record.resolved:
                    items[name] = Incoming(name, place, record, dated=True)
        for table in sorted(table for table, rows in tables.items() if rows and table not in USED):
            batch.skip(f"{file.shown} ({table})", "a table that oak has no use for")
    for event in sorted(resolutions, key=time_of):
        name = f"oak:{event.get('observation_id')}"
        if name in items:
            items[name].record = _after_event(items[name].record, event)
        else:
            batch.skip(name, "resolves a memory of another dump; import the whole folder")
    batch.shared += items.values()


def _memory(row: Row, session: SessionEvents) -> Record:
    inside = f"{session.root}/".replace("\\", "/")
    context = re.sub(r"(?<!\S)/(?:Users|home)/[^/\s]+/", "~/", text(row, "context").replace(inside, ""))
    path = text(row, "file_path").replace("\\", "/").removeprefix(inside)
    if not path and re.fullmatch(r"[\w.@-]+(?:/[\w.@\[\]()-]+)+\.\w{1,8}", context):
        path = context
    login = re.fullmatch(r"(?!anonymous_)(.+)_[0-9a-f]{6}", text(row, "source_machine_id"))
    fields = {
        "body": text(row, "observation"),
        "tags": records.tags(text(row, "tags")),
        "created": stamp(time_of(row)),
        "author": login and login[1],
        "context": context or None,
        "files": (path,) if path and not re.match(r"[/~]|\w:|\.\.", path) else (),
        "session": session.id or None,
        "agent": session.agent if session.agent != "unknown" else None,
    }
    if (status := row.get("status")) in ("resolved", "superseded"):
        # `resolved_at` has no epoch beside it, but is in the zone that `created_at` is in.
        at = written_time(row, "resolved_at")
        offset = round((time_of(row) - written_time(row, "created_at")) / 900) * 900
        zoned = re.search(r"(?:Z|[+-]\d\d:\d\d)$", text(row, "resolved_at"))
        at += offset if at and not zoned and abs(offset) < 86400 else 0
        fields |= _transition_fields(status, row, at)
    rest = {key: value for key, value in row.items() if key not in _MAPPED and not isinstance(value, bytes)}
    return to_record(rest | {"type": row.get("memory_type")}, fields)


def _transition_fields(status: str, row: Row, at: float) -> dict[str, Any]:
    session, reason = text(row, "resolved_by_session_id"), text(row, "reason")
    return {
        "status": status,
        "resolved": Transition(at=stamp(at), session=session or None, reason=reason or None),
        "superseded_by": text(row, "superseded_by") or None,
    }


def _after_event(record: Record, event: Row) -> Record:
    """The record after a resolution event, unless it has a later transition."""
    at, action = time_of(event), text(event, "action")
    known = (record.resolved and record.resolved.at) or ""
    # The row's own resolution is timed a moment apart from its event, which alone has the reason.
    if (stamp(at + (2 if action == record.status else 0)) or "") < known:
        return record
    if action in ("resolved", "superseded"):
        return replace(record, reopened=None, **_transition_fields(action, event, at))
    reopened = _transition_fields(action, event, at)["resolved"]
    return replace(record, status="active", resolved=None, superseded_by=None, reopened=reopened)
