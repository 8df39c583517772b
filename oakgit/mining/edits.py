"""The reverts and fixes behind the lines that an agent edits, as far as history has been read.

Hooks import this module, so it loads little until it finds a commit near the edit.
"""

from __future__ import annotations

import re

from oakgit import files
from oakgit.errors import OakError
from oakgit.journal import tools
from oakgit.mining import matching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from oakgit.git.repo import Repo
    from oakgit.mining.lookup import PastChange
    from oakgit.mining.matching import Mined, Rows

_MOST_TOLD = 2
_MOST_FILES = 5
_MOST_BYTES = 1 << 20


def for_edit(repo: Repo, rows: Rows, paths: list[str], arguments: Any, told: set[str]) -> list[PastChange]:
    """At most two commits whose `note_id` is not among those `told`. `arguments` are the editing tool's."""
    found = [each for path in paths[:_MOST_FILES] for each in _news(repo, rows, path, arguments, told)]
    fresh = (each for each in found if each.note_id not in told)
    news = {each.commit: each for each in fresh if matching.note_id(each.commit, True) not in told}
    return sorted(news.values(), key=lambda each: not each.undone)[:_MOST_TOLD]


def _news(repo: Repo, rows: Rows, path: str, arguments: Any, told: set[str]) -> list[PastChange]:
    try:
        data = files.read_inside(repo.root, path, _MOST_BYTES) or b""
    except (OakError, OSError, ValueError):  # a link, or no file that can be read
        return []
    if not 0 < len(data) < _MOST_BYTES:
        return []
    text, pairs = data.decode(errors="replace").replace("\r\n", "\n"), list(_replacements(arguments))
    before, after = _replaced(text, [(new, old) for old, new in reversed(pairs)]), text
    if before == after:  # the edit may not be on disk yet
        after = _replaced(text, pairs)
    if before == after:  # the tool wrote the whole file, or only removed text
        if not matching.candidates(rows, path, matching.Text(after.split("\n")).keys):
            return []
        from oakgit.git.patches import committed_text

        before = committed_text(repo, path)
    versions = before.split("\n"), after.split("\n")
    old, new = matching.differing(*versions, margin=matching.NEAR)
    nearby = matching.candidates(rows, path, old.keys + new.keys)
    if not nearby:
        return []
    old, new = matching.differing(*versions)

    def has_news(mined: Mined) -> bool:
        if matching.note_id(mined["commit"], undone=True) in told:
            return False
        is_new = matching.note_id(mined["commit"], undone=False) not in told
        is_near = is_new and matching.is_near(mined, path, old, new)
        return is_near or any(matching.undone(mined, path, old, new))

    if not any(map(has_news, nearby)):
        return []
    from oakgit.code.checkout import Checkout
    from oakgit.code.source import Source
    from oakgit.mining.lookup import in_change

    sources = (Source(path, each.encode(errors="replace")) for each in (before, after))
    return in_change(rows, Checkout(repo), *sources)


def _replaced(text: str, pairs: list[tuple[str, str]]) -> str:
    """With those replacements made whose place is beyond doubt."""
    for old, new in pairs:
        if old and text.count(old) == 1:
            text = text.replace(old, new)
    return text


def _replacements(arguments: Any) -> Iterator[tuple[str, str]]:
    """Each old text with its new one: from a patch, or from keys such as `old_string` and `newText`."""
    patch = tools.command_of(arguments)
    for hunk in re.split(r"(?m)^(?:@@|\*\*\*).*\n?", patch) if "*** Begin Patch" in patch else ():
        lines = hunk.splitlines()
        old, new = ("\n".join(line[1:] for line in lines if line[:1] != sign) for sign in "+-")
        yield old, new
    for key, value in arguments.items() if isinstance(arguments, dict) else ():
        if isinstance(value, list):
            yield from (pair for item in value for pair in _replacements(item))
        elif key[:3] == "old" and isinstance(value, str) and isinstance(arguments.get(f"new{key[3:]}"), str):
            yield value, arguments[f"new{key[3:]}"]
