"""When to tell an agent something, and remembering what it has been told and why.

Hooks import this module, so it loads little. `finding` has the work.
"""

from __future__ import annotations

import json
import os
import time

from oakgit import files
from oakgit.journal import events, journal, labels, presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.agents.adapters import HookEvent
    from oakgit.context.notes import Note
    from oakgit.context.touches import Shortlist, Touch
    from oakgit.git.repo import Repo
    from oakgit.journal.events import Event
    from oakgit.settings import Settings
    from oakgit.store.store import Store

_REMINDER = "reminded"
_MOST_FOR_TASK = 19
"""After this many notes for one task, a file brings only what is anchored to it."""


class _Told:
    """What is in a session's context, from its log. A sub-agent has a context of its own."""

    def __init__(self, log: str, subagent: str | None) -> None:
        self.ids: set[str] = set()
        self.asked: set[int] = set()
        """A checksum of each tool call that was answered in full since the last task."""
        self.for_task = 0
        for entry in journal.read(log)[0]:
            if entry.get("forgotten"):
                self.ids, self.asked, self.for_task = set(), set(), 0
            elif entry.get("subagent") == subagent:
                if entry.get("task"):
                    self.asked, self.for_task = set(), 0
                self.ids.update([_REMINDER] if entry.get(_REMINDER) else entry["ids"])
                self.asked.add(entry.get("asked", 0))
                self.for_task += len(entry["ids"])


def context(repo: Repo, settings: Settings, event: HookEvent, stored: Event, *, remind: bool = True) -> str:
    """What to add to the agent's context now. `event` is from its adapter, `stored` as journalled."""
    kind, subagent = event["kind"], event.get("subagent")
    log = events.journal_path(repo, event["session"], "injected")
    forgets = kind == "compact" or event.get("source") in ("compact", "clear") or event.get("forgets")
    if forgets and os.path.exists(log):
        journal.append(log, {"at": time.time(), "forgotten": True})
    if (
        not event.get("listens")
        or not settings.inject_tokens
        or not (has_notes(repo) or os.path.isdir(files.personal_folder()))
    ):
        return ""

    told = _Told(log, subagent)
    find = {"start": _at_start, "prompt": _for_prompt}.get(kind, _for_call)
    found, marks = find(repo, event, stored, told)
    found += _from_history(repo, event, stored, told)
    if event.get("briefs"):
        found = [*_briefing_if_due(repo, event, stored, told), *found]
    said: list[str | None] = []
    if found or marks:
        from oakgit.context.notes import compose

        # Parallel tool calls may find the same note, so it is claimed under the lock.
        with presence.Lock(repo):
            told = _Told(log, subagent)
            news = [note for note in found if note.id not in told.ids]
            text, notes = compose(news, settings.inject_tokens)
            if len(notes) < len(news):  # what didn't fit comes when the question is next asked
                marks.pop("asked", None)
            entry = {"at": time.time(), "on": kind, "subagent": subagent, "bytes": len(text.encode())}
            is_recorded = os.path.exists(events.journal_path(repo, event["session"]))
            reasons = {note.id: [note.why, note.file] for note in notes if note.why and is_recorded}
            ids = list(dict.fromkeys(note.id for note in notes))
            journal.append(log, entry | marks | {"ids": ids, "why": reasons})
        said.append(text)
    # Holding the agent back at the end of its turn would prolong it, so the reminder comes with an edit.
    edited = stored.get("effect") in ("edit", "create") and not subagent
    if remind and settings.enforcement != "soft" and edited and _REMINDER not in told.ids:
        said.append(_reminder(repo, event["session"]))
        journal.append(log, {"at": time.time(), "ids": [], _REMINDER: True})
    return "\n\n".join(filter(None, said))


def has_notes(repo: Repo) -> bool:
    """Whether it uses oak. A new worktree lacks an oak/ that git ignores, so the main one counts too."""
    roots = {repo.root, os.path.dirname(repo.common_dir)}
    return any(os.path.isdir(os.path.join(root, name)) for root in roots for name in ("oak", ".oak"))


# Each of these gives an event's notes, the most useful first, and what the log should say beside them.


def _at_start(repo: Repo, event: HookEvent, stored: Event, told: _Told) -> tuple[list[Note], Event]:
    store = _open(repo)
    from oakgit.hooks import finding

    with store.steady():
        return finding.at_start(store, event["session"]), {}


