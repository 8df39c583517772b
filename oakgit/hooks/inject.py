"""When to tell an agent something, and the log of what it has been told. `finding` does the slow part."""

from __future__ import annotations

import json
import os
import time

from oakgit import files
from oakgit.journal import events, journal, presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from oakgit.context.notes import Note
    from oakgit.context.touches import Shortlist
    from oakgit.git.repo import Repo
    from oakgit.hooks.delivery import Delivery
    from oakgit.journal import JsonObject
    from oakgit.settings import Settings
    from oakgit.store.store import Store

_REMINDER, _UNANSWERED = "reminded", "unanswered"
_MOST_FOR_TASK = 19
"""After this many notes for one task, a file brings only what is anchored to it."""


class _Told:
    """What is in a session's context, from its log. A sub-agent has a context of its own."""

    def __init__(self, log: str, subagent: str | None) -> None:
        self.ids: set[str] = set()
        self.asked: set[int] = set()
        """A checksum of each tool call that was answered in full since the last task."""
        self.for_task = 0
        self.unanswered: float | None = None
        """The time of a prompt that came before the index was ready. The next tool call asks again."""
        for entry in journal.read(log)[0]:
            if entry.get("forgotten"):
                self.ids, self.asked, self.for_task = set(), set(), 0
            elif entry.get("subagent") == subagent:
                if entry.get("task"):
                    self.asked, self.for_task = set(), 0
                self.ids.update([_REMINDER] if entry.get(_REMINDER) else entry["ids"])
                self.asked.add(entry.get("asked", 0))
                self.for_task += len(entry["ids"])
                self.unanswered = entry.get(_UNANSWERED, self.unanswered)


def context(delivery: Delivery, settings: Settings, *, remind: bool = True) -> str:
    """What to add to the agent's context now."""
    event = delivery.event
    kind, subagent = event["kind"], event.get("subagent")
    forgets = kind == "compact" or event.get("source") in ("compact", "clear") or event.get("forgets")
    if forgets and os.path.exists(delivery.log):
        journal.append(delivery.log, {"at": time.time(), "forgotten": True})
    has_memories = uses_oak(delivery.repo) or os.path.isdir(files.personal_folder())
    if not (event.get("listens") and settings.inject_tokens and has_memories):
        return ""

    told = _Told(delivery.log, subagent)
    find = {"start": _at_start, "prompt": _for_prompt}.get(kind, _for_call)
    found, marks = find(delivery, told)
    found += _from_history(delivery, told)
    if event.get("briefs"):
        found = [*_briefing_if_due(delivery, told), *found]
    said: list[str | None] = [
        _tell(delivery, found, marks, settings.inject_tokens) if found or marks else None
    ]
    # Holding the agent back at the end of its turn would prolong it, so the reminder comes with an edit.
    edited = delivery.stored.get("effect") in ("edit", "create") and not subagent
    if remind and settings.enforcement != "soft" and edited and _REMINDER not in told.ids:
        said.append(_reminder(delivery))
        journal.append(delivery.log, {"at": time.time(), "ids": [], _REMINDER: True})
    return "\n\n".join(filter(None, said))


def _tell(delivery: Delivery, found: list[Note], marks: JsonObject, tokens: int) -> str:
    """The text of the notes that are new and fit the budget. They are logged as told, with `marks`."""
    from oakgit.context.notes import compose

    kind, subagent = delivery.event["kind"], delivery.event.get("subagent")
    # Parallel tool calls may find the same note, so the log is read again under the lock.
    with presence.Lock(delivery.repo):
        told = _Told(delivery.log, subagent)
        news = [note for note in found if note.id not in told.ids]
        text, notes = compose(news, tokens)
        if len(notes) < len(news):  # what didn't fit comes when the question is next asked
            marks.pop("asked", None)
        entry = {"at": time.time(), "on": kind, "subagent": subagent, "bytes": len(text.encode())}
        is_recorded = os.path.exists(events.journal_path(delivery.repo, delivery.session))
        reasons = {note.id: [note.why, note.file] for note in notes if note.why and is_recorded}
        ids = list(dict.fromkeys(note.id for note in notes))
        journal.append(delivery.log, entry | marks | {"ids": ids, "why": reasons})
    return text


def uses_oak(repo: Repo) -> bool:
    """A new worktree lacks an oak/ that git ignores, so the main one counts too."""
    roots = {repo.root, os.path.dirname(repo.common_dir)}
    return any(os.path.isdir(os.path.join(root, name)) for root in roots for name in ("oak", ".oak"))


# Each of these gives an event's notes, the most useful first, and what the log should say beside them.


def _at_start(delivery: Delivery, told: _Told) -> tuple[list[Note], JsonObject]:
    store = _open(delivery.repo)
    from oakgit.hooks import finding

    with store.steady():
        return finding.at_start(store, delivery.session), {}


