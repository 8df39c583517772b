"""What a session is told as it starts: its id, recent work and open plans."""

from oakgit.context.notes import Note
from oakgit.journal.uses import BRIEFING
from oakgit.memories.plans import list_plans
from oakgit.parsing import local_day
from oakgit.prose import counted
from oakgit.sessions.listing import list_sessions
from oakgit.store.filters import Filter
from oakgit.store.store import Store
from oakgit.writes.waiting import Waiting

_RECENT_BYTES = 180
_MOST_RECENT = 3


def briefing(store: Store, session: str) -> list[Note]:
    catalog = store.catalog()
    recent = [
        (other.last_active_at, other.id, other.summary.replace("\n", " · "))
        for other in list_sessions(store, limit=4 * _MOST_RECENT, wait=False).results
        if other.id != session and other.summary and other.parent_session_reason != "subagent"
    ]
    own = {id for _, id, _ in recent}
    shared = catalog.select(Filter(types=("session_summary",)), _MOST_RECENT)
    recent += [
        (record.created or "", record.id, record.text) for record in shared if record.session not in own
    ]
    notes = [
        Note(BRIEFING, f"[{id}] session of {local_day(at)}:", summary, _RECENT_BYTES)
        for at, id, summary in sorted(recent, reverse=True)[:_MOST_RECENT]
    ]
    plans = list_plans(store, status="active", limit=_MOST_RECENT, wait=False).results
    notes += [Note(BRIEFING, f"[{plan.id}] open plan:", plan.title, _RECENT_BYTES) for plan in plans]
    if left := len(Waiting(store.repo).uncommitted):
        text = f"{counted(left, 'change')} to memories, which your next `git commit` takes along."
        notes.insert(0, Note(BRIEFING, "Not committed yet:", text, _RECENT_BYTES))
    if notes or catalog.count(Filter(kinds=("memory", "source"))) or store.settings.enforcement != "soft":
        return [introduction(store, session), *notes]
    return []


def introduction(store: Store, session: str) -> Note:
    usage = (
        "oak_context and oak_search find what the team knows, oak_remember adds to it, "
        "and oak_resolve_memory closes a note that a change has made untrue."
    )
    if store.settings.enforcement != "soft":
        usage += " This team calls oak_context before a task, and oak_remember before it ends."
    return Note(BRIEFING, f"This is session {session}.", usage)