def _briefing_if_due(repo: Repo, event: HookEvent, stored: Event, told: _Told) -> list[Note]:
    from oakgit.journal.uses import BRIEFING

    return [] if BRIEFING in told.ids else _at_start(repo, event, stored, told)[0]


def _for_prompt(repo: Repo, event: HookEvent, stored: Event, told: _Told) -> tuple[list[Note], Event]:
    prompt = stored.get("text", "").strip()
    is_one_word = prompt.isascii() and prompt.rstrip(".!?").isalpha() and prompt[1:].islower()  # "continue"
    if not prompt or is_one_word or labels.source_type(prompt) not in ("user", "plan"):
        return [], {}
    store = _open(repo)
    from oakgit.hooks import finding

    with store.steady():
        answer = finding.answer(store, task=prompt, told=told.ids)
    if not answer:
        return [], {}
    if answer.shortlist:  # otherwise it was a word in passing, and the task is still the last one
        path = events.journal_path(repo, event["session"], "shortlists")
        files.write_atomic(path, json.dumps(answer.shortlist, separators=(",", ":")).encode())
    return finding.notes_on(answer, for_task=True), {"task": True} if answer.shortlist else {}


def _for_call(repo: Repo, event: HookEvent, stored: Event, told: _Told) -> tuple[list[Note], Event]:
    if not (stored.get("effect") or event.get("error")):
        return [], {}
    from oakgit.hooks import calls
    from oakgit.store.change_token import memories_token

    touched, error = calls.touched(repo.root, event, stored), calls.error(event, stored)
    if not (touched or error):
        return [], {}
    token, shortlist = memories_token(repo)[0], _shortlist(repo, event["session"], told)
    asked = journal.checksum(token, error, [vars(touch) for touch in touched])
    if asked in told.asked or not (error or _has_news(repo, token, touched, shortlist, told.ids)):
        return [], {}
    store = _open(repo)
    from oakgit.hooks import finding

    with store.steady():
        answer = finding.answer(store, touched=touched, error=error, shortlist=shortlist, told=told.ids)
    return (finding.notes_on(answer, for_task=False), {"asked": asked}) if answer else ([], {})


def _from_history(repo: Repo, event: HookEvent, stored: Event, told: _Told) -> list[Note]:
    """The reverts and fixes behind an edit. A session's start has history read, in time for the first."""
    is_edit = stored.get("effect") in ("edit", "create") and not event.get("error")
    paths = [path for path in stored.get("files", []) if not os.path.isabs(path)] if is_edit else []
    if not (paths or event["kind"] == "start"):
        return []
    from oakgit.mining.edits import for_edit

    if not (found := for_edit(repo, paths, event.get("input"), told.ids)):
        return []
    from oakgit.context.notes import Note

    return [
        Note(each.note_id, f"[git history] {each.label}:", each.text, why="history", file=each.path)
        for each in found
    ]


def _shortlist(repo: Repo, session: str, told: _Told) -> Shortlist:
    try:
        with open(events.journal_path(repo, session, "shortlists"), "rb") as file:
            shortlist: Shortlist = json.loads(file.read())
    except (OSError, ValueError):
        return {}
    return shortlist if told.for_task < _MOST_FOR_TASK else dict.fromkeys(shortlist, (0, [], []))


def _has_news(repo: Repo, token: str, touched: list[Touch], shortlist: Shortlist, told: set[str]) -> bool:
    """False if it is certain, from the map of anchors, that these files bring nothing new."""
    from oakgit.context.touches import choose
    from oakgit.hooks import anchor_map

    anchored = anchor_map.anchored(repo, token, [touch.path for touch in touched])
    return anchored is None or any(
        choose(repo.root, each, anchored[each.path], shortlist, told) for each in touched
    )


def _open(repo: Repo) -> Store:
    from oakgit.store import prefetch

    prefetch.start(repo.root)
    from oakgit.store.store import Store

    return Store(repo.root)


def _reminder(repo: Repo, session: str) -> str | None:
    """What the team's enforcement level asks of a session that has begun to change files."""
    from oakgit.learnings import enforcement
    from oakgit.store.catalog import Behind
    from oakgit.store.store import Store

    try:
        return enforcement.reminder(Store(repo.root), session)
    except Behind:
        return None
