"""Finding a past commit's lines in today's text, wherever they have moved. Hooks import this module.

A line is known by a checksum of its code, so the cache holds no source text, and so no secret from it.
A mined commit is a dict: `commit`, `kind`, `subject`, `reason`, `author`, `at` and `hunks`. Each hunk has
its `path`, the checksums `before` and `after` the commit, and whether the message `explains` it.
"""

from __future__ import annotations

import json
import re
from binascii import crc32
from itertools import compress, count
from operator import ne

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    Rows = Callable[[str, list[object]], list[Any]]

Mined = dict[str, "Any"]
Span = tuple[int, int]

NEAR = 5
"""How many lines from a commit's own a change may be, at most, and still concern it."""
_MARGIN = 60
_SLACK = 3
_LONGEST_LINE = 400
_ENOUGH, _ENOUGH_IF_MOVED = 3, 6
"""How many of a hunk's lines identify it, in its own file and in one with another name."""
_COMMENT = re.compile(r"^\s*(?:\*(?:\s|/|$)|#(?:\s|$)|--\s|/[/*]).*|\s(?://|/\*|#\s).*")
_STRING = re.compile(r"\"[^\"]*\"|'[^']*'")
_LAYOUT = bytes.maketrans(b"'", b'"'), b" \t\r,;{}()"


def code_of(line: str) -> str:
    """A line without its comment, and without the text of messages for people."""
    line = line[:_LONGEST_LINE]
    if '"' in line or "'" in line:
        line = _STRING.sub(lambda string: '""' if string[0].count(" ") > 1 else string[0], line)
    return _COMMENT.sub("", line)


class Text:
    """The checksum and the number of each line that has code."""

    def __init__(self, lines: list[str], first: int = 1) -> None:
        squeezed = [code_of(line).encode(errors="replace").translate(*_LAYOUT) for line in lines]
        self.keys = [crc32(line) for line in squeezed if line]
        self.numbers = [number for number, line in enumerate(squeezed, first) if line]

    def find(self, wanted: list[int], other: list[int], *, moved: bool = False) -> Span | None:
        """The lines where one side of a hunk differs from the `other` side, if that side is here."""
        own = set(wanted) - set(other)
        if not own:  # only the lines' order shows that something was taken out or moved
            start = _position(wanted, self.keys) if wanted and not moved else None
            if start is None:
                return None
            # At the start or the end of a file, this side is a part of the other one.
            if _position(other, self.keys[max(start - len(other), 0) : start + len(other)]) is not None:
                return None
            gap = start + _common_start(wanted, other)
            return self.numbers[max(gap - 1, start)], self.numbers[min(gap, start + len(wanted) - 1)]
        best, span = (_ENOUGH_IF_MOVED if moved else min(len(set(wanted)), _ENOUGH)) - 1, None
        for at in (at for at, key in enumerate(self.keys) if key in own):
            start = at - wanted.index(self.keys[at])
            window = range(max(start - _SLACK, 0), min(start + len(wanted) + _SLACK, len(self.keys)))
            present = {self.keys[each] for each in window}.intersection(wanted)
            if len(present) > best and 3 * len(present & own) >= 2 * len(own):
                numbers = [self.numbers[each] for each in window if self.keys[each] in own]
                best, span = len(present), (numbers[0], numbers[-1])
        return span

    def keeps(self, old: Text, first: int, last: int) -> bool:
        """Whether the code in some lines of an older text is still here, in one piece."""
        run = [key for key, number in zip(old.keys, old.numbers, strict=True) if first <= number <= last]
        return _position(run, self.keys) is not None


def differing(old: list[str], new: list[str], margin: int = _MARGIN) -> tuple[Text, Text]:
    """The part of two versions of a file where they differ, with a margin of lines around it."""
    same = _common_start(old, new)
    start, tail = max(same - margin, 0), max(_common_start(old[same:][::-1], new[same:][::-1]) - margin, 0)
    return Text(old[start : len(old) - tail], start + 1), Text(new[start : len(new) - tail], start + 1)


def candidates(rows: Rows, path: str, keys: list[int]) -> list[Mined]:
    """The commits that changed one of these lines in a file of this name, or have many. Last read first."""
    query = """SELECT json FROM mined WHERE id IN (
        SELECT id FROM mined_lines WHERE line IN (SELECT value FROM json_each(?))
        GROUP BY id HAVING max(file = ?) OR count(DISTINCT line) >= ?) ORDER BY rowid DESC"""
    name = file_name(path).encode(errors="replace").decode()
    return [json.loads(text) for (text,) in rows(query, [json.dumps(keys), name, _ENOUGH_IF_MOVED])]


def file_name(path: str) -> str:
    """What identifies a file that may have gone to another folder."""
    return path.rpartition("/")[2]


def standing(mined: Mined, path: str, text: Text) -> Iterator[tuple[Mined, Span]]:
    """The explained hunks of a commit whose result is in a file, each with its lines."""
    for hunk in mined["hunks"]:
        moved = file_name(hunk["path"]) != file_name(path)
        span = hunk["explains"] and text.find(hunk["after"], hunk["before"], moved=moved)
        if span and not (mined["kind"] == "revert" and text.find(hunk["before"], hunk["after"], moved=moved)):
            yield hunk, span


def undone(mined: Mined, path: str, old: Text, new: Text) -> Iterator[tuple[Mined, Span]]:
    """The hunks of a commit that a change takes back, each with its lines in the new text."""
    for hunk in mined["hunks"]:
        before, after, moved = hunk["before"], hunk["after"], file_name(hunk["path"]) != file_name(path)
        span = new.find(before, after, moved=moved)
        if not span or old.find(before, after, moved=moved):
            continue
        added = set(after) - set(before)
        gone = [key for key in added if new.keys.count(key) < old.keys.count(key)]
        removes = old.find(after, before, moved=moved) and 4 * len(gone) >= 3 * len(added)
        # A reverted change may come back in another place, but a fix can only be undone where it is.
        if removes or (mined["kind"] == "revert" and not moved and set(before) - set(after)):
            yield hunk, span


def is_near(mined: Mined, path: str, old: Text, new: Text) -> bool:
    """Whether a change comes near a commit's lines: a quick test, before the file is parsed."""
    spans = (span for _, span in standing(mined, path, old))
    return any(not new.keeps(old, first - NEAR, last + NEAR) for first, last in spans)


def note_id(commit: str, undone: bool) -> str:
    """An agent that was told of a commit is told once more if it then undoes it."""
    return f"{'undone' if undone else 'commit'}-{commit[:10]}"


def _position(run: list[int], keys: list[int]) -> int | None:
    starts = (at for at, key in enumerate(keys) if key == run[0] and keys[at : at + len(run)] == run)
    return next(starts, None) if run else 0


def _common_start(one: list[Any], other: list[Any]) -> int:
    return next(compress(count(), map(ne, one, other)), min(len(one), len(other)))
