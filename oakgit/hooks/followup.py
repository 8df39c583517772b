"""What follows from a hook's event: a plan is kept, and a turn's end brings tokens and SQL up to date.

Every hook imports this module, so whatever only some events need is imported there.
"""

from __future__ import annotations

import os

from oakgit.journal import RawEvent, events, journal, plans, presence
from oakgit.journal.cleaning import clean
from oakgit.journal.secret_contents import SecretContents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.agents.adapters import HookEvent
    from oakgit.git.repo import Repo
    from oakgit.settings import Settings

_TURN_ENDS = ("reply", "end")
_TRANSCRIPT_BYTES = 4 << 20


def capture(repo: Repo, session: str, agent: str, event: HookEvent) -> None:
    """Journal the plan and the token counts that a raw event brings, once it has been recorded."""
    plan = plans.find(event, repo.root, live=True)
    if plan and not (event["kind"] == "prompt" and _inherited(repo, session, plan)):
        events.add(repo, session, agent, [plan])
    if event["kind"] not in (*_TURN_ENDS, "subagent_stop"):
        return
    from oakgit.journal import tasks, uses

    uses.record_uses(repo, session)
    if transcript := event.get("transcript"):
        unread = _count_tokens(repo, session, agent, transcript)
        if unread and event["kind"] == "end":
            tasks.detach(repo, "sessions", "import", *map(os.path.abspath, unread))


def maintain(repo: Repo, team: Settings, kind: str) -> None:
    """After a turn or a session, refresh the SQL database, expire old sessions and run what is scheduled."""
    if kind not in _TURN_ENDS:
        return
    from oakgit.journal import retention, tasks
    from oakgit.sessions.database import refresh

    if kind == "end":
        retention.expire(repo, team)
    refresh.after_turn(repo)
    if kind == "end" and tasks.due(repo):
        tasks.detach(repo, "schedule", "run-due")


def _inherited(repo: Repo, session: str, plan: RawEvent) -> bool:
    """Whether a prompt merely repeats a plan, as when Claude Code clears its context to carry one out."""
    opening = clean(plan, repo.root, SecretContents(repo))["text"]
    return any(
        entry["kind"] == "plan" and opening.startswith(entry.get("text", "\0").strip())
        for earlier in (session, *presence.replaced_by(repo, session)[-1:])
        for entry in events.read(repo, earlier)
    )


def _count_tokens(repo: Repo, session: str, agent: str, transcript: str) -> list[str]:
    """Journal the new usage in a transcript and the session's others. Gives those not read to the end."""
    from oakgit.journal import transcripts

    subagents = journal.listing(os.path.join(transcript.removesuffix(".jsonl"), "subagents"))
    seen = presence.load(repo, session)
    cursors = seen.get("cursors", {}) if seen else {}
    unread = []
    for path in sorted(
        {transcript, *cursors, *(file.path for file in subagents if file.name.endswith(".jsonl"))}
    ):
        if not (os.path.isfile(path) and os.access(path, os.R_OK)):
            continue
        cursor = cursors.setdefault(path, {})
        # Gemini's older format is one object, so it is read whole each time.
        since, had_parent = 0 if "offset" in cursor else cursor.get("at", 0), "parent" in cursor
        found = transcripts.read(path, cursor, _TRANSCRIPT_BYTES)
        events.add(repo, session, agent, [e for e in found if e["kind"] == "usage" and e["at"] >= since])
        if cursor.get("reason") == "fork" and not had_parent:
            _link_fork(repo, session, agent, cursor["parent"])
        if os.path.getsize(path) > cursor.get("offset", 1e18):
            unread.append(path)
    with presence.Lock(repo):
        if seen := presence.load(repo, session):
            presence.save(repo, seen | {"cursors": seen.get("cursors", {}) | cursors})
    return unread


def _link_fork(repo: Repo, session: str, agent: str, parent: str) -> None:
    """Record a fork's parent, which only its transcript names, unless someone has linked or unlinked it."""
    if not any(
        "parent" in entry or entry.get("reason") == "unlinked" for entry in events.read(repo, session)
    ):
        events.add(repo, session, agent, [{"kind": "amend", "parent": parent, "reason": "fork"}])
