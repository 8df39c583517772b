"""One session's events as rows. Adding them a few at a time gives the same rows as adding them at once."""

import json
import sqlite3

from oakgit.journal import Event, JsonObject, labels
from oakgit.journal.cleaning import TOKEN_FIELDS
from oakgit.journal.events import LOOSE_PLANS
from oakgit.journal.journal import checksum
from oakgit.parsing import stamp
from oakgit.sessions.database import plan_rows, put, times

ANNOTATIONS = ("usage", "amend")
"""Events that describe a session, and don't count as activity in it."""

_REOPEN_SECONDS = 60
"""A tool call this soon after a reply still belongs to that prompt."""
_ACTIVITY_NAMES = {
    "subagent_start": "SubagentStart",
    "subagent_stop": "SubagentStop",
    "compact": "ContextCompact",
    "thought": "AgentThought",
    "note": "Note",
}
_SEARCHED = "tool_name, tool_input, tool_output_summary, file_path, error_message"
_SESSION_TABLES = "activities prompt_batches token_usage session_files captured_plans session_link_events"
_LAST_BATCH = "SELECT * FROM prompt_batches WHERE session_id = ? ORDER BY id DESC LIMIT 1"
_BATCHES = """SELECT source_type, substr(user_prompt, 1, 2000) AS prompt, read_count,
        substr(response_summary, 1, 2000) AS reply, edit_count + create_count AS changes
    FROM prompt_batches WHERE session_id = ? ORDER BY id"""
_CHANGED = """SELECT path, path LIKE '/%' OR path LIKE '_:%' FROM session_files
    WHERE session_id = ? AND edits + creations ORDER BY edits + creations DESC, path"""
_COUNTS = {"activity_count": 0, "error_count": 0, "read_count": 0, "edit_count": 0, "create_count": 0}
_as_json = json.JSONEncoder(ensure_ascii=False).encode

PLACE_MEMORIES = """
    UPDATE memory_observations AS m SET
        session_origin_type = coalesce(
            stated_origin_type, (SELECT origin_type FROM sessions WHERE id = m.session_id)),
        prompt_batch_id = (SELECT max(id) FROM prompt_batches b
            WHERE b.session_id = m.session_id AND b.created_at_epoch <= m.created_at_epoch)
    WHERE """
"""Sets the columns of a memory's row that come from its session. The caller appends the condition."""


def erase(db: sqlite3.Connection, session: str) -> None:
    db.execute(
        f"INSERT INTO activities_fts (activities_fts, rowid, {_SEARCHED})"
        f" SELECT 'delete', id, {_SEARCHED} FROM activities WHERE session_id = ?",
        [session],
    )
    for table in _SESSION_TABLES.split():
        db.execute(f"DELETE FROM {table} WHERE session_id = ?", [session])
    db.execute("DELETE FROM session_relationships WHERE session_a_id = ?", [session])
    db.execute("DELETE FROM sessions WHERE id = ?", [session])
    db.execute(PLACE_MEMORIES + "session_id = ?", [session])


