"""When to tell an agent something, and remembering what it has been told.

Hooks import this module, so it loads little. `finding` and `notes` have the work.
"""

from __future__ import annotations

import os
import time

from oakgit.hooks import gotcha_map
from oakgit.journal import events, journal, labels, presence, tools
from oakgit.store.change_token import memories_token

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.git.repo import Repo
    from oakgit.hooks.notes import Note
    from oakgit.journal.events import Event
    from oakgit.settings import Settings

_REMINDER = "reminded"


def context(repo: Repo, settings: Settings, event: Event, stored: Event, *, remind: bool = True) -> str:
    """What to add to the agent's context now. `event` is from its adapter, `stored` as journalled."""
    kind, subagent = event["kind"], event.get("subagent")
    log = events.journal_path(repo, event["session"], "injected")
    if (kind == "compact" or event.get("source") in ("compact", "clear")) and os.path.exists(log):
        journal.append(log, {"at": time.time(), "forgotten": True})
    if not event.get("listens") or not settings.inject_tokens or not has_notes(repo):
        return ""

    told = _told(log, subagent)
    said: list[str | None] = []
    if found := _find(repo, event, stored, told):
        from oakgit.hooks.notes import compose

        # Parallel tool calls may find the same note, so it is claimed under the lock.
        with presence.Lock(repo):
            told = _told(log, subagent)
            text, ids = compose([note for note in found if note.id not in told], settings.inject_tokens)
            if ids:
                journal.append(log, {"at": time.time(), "ids": ids, "subagent": subagent})
        said.append(text)
    # Holding the agent back at the end of its turn would prolong it, so the reminder comes with an edit.
    edited = stored.get("effect") in ("edit", "create") and not subagent
    if remind and settings.enforcement != "soft" and edited and _REMINDER not in told:
        said.append(_reminder(repo, event["session"]))
        journal.append(log, {"at": time.time(), "ids": [], _REMINDER: True})
    return "\n\n".join(filter(None, said))


def has_notes(repo: Repo) -> bool:
    return any(os.path.isdir(os.path.join(repo.root, name)) for name in ("oak", ".oak"))


def _find(repo: Repo, event: Event, stored: Event, told: set[str]) -> list[Note]:
    """The notes for one event, the most useful first."""
    kind, prompt = event["kind"], stored.get("text", "").strip()
    touched = _touched(repo, event, stored) if kind == "tool" else []
    if kind == "tool" and (not touched or gotcha_map.rules_out(repo, memories_token(repo)[0], touched, told)):
        return []
    if kind == "prompt" and (not prompt or labels.source_type(prompt) not in ("user", "plan")):
        return []

    from oakgit.store import prefetch

    prefetch.start(repo.root)
    from oakgit.hooks import finding
    from oakgit.store.store import Store

    store = Store(repo.root)
    with store.steady():
        if kind == "start":
            return finding.at_start(store, event["session"])
        if kind == "prompt":
            return finding.for_prompt(store, prompt, told)
        return finding.for_files(store, touched, told)


def _reminder(repo: Repo, session: str) -> str | None:
    """What the team's enforcement level asks of a session that has begun to change files."""
    from oakgit.learnings import enforcement
    from oakgit.store.catalog import Behind
    from oakgit.store.store import Store

    try:
        return enforcement.reminder(Store(repo.root), session)
    except Behind:
        return None


def _told(log: str, subagent: str | None) -> set[str]:
    """The ids that are in this context. A sub-agent has a context of its own."""
    told: set[str] = set()
    for entry in journal.read(log)[0]:
        if entry.get("forgotten"):
            told.clear()
        elif entry.get("subagent") == subagent:
            told.update([_REMINDER] if entry.get(_REMINDER) else entry["ids"])
    return told


def _touched(repo: Repo, event: Event, stored: Event) -> list[str]:
    """The repository's files that a call read or changed."""
    paths = stored.get("files", [])
    if not paths and stored["tool"] == "Bash" and stored.get("effect"):
        # Codex has no tool for reading: it runs `cat` or `sed`.
        named = tools.shell_files(event.get("input"), event["cwd"] or repo.root)
        paths = [tools.relative(path, repo.root) for path in named]
    return [path for path in paths if not os.path.isabs(path)]
