"""Where each key stands in a header.

Git conflicts on changes to adjacent lines. So each key has a fixed slot, and between any two that can change
stands a line that doesn't: a divider, or one of `FIXED`.

Git may also take a deleted record and a similar new one for a rename, and apply an edit of the old to the
new. So every slot touches a line that differs between records, `id` or a divider, and git stops instead.

In a header of oak 0.1 only `id` is sure to differ. Giving it all its dividers would conflict with any other
branch's edit, so it gets one, above `id`: every branch adds the same line there, which git merges.
"""

import re
import zlib

from oakgit.records.header import Header, split
from oakgit.records.markdown import line_end, line_start

GAP = ""
_DIVIDER = re.compile(r"#[.~]{16}")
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


def with_first_divider(path: str, text: str) -> str:
    """A file of oak 0.1 with a divider above its `id`, and any other file as it is."""
    top = split(path, text)
    source = text[top.start : top.end]
    if not _is_from_0_1(source, top) or _DIVIDER.search(source):
        return text
    name, id = top.entries["id"]
    at, newline = top.start + line_start(source, name.start), "\r\n" if "\r\n" in source else "\n"
    return text[:at] + divider(str(id.value)).replace("\n", newline) + text[at:]


def _is_from_0_1(source: str, top: Header) -> bool:
    """Whether oak wrote a header with blank lines in place of dividers."""
    is_oaks = top.entries.keys() >= {*FIXED} and _slots(top) is SLOTS
    return is_oaks and not _DIVIDER.search(source, top.entries["id"][0].start)


def _slots(top: Header) -> tuple[str, ...]:
    order = [name for name in top.entries if name in ("importance", "author")]
    return _OLD_SLOTS if order in (["author", "importance"], ["importance"]) else SLOTS


def slot(source: str, top: Header, key: str) -> int:
    """Where a missing key goes: after the nearest key above its slot, and the dividers between them."""
    slots = _slots(top)
    if key not in slots:
        return len(source)
    if key == "archived" and _is_from_0_1(source, top):
        key = "distinct"  # its own slot is the first divider's, so it shares one that seldom changes
    offset, gaps = 0, 0
    for above in reversed(slots[: slots.index(key)]):
        if above in top.entries:
            offset = line_end(source, top.entries[above][1].end)
            break
        gaps += above == GAP
    for _ in range(gaps):
        line = source[offset : line_end(source, offset)].strip()
        if not line or _DIVIDER.fullmatch(line):
            offset = line_end(source, offset)
    return offset
