"""Recognising what a checkout's files of secrets hold, however a command came to show it.

Hooks import this module. No content is cached: only each folder's listing, so a hook costs one stat a folder.
"""

from __future__ import annotations

import json
import os
import re
import time
from functools import cached_property

from oakgit import files, redaction
from oakgit.errors import OakError
from oakgit.git.repo import Repo
from oakgit.redaction import MASK, secret_files

_CACHE = "oak-secret-files.json"
_MOST_FOLDERS = 5_000
_FILE_BYTES, _MOST_BYTES = 64 * 1024, 256 * 1024
_DEPENDENCIES = {".git", "node_modules", "site-packages", "__pycache__", "vendor"}
_ASSIGNMENT = r"""(?:export |- )?["']?[\w./:@-]+?["']? *(?:=|:(?=[\s"']|$)) *(.*)"""
_SHORTEST_VALUE = 6
_SHORTEST_PART = 8


class SecretContents:
    """The files are read when first needed, those nearest the top first."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    def without_contents(self, output: str) -> str:
        """A tool's output without any line or value of those files, or any telling part of a value."""
        if not self._values:
            return output
        spans: list[tuple[int, int]] = []
        for line, value in self._values.items():
            if len(line) >= _SHORTEST_VALUE:
                spans += _places(line, output)
            if len(value) >= _SHORTEST_VALUE and (places := _places(value, output)):
                # `production` is also part of `reproduction`, `test_production` and `src/production/`.
                is_word = value.isalpha() and value[1:].islower() and not redaction.find(line)
                spans += [place for place in places if not is_word or _stands_alone(output, *place)]
        # As when a command cuts a line short, or takes one field of it.
        values = "\n".join(self._values.values())
        words = re.finditer(rf"""[^\s"'=:,;@]{{{_SHORTEST_PART},}}""", output)
        spans += [word.span() for word in words if not word[0].isalpha() and word[0] in values]
        lines = re.finditer(r"\S.{2,}\S", output)
        return _masked(output, spans + [line.span() for line in lines if line[0] in values])

    def without_secrets(self, text: str) -> str:
        """A prompt, reply or command without the values that count as secrets beside their names there.

        The other values, and plain words, are what people write anyway: `production`, `localhost:3000`.
        """
        spans: list[tuple[int, int]] = []
        for line, value in self._values.items():
            if (
                len(value) >= _SHORTEST_PART
                and not value.isalpha()
                and value in text
                and redaction.find(line)
            ):
                spans += _places(value, text)
        return _masked(text, spans)

    @cached_property
    def _values(self) -> dict[str, str]:
        """Each line with the value that it assigns, or else with itself."""
        root, lines, room = self._repo.root, list[str](), _MOST_BYTES
        for path in _paths(self._repo):
            try:
                data = files.read_inside(root, files.link_target(root, path), min(room, _FILE_BYTES))
            except (OakError, OSError):  # it leads out of the checkout, or isn't ours to read
                continue
            if data and b"\0" not in data:
                lines += map(str.strip, data.decode("utf-8-sig", "replace").splitlines())
                if not (room := room - len(data)):
                    break
        return {line: _value(line) for line in lines if any(map(str.isalnum, line))}


def _places(piece: str, text: str) -> list[tuple[int, int]]:
    places, end = [], 0
    while (start := text.find(piece, end)) >= 0:
        places.append((start, end := start + len(piece)))
    return places


def _stands_alone(text: str, start: int, end: int) -> bool:
    return not re.search(r"[\w/]", text[max(start - 1, 0) : start] + text[end : end + 1])


def _masked(text: str, spans: list[tuple[int, int]]) -> str:
    """Mask other secrets along with the spans, which may hold the name or prefix that shows one."""
    if not spans:
        return text
    kept, done = list[str](), 0
    for start, end in sorted([*spans, *(span[:2] for span in redaction.find(text))]):
        if start > done or not kept:
            kept.append(text[done:start])
        done = max(done, end)
    return MASK.join([*kept, text[done:]])


def _value(line: str) -> str:
    if not (assignment := re.match(_ASSIGNMENT, line)):
        return line
    value = assignment[1]
    return (
        value[1:].partition(value[0])[0] if value.startswith(("'", '"')) else value.partition(" #")[0].strip()
    )


def _paths(repo: Repo) -> list[str]:
    try:
        known = json.loads(files.read_inside(repo.git_dir, _CACHE) or "{}")
    except (OakError, OSError, ValueError):
        known = {}
    listings, folders, now = {}, [""], time.time_ns()
    for folder in folders:
        try:
            signature, old = files.signature(os.lstat(f"{repo.root}/{folder}"), now), known.get(folder)
            listings[folder] = old if old and old[0] == signature else [signature, *_list(repo.root, folder)]
        except OSError:
            continue
        folders += listings[folder][1][: _MOST_FOLDERS - len(folders)]
    if listings != known and os.access(repo.git_dir, os.W_OK):
        files.write_atomic(os.path.join(repo.git_dir, _CACHE), json.dumps(listings).encode())
    return [path for _, _, paths in listings.values() for path in paths]


def _list(root: str, folder: str) -> tuple[list[str], list[str]]:
    """A folder's subfolders, and its files of secrets."""
    with os.scandir(f"{root}/{folder}") as entries:
        is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
    folders = [f"{folder}{name}/" for name in is_folder if is_folder[name] and name not in _DEPENDENCIES]
    names = secret_files.among(folder, [name for name in is_folder if not is_folder[name]])
    return sorted(folders), sorted(folder + name for name in names)
