"""After an agent's edit, the quick check for whether it altered code that a memory is about.

The session's log keeps checksums of the lines that memories are about in each edited file. While those
lines are still there, there is nothing to do.
"""

from __future__ import annotations

import time
from zlib import crc32

from oakgit import files
from oakgit.errors import OakError
from oakgit.hooks import anchor_map
from oakgit.journal import journal
from oakgit.mining.checksums import position
from oakgit.store.change_token import memories_token

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.hooks.delivery import Delivery
    from oakgit.settings import Settings


def question(delivery: Delivery, settings: Settings) -> str:
    """Update the session's own memories, and give the question about any others that the edit affects."""
    repo, event = delivery.repo, delivery.event
    if event["kind"] != "tool" or event.get("error"):
        return ""
    paths = anchor_map.known(repo, delivery.token, [touch.path for touch in delivery.touched])
    entries = journal.read(delivery.log)[0] if paths else []
    current = (entry for entry in entries if entry.get("token") == delivery.token)
    watched = {path: runs for entry in current for path, runs in entry["watch"].items()}
    paths = [path for path in paths if path not in watched or not _has_all(repo.root, path, watched[path])]
    if not paths:
        return ""
    from oakgit.store import prefetch

    prefetch.start(repo.root)
    from oakgit.hooks.edited_memories import check

    asked = {id for entry in entries for id in entry.get("questioned", ())}
    may_ask = bool(event.get("listens") and settings.inject_tokens)
    if not (checked := check(repo, delivery.session, paths, asked, may_ask=may_ask)):
        return ""
    text, ids, spans = checked
    watch = {}
    for path in paths:
        lines = _checksums(repo.root, path)
        watch[path] = [lines[first - 1 : last] for first, last in set(spans.get(path, ()))]
    token = memories_token(repo)[0]  # `check` may have updated memories
    journal.append(
        delivery.log, {"at": time.time(), "ids": [], "questioned": ids, "token": token, "watch": watch}
    )
    return text


def _has_all(root: str, path: str, runs: list[list[int]]) -> bool:
    lines = _checksums(root, path) if runs else []
    return all(position(run, lines) is not None for run in runs)


def _checksums(root: str, path: str) -> list[int]:
    try:
        return list(map(crc32, (files.read_inside(root, path) or b"").split(b"\n")))
    except (OakError, OSError, ValueError):
        return []
