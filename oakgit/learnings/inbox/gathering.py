"""Filling the inbox, from the private journal and from imports."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

from oakgit import parsing
from oakgit.journal import Event, events, journal, presence, uses
from oakgit.learnings.inbox import lessons, proposals
from oakgit.learnings.inbox.lessons import Lesson
from oakgit.learnings.inbox.proposals import Mark, Proposal
from oakgit.records.model import TYPES, Record, new_id
from oakgit.records.titles import title_and_body
from oakgit.store.filters import Filter
from oakgit.store.store import Store

NO_SESSION = "notes-"
"""The start of the name of a day's journal of notes that came from no known session."""


def add(store: Store, records: Sequence[Record], *, source: str = "import", dry_run: bool = False) -> int:
    """Propose masked records that have stable ids. Gives how many were new or had changed."""
    logs = proposals.read(store.repo)
    log = proposals.log_path(store.repo)
    # What was last offered, rather than what a person has since made of it.
    offered = {e["proposal"]["id"]: e["proposal"] for e in journal.read(log)[0] if e.get("edited") is False}
    fresh = []
    for record in records:
        facts = {name: getattr(record, name) for name in ("title", "body", "type", "tags", "files", "extra")}
        before = offered.get(record.id, {})
        same = all(json.dumps(value) == json.dumps(before.get(name)) for name, value in facts.items())
        if not same and record.id not in logs.settled:
            proposal = Proposal(record.id, "remember", source, created=parsing.stamp(), **facts)
            proposal = replace(proposal, author=record.author, written=record.created)
            fresh.append({"proposal": vars(proposal), "edited": False})
    if fresh and not dry_run:
        journal.append(log, *fresh)
    return len(fresh)


def gather(store: Store, *, max_events: int | None = None, dry_run: bool = False) -> list[Proposal]:
    """Read what is new in the journal, or at most `max_events` of it, and give the new proposals.

    Notes count at once, and the rest of a session when it has finished.
    """
    repo, journals = store.repo, events.journals(store.repo)
    if store.source or not journals:
        return []
    logs, progress = proposals.read(repo), proposals.progress(repo)
    found: dict[str, Proposal] = {}
    marks = []
    for entries, mark in _unread(store, journals, progress, max_events or sys.maxsize):
        made = _read_session(store, mark["session"], entries, mark["finished"])
        found = {proposal.id: proposal for proposal in made} | found
        marks.append(mark)
    fresh = [each for each in found.values() if each.id not in logs.proposals and each.id not in logs.settled]
    if not dry_run:
        fresh = _improved(store, fresh)
        for proposal in fresh:
            proposals.keep(repo, proposal)
        for mark in marks:
            uses.record_uses(repo, mark["session"])
            journal.append(proposals.log_path(repo, mark["session"]), mark)
    return fresh


def _unread(
    store: Store, journals: list[os.DirEntry[str]], progress: dict[str, Mark], budget: int
) -> Iterator[tuple[list[Event], Mark]]:
    """Each journal that has grown or finished: its events so far, and how far that is."""
    running = (seen["id"] for seen in presence.recent(store.repo) if presence.is_live(seen))
    live = {f"{presence.file_name(session)}.jsonl" for session in running}
    for file in store.progress(journals, "Reading sessions", len(journals)):
        size, finished = file.stat().st_size, file.name not in live
        before = progress.get(file.name, {})
        if not budget or (before.get("size"), before.get("finished")) == (size, finished):
            continue
        entries = events.read_file(file.path)[0]
        if session := events.session_of(entries):
            del entries[0]
            count = min(len(entries), before.get("events", 0) + budget)
            budget -= max(0, count - before.get("events", 0))
            size = size if count == len(entries) else -1  # so that the rest is read next time
            mark = {"size": size, "finished": finished, "events": count, "session": session}
            yield sorted(entries[:count], key=lambda entry: entry["at"]), mark


def _read_session(store: Store, session: str, entries: list[Event], finished: bool) -> list[Proposal]:
    made = [_proposal(session, lesson) for lesson in lessons.notes(entries)]
    finders = (lessons.fixes, lessons.workarounds, lessons.corrections) if finished else ()
    noticed = [_proposal(session, lesson) for find in finders for lesson in find(entries)]
    own = store.catalog().select(Filter(session=session, statuses=(), archived=None)) if noticed else []
    return made + [each for each in noticed if not any(_says(memory, each) for memory in own)]


def _proposal(session: str, lesson: Lesson) -> Proposal:
    title, body = title_and_body(lesson.text, lesson.title)
    # A lesson is offered once however many sessions teach it, but each session's own note is evidence.
    scope = session if lesson.source in lessons.NOTE_TYPES else ""
    return Proposal(
        id=new_id("inbox", json.dumps([scope, lesson.source, lesson.key, lesson.files])),
        action="remember",
        source=lesson.source,
        title=title,
        body=body,
        type=lesson.type,
        tags=lesson.tags,
        files=lesson.files,
        session=session,
        created=parsing.stamp(lesson.at),
        extra={"category": "convention"} if lesson.source == "correction" else {},
    )


def _says(memory: Record, proposal: Proposal) -> bool:
    """Whether the session has written this down itself."""
    from oakgit.supersession.likeness import terms

    proposed = terms(proposal.text)
    return 2 * len(proposed & terms(memory.text)) > len(proposed)


def _improved(store: Store, drafts: list[Proposal]) -> list[Proposal]:
    """With titles and types by the user's language model, if they have one."""
    from oakgit.llm import LanguageModel

    model = LanguageModel.configured(store.repo, store.note) if drafts else None
    if model is None:
        return drafts
    improved = []
    for draft in store.progress(drafts, "Wording proposals", len(drafts)):
        title = model.write("State the lesson of this note from a coding session, as a title.", draft.body)
        vague = draft.source in ("explore", "correction")
        type = model.choose("Classify this note.", draft.body, TYPES[:-1]) if vague else None
        improved.append(replace(draft, title=title or draft.title, type=type or draft.type))
    return improved
