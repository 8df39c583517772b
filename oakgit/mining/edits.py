"""The reverts and fixes behind an agent's edit. Hooks import this module.

Few edits concern one, and opening the cache to find that out would be too slow for a hook. So `reading`
also writes a filter: the checksums of lines that an edit must remove or add, each with its commit's number.
"""

from __future__ import annotations

import os
import re
from array import array
from collections import Counter
from itertools import chain, pairwise
from zlib import crc32

from oakgit import files
from oakgit.errors import OakError
from oakgit.journal import tools
from oakgit.mining.checksums import squeezed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from oakgit.git.repo import Repo
    from oakgit.mining.lookup import MinedCommit, PastChange

_MOST_TOLD = 2
_MOST_FILES = 5
_MOST_BYTES = 1 << 20
_DISTINCTIVE_LENGTH = 30
"""A line this long is recognised in any file, and a shorter one only in a file of the same name."""


def for_edit(repo: Repo, paths: list[str], arguments: Any, told: set[str]) -> list[PastChange]:
    """At most two commits whose `note_id` is not among those `told`. `arguments` are the editing tool's.

    If history hasn't been read up to HEAD, that starts in the background.
    """
    token, known = read_filter(repo)
    if token != head_token(repo):
        read_later(repo)
    edits = [edit for path in paths[:_MOST_FILES] if known and (edit := _edit(repo, path, arguments, known))]
    keys = {key for edit in edits for key in edit_keys(*edit)}
    if not (numbers := {number for key, number in zip(known[::2], known[1::2], strict=True) if key in keys}):
        return []
    from oakgit.code.source import Source
    from oakgit.mining.reading import history_so_far

    history, news = history_so_far(repo, numbers), {}
    for path, *versions in edits:
        before, after = (Source(path, text.encode(errors="replace")) for text in versions)
        for past in history.in_change(before, after):
            if not told & {past.note_id, past.undone_note_id}:
                news[past.commit] = past
    return sorted(news.values(), key=lambda past: not past.undone)[:_MOST_TOLD]


def filter_keys(path: str, gone: Iterable[str], come: Iterable[str], near: Iterable[str]) -> set[int]:
    """What the filter holds for lines that an edit removes, for new ones, and for lines and names near it."""
    name = os.path.basename(path).encode(errors="replace")
    sides = ((b"-", gone), (b"+", come), (b"#", near))
    signed = (sign + squeezed(line) for sign, lines in sides for line in lines)
    return {crc32(line if len(line) > _DISTINCTIVE_LENGTH else name + line) for line in signed if line[1:]}


def edit_keys(path: str, before: str, after: str) -> set[int]:
    """The keys to look for in the filter. A line is touched if it is gone or has another neighbour."""
    old, new = ([line for line in text.split("\n") if line.strip(" \t{}()")] for text in (before, after))
    touched = set(chain(*set(pairwise(["", *old, ""])) - set(pairwise(["", *new, ""]))))
    had, has = (Counter(map(str.strip, lines)) for lines in (old, new))
    names, depth = [], 0
    for line in reversed(old):  # without a parser, the function is among the less indented lines above
        indent = len(line) - len(line.lstrip())
        if line in touched or (indent < depth and re.match(r"\w+\W+\w", line[indent:])):
            names += re.findall(r"\w+", line)
            depth = max(indent, 1) if line in touched else indent
    return filter_keys(path, had - has, has - had, [*touched, *names])


def read_filter(repo: Repo) -> tuple[str, memoryview]:
    """The `head_token` that it is complete for, and each key followed by the number of a commit."""
    token, _, keys = (files.read_inside(repo.git_dir, "oak/history-keys") or b"").partition(b"\n")
    return token.decode(errors="replace"), memoryview(b"" if len(keys) % 8 else keys).cast("I")


def write_filter(repo: Repo, token: str, commits: list[MinedCommit]) -> None:
    pairs = array("I", chain(*((key, at) for at, each in enumerate(commits) for key in each["filter_keys"])))
    files.write_atomic(os.path.join(repo.git_dir, "oak", "history-keys"), f"{token}\n".encode() + pairs)


def head_token(repo: Repo) -> str:
    """Text that changes whenever HEAD has other commits."""
    paths = [os.path.join(repo.git_dir, name) for name in ("HEAD", "logs/HEAD", "reftable")]
    return str([files.stat_key(path) for path in (*paths, os.path.join(repo.common_dir, "shallow"))])


def read_later(repo: Repo) -> None:
    from oakgit.journal import tasks

    tasks.detach(repo, "hook", "--read-history")


def _edit(repo: Repo, path: str, arguments: Any, known: memoryview) -> tuple[str, str, str] | None:
    """A file's path and its text before and after an edit, unless it can have no history."""
    try:
        data = files.read_inside(repo.root, path, _MOST_BYTES) or b""
    except (OakError, OSError, ValueError):  # a link, or no file that can be read
        return None
    if not 0 < len(data) < _MOST_BYTES:
        return None

    text, pairs = data.decode(errors="replace").replace("\r\n", "\n"), list(_replacements(arguments))
    before, after = _replaced(text, [(new, old) for old, new in reversed(pairs)]), text
    if before == after:  # the edit may not be on disk yet
        after = _replaced(text, pairs)
    if before == after:  # the tool only removed text, or wrote the whole file
        if filter_keys(path, [], [], [os.path.basename(path)]).isdisjoint(known[::2]):
            return None
        from oakgit.git.patches import committed_text

        before = committed_text(repo, path)
    return path, before, after


def _replaced(text: str, pairs: list[tuple[str, str]]) -> str:
    """Make each replacement whose old text occurs exactly once."""
    for old, new in pairs:
        if old and text.count(old) == 1:
            text = text.replace(old, new)
    return text


def _replacements(arguments: Any) -> Iterator[tuple[str, str]]:
    """Each old text with its new one: from a patch, or from keys such as `old_string` and `newText`."""
    patch = tools.command_of(arguments)
    for hunk in patch.replace("\n***", "\n@@").split("\n@@")[1:] if "*** Begin Patch" in patch else ():
        lines = hunk.splitlines()[1:]
        old, new = ("\n".join(line[1:] for line in lines if line[:1] != sign) for sign in "+-")
        yield old, new
    for key, value in arguments.items() if isinstance(arguments, dict) else ():
        if isinstance(value, list):
            yield from (pair for item in value for pair in _replacements(item))
        elif key[:3] == "old" and isinstance(value, str) and isinstance(arguments.get(f"new{key[3:]}"), str):
            yield value, arguments[f"new{key[3:]}"]
