"""Saving the private part of an import: sessions, plans, proposals and a backup's entries."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from oakgit import parsing, redaction
from oakgit.git.repo import Repo
from oakgit.journal import events, journal, presence, retention, writes
from oakgit.learnings.inbox import gathering
from oakgit.records.model import new_id
from oakgit.sessions import database
from oakgit.store.store import Store
from oakgit.transfer.batch import ORIGIN, ImportBatch, Incoming, SessionEvents, short_hash


def save_sessions(store: Store, sessions: Sequence[SessionEvents], dry_run: bool) -> int:
    """Add to the journal the events that are new, and count the sessions that had any."""
    changed, erased = set(), retention.erased(store.repo)
    for session in store.progress(sessions, "Importing sessions", len(sessions)):
        known = journal.read(events.journal_path(store.repo, session.id))[0]
        keys = {str(event.get("key")) for event in known}
        erased_at = erased.get(session.id, -1)
        fresh = [event for event in session.events if event["key"] not in keys and event["at"] > erased_at]
        # If oak's hooks ran beside OAK's, they have the same prompts and calls under other keys.
        if any(event["kind"] == "prompt" and not str(event.get("key")).startswith("oak:") for event in known):
            fresh = [event for event in fresh if "title" in event or "summary" in event]
        if fresh and session.id:
            changed.add(session.id)
            if not dry_run:
                events.add(store.repo, session.id, session.agent, fresh, root=session.root)
    return len(changed)


def save_plans(repo: Repo, plans: Sequence[Incoming], dry_run: bool) -> int:
    """Add to the journal the plans that are new or have changed, and count them."""
    known = journal.read(events.journal_path(repo, events.LOOSE_PLANS))[0]
    latest = {event.get("path"): event.get("key") for event in known if event["kind"] == "plan"}
    fresh = []
    for item in plans:
        plan, key = item.record, short_hash(item.record.body, 12)
        if latest.get(item.name) != key:
            first = item.name not in latest and plan.created
            at = parsing.epoch(first) if first else None
            event = {"kind": "plan", "key": key, "at": at, "path": item.name}
            fresh.append(event | {"title": plan.title, "text": plan.body})
    if not dry_run:
        events.add(repo, events.LOOSE_PLANS, "import", fresh)
    return len(fresh)


def propose(store: Store, items: Sequence[Incoming], dry_run: bool) -> int:
    """Put items in the inbox, and count those that are new or have changed."""
    records = [
        replace(item.record, id=new_id("inbox", item.name), extra=item.record.extra | {ORIGIN: item.name})
        for item in items
    ]
    return gathering.add(store, records, dry_run=dry_run) if records else 0


def set_aside_oaks_database(repo: Repo, batch: ImportBatch) -> None:
    """Rename OAK's imported database, so that oak can keep its own where OAK's queries look for it."""
    path = Path(repo.root, database.PATH)
    number, aside = 1, path.with_suffix(".oak-imported.db")
    while aside.exists():
        number += 1
        aside = path.with_suffix(f".oak-imported-{number}.db")
    for suffix in ("-wal", "-shm", ""):
        if os.path.exists(f"{path}{suffix}"):
            os.rename(f"{path}{suffix}", f"{aside}{suffix}")
    batch.warn(database.PATH, f"imported, and set aside as {aside.name}")


def save_entries(repo: Repo, batch: ImportBatch, dry_run: bool) -> int:
    """Add a backup's entries that this clone's journal lacks, and count them."""
    added = 0
    for name, entries in batch.journals:
        path = os.path.join(repo.private, name)
        with presence.Lock(repo):
            present = Counter(_identity(entry) for entry in journal.read(path)[0])
            if path == writes.log_path(repo):
                present.update(write.id for write in writes.waiting(repo))
            missing = []
            for entry in entries:
                if not present[_identity(entry)]:
                    own_id = {"key": entry["key"]} if "key" in entry else {}  # it only looks like a secret
                    entry = redaction.mask_all(entry)[0] | own_id
                if present[identity := _identity(entry)]:
                    present[identity] -= 1
                else:
                    missing.append(entry)
            if missing and not dry_run:
                journal.append(path, *missing)
                presence.touch_folder(repo)
        added += len(missing)
    return added


def _identity(entry: dict[str, object]) -> str:
    """What is the same in every copy of an entry: a write's id, or all fields but a header's."""
    if "trailers" in entry:
        return str(entry.get("id"))
    return "session" if entry.get("kind") == "session" else json.dumps(entry, sort_keys=True)
