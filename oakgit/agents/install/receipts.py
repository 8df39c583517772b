"""What installing added to each file, so that uninstalling can restore the original bytes.

Taking oak's entries out can't tell whether `"hooks": {}` or the file itself was there before. A receipt
holds positions rather than a copy, because agents' settings often hold tokens.
"""

import hashlib
import json
import os
from typing import Any

from oakgit import files
from oakgit.git.repo import Repo


class Receipts:
    """The receipts of one checkout."""

    def __init__(self, repo: Repo) -> None:
        self._root = repo.root
        self._file = os.path.join(repo.git_dir, "oak", "installed.json")
        try:
            with open(self._file, "rb") as file:
                self._receipts: dict[str, Any] = dict(json.load(file))
        except (OSError, ValueError, TypeError):
            self._receipts = {}

    def add(self, path: str, old: str, new: str, *, first: bool) -> None:
        """Call this before writing `new` over `old`. `first` says that `old` holds nothing of oak's."""
        original = old if os.path.exists(os.path.join(self._root, path)) else None
        folder = os.path.dirname(path)
        while not os.path.isdir(os.path.join(self._root, folder)):
            folder = os.path.dirname(folder)
        if self.matches(path, old):
            original, folder = self.original(path, old), self.existing_folder(path)
        elif not first:
            return
        spans = None if original is None else _spans(original, new)
        self._receipts[path] = {"digest": _digest(new), "spans": spans, "folder": folder}

    def matches(self, path: str, text: str) -> bool:
        """Whether the file is still just as installing left it."""
        return bool(self._receipts.get(path, {}).get("digest") == _digest(text))

    def original(self, path: str, text: str) -> str | None:
        """The text before installing, for a file that `matches`. None if there was no such file."""
        spans = self._receipts[path]["spans"]
        return None if spans is None else "".join(text[start:end] for start, end in spans)

    def existing_folder(self, path: str) -> str:
        """The deepest of the file's folders that was there before oak."""
        return str(self._receipts.get(path, {}).get("folder", ""))

    def drop(self, path: str) -> None:
        self._receipts.pop(path, None)

    def save(self) -> None:
        if self._receipts or os.path.exists(self._file):
            os.makedirs(os.path.dirname(self._file), mode=0o700, exist_ok=True)  # the journal will be there
            files.write_atomic(self._file, json.dumps(self._receipts).encode())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _spans(old: str, new: str) -> list[list[int]]:
    """The ranges of `new` that make up `old`. They exist, since installing never removes the user's text."""
    spans = [[0, 0]]
    for character in old:
        at = new.index(character, spans[-1][1])
        if at == spans[-1][1]:
            spans[-1][1] += 1
        else:
            spans.append([at, at + 1])
    return spans
