"""After an agent's edit, the quick check for whether it altered code that a memory is about.

The session's log keeps checksums of the lines that memories rest on in each edited file. While those lines
are still there, there is nothing to do. Hooks import this module, so it loads little.
"""

from __future__ import annotations

import time
import zlib

from oakgit.journal import events, journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.agents.adapters import HookEvent
    from oakgit.git.repo import Repo
    from oakgit.journal.events import Event
    from oakgit.settings import Settings


def after(repo: Repo, settings: Settings, event: HookEvent, stored: Event) -> str:
    """Update the session's own memories, and give the question about any others that the edit bears on."""
    if event["kind"] != "tool" or event.get("error"):
        return ""
    from oakgit.hooks import anchor_map, calls
    from oakgit.store.change_token import memories_token

    paths = [touch.path for touch in calls.touched(repo.root, event, stored)]
    token = memories_token(repo)[0]
    if not (paths := anchor_map.known(repo, token, paths)):
        return ""
    log = events.journal_path(repo, event["session"], "injected")
    entries = journal.read(log)[0]
    watched = {
        path: runs for each in entries if each.get("token") == token for path, runs in each["watch"].items()
    }
    paths = [path for path in paths if path not in watched or not _has_all(repo, path, watched[path])]
    if not paths:
        return ""
    from oakgit.hooks.edited_memories import check

    asked = {id for entry in entries for id in entry.get("questioned", ())}
    may_ask = bool(event.get("listens") and settings.inject_tokens)
    if not (checked := check(repo, event["session"], paths, asked, may_ask=may_ask)):
        return ""
    question, ids, spans = checked
    watch = {}
    for path in paths:
        lines = _checksums(repo, path)
        watch[path] = list({" ".join(lines[first - 1 : last]) for first, last in spans.get(path, ())})
    entry = {
        "at": time.time(),
        "ids": [],
        "questioned": ids,
        "token": memories_token(repo)[0],
        "watch": watch,
    }
    journal.append(log, entry)
    return question


def _has_all(repo: Repo, path: str, runs: list[str]) -> bool:
    text = " ".join(_checksums(repo, path)) if runs else ""
    return all(run in text for run in runs)


def _checksums(repo: Repo, path: str) -> list[str]:
    from oakgit import files
    from oakgit.errors import OakError

    try:
        data = files.read_inside(repo.root, path) or b""
    except (OakError, OSError, ValueError):
        data = b""
    return [f"{zlib.crc32(line):x}" for line in data.split(b"\n")]
