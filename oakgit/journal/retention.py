"""Removing sessions from the journal. Writes have a journal of their own, so none is lost here."""

import os
import time

from oakgit import files
from oakgit.git.repo import Repo
from oakgit.journal import events, journal, presence
from oakgit.settings import Settings

_DAY = 24 * 3600
_ERASED = "erased.jsonl"
_FOLDERS = ("sessions", "injected", "shortlists", "inbox")


def erase(repo: Repo, session: str) -> None:
    """Remove a session's journal, the list of what it was shown, and its proposals for the inbox."""
    with presence.Lock(repo):
        journal.append(os.path.join(repo.private, _ERASED), {"id": session, "at": time.time()})
        for folder in _FOLDERS:
            if os.path.exists(path := events.journal_path(repo, session, folder)):
                os.remove(path)
        presence.forget(repo, session)


def erased(repo: Repo) -> dict[str, float]:
    """When each erased session was erased. An import leaves out what happened before that."""
    return {entry["id"]: entry["at"] for entry in journal.read(os.path.join(repo.private, _ERASED))[0]}


def days_kept(repo: Repo, team: Settings) -> int:
    """How long sessions are kept; 0 means forever.

    Any branch can change the team's setting, so only `oak.retentionDays` can shorten the time. Otherwise
    the longest period that this clone has seen applies.
    """
    if (own := repo.personal("oak.retentionDays")) is not None:
        return int(own) if own.isdecimal() else 0
    if team.fault:
        return 0
    path = os.path.join(repo.private, "retention-days")
    seen = (files.read_inside(repo.private, "retention-days", 20) or b"").decode(errors="replace")
    periods = (type(team).retention_days, team.retention_days, *([int(seen)] if seen.isdecimal() else []))
    longest = max(periods) if all(periods) else 0
    if longest != type(team).retention_days and str(longest) != seen:
        files.write_atomic(path, str(longest).encode())
    return longest


def expire(repo: Repo, team: Settings) -> None:
    """Once a day, remove the sessions that have been idle for longer than `days_kept`.

    This goes by each file's age, so that history imported today isn't gone tomorrow.
    """
    marker = os.path.join(repo.private, "expired")
    if os.path.exists(marker) and time.time() - os.path.getmtime(marker) < _DAY:
        return
    if not (days := days_kept(repo, team)):
        return
    with open(marker, "wb"):
        pass
    for entry in events.journals(repo):
        if time.time() - entry.stat().st_mtime > days * _DAY:
            session = events.session_of(events.read_file(entry.path)[0])
            if session and session != events.LOOSE_PLANS:
                erase(repo, session)
