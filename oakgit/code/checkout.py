"""The files of a working tree, as one command sees them. Each answer from git or the disk is cached."""

import os
import re
import stat
import time
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from oakgit import files
from oakgit.errors import OakError
from oakgit.git import worktree
from oakgit.git.repo import Repo
from oakgit.settings import SHARED

if TYPE_CHECKING:  # a search needs only signatures
    from oakgit.code.source import Source

KNOWLEDGE = tuple(f"{folder}/" for folder in (*SHARED, "oak/history"))
"""The folders that hold records and not code. OAK keeps its backups in the last."""
_MOST_GREPPED, _LARGEST_SOURCE = 60, 1 << 20
NOT_KNOWLEDGE = tuple(f":(exclude){folder}" for folder in KNOWLEDGE)
LARGEST_SEARCHED = 8000
"""With more files than this, searching them all for a name would take longer than the rest of a write."""


class Checkout:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._signatures: dict[str, str] = {}
        self._sources = lru_cache(maxsize=512)(self._read)

    def signature(self, path: str) -> str:
        """Starts with the size, and changes whenever the file does. Empty if there is no such file."""
        if path not in self._signatures:
            try:
                facts = os.lstat(f"{self.repo.root}/{path}")
            except (OSError, ValueError):
                facts = None
            is_file = facts and stat.S_ISREG(facts.st_mode)
            self._signatures[path] = files.signature(facts, time.time_ns()) if facts and is_file else ""
        return self._signatures[path]

    def source(self, path: str, limit: int = -1) -> "Source | None":
        """None for a file that is missing, unreadable, behind a symlink or outside the repository."""
        return self._sources(path, limit)

    def _read(self, path: str, limit: int) -> "Source | None":
        from oakgit.code.source import Source

        self.signature(path)  # before reading, so that an edit in between is seen next time
        try:
            data = files.read_inside(self.repo.root, path, limit)
        except (OakError, OSError, ValueError):
            return None
        return None if data is None else Source(path, data)

    @cached_property
    def paths(self) -> list[str]:
        """Every file that git tracks or would track, apart from oak's own."""
        return worktree.listed(self.repo, NOT_KNOWLEDGE, untracked=True, skip=KNOWLEDGE)

    @cached_property
    def _listing(self) -> str:
        return "\0".join(self.paths)

    @cached_property
    def indexed(self) -> list[str]:
        """The files that git tracks: several times quicker to list than `paths`."""
        return worktree.listed(self.repo, NOT_KNOWLEDGE, untracked=False)

    @cached_property
    def tracked(self) -> worktree.Tracked:
        return worktree.tracked(self.repo, NOT_KNOWLEDGE)

    @cached_property
    def uncommitted(self) -> list[str]:
        return worktree.uncommitted(self.repo, NOT_KNOWLEDGE)

    @cached_property
    def _committed(self) -> str:
        from oakgit.git.history import tree

        top = tree(self.repo, "HEAD", recursive=False)
        return digest(*(f"{name} {id}" for name, id in top.items() if name not in ("oak", ".oak")))

    def state(self, words: Collection[str] = ()) -> str:
        """A token that changes with any code. Given `words`, only uncommitted files with one count."""

        def matters(path: str) -> bool:
            source = self.source(path) if words else None
            return source is None or any(word.encode() in source.data for word in words)

        edits = (f"{path} {self.signature(path)}" for path in self.uncommitted if matters(path))
        return digest(self._committed, *edits)

    def first(self, pattern: str, matches: Callable[[str], bool]) -> str | None:
        """One existing or sparse file that a folder or a glob covers."""
        # Matching is slow, and the longest part that a pattern spells out rules out most files.
        pieces = re.split(r"[*?]|\{[^}]*\}?", pattern.lstrip("/"))
        literal = max(pieces, key=len).strip("/")
        if literal not in self._listing:
            return None
        likely = (path for path in self.paths if literal in path and matches(path))
        return next((path for path in likely if self.signature(path) or path in self.tracked.absent), None)

    def grep(self, words: Collection[str]) -> list[worktree.Line]:
        return worktree.grep(self.repo, words, NOT_KNOWLEDGE)

    def holders(self, words: Collection[str]) -> dict[str, list[str]]:
        """For each of some words or phrases, the files that contain it."""
        found: dict[str, list[str]] = {word: [] for word in words}
        by_start: dict[bytes, list[str]] = {}
        for word in words:
            by_start.setdefault(b"".join(re.findall(rb"\w+", word.encode())[:1]), []).append(word)
        for source in filter(None, map(self.source, worktree.containing(self.repo, words, NOT_KNOWLEDGE))):
            likely: Iterable[str] = words
            if len(words) > _MOST_GREPPED:  # splitting a file into words is quicker than so many searches
                own = by_start.keys() & re.findall(rb"\w+", source.data) | {b""}
                likely = (word for start in own for word in by_start.get(start, ()))
            for word in likely:
                if word.encode() in source.data:
                    found[word].append(source.path)
        return found

    def declaring(self, names: Collection[str]) -> dict[str, list[str]]:
        """For each name, the files with a line that looks like its declaration."""
        if len(names) <= _MOST_GREPPED:
            found = self.holders([name for name in names if name])
        else:  # git grep takes longer for each further word, while splitting a file into words doesn't
            found, wanted = {}, {name.encode() for name in names}
            for source in filter(None, (self.source(path, _LARGEST_SOURCE) for path in self.indexed)):
                for word in wanted.intersection(re.findall(rb"[\w$]+", source.data)):
                    found.setdefault(word.decode(), []).append(source.path)
        sources = {name: filter(None, map(self.source, found.get(name, ()))) for name in names}
        return {name: [each.path for each in sources[name] if each.declares(name)] for name in names}

    def hidden(self, paths: Collection[str]) -> set[str]:
        """Those of some missing paths that may well exist: ignored, in a submodule, or left out as sparse."""

        def is_absent(path: str) -> bool:
            parents = [path[:end] for end, letter in enumerate(path) if letter == "/"]
            return not self.tracked.absent.isdisjoint([path, *parents])

        absent = set(filter(is_absent, paths))
        return absent | worktree.ignored(self.repo, {*paths} - absent)


def digest(*parts: str) -> str:
    import hashlib

    return hashlib.blake2b(os.fsencode("\0".join(parts)), digest_size=8).hexdigest()
