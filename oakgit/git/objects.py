"""Walking the tree of a commit with pygit2, without a checkout."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from oakgit.errors import OakError
from oakgit.git import config, history
from oakgit.git.repo import GitError, Repo

if TYPE_CHECKING:
    import pygit2

_SYMLINK = 0o120000


class Objects:
    """A repository's object database. Refs are git's to resolve, which is why this works with reftable."""

    def __init__(self, repo: Repo) -> None:
        if not config.is_sha1(repo):
            raise OakError(
                "oak can't read other commits of a SHA-256 repository, since pygit2 can't. "
                "Check that commit out, for example with `git worktree add`, and run oak there."
            )
        import pygit2

        self.repo = repo
        self._repository = pygit2.Repository()
        self._repository.set_odb(pygit2.Odb(os.path.join(repo.common_dir, "objects")))

    def __contains__(self, id: str) -> bool:
        """A partial clone lacks the objects that it hasn't fetched yet."""
        return id in self._repository

    def walk(self, commit: str, folder: str = "") -> Iterator[tuple[str, str]]:
        """The path and blob id of each regular file below a folder."""
        return ((path, str(entry.id)) for path, entry in self._leaves(commit, folder) if _is_regular(entry))

    def links(self, commit: str) -> dict[str, str]:
        """Each symlink of a commit, and the path that it points to."""
        ids = {path: str(entry.id) for path, entry in self._leaves(commit, "") if entry.filemode == _SYMLINK}
        targets = history.blobs(self.repo, ids.values())
        return {
            path: posixpath.normpath(posixpath.join(path, "..", os.fsdecode(targets.get(id, b""))))
            for path, id in ids.items()
        }

    def _leaves(self, commit: str, folder: str) -> Iterator[tuple[str, pygit2.Object]]:
        import pygit2

        top = self._repository[commit].peel(pygit2.Tree)
        if folder and folder not in top:
            return
        pending = [(f"{folder}/", top[folder]) if folder else ("", top)]
        while pending:
            prefix, tree = pending.pop()
            for entry in tree if isinstance(tree, pygit2.Tree) else ():
                path = prefix + (entry.raw_name or b"").decode("utf-8", "replace")
                if isinstance(entry, pygit2.Tree):
                    pending.append((f"{path}/", entry))
                else:
                    yield path, entry


def as_checked_out(repo: Repo, contents: history.Blobs, blob: str | None, path: str) -> bytes | None:
    """A markdown blob as git would check it out at that path."""
    data = contents.get(blob)
    # Without a header or a heading, it may be what a filter commits: an LFS pointer, or encrypted text.
    if blob and data and not data.startswith((b"---", b"#")):
        with suppress(GitError):
            return repo.git_bytes("cat-file", "--filters", f"--path={path}", blob)
    return data


def _is_regular(entry: pygit2.Object) -> bool:
    return entry.type_str == "blob" and entry.filemode != _SYMLINK
