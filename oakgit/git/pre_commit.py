"""Getting at the unstaged changes that the pre-commit framework hides while its hooks run.

pre-commit saves them as a patch, checks out the index, runs the hooks, and applies the patch again. If a hook
had staged one of those changes, all of the patch would fail to apply. So that change has to leave the patch.
"""

import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from oakgit import files
from oakgit.git.repo import Repo, index_in_hook

_APPLY = ("apply", "--whitespace=nowarn")  # with `apply.whitespace=error`, even `--numstat` would fail


class Stash:
    """The patch of the pre-commit that is running this process. It is empty if there is none."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._file = repo, _patch_file()
        self._parts: list[tuple[str, bytes]] = []
        if self._file:
            patch = self._file.read_bytes()
            counts = os.fsdecode(repo.git_bytes(*_APPLY, "--numstat", "-z", input=patch)).split("\0")[:-1]
            paths = (line.split("\t", 2)[2] for line in counts)
            self._parts = list(zip(paths, re.split(rb"(?m)^(?=diff --git )", patch)[1:], strict=True))

    @contextmanager
    def showing(self, paths: Collection[str]) -> Iterator[None]:
        """Put the changes to these files back in the working tree, then hide those that weren't dropped."""
        if patch := b"".join(part for path, part in self._parts if path in paths):
            self._repo.git_bytes(*_APPLY, input=patch)
        try:
            yield
        finally:
            if hidden := "\0".join(path for path, _ in self._parts if path in paths):
                self._repo.git("checkout-index", "-f", "-z", "--stdin", input=hidden, env=index_in_hook())

    def drop(self, paths: Collection[str]) -> None:
        """Take the changes to these files out of the patch, so that they stay in the working tree."""
        kept = [(path, part) for path, part in self._parts if path not in paths]
        if self._file and kept != self._parts:
            patch = b"".join(part for _, part in kept) or self._no_change(paths)
            files.write_atomic(str(self._file), patch)
            self._parts = kept

    def _no_change(self, paths: Collection[str]) -> bytes:
        """Git refuses an empty patch. This one renames a file to itself, which applies to any content."""
        root = self._repo.root
        path = next(each for each in (*paths, *self._repo.tracked(".")) if Path(root, each).is_file())
        old, new, name = (json.dumps(side + path, ensure_ascii=False) for side in ("a/", "b/", ""))
        return os.fsencode(f"diff --git {old} {new}\nrename from {name}\nrename to {name}\n")


def _patch_file() -> Path | None:
    """pre-commit names it `patchTIME-PID`, and keeps those of earlier runs."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.environ.get("PRE_COMMIT_HOME") or os.path.join(cache, "pre-commit"))
    for parent in psutil.Process().parents() if "PRE_COMMIT" in os.environ else ():
        for file in folder.glob(f"patch*-{parent.pid}"):
            if file.stat().st_mtime > parent.create_time() - 1:  # the latter is rounded to a second on Linux
                return file
    return None
