"""Reading commits, trees and blobs with pygit2, without a checkout."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from oakgit.errors import OakError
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

    def tree(self, commit: str, folder: str = "") -> pygit2.Tree | None:
        """A commit's tree, or that of one folder in it."""
        import pygit2

        top = self.repository[commit].peel(pygit2.Tree)
        found = top if not folder else top[folder] if folder in top else None  # noqa: SIM401
        return found if isinstance(found, pygit2.Tree) else None

    def walk(self, commit: str, folder: str = "") -> Iterator[tuple[str, str]]:
        """The path and blob id of each regular file below a folder."""
        import pygit2

        pending = [(f"{folder}/" if folder else "", self.tree(commit, folder))]
        while pending:
            prefix, tree = pending.pop()
            for entry in tree or ():
                path = prefix + (entry.raw_name or b"").decode("utf-8", "replace")
                if isinstance(entry, pygit2.Tree):
                    pending.append((f"{path}/", entry))
                elif entry.type_str == "blob" and entry.filemode != _SYMLINK:
                    yield path, str(entry.id)

    def blob(self, id: str) -> bytes:
        if id not in self.repository:  # a partial clone, where only git knows how to get it
            return self.repo.git_bytes("cat-file", "blob", id)
        return self.repository[id].read_raw()

    def read(self, commit: str, path: str) -> bytes | None:
        """A regular file as a commit has it, or None."""
        top = self.tree(commit)
        if top is None or path not in top or top[path].type_str != "blob" or top[path].filemode == _SYMLINK:
            return None
        return self.blob(str(top[path].id))
