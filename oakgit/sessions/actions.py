"""Changing sessions: completing, describing and linking them."""

import sqlite3
from typing import Any

from oakgit.errors import OakError
from oakgit.journal import events, labels, presence
from oakgit.prose import shorten
from oakgit.records.titles import one_line
from oakgit.sessions.database.opening import opened, recovering
from oakgit.sessions.listing import Session, ancestors, as_session, find, find_by_id_or_title, session_row
from oakgit.store.store import Store

_MOST_CLASSIFIED = 20


def complete_session(store: Store, id: str) -> Session:
    """Mark a session as completed, as of its last activity."""
    row = session_row(store, id)
    with presence.Lock(store.repo):
        if seen := presence.load(store.repo, row["id"]):
            presence.save(store.repo, seen | {"ended": True})
    if row["status"] == "completed":
        return as_session(row)
    return _amend(store, row, {"kind": "end", "at": row["last_active_epoch"], "text": "completed by hand"})


def retitle_session(store: Store, id: str, title: str) -> Session:
    """Give a session a title that nothing automatic replaces. An empty one restores the automatic title."""
    return _amend(store, session_row(store, id), {"title": shorten(one_line(title), 200)})


@recovering
def summarize_session(store: Store, id: str, text: str | None = None) -> Session:
    """Set a session's summary to `text`, or make it again: with your language model if you have set one.

    A summary that you wrote stays until you give another, or an empty one.
    """
    from oakgit.llm import LanguageModel

    row = session_row(store, id)
    changes: list[dict[str, Any]] = [{"summary": (text or "").strip()}]
    if text is None and row["summary_by"] == "user":
        store.note(f'Your own summary stays. `oak sessions summarize {row["id"]} ""` drops it.')
        changes = []
    if not text and (model := LanguageModel.configured(store.repo, store.note)):
        with opened(store, records=False) as db:
            query = """SELECT prompt_number, substr(user_prompt, 1, 500), substr(response_summary, 1, 700)
                FROM prompt_batches WHERE session_id = ? AND user_prompt IS NOT NULL ORDER BY id"""
            turns = {
                n: f"User: {asked}\nAgent: {said or ''}" for n, asked, said in db.execute(query, [row["id"]])
            }
        conversation = "\n\n".join(turns.values())
        title = model.write("Give this coding session a title of 6 to 12 words.", conversation)
        summary = model.write(
            "Say in three sentences what this coding session did, and why.", conversation, limit=600
        )
        changes.append({"title": title, "summary": summary, "by": "model"})
        for number, turn in list(turns.items())[:_MOST_CLASSIFIED]:
            label = model.choose("Classify the work in this turn.", turn, labels.CLASSIFICATIONS)
            changes.append({"number": number, "classification": label, "by": "model"})
    return _amend(store, row, *changes)


@recovering
def link_session(store: Store, id: str, other: str, *, related: bool = False) -> Session:
    """Make `other` (an id or a title) a session's parent or, with `related`, link the two as equals."""
    with opened(store, records=False) as db:
        row, parent = find(db, id), find_by_id_or_title(db, other)
        lineage = [parent, *([] if related else ancestors(db, parent))]
    if any(each["id"] == row["id"] for each in lineage):
        raise OakError("A session can't be linked to itself, or descend from itself.")
    if related:
        return _relate(store, row, parent, "related")
    return _amend(store, row, {"parent": parent["id"], "reason": "manual"})


def unlink_session(store: Store, id: str, related: str | None = None) -> Session:
    """Remove a session's parent or, if one is given, its tie to a `related` session."""
    row = session_row(store, id)
    if related:
        return _relate(store, row, session_row(store, related), "unrelated")
    return _amend(store, row, {"reason": "unlinked"}) if row["parent_session_id"] else as_session(row)


def _relate(store: Store, row: sqlite3.Row, other: sqlite3.Row, change: str) -> Session:
    # A pair always lives in the same one of its two journals, so its latest entry there decides.
    first, second = sorted((row, other), key=lambda each: each["id"])
    _amend(store, first, {change: second["id"]})
    return as_session(row)


def _amend(store: Store, row: sqlite3.Row, *changes: dict[str, Any]) -> Session:
    events.add(store.repo, row["id"], row["agent"], [{"kind": "amend"} | change for change in changes])
    return as_session(session_row(store, row["id"]))
