"""Reading commits, trees and blobs with pygit2, without a checkout."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from oakgit.errors import OakError
from oakgit.git import history
from oakgit.git.repo import Repo

if TYPE_CHECKING:
    import pygit2

_SYMLINK = 0o120000


class Objects:
    """A repository's object database. Refs are git's to resolve, which is why this works with reftable."""

    def __init__(self, repo: Repo) -> None:
        if repo.git("rev-parse", "--show-object-format") != "sha1":
            raise OakError("This needs pygit2, which can't read a SHA-256 repository yet.")
        import pygit2

        self.repo = repo
        self.repository = pygit2.Repository()
        self.repository.set_odb(pygit2.Odb(os.path.join(repo.common_dir, "objects")))

    def _entry(self, commit: str, path: str) -> pygit2.Object | None:
        """What a commit has at a path. The empty path is its whole tree."""
        import pygit2

        top = self.repository[commit].peel(pygit2.Tree)
        try:
            return top[path] if path else top
        except KeyError:
            return None

    def walk(self, commit: str, folder: str = "") -> Iterator[tuple[str, str]]:
        """The path and blob id of each regular file below a folder."""
        return ((path, str(entry.id)) for path, entry in self._leaves(commit, folder) if _is_regular(entry))

    def links(self, commit: str) -> dict[str, str]:
        """Each symlink of a commit, and the path that it points to."""
        return {
            path: posixpath.normpath(posixpath.join(path, "..", os.fsdecode(self.blob(str(entry.id)))))
            for path, entry in self._leaves(commit, "")
            if entry.filemode == _SYMLINK
        }

    def _leaves(self, commit: str, folder: str) -> Iterator[tuple[str, pygit2.Object]]:
        import pygit2

        pending = [(f"{folder}/" if folder else "", self._entry(commit, folder))]
        while pending:
            prefix, tree = pending.pop()
            for entry in tree if isinstance(tree, pygit2.Tree) else ():
                path = prefix + (entry.raw_name or b"").decode("utf-8", "replace")
                if isinstance(entry, pygit2.Tree):
                    pending.append((f"{path}/", entry))
                else:
                    yield path, entry

    def blob(self, id: str) -> bytes:
        if id not in self.repository:  # a partial clone, where only git knows how to get it
            return history.blob(self.repo, id)
        return self.repository[id].read_raw()

    def read(self, commit: str, path: str) -> bytes | None:
        """A regular file as a commit has it, or None."""
        entry = self._entry(commit, path)
        return self.blob(str(entry.id)) if entry is not None and _is_regular(entry) else None


def smudged(repo: Repo, blob: str, path: str) -> bytes:
    """A blob as git would check it out at that path."""
    return repo.git_bytes("cat-file", "--filters", f"--path={path}", blob)


def _is_regular(entry: pygit2.Object) -> bool:
    return entry.type_str == "blob" and entry.filemode != _SYMLINK
