"""Turning something private, a session's summary or a plan, into a tracked record."""

import os
import re
from dataclasses import dataclass, replace

from oakgit.errors import OakError
from oakgit.prose import shorten
from oakgit.records.model import Record, new_id
from oakgit.records.read import tidy
from oakgit.sessions.listing import session_row
from oakgit.store.store import Store
from oakgit.writes.writing import writing


@dataclass(frozen=True)
class Shared:
    id: str
    path: str
    title: str
    commit: str | None
    """None while it waits, and if the record already said this."""
    waiting: str | None


def share_session(store: Store, id: str, *, summary: str | None = None) -> Shared:
    """Commit a session's title and summary as a `session_summary` memory. Sharing again updates it."""
    row = session_row(store, id)
    body = summary or row["summary"]
    if not body:
        raise OakError(f"Session {row['id']} has no summary yet. Give one with --summary.")
    title = row["title"] or shorten(body, 80)
    record = Record(new_id("memory", f"session {row['id']}"), "", title, body, type="session_summary")
    return publish(
        store, replace(record, created=row["started_at"], session=row["id"]), root=row["project_root"]
    )


def publish(store: Store, record: Record, *, verb: str = "share", root: str | None = None) -> Shared:
    """Create the record or, if its id is there already, bring that one's text up to date."""
    with writing(store, session=record.session) as w:
        title, body = (
            w.mask(_portable(text, root or store.repo.root)) for text in (record.title, record.body)
        )
        existing = next((found for found in w.catalog.find(record.id) if found.id == record.id), None)
        if existing:
            w.edit(existing, title=title, body=tidy(body))
            path, verb = existing.path, "update"
        else:
            path = w.create(w.own(replace(record, path="", title=title, body=tidy(body), author=None))).path
        outcome = w.commit(verb)
    return Shared(record.id, path, title, outcome.commit, outcome.waiting)


def _portable(text: str, root: str) -> str:
    """Text without this machine's folders, which mean nothing to a teammate and name their owner."""
    for folder, short in ((root, ""), (os.path.expanduser("~"), "~/")):
        if len(folder) > 1:
            text = re.sub(rf"(?<![\w./~-]){re.escape(folder)}[/\\]", short, text)
    return text
