"""Oka's tools for a session. What states knowledge becomes a memory; what narrates work stays private."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from oakgit import parsing, redaction
from oakgit.context.requests import record_request, requester
from oakgit.errors import UsageError
from oakgit.journal import events, uses
from oakgit.learnings import enforcement
from oakgit.learnings.categories import NAMES
from oakgit.learnings.inbox.gathering import NO_SESSION
from oakgit.learnings.topics import Topic, topic_context
from oakgit.memories.remember import Saved, remember
from oakgit.records import read
from oakgit.store.filters import Words, given, words
from oakgit.store.pages import check_share
from oakgit.store.path_arguments import places, target
from oakgit.store.store import Store

_LONGEST_NOTE = 10_000


class Labels(TypedDict, total=False):
    """The options that all these tools take."""

    tags: Words
    files: Words
    session: str | None


@dataclass(frozen=True)
class Noted:
    kind: str
    session: str | None
    masked: tuple[str, ...]


def consult(
    store: Store,
    topic: str,
    *,
    file_patterns: Words = None,
    limit: int = 10,
    min_confidence: float = 0.3,
    source: Store | None = None,
    session: str | None = None,
) -> Topic:
    """The learnings on a topic, from this store or another `source`. The session is noted as having asked."""
    found = topic_context(
        source or store, topic, file_patterns=file_patterns, limit=limit, min_confidence=min_confidence
    )
    record_request(store, (each.id for each in found.results if each.path), session)
    return found


def observe(store: Store, content: str, *, category: str | None = None, **labels: Unpack[Labels]) -> Saved:
    """Record a fact, or friction that was met."""
    enforcement.require_context(store, labels.get("session"), "observe")
    return learning(store, content, category=category, **labels)


def learning(
    store: Store,
    content: str,
    *,
    category: str | None = None,
    confidence: float | None = None,
    **labels: Unpack[Labels],
) -> Saved:
    """Record an insight that should outlast the session."""
    extra = _stated(confidence)
    if category:
        extra["category"] = given("category", parsing.choice, category, NAMES)
    type = NAMES[extra["category"]].type if category else "discovery"
    saved = remember(store, content, type=type, extra=extra, **labels)
    uses.record_uses(store.repo, requester(store, labels.get("session")), content)
    return saved


def decision(
    store: Store,
    decision: str,
    rationale: str,
    *,
    alternatives: str | Sequence[str] | None = None,
    confidence: float | None = None,
    **labels: Unpack[Labels],
) -> Saved:
    """Record a choice, with its reasons and what was turned down."""
    enforcement.require_context(store, labels.get("session"), "decision")
    if not rationale.strip():
        raise UsageError("The rationale is empty. Say why it was decided so.")
    saved = remember(
        store,
        decision,
        type="decision",
        rationale=rationale,
        alternatives=alternatives,
        extra=_stated(confidence),
        **labels,
    )
    uses.record_uses(store.repo, requester(store, labels.get("session")), f"{decision}\n{rationale}")
    return saved


def explore(store: Store, content: str, *, findings: str | None = None, **labels: Unpack[Labels]) -> Noted:
    """Note privately what you investigated or tried, and what you found."""
    return _note(store, "explore", content, {"Found": findings}, **labels)


def deviation(store: Store, content: str, *, reason: str | None = None, **labels: Unpack[Labels]) -> Noted:
    """Note privately that the work left its plan or took a workaround, and why."""
    return _note(store, "deviation", content, {"Reason": reason}, **labels)


def done(
    store: Store, task: str, *, outcome: str | None = None, notes: str | None = None, **labels: Unpack[Labels]
) -> Noted:
    """Note privately that a task is finished, and how it went."""
    enforcement.require_context(store, labels.get("session"), "done")
    noted = _note(store, "done", task, {"Outcome": outcome, "Notes": notes}, **labels)
    if noted.session and (reminder := enforcement.reminder(store, noted.session)):
        store.note(reminder)
    return noted


def _stated(confidence: float | None) -> dict[str, Any]:
    if confidence is None:
        return {}
    check_share(confidence=confidence)
    return {"confidence": confidence}


def _note(
    store: Store,
    name: str,
    text: str,
    details: dict[str, str | None],
    tags: Words = None,
    files: Words = None,
    session: str | None = None,
) -> Noted:
    if not text.strip():
        raise UsageError("The text is empty. Say what happened.")
    parts = [read.tidy(text), *(f"{label}: {part.strip()}" for label, part in details.items() if part)]
    (text, tags, files, session), masked = redaction.mask_all(("\n\n".join(parts), tags, files, session))
    if len(text) > _LONGEST_NOTE:
        raise UsageError(f"A note may have {_LONGEST_NOTE:,} characters. Shorten it, or use `oak remember`.")
    if masked:
        store.note(f"Masked what looked like a secret: {', '.join(dict.fromkeys(masked))}.")
    origin = store.caller.origin(store.repo, session)
    labels = {
        "tags": list(read.tags(words(tags))),
        "files": [str(target(store, f)) for f in places(store, files)],
    }
    entries = [{"kind": "note", "name": name, "text": text, "input": labels}]
    journal = origin.session or f"{NO_SESSION}{parsing.stamp()[:10]}"
    if not origin.session and not events.read(store.repo, journal):
        entries.append({"kind": "amend", "title": "Notes from no known session", "by": "user"})
    events.add(store.repo, journal, origin.agent or "unknown", entries)
    uses.record_uses(store.repo, requester(store, session), text)
    return Noted(name, origin.session, tuple(dict.fromkeys(masked)))