class SessionRows:
    """Adds events to a session's rows. A batch is OAK's word for a prompt and all that follows from it."""

    def __init__(self, db: sqlite3.Connection, id: str) -> None:
        self.db, self.id = db, id
        blank: JsonObject = {"id": id, "prompt_count": 0, "tool_count": 0, "error_count": 0}
        # The row keeps its rowid, which is its number in the search index.
        self.session = self._row("SELECT rowid, * FROM sessions WHERE id = ?") or blank
        self.batch = self._row(_LAST_BATCH)

    def _row(self, query: str) -> JsonObject:
        return dict(self.db.execute(query, [self.id]).fetchone() or {})

    def add(self, events: list[Event]) -> None:
        newest = self.db.execute("SELECT coalesce(max(id), 0) FROM activities").fetchone()[0]
        ordered = sorted(events, key=lambda event: event["at"])
        for event in ordered:
            if event["kind"] == "session":
                self.session.setdefault("agent", event.get("agent"))
                self.session.setdefault("project_root", event.get("root"))
            elif event["kind"] not in ANNOTATIONS:
                self._event(event)
        if any(event.get("tool") in plan_rows.TASK_TOOLS for event in events):
            plan_rows.from_tasks(self.db, self.id)
        for event in ordered:
            if event["kind"] == "amend":
                self._amend(event)
            elif event["kind"] == "usage":
                self._usage(event)
        self._save_batch()
        self.db.execute(
            f"INSERT INTO activities_fts (rowid, {_SEARCHED}) SELECT id, {_SEARCHED} FROM activities"
            " WHERE id > ?",
            [newest],
        )
        if self.id != LOOSE_PLANS and "started_at" in self.session:
            put(self.db, "sessions", self.session | _describe(self.db, self.session))
            self.db.execute(PLACE_MEMORIES + "session_id = ?", [self.id])

    def _event(self, event: Event) -> None:
        kind, at, session = event["kind"], event["at"], self.session
        if "started_at" not in session:
            session |= {"started_at": stamp(at), "created_at_epoch": int(at)}
        session["last_active_epoch"] = at
        if kind in ("start", "prompt") or session.get("status") != "completed":
            session |= {"status": "active", "ended_at": None}
        if kind == "start":
            session["transcript_path"] = event.get("transcript") or session.get("transcript_path")
            linked = self._row("SELECT 1 FROM session_link_events WHERE session_id = ?")
            if event.get("parent", self.id) != self.id and not linked:
                self._link(at, event["parent"], event.get("reason") or event.get("source"))
        elif kind == "prompt":
            session["prompt_count"] += 1
            self._open_batch(at, event.get("text"), labels.source_type(event.get("text", "")))
        elif kind == "reply":
            if not self.batch:
                self._open_batch(at, None, "system")
            self.batch["response_summary"] = event.get("text") or self.batch.get("response_summary")
            self.batch |= {"status": "completed", "ended_at": stamp(at), "last_active_epoch": at}
        elif kind == "end":
            self._close_batch()
            session |= {"status": "completed", "ended_at": stamp(at)}
        elif kind == "plan" and event.get("text"):
            self._plan(event)
        elif kind == "tool" or kind in _ACTIVITY_NAMES:
            self._activity(event)

    def _open_batch(self, at: float, prompt: str | None, source: str) -> None:
        self._close_batch()
        self._save_batch()
        self.batch = {
            "session_id": self.id,
            "prompt_number": self.session["prompt_count"],
            "user_prompt": prompt,
        }
        self.batch |= {"started_at": stamp(at), "created_at_epoch": int(at), "last_active_epoch": at}
        self.batch |= {"status": "active", "source_type": source} | _COUNTS
        self.batch["id"] = put(self.db, "prompt_batches", self.batch)

    def _close_batch(self) -> None:
        if self.batch.get("status") == "active":
            self.batch |= {"status": "completed", "ended_at": stamp(self.batch["last_active_epoch"])}

    def _save_batch(self) -> None:
        if not (batch := self.batch):
            return
        if not batch.get("classified_by"):
            counts = (batch[f"{name}_count"] for name in ("activity", "error", "create", "edit"))
            batch["classification"] = labels.classification(batch["source_type"], *counts)
        put(self.db, "prompt_batches", batch)

    def _activity(self, event: Event) -> None:
        at, is_call, failed = event["at"], event["kind"] == "tool", "error" in event
        closed = self.batch.get("status") == "completed"
        if not self.batch or (closed and at - self.batch["last_active_epoch"] > _REOPEN_SECONDS):
            self._open_batch(at, None, "system")
        self.batch["last_active_epoch"] = at
        effect, files = event.get("effect"), event.get("files", [])
        if is_call:
            self.session["tool_count"] += 1
            self.session["error_count"] += failed
            self.batch["activity_count"] += 1
            self.batch["error_count"] += failed
            if effect:
                self.batch[f"{effect}_count"] += 1
        arguments = event.get("input", {"name": event["name"]} if "name" in event else None)
        row = {
            "session_id": self.id,
            "prompt_batch_id": self.batch["id"],
            "tool_name": event["tool"] if is_call else _ACTIVITY_NAMES[event["kind"]],
            "tool_input": None if arguments is None else _as_json(arguments),
            "tool_output_summary": event.get("output") or event.get("text"),
            "file_path": files[0] if files else None,
            "files_affected": _as_json(files) if files else None,
            "duration_ms": event.get("ms"),
            "success": not failed,
            "error_message": event.get("error"),
            "effect": effect,
            "subagent": event.get("subagent"),
            "is_call": is_call,
        }
        put(self.db, "activities", row | times("timestamp", at))
        counts = [effect == name and not failed for name in ("read", "edit", "create")]
        for path in files:
            self.db.execute(
                """INSERT INTO session_files VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
                reads = reads + excluded.reads, edits = edits + excluded.edits,
                creations = creations + excluded.creations, errors = errors + excluded.errors""",
                [self.id, path, *counts, failed],
            )

    def _plan(self, event: Event) -> None:
        if self.id != LOOSE_PLANS and not self.batch:
            self._open_batch(event["at"], None, "plan")
        self._save_batch()
        plan_rows.capture(self.db, self.id, self.batch.get("id"), event)
        self.batch = self._row(_LAST_BATCH)

    def _usage(self, event: Event) -> None:
        at = event["at"]
        row: JsonObject = {
            "session_id": self.id,
            "key": event.get("key", at),
            "created_at_epoch": int(at),
        }
        row |= {f"{name}_tokens": event.get(name, 0) for name in TOKEN_FIELDS}
        put(self.db, "token_usage", row | {"model": event.get("model", "unknown")})

    def _amend(self, event: Event) -> None:
        by = event.get("by", "user")
        for name in ("title", "summary"):
            if name in event and (by == "user" or self.session.get(f"{name}_by") != "user"):
                self.session |= {name: event[name], f"{name}_by": by if event[name] else None}
        if "parent" in event or event.get("reason") == "unlinked":
            self._link(event["at"], event.get("parent"), event.get("reason", "manual"))
        if "related" in event:
            pair = {"session_a_id": self.id, "session_b_id": event["related"]}
            put(self.db, "session_relationships", pair | times("created_at", event["at"]))
        if "unrelated" in event:
            delete = "DELETE FROM session_relationships WHERE session_a_id = ? AND session_b_id = ?"
            self.db.execute(delete, [self.id, event["unrelated"]])
        if "classification" in event:
            self._save_batch()
            self.db.execute(
                """UPDATE prompt_batches SET classification = ?, classified_by = ?
                WHERE session_id = ? AND prompt_number = ? AND source_type != 'system'""",
                [event["classification"], event.get("by", "model"), self.id, event.get("number")],
            )
            self.batch = self._row(_LAST_BATCH)
        if event.get("text"):  # a plan's file was read again
            self._plan(event)
        if "status" in event:
            plan_rows.set_status(self.db, self.id, event)

    def _link(self, at: float, parent: str | None, reason: str | None) -> None:
        kind = "unlinked" if not parent else "manual_linked" if reason == "manual" else "auto_linked"
        row = {"session_id": self.id, "event_type": kind, "link_reason": reason, "new_parent_id": parent}
        row["old_parent_id"] = self.session.get("parent_session_id")
        put(self.db, "session_link_events", row | times("created_at", at))
        self.session |= {"parent_session_id": parent, "parent_session_reason": reason if parent else None}


