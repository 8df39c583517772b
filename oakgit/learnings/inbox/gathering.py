"""Filling the inbox with proposals: imported sections, and the private notes that sessions wrote.

Nothing is inferred from a session's prompts, replies or commands: on real transcripts, most such
proposals aren't worth accepting.
"""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

from oakgit import parsing
from oakgit.journal import Event, events, journal, uses
from oakgit.learnings.inbox import proposals
from oakgit.learnings.inbox.proposals import Mark, Proposal
from oakgit.records.model import TYPES, Record, new_id
from oakgit.records.titles import title_and_body
from oakgit.store.store import Store

NO_SESSION = "notes-"
"""The start of the name of a day's journal of notes that came from no known session."""
_NOTE_TYPES = {"explore": "discovery", "deviation": "gotcha", "done": "session_summary"}


def add(store: Store, records: Sequence[Record], *, source: str = "import", dry_run: bool = False) -> int:
    """Propose masked records that have stable ids. Gives how many were new or had changed."""
    logs, fresh = proposals.read(store.repo), []
    for record in records:
        facts = {name: getattr(record, name) for name in ("title", "body", "type", "tags", "files", "extra")}
        before = logs.offered.get(record.id)
        is_same = before and json.dumps(facts) == json.dumps({name: getattr(before, name) for name in facts})
        if not is_same and record.id not in logs.settled:
            proposal = Proposal(record.id, "remember", source, created=parsing.stamp(), **facts)
            fresh.append(replace(proposal, author=record.author, written=record.created))
    for proposal in () if dry_run else fresh:
        proposals.keep(store.repo, proposal)
    return len(fresh)


def gather(store: Store, *, max_events: int | None = None, dry_run: bool = False) -> list[Proposal]:
    """Read what is new in the journal, or at most `max_events` of it, and give the new proposals."""
    repo, journals = store.repo, events.journals(store.repo)
    if store.source or not journals:
        return []
    logs = proposals.read(repo)
    found: dict[str, Proposal] = {}
    marks = []
    for entries, mark in _unread(store, journals, logs.marks, max_events or sys.maxsize):
        found |= {proposal.id: proposal for proposal in _notes(entries, mark["session"])}
        marks.append(mark)
    fresh = [each for each in found.values() if each.id not in logs.offered and each.id not in logs.settled]
    if not dry_run:
        fresh = _improved(store, fresh)
        for proposal in fresh:
            proposals.keep(repo, proposal)
        for mark in marks:
            uses.record_uses(repo, mark["session"])
            journal.append(proposals.log_path(repo, mark["session"]), mark)
    return fresh


def _unread(
    store: Store, journals: list[os.DirEntry[str]], marks: dict[str, Mark], budget: int
) -> Iterator[tuple[list[Event], Mark]]:
    """Each journal that has grown: its events so far, and how far that is."""
    for file in store.progress(journals, "Reading sessions", len(journals)):
        size, before = file.stat().st_size, marks.get(file.name, {})
        if not budget or before.get("size") == size:
            continue
        entries = events.read_file(file.path)[0]
        if session := events.session_of(entries):
            del entries[0]
            count = min(len(entries), before.get("events", 0) + budget)
            budget -= max(0, count - before.get("events", 0))
            size = size if count == len(entries) else -1  # so that the rest is read next time
            mark = {"size": size, "events": count, "session": session}
            yield sorted(entries[:count], key=lambda entry: entry["at"]), mark


def _notes(entries: Sequence[Event], session: str) -> Iterator[Proposal]:
    """What `explore`, `deviation` and `done` were told. A `done` with no outcome teaches nothing."""
    for entry in entries:
        name, text = entry.get("name", ""), entry.get("text", "")
        if entry["kind"] == "note" and name in _NOTE_TYPES and (name != "done" or "\n" in text):
            given = entry.get("input") or {}
            files = tuple(given.get("files", ()))
            yield Proposal(
                new_id("inbox", json.dumps([session, name, text, files])),
                "remember",
                name,
                *title_and_body(text),
                type=_NOTE_TYPES[name],
                tags=(*given.get("tags", ()), *([name] if name == "deviation" else [])),
                files=files,
                session=session,
                created=parsing.stamp(entry["at"]),
            )


def _improved(store: Store, drafts: list[Proposal]) -> list[Proposal]:
    """With titles and types by the user's language model, if they have one."""
    from oakgit.llm import LanguageModel

    model = LanguageModel.configured(store.repo, store.note) if drafts else None
    if model is None:
        return drafts
    improved = []
    for draft in store.progress(drafts, "Wording proposals", len(drafts)):
        title = model.write("State the lesson of this note from a coding session, as a title.", draft.body)
        vague = draft.source == "explore"
        type = model.choose("Classify this note.", draft.body, TYPES[:-1]) if vague else None
        improved.append(replace(draft, title=title or draft.title, type=type or draft.type))
    return improved
