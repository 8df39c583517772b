"""When to tell an agent something, and remembering what it has been told.

Hooks import this module, so it loads little. The work of finding and wording notes is in `notes`.
"""

from __future__ import annotations

import os
import re
import time

from oakgit.activity import events, journal, labels, presence, tools
from oakgit.agents.injection import gotcha_map

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.activity.events import Event
    from oakgit.git.repo import Repo
    from oakgit.settings import Settings

_MOST_WORDS = 50
_REMINDER = "reminded"


def context(repo: Repo, settings: Settings, event: Event, stored: Event) -> str:
    """What to add to the agent's context now. `event` is from its adapter, `stored` as journalled."""
    kind, subagent = event["kind"], event.get("subagent")
    log = events.journal_path(repo, event["session"], "injected")
    if (kind == "compact" or event.get("source") in ("compact", "clear")) and os.path.exists(log):
        journal.append(log, {"at": time.time(), "forgotten": True})
    if not event.get("listens") or not settings.inject_tokens:
        return ""
    if not any(os.path.isdir(os.path.join(repo.root, name)) for name in ("oak", ".oak")):
        return ""

    told = _told(log, subagent)
    said = [_notes(repo, settings, event, stored, log, told)]
    # Holding the agent back at the end of its turn would prolong it, so the reminder comes with an edit.
    edited = stored.get("effect") in ("edit", "create") and not subagent
    if settings.enforcement != "soft" and edited and _REMINDER not in told:
        from oakgit.agents.injection.notes import reminder

        said.append(reminder(repo, event["session"]))
        journal.append(log, {"at": time.time(), "ids": [], _REMINDER: True})
    return "\n\n".join(filter(None, said))


def _notes(repo: Repo, settings: Settings, event: Event, stored: Event, log: str, told: set[str]) -> str:
    kind, subagent = event["kind"], event.get("subagent")
    touched = _touched(repo, event, stored) if kind == "tool" else []
    if kind == "tool" and (not touched or gotcha_map.rules_out(repo, touched, told)):
        return ""
    prompt = stored.get("text", "").strip()
    if kind == "prompt" and (not prompt or labels.source_type(prompt) not in ("user", "plan")):
        return ""

    from oakgit.index import early

    early.start(repo.root)
    from oakgit.agents.injection import notes

    found = notes.gather(repo, event, prompt, touched, told)
    # Parallel tool calls may find the same note, so it is claimed under the lock.
    with presence.Lock(repo):
        told = _told(log, subagent)
        text, ids = notes.compose([note for note in found if note.id not in told], settings.inject_tokens)
        if ids:
            journal.append(log, {"at": time.time(), "ids": ids, "subagent": subagent})
    return text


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
        words = re.split(r"""[\s'";|&<>()]+""", tools.command_of(stored.get("input")))[:_MOST_WORDS]
        paths = [tools.relative(word, repo.root, event["cwd"]) for word in words if word]
        paths = [path for path in paths if os.path.isfile(os.path.join(repo.root, path))]
    return [path for path in paths if not os.path.isabs(path)]
