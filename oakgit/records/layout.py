"""Where each key stands in a header.

Git conflicts on changes to adjacent lines. So each key has a fixed slot, and between any two that can change
stands a line that doesn't: a divider, or one of `FIXED`.

Git may also take a deleted record and a similar new one for a rename, and apply an edit of the old to the
new. So every slot touches a line that differs between records, `id` or a divider, and git stops instead.
"""

import re
import zlib

from oakgit.records.header import Header
from oakgit.records.markdown import line_end

GAP = ""
_DIVIDER = re.compile(r"(#[.~]{16})?")
"""Headers of oak 0.1, and those written by hand, have blank lines."""
FIXED = ("id", "created", "author", "session", "agent")
"""These are written even when they are empty, because they keep their neighbours apart."""

# Keys that share a slot change together, or belong to different kinds of record.
SLOTS = (
    *("archived", "id", "status", "resolved", "reopened", "moved", "superseded_by", GAP),
    *("title", "type", GAP),
    *("tags", "created", "importance", GAP),
    *("context", "author", "fingerprints", "names", "files", GAP),
    *("confirmed", "session", "supersedes", "priority", GAP),
    *("distinct", "assignee", "agent", "confirms", "evidence", GAP),
    *("contradicts", "resembles"),
)
_OLD_SLOTS = (
    *("archived", "id", "status", "resolved", "reopened", "moved", "superseded_by", "assignee", GAP),
    *("supersedes", GAP, "type", "priority", GAP),
    *("tags", "created", "title", "context", "author", "files", "fingerprints", "names", GAP),
    *("confirmed", GAP, "importance", GAP, "confirms", "evidence", "session"),
    *("contradicts", "resembles", "agent", "distinct"),
)
"""Those of headers that have `importance` below `author`, as oak once wrote them."""


def divider(id: str) -> str:
    """A YAML comment that is this record's own. It has no letter, so it passes for no secret or title."""
    bits = f"{zlib.crc32(id.encode(errors='replace')) & 0xFFFF:016b}"
    return f"#{bits.replace('0', '.').replace('1', '~')}\n"


def slot(source: str, top: Header, key: str) -> int:
    """Where a missing key goes: after the nearest key above its slot, and the dividers between them."""
    order = [name for name in top.entries if name in ("importance", "author")]
    slots = _OLD_SLOTS if order in (["author", "importance"], ["importance"]) else SLOTS
    if key not in slots:
        return len(source)
    offset, gaps = 0, 0
    for above in reversed(slots[: slots.index(key)]):
        if above in top.entries:
            offset = line_end(source, top.entries[above][1].end)
            break
        gaps += above == GAP
    for _ in range(gaps):
        if _DIVIDER.fullmatch(source[offset : line_end(source, offset)].strip()):
            offset = line_end(source, offset)
    return offset