def _briefing_if_due(delivery: Delivery, told: _Told) -> list[Note]:
    from oakgit.journal.uses import BRIEFING

    return [] if BRIEFING in told.ids else _at_start(delivery, told)[0]


def _for_prompt(delivery: Delivery, told: _Told) -> tuple[list[Note], JsonObject]:
    from oakgit.journal import labels

    prompt = delivery.stored.get("text", "").strip()
    is_one_word = all(map(str.islower, prompt[1:].rstrip(".!?")))  # "Continue", but no identifier
    if not prompt or is_one_word or labels.source_type(prompt) not in ("user", "plan"):
        return [], {}
    return _for_task(delivery, told, prompt)


def _for_task(delivery: Delivery, told: _Told, task: str, **call: Any) -> tuple[list[Note], JsonObject]:
    """`call` holds the files and error of a tool call that is answered together with the task."""
    store = _open(delivery.repo)
    from oakgit.hooks import finding

    with store.steady():
        answer, is_final = finding.answer(store, task=task, told=told.ids, **call)
    marks: JsonObject = {}
    if not (is_final or call):
        marks[_UNANSWERED] = delivery.stored["at"]
    elif is_final and told.unanswered and (call or answer.shortlist):
        marks[_UNANSWERED] = None
    if answer.shortlist:  # otherwise it was a word in passing, and the task is still the last one
        path = events.journal_path(delivery.repo, delivery.session, "shortlists")
        files.write_atomic(path, json.dumps(answer.shortlist, separators=(",", ":")).encode())
        marks["task"] = True
    return finding.notes_on(answer, for_task=True), marks


def _for_call(delivery: Delivery, told: _Told) -> tuple[list[Note], JsonObject]:
    touched, error = delivery.touched, delivery.error
    if told.unanswered:
        # The prompt is read from the journal, so with capture off it is lost.
        prompts = (each for each in events.read(delivery.repo, delivery.session) if each["kind"] == "prompt")
        task = next((each["text"] for each in prompts if each["at"] == told.unanswered), "")
        return _for_task(delivery, told, task, touched=touched, error=error)
    if not (touched or error):
        return [], {}
    shortlist = _shortlist(delivery, told)
    asked = journal.checksum(delivery.token, error, [vars(touch) for touch in touched])
    if asked in told.asked or not (error or _may_have_news(delivery, shortlist, told.ids)):
        return [], {}
    store = _open(delivery.repo)
    from oakgit.hooks import finding

    with store.steady():
        answer, is_final = finding.answer(
            store, touched=touched, error=error, shortlist=shortlist, told=told.ids
        )
    return finding.notes_on(answer, for_task=False), {"asked": asked} if is_final else {}


def _from_history(delivery: Delivery, told: _Told) -> list[Note]:
    """The reverts and fixes behind an edit. A session's start only begins the reading of history."""
    event, stored = delivery.event, delivery.stored
    is_edit = stored.get("effect") in ("edit", "create") and not event.get("error")
    paths = [path for path in stored.get("files", []) if not os.path.isabs(path)] if is_edit else []
    if not (paths or event["kind"] == "start"):
        return []
    from oakgit.mining.edits import for_edit

    if not (found := for_edit(delivery.repo, paths, event.get("input"), told.ids)):
        return []
    from oakgit.context.notes import Note

    return [
        Note(each.note_id, f"[git history] {each.label}:", each.text, why="history", file=each.path)
        for each in found
    ]


def _shortlist(delivery: Delivery, told: _Told) -> Shortlist:
    try:
        with open(events.journal_path(delivery.repo, delivery.session, "shortlists"), "rb") as file:
            shortlist: Shortlist = json.loads(file.read())
    except (OSError, ValueError):
        return {}
    return shortlist if told.for_task < _MOST_FOR_TASK else dict.fromkeys(shortlist, (0, [], []))


def _may_have_news(delivery: Delivery, shortlist: Shortlist, told: set[str]) -> bool:
    """False if it is certain, from the map of anchors, that these files bring nothing new."""
    from oakgit.context.touches import choose
    from oakgit.hooks import anchor_map

    repo, touched = delivery.repo, delivery.touched
    anchored = anchor_map.anchored(repo, delivery.token, [touch.path for touch in touched])
    return anchored is None or any(
        choose(repo.root, each, anchored[each.path], shortlist, told) for each in touched
    )


def _open(repo: Repo) -> Store:
    """Starts listing the files first, so that it overlaps with the slow imports."""
    from oakgit.store import prefetch

    prefetch.start(repo.root)
    from oakgit.store.store import Store

    return Store(repo.root)


def _reminder(delivery: Delivery) -> str | None:
    """What the team's enforcement level asks of a session that has begun to change files."""
    from oakgit.learnings import enforcement
    from oakgit.store.catalog import Behind
    from oakgit.store.store import Store

    try:
        return enforcement.reminder(Store(delivery.repo.root), delivery.session)
    except Behind:
        return None
