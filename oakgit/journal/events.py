"""How a session's events reach its journal, and how they are read back."""

import os
import time
from collections.abc import Iterable

from oakgit.git.repo import Repo
from oakgit.journal import Event, RawEvent, journal, presence
from oakgit.journal.cleaning import clean
from oakgit.journal.presence import Presence
from oakgit.journal.secret_contents import SecretContents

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
    return read_file(journal_path(repo, session))[0]


def read_file(path: str, offset: int = 0) -> tuple[list[Event], int]:
    """As `journal.read`, without the lines that have no kind or no time."""
    entries, end = journal.read(path, offset)
    return [entry for entry in entries if "kind" in entry and type(entry.get("at")) in (int, float)], end


def session_of(entries: list[Event]) -> str | None:
    """The id of the session whose whole journal this is."""
    return next((entry.get("id") for entry in entries if entry["kind"] == "session"), None)


def record(repo: Repo, session: str, agent: str, event: RawEvent) -> Event | None:
    """Journal what a hook saw just now. Returns the event as stored, or None for a second delivery."""
    entry = clean(event, repo.root, SecretContents(repo))
    entry["digest"] = _digest(event, entry)
    with presence.Lock(repo):
        seen = presence.load(repo, session)
        if _is_duplicate(repo, session, entry, seen, has_id="key" in entry or bool(event.get("stamp"))):
            return None
        if entry["kind"] == "start" and entry.get("source") == "clear" and "parent" not in entry:
            presence.add_predecessor(repo, session, agent, entry)
        if seen and entry["kind"] == "tool" and (began := seen["calls"].get(presence.call_key(entry))):
            entry.setdefault("ms", max(round((entry["at"] - began["at"]) * 1000), 0))
        if entry["kind"] != "tool_start":
            append(repo, session, agent, repo.root, [entry])
        presence.update(repo, session, agent, entry, seen)
    return entry


def _is_duplicate(repo: Repo, session: str, entry: Event, seen: Presence | None, *, has_id: bool) -> bool:
    # Without the agent's own id, only an immediate copy is a duplicate: people do say "continue" twice.
    if seen and seen["digest"] == entry["digest"]:
        return has_id or time.time() - seen["at"] < _DUPLICATE_SECONDS
    return has_id and bool(journal.last_line_with(journal_path(repo, session), entry["digest"], _TAIL_BYTES))


def mark_running(repo: Repo, session: str, agent: str, event: RawEvent) -> None:
    """With capture off, note only that the session is running, so that its writes still name it."""
    if event["kind"] in ("start", "prompt", "reply", "end"):
        entry: Event = {"kind": event["kind"], "at": time.time(), "source": event.get("source", "")}
        with presence.Lock(repo):
            if entry["source"] == "clear":
                presence.add_predecessor(repo, session, agent, entry)
            presence.update(repo, session, agent, entry, presence.load(repo, session))


def _digest(event: RawEvent, entry: Event) -> str:
    """A checksum that is the same for two deliveries of one event."""
    parts: list[object] = [entry["kind"], entry.get("key"), entry.get("text")]
    if "key" not in entry:
        parts += [event.get("stamp"), event.get("input")]
        parts += [entry.get(name) for name in ("tool", "files", "output", "source", "name", "subagent")]
    return f"{journal.checksum(parts):016x}"


def add(repo: Repo, session: str, agent: str, events: Iterable[RawEvent], *, root: str | None = None) -> None:
    """Journal events that don't show the session to be running: imported ones, or a person's amendments.

    `root` is where the repository was when they happened.
    """
    root, secrets = root or repo.root, SecretContents(repo)
    if entries := [clean(event, root, secrets) for event in events]:
        with presence.Lock(repo):
            append(repo, session, agent, root, entries)


def append(repo: Repo, session: str, agent: str, root: str, entries: list[Event]) -> None:
    """Write events that are already cleaned. The caller holds the lock."""
    path = journal_path(repo, session)
    if not os.path.exists(path):
        root, copy = root.encode("utf-8", "replace").decode(), os.urandom(6).hex()
        header: Event = {"kind": "session", "copy": copy, "at": entries[0]["at"]}
        entries = [header | {"id": session, "agent": agent, "root": root}, *entries]
    journal.append(path, *entries)
    if not os.path.exists(presence.path(repo, session)):
        presence.touch_folder(repo)
