"""A session's events: what they hold, and how they reach its journal.

An event is a dict with a `kind`, a time `at` (Unix seconds; by default now) and any of:

    start           source (startup, resume, clear, compact, fork, subagent), parent, transcript
    prompt          text
    tool_start      tool, input; not journalled, but it times the call and tells who is calling oak
    tool            tool, input, output, error, ms, files (by default those that the input names)
    reply           text; ends the turn
    subagent_start  name, text
    subagent_stop   name, text
    compact         text
    thought         text
    note            name (such as explore, deviation or done), text, input
    plan            text, path; replaces the session's earlier plan from that path
    usage           model, input, output, cache_read, cache_write; replaces an earlier one with that key
    end             text (the reason)
    amend           title, summary, by (user or model); or parent, reason; or related, unrelated;
                    or number, classification; or a plan's path, with its text or status

`key` is the agent's own id for the prompt or call; an agent that has none may give its own time as `stamp`.
`cwd` is what relative paths start from, and `subagent` names the sub-agent that acted.
Each journal begins with a `session` line: id, agent and root.
"""

import os
import time
from collections.abc import Iterable

from oakgit.git.repo import Repo
from oakgit.journal import JsonObject, RawEvent, journal, presence
from oakgit.journal.cleaning import clean

Event = JsonObject

LONGEST_ID = 200
LOOSE_PLANS = "plans"
"""The journal of private plans that came from no session."""

_TAIL_BYTES = 1 << 20
_DUPLICATE_SECONDS = 2.0


def folder(repo: Repo) -> str:
    return os.path.join(repo.private, "sessions")


def journals(repo: Repo) -> list[os.DirEntry[str]]:
    """Every session's journal, ending with the one that was last added to."""
    return sorted(journal.listing(folder(repo)), key=lambda file: (file.stat().st_mtime_ns, file.name))


def journal_path(repo: Repo, session: str, of: str = "sessions") -> str:
    """A session's own journal or, with `of`, its log of what was `injected` or proposed for the `inbox`."""
    return os.path.join(repo.private, of, presence.file_name(session) + ".jsonl")


def read(repo: Repo, session: str) -> list[Event]:
    return journal.read(journal_path(repo, session))[0]


def record(repo: Repo, session: str, agent: str, event: RawEvent) -> Event | None:
    """Journal what a hook saw just now. Returns the event as stored, or None for a second delivery."""
    entry = clean(event, repo.root)
    entry["digest"] = digest = _digest(event, entry)
    with presence.Lock(repo):
        seen = presence.load(repo, session)
        if "key" in entry or event.get("stamp"):
            if seen.get("digest") == digest or journal.last_line_with(
                journal_path(repo, session), digest, _TAIL_BYTES
            ):
                return None
        # Without the agent's own id, only an immediate copy is a duplicate: people do say "continue" twice.
        elif seen.get("digest") == digest and time.time() - seen["at"] < _DUPLICATE_SECONDS:
            return None
        if entry["kind"] == "start" and entry.get("source") == "clear" and "parent" not in entry:
            entry |= presence.predecessor(repo, session, agent)
        if entry["kind"] == "tool" and (began := seen.get("calls", {}).get(presence.call_key(entry))):
            entry.setdefault("ms", max(round((entry["at"] - began["at"]) * 1000), 0))
        if entry["kind"] != "tool_start":
            append(repo, session, agent, repo.root, [entry])
        presence.update(repo, session, agent, entry, seen)
    return entry


def mark_running(repo: Repo, session: str, agent: str, event: RawEvent) -> None:
    """With capture off, note only that the session is running, so that its writes still name it."""
    if event["kind"] in ("start", "prompt", "reply", "end"):
        entry = {"kind": event["kind"], "source": event.get("source"), "digest": None}
        with presence.Lock(repo):
            if entry["source"] == "clear":
                entry |= presence.predecessor(repo, session, agent)
            presence.update(repo, session, agent, entry, presence.load(repo, session))


def _digest(event: RawEvent, entry: Event) -> str:
    """A checksum that is the same for two deliveries of one event."""
    parts = [entry["kind"], entry.get("key"), entry.get("text")]
    if "key" not in entry:
        parts += [event.get("stamp"), event.get("input")]
        parts += [entry.get(name) for name in ("tool", "files", "output", "source", "name", "subagent")]
    return f"{journal.checksum(parts):016x}"


def add(repo: Repo, session: str, agent: str, events: Iterable[RawEvent], *, root: str | None = None) -> int:
    """Journal events that don't show the session to be running: imported ones, or a person's amendments.

    `root` is where the repository was when they happened. Returns their number.
    """
    root = root or repo.root
    entries = [clean(event, root) for event in events]
    if entries:
        with presence.Lock(repo):
            append(repo, session, agent, root, entries)
    return len(entries)


def append(repo: Repo, session: str, agent: str, root: str, entries: list[Event]) -> None:
    """Write events that are already cleaned. The caller holds the lock."""
    path = journal_path(repo, session)
    if not os.path.exists(path):
        names = {"id": session, "agent": agent, "root": root.encode("utf-8", "replace").decode()}
        # The random `copy` lets readers notice that a journal was deleted and written again.
        entries = [{"kind": "session", "copy": os.urandom(6).hex(), "at": entries[0]["at"]} | names, *entries]
    journal.append(path, *entries)
    if not os.path.exists(presence.path(repo, session)):
        presence.touch_folder(repo)
