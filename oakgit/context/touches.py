"""Choosing the memories for a file that is read or changed.

The choice needs no index, only the task's shortlist and the file's anchors, so a hook can see in a
millisecond that it has nothing to say. Hooks import this module, so it loads little.
"""

from __future__ import annotations

import os

from oakgit import files
from oakgit.errors import OakError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable

    Shortlist = dict[str, tuple[float, list[str], list[str]]]
    """By id, best first: a memory's score for the task, and the identifiers and files that it names."""
    Anchoring = tuple[str, str, str, str]
    """A memory's id, its type, its anchor's reach, and text that sorts it by importance and then date."""

PART, WHOLE, WIDE = "part", "whole", "wide"
"""An anchor's reach: a symbol or some lines; a file or a small folder; a large folder."""

# A task's best memory scores 1. A file adds to that, and what then reaches the bar is told.
_BAR = 0.57
_NAMES, _SAME_FILE = 0.45, 0.15
_MOST_MATCHED = 4
_FEW_ANCHORED = 2
_LARGE_FOLDER = 20  # files
_MOST_BYTES = 200_000
_NEARBY_LINES = 30
_WORDS_ONLY = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == 95 else 32 for byte in range(256))


class Touch:
    """A file that is read or changed, perhaps only at some lines or one symbol."""

    def __init__(
        self, path: str, *, changed: bool, lines: tuple[int, int] | None = None, symbol: str | None = None
    ) -> None:
        self.path, self.changed, self.lines, self.symbol = path, changed, lines, symbol


def choose(
    root: str,
    touch: Touch,
    anchored: Iterable[Anchoring],
    shortlist: Shortlist,
    told: Container[str] = (),
    most: int | None = None,
) -> list[str]:
    """The ids to tell for a touch, the most important first.

    Those are the file's gotchas, the memories on the very lines, the task's memories that name the file
    or its code, and a few of its other memories, or up to `most`. What was told keeps its place among
    those few, so that touching a file again doesn't bring ever weaker ones.
    """
    gotchas: list[str] = []
    exact: list[str] = []
    others: list[str] = []
    for id, type, reach, _ in sorted(anchored, key=lambda each: (each[3], each[0]), reverse=True):
        if reach == WIDE and not most:  # most work in a large folder has nothing to do with its memories
            gotchas += [id] if type == "gotcha" and not shortlist else []
        elif reach == PART and (touch.lines or touch.symbol):
            exact.append(id)
        else:
            (gotchas if type == "gotcha" else others).append(id)
    # With a task to go by, a file's other memories count only if it is being changed and has just a few.
    if shortlist and not most and not (touch.changed and len(others) <= _FEW_ANCHORED):
        others = []
    matched = _matched(root, touch, shortlist, told)
    chosen = dict.fromkeys([*exact, *gotchas, *matched, *others[: most or _FEW_ANCHORED]])
    return [id for id in chosen if id not in told]


def _matched(root: str, touch: Touch, shortlist: Shortlist, told: Container[str]) -> list[str]:
    """The shortlisted memories that reach the bar, provided that one of them names this file or its code."""
    if not shortlist or not (data := read(root, touch.path)):
        return []
    if touch.lines:
        first, last = touch.lines
        data = b"\n".join(data.split(b"\n")[max(0, first - 1 - _NEARBY_LINES) : last + _NEARBY_LINES])
    words = set(data.translate(_WORDS_ONLY).decode(errors="replace").split())
    scores, is_named = {}, False
    for id, (score, names, paths) in shortlist.items():
        # The 2 keeps a memory with a single identifier from matching in full.
        bonus = _NAMES * len(words.intersection(names)) / (len(names) + 2)
        bonus += _SAME_FILE * any(f"/{touch.path}".endswith(f"/{path}") for path in paths)
        if score + bonus >= _BAR:
            scores[id], is_named = score + bonus, is_named or bonus > 0
    best = sorted(scores, key=lambda id: -scores[id]) if is_named else []
    return [id for id in best if id not in told][:_MOST_MATCHED]


def read(root: str, path: str) -> bytes:
    """The start of a file, or nothing if it can't be read."""
    try:
        return files.read_inside(root, path, _MOST_BYTES) or b""
    except (OakError, OSError, ValueError):
        return b""


def reach(root: str, path: str) -> str:
    """The reach of an anchor on a path. `src/**` is the folder `src`; any other glob counts as a file."""
    count = 0
    for _, _, names in os.walk(os.path.join(root, path.strip("/*"))):
        if (count := count + len(names)) > _LARGE_FOLDER:
            return WIDE
    return WHOLE
