"""The columns of a session's row that depend on all of its events."""

from __future__ import annotations

from oakgit.journal import labels
from oakgit.journal.journal import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from typing import Any

_BATCHES = """SELECT source_type, substr(user_prompt, 1, 2000) AS prompt, read_count,
        substr(response_summary, 1, 2000) AS reply, edit_count + create_count AS changes
    FROM prompt_batches WHERE session_id = ? ORDER BY id"""
_CHANGED = """SELECT path, path LIKE '/%' OR path LIKE '_:%' FROM session_files
    WHERE session_id = ? AND edits + creations ORDER BY edits + creations DESC, path"""


def describe(db: sqlite3.Connection, session: dict[str, Any]) -> dict[str, Any]:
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
