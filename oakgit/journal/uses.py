"""Which memories a session was given, and which of them it went on to use: private, implicit feedback.

Both logs name a session only by a hash, so deleting the session leaves nothing of it here.
"""

import json
import os
import re
import time
from collections.abc import Iterable

from oakgit.git.repo import Repo
from oakgit.journal import JsonObject, journal

BRIEFING = "briefing"
"""Stands for a session's briefing among the ids that it was given."""

_RECENT_BYTES = 256 * 1024
# Naming a memory in order to rate it or to retire it is not putting it to use.
_RATES_OR_RETIRES = r"(?<![a-z])oak.*[\W_](?:feedback|resolve|supersede|archive|delete)(?![a-z])|^feedback$"


def path(repo: Repo) -> str:
    return os.path.join(repo.private, "uses.jsonl")


def record_shown(repo: Repo, session: str, ids: Iterable[str]) -> None:
    """Record that a session asked for context, and which memories it was shown."""
    journal.append(_shown_path(repo), {"by": _session_hash(session), "at": time.time(), "ids": list(ids)})


def shown(repo: Repo, session: str) -> list[JsonObject]:
    """The entries of `record_shown` for a session's recent requests."""
    hashed = _session_hash(session)
    return [entry for entry in _latest(_shown_path(repo)) if entry.get("by") == hashed]


def record_uses(repo: Repo, session: str, said: str = "") -> None:
    """Record each id that the session was shown and later named, in a tool call or in `said`."""
    from oakgit.journal import events  # every search imports this module, and needs none of that one

    injected = events.journal_path(repo, session, "injected")
    given: dict[str, float] = {}
    for entry in sorted([*shown(repo, session), *journal.read(injected)[0]], key=lambda entry: -entry["at"]):
        given |= dict.fromkeys(entry.get("ids", ()), entry["at"])
    given.pop(BRIEFING, None)
    if not given:
        return
    texts = [(time.time(), said), *_calls(_latest(events.journal_path(repo, session)))]
    used = [id for id, since in given.items() if any(at >= since and id in text for at, text in texts)]
    known, hashed = users(repo) if used else {}, _session_hash(session)
    if fresh := [{"id": id, "by": hashed} for id in used if hashed not in known.get(id, ())]:
        journal.append(path(repo), *fresh)


def users(repo: Repo) -> dict[str, set[str]]:
    """By id, a hash of each session that used it."""
    found: dict[str, set[str]] = {}
    for entry in journal.read(path(repo))[0]:
        found.setdefault(str(entry.get("id")), set()).add(str(entry.get("by")))
    return found


def _latest(file: str) -> list[JsonObject]:
    """The entries at the end of a journal. This runs after every turn, so it has read the others before."""
    return journal.read(file, journal.tail_offset(file, _RECENT_BYTES))[0]


def _calls(entries: Iterable[JsonObject]) -> Iterable[tuple[float, str]]:
    for entry in entries:
        if entry.get("kind") == "tool":
            arguments = json.dumps(entry.get("input"))
            if not (re.search(_RATES_OR_RETIRES, entry["tool"]) or re.search(_RATES_OR_RETIRES, arguments)):
                yield entry["at"], arguments


def _shown_path(repo: Repo) -> str:
    return os.path.join(repo.private, "consulted.jsonl")


def _session_hash(session: str) -> str:
    return f"{journal.checksum(session):016x}"