def _describe(db: sqlite3.Connection, session: JsonObject) -> JsonObject:
    """Its origin type, title and summary, as columns. A title or summary that someone gave it stays."""
    batches = db.execute(_BATCHES, [session["id"]]).fetchall()
    is_outside = dict(db.execute(_CHANGED, [session["id"]]))
    reads, changes = (sum(batch[name] for batch in batches) for name in ("read_count", "changes"))
    planned = any(batch["source_type"] == "plan" for batch in batches)
    prompts = [b["prompt"] for b in batches if b["prompt"] and b["source_type"] in ("user", "plan")]
    title = session["title"] if session.get("title_by") else labels.title(prompts)
    if session.get("summary_by"):
        summary = session["summary"]
    else:
        changed = [path for path, outside in is_outside.items() if not outside]
        # The last reply is often about committing, so the turn that changed most comes first.
        busiest = sorted(batches, key=lambda batch: (batch["changes"], batch["read_count"]))[::-1]
        summary = labels.summary(prompts, [batch["reply"] for batch in busiest if batch["reply"]], changed)
    turns = [(batch["prompt"], batch["reply"]) for batch in batches if batch["prompt"] or batch["reply"]]
    key = checksum(session["id"], title, summary, turns, sorted(is_outside))
    return {
        "origin_type": labels.origin_type(reads, changes, planned),
        "title": title,
        "title_manually_edited": session.get("title_by") == "user",
        "summary": summary,
        "summary_updated_at": int(session["last_active_epoch"]) if summary else None,
        "text_key": key if title or summary else None,
    }
