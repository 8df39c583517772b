"""Removing sessions from the journal. Writes have a journal of their own, so none is lost here."""

from __future__ import annotations

import os
import time

from oakgit.journal import events, journal, presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.git.repo import Repo

_DAY = 24 * 3600
_FOLDERS = ("sessions", "injected", "shortlists", "inbox")


def erase(repo: Repo, session: str) -> None:
    """Remove a session's journal, the list of what it was shown, and its proposals for the inbox."""
    with presence.Lock(repo):
        for folder in _FOLDERS:
            if os.path.exists(path := events.journal_path(repo, session, folder)):
                os.remove(path)
        presence.forget(repo, session)


def expire(repo: Repo, days: int) -> None:
    """Once a day, remove the sessions that nothing was added to for `days`; 0 keeps them for good.

    This goes by each file's age, so that history imported today isn't gone tomorrow.
    """
    marker = os.path.join(repo.private, "expired")
    if not days or (os.path.exists(marker) and time.time() - os.path.getmtime(marker) < _DAY):
        return
    with open(marker, "wb"):
        pass
    for entry in events.journals(repo):
        if time.time() - entry.stat().st_mtime > days * _DAY:
            for header in journal.read(entry.path)[0][:1]:
                if header.get("id", events.LOOSE_PLANS) != events.LOOSE_PLANS:
                    erase(repo, header["id"])
