"""Where each key stands in a header.

Git conflicts on changes to adjacent lines. So each key has a fixed slot, and between any two that can change
stands a line that doesn't: a blank one, or one of `FIXED`.
"""

from oakgit.records.header import Header
from oakgit.records.markdown import line_end

GAP = ""
FIXED = ("id", "created", "author", "session", "agent")
"""These are written even when they are empty, because they keep their neighbours apart."""

# Git may take a deleted record and a like new one for a rename. What changes most often touches `id` or
# `created`, which differ between the two, so that git stops rather than carry the change across.
# Keys that share a slot change together, or belong to different kinds of record.
SLOTS = (
    *("archived", "id", "status", "resolved", "reopened", "moved", "superseded_by", GAP),
    *("title", "type", GAP),
    *("tags", "created", "importance", GAP),
    *("context", "author", "files", "fingerprints", "names", GAP),
    *("confirmed", "session", "supersedes", "priority", GAP),
    *("distinct", "assignee", "agent", "confirms", "evidence", GAP),
    *("contradicts", "resembles"),
)
_FIRST_SLOTS = (
    *("archived", "id", "status", "resolved", "reopened", "moved", "superseded_by", "assignee", GAP),
    *("supersedes", GAP, "type", "priority", GAP),
    *("tags", "created", "title", "context", "author", "files", "fingerprints", "names", GAP),
    *("confirmed", GAP, "importance", GAP, "confirms", "evidence", "session"),
    *("contradicts", "resembles", "agent", "distinct"),
)
"""Those of headers that have `importance` below `author`, as oak once wrote them."""


def slot(source: str, top: Header, key: str) -> int:
    """Where a missing key goes: after the nearest key above its slot, and the blank lines between them."""
    order = [name for name in top.entries if name in ("importance", "author")]
    slots = _FIRST_SLOTS if order in (["author", "importance"], ["importance"]) else SLOTS
    if key not in slots:
        return len(source)
    offset, gaps = 0, 0
    for above in reversed(slots[: slots.index(key)]):
        if above in top.entries:
            offset = line_end(source, top.entries[above][1].end)
            break
        gaps += above == GAP
    for _ in range(gaps):
        if not source[offset : line_end(source, offset)].strip():
            offset = line_end(source, offset)
    return offset
