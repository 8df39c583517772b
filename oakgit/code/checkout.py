"""The files of a working tree, as one command sees them: each question is put to git or the disk once."""

import os
import re
import stat
import time
from collections.abc import Callable, Collection
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from oakgit import files
from oakgit.errors import OakError
from oakgit.git.repo import Repo
from oakgit.settings import SHARED

if TYPE_CHECKING:  # a search needs only stamps
    from oakgit.code.source import Source

KNOWLEDGE = tuple(f"{folder}/" for folder in (*SHARED, "oak/history"))  # the last is OAK's
_CLOCK_TICK_NS = 20_000_000
NOT_KNOWLEDGE = tuple(f":(exclude){folder}" for folder in KNOWLEDGE)
_GREPPED = re.compile(r"([^\0]+)\0(\d+)\0(.*)\n?")


class Line(NamedTuple):
    path: str
    number: int
    text: str


class Tracked(NamedTuple):
    blobs: dict[str, str]
    """Git's id of each file in the index."""
    absent: set[str]
    """Submodules, and files that a sparse checkout leaves out."""


class Checkout:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._stamps: dict[str, str] = {}
        self.source = lru_cache(maxsize=32)(self._source)

    def stamp(self, path: str) -> str:
        """Changes whenever the file does. Empty if there is no such file."""
        if path not in self._stamps:
            try:
                facts = os.lstat(f"{self.repo.root}/{path}")
            except (OSError, ValueError):
                facts = None
            stamp = ""
            if facts and stat.S_ISREG(facts.st_mode):
                stamp = f"{facts.st_size}:{facts.st_mtime_ns}:{facts.st_ctime_ns}"
                # A second edit within one tick of the file system's clock would leave the same stamp.
                now = time.time_ns()
                if any(0 <= now - then < _CLOCK_TICK_NS for then in (facts.st_mtime_ns, facts.st_ctime_ns)):
                    stamp += f":{now}"
            self._stamps[path] = stamp
        return self._stamps[path]

    def _source(self, path: str, limit: int = -1) -> "Source | None":
        """None for a file that is missing, unreadable, behind a symlink or outside the repository."""
        from oakgit.code.source import Source

        self.stamp(path)  # before reading, so that an edit in between is seen next time
        try:
            data = files.read_inside(self.repo.root, path, limit)
        except (OakError, OSError, ValueError):
            return None
        return None if data is None else Source(path, data)

    def listed(self, *options: str) -> list[str]:
        return list(dict.fromkeys(_paths(self.repo.git("ls-files", "-z", "--exclude-standard", *options))))

    @cached_property
    def paths(self) -> list[str]:
        """Every file that git tracks or would track, apart from oak's own."""
        unwalked = (f"--exclude=/{folder}" for folder in KNOWLEDGE)  # a pathspec only filters what git finds
        return self.listed("--cached", "--others", *unwalked, "--", *NOT_KNOWLEDGE)

    @cached_property
    def _listing(self) -> str:
        return "\0".join(self.paths)

    @cached_property
    def indexed(self) -> list[str]:
        """The files that git tracks: several times quicker to list than `paths`."""
        return self.listed("--", *NOT_KNOWLEDGE)

    @cached_property
    def tracked(self) -> Tracked:
        tracked = Tracked({}, set())
        for entry in _paths(self.repo.git("ls-files", "-z", "-t", "--stage", "--", *NOT_KNOWLEDGE)):
            facts, _, path = entry.partition("\t")
            flag, mode, tracked.blobs[path], _ = facts.split()
            if flag == "S" or mode == "160000":
                tracked.absent.add(path)
        return tracked

    @cached_property
    def state(self) -> str:
        """Changes whenever any file that git tracks or would track does, apart from oak's own."""
        status = ("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
        dirty = [entry[3:] for entry in _paths(self.repo.git(*status, "--", *NOT_KNOWLEDGE))]
        top = self.repo.git("ls-tree", "-z", "HEAD", ok=(0, 128))
        committed = [entry for entry in _paths(top) if not entry.endswith(("\toak", "\t.oak"))]
        return digest(*committed, *(f"{path} {self.stamp(path)}" for path in dirty))

    def first(self, pattern: str, matches: Callable[[str], bool]) -> str | None:
        """One existing or sparse file that a folder or a glob covers."""
        # Matching is slow, and the longest part that a pattern spells out rules out most files.
        pieces = re.split(r"[*?]|\{[^}]*\}?", pattern.lstrip("/"))
        literal = max(pieces, key=len).strip("/")
        if literal not in self._listing:
            return None
        likely = (path for path in self.paths if literal in path and matches(path))
        return next((path for path in likely if self.stamp(path) or path in self.tracked.absent), None)

    def grep(self, words: Collection[str]) -> list[Line]:
        """The lines of text files that hold any of these whole words."""
        plain = ("--no-color", "--no-column", "--no-recurse-submodules")  # whatever is configured
        search = ("grep", "-znIwF", "--untracked", *plain, "-f", "-", "--", *NOT_KNOWLEDGE)
        said = self.repo.git(*search, input="\n".join(words), ok=(0, 1)) if words else ""
        return [Line(path, int(number), text) for path, number, text in _GREPPED.findall(said)]

    def declaring(self, names: Collection[str]) -> dict[str, list[str]]:
        """For each name, the files with a line that looks like its declaration."""
        from oakgit.code.source import declares

        found: dict[str, dict[str, None]] = {name: {} for name in names}
        for line in self.grep([name for name in names if name]):
            for name, holders in found.items():
                if declares(name, line.text):
                    holders[line.path] = None
        return {name: list(holders) for name, holders in found.items()}

    def ignored(self, paths: Collection[str]) -> set[str]:
        # Git gives up at a path inside a submodule, having answered for those before it.
        listing = "".join(f"./{path}\0" for path in paths)
        said = self.repo.git("check-ignore", "-z", "--stdin", input=listing, ok=(0, 1, 128)) if paths else ""
        return {path.removeprefix("./") for path in _paths(said)}


def digest(*parts: str) -> str:
    import hashlib

    return hashlib.blake2b(os.fsencode("\0".join(parts)), digest_size=8).hexdigest()


def _paths(output: str) -> list[str]:
    return output.split("\0")[:-1]
