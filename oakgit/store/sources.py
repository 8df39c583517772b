"""Where a catalog's files come from: the working tree, or the tree of a commit."""

import os
import posixpath
import re
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Protocol, TypeVar

from oakgit import files
from oakgit.errors import OakError
from oakgit.git.history import Blobs
from oakgit.git.objects import Objects, as_checked_out
from oakgit.git.repo import Repo
from oakgit.records.globs import covers
from oakgit.records.model import kind_of
from oakgit.store import prefetch, scan

LIMIT = 1024 * 1024 + 1
"""One byte more than a record may have, so that a huge file is refused without being read."""

_OUTSIDE_OAK = ""
"""The folder name under which the files of the `sources:` setting are grouped, wherever they are."""
_MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")


Item = TypeVar("Item")


class Progress(Protocol):
    def __call__(self, items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]: ...


class RecordFiles(Protocol):
    """Files, grouped in folders. A catalog lists a folder only when its digest has changed."""

    repo: Repo

    def head(self) -> str | None:
        """The commit whose history gives these files' dates, and the fix commits."""

    def digests(self) -> dict[str, str]: ...

    def folder(self, name: str) -> tuple[str, dict[str, str]]:
        """A folder's digest as of now, and the signature of each file in it, by path."""

    def read(self, path: str) -> bytes | None: ...


def is_record_path(path: str) -> bool:
    """Whether a path is that of a memory, a plan, a backlog item or a rating."""
    return kind_of(path) != "source" and scan.is_record(path.rpartition("/")[2])


def _is_source(path: str, globs: Sequence[str]) -> bool:
    if not path.lower().endswith(_MARKDOWN) or kind_of(path) != "source":
        return False
    return any(covers(glob.removeprefix("./").rstrip("/"), path) for glob in globs)


def _through_links(globs: Sequence[str], targets: dict[str, str]) -> list[str]:
    """The globs, and what they name through symlinks such as CLAUDE.md. Files keep their real paths."""
    followed = list(globs)
    for link, target in targets.items():
        if _is_source(link, globs):
            followed.append(target)
        plain = (f"{glob.removeprefix('./')}/" for glob in globs)
        followed += [target + glob[len(link) :] for glob in plain if glob.startswith(f"{link}/")]
    return followed


class WorkingTree:
    def __init__(
        self, repo: Repo, globs: Sequence[str], watched: Callable[[], dict[str, str]] | None = None
    ) -> None:
        """`watched` is a watcher's quicker way to the digests of oak's own folders."""
        self.repo, self.globs, self._watched = repo, globs, watched

    def head(self) -> str | None:
        return prefetch.answer(Repo.head, self.repo)

    def digests(self) -> dict[str, str]:
        sources = {_OUTSIDE_OAK: self.folder(_OUTSIDE_OAK)[0]} if self.globs else {}
        return (self._watched() if self._watched else prefetch.answer(prefetch.digests, self.repo)) | sources

    def folder(self, name: str) -> tuple[str, dict[str, str]]:
        signatures = scan.listing(self.repo.root, name)[0] if name else self._source_signatures()
        prefix = f"{name}/" if name else ""
        return scan.digest(signatures), {prefix + file: signature for file, signature in signatures.items()}

    def _source_signatures(self) -> dict[str, str]:
        root, paths = self.repo.root, self._listed(self.globs)
        folders = {glob[:end] for glob in self.globs for end, char in enumerate(f"{glob}/") if char == "/"}
        links = [path for path in (*paths, *folders) if os.path.islink(os.path.join(root, path))]
        if links:
            targets = {posixpath.normpath(link): files.link_target(root, link) for link in links}
            paths = self._listed(_through_links(self.globs, targets))
        found, now = {}, time.time_ns()
        for path in paths:
            with suppress(OakError, OSError):  # a link, or deleted
                found[path] = files.signature(os.stat(files.inside(root, path)), now)
        return found

    def _listed(self, globs: Sequence[str]) -> list[str]:
        # Git lists them, so that ignored files stay out. It is asked only about each glob's fixed start.
        starts = {re.split(r"[^/]*[*?{]", glob)[0].strip("/") or "." for glob in globs}
        starts = {start for start in starts if ".." not in start.split("/")}
        from oakgit.git import worktree

        pathspecs = [f":(literal){start}" for start in starts]
        listed = worktree.listed(self.repo, pathspecs, untracked=True) if starts else []
        return [path for path in sorted(listed) if _is_source(path, globs)]

    def read(self, path: str) -> bytes | None:
        return files.read_inside(self.repo.root, path, LIMIT)


class CommitTree:
    def __init__(self, repo: Repo, commit: str, globs: Sequence[str] = ()) -> None:
        self.repo, self.commit, self.globs = repo, commit, globs

    def head(self) -> str | None:
        return self.commit

    def digests(self) -> dict[str, str]:
        return {_OUTSIDE_OAK: " ".join((self.commit, *self.globs))}

    def folder(self, name: str) -> tuple[str, dict[str, str]]:
        return self.digests()[name], self._blobs

    def read(self, path: str) -> bytes | None:
        return as_checked_out(self.repo, self._contents, self._blobs[path], path) or b""

    @cached_property
    def _contents(self) -> Blobs:
        return Blobs(self.repo, (self._blobs[path] for path in sorted(self._blobs)))

    @cached_property
    def _blobs(self) -> dict[str, str]:
        objects = Objects(self.repo)
        globs = _through_links(self.globs, objects.links(self.commit)) if self.globs else ()
        return {
            path: blob
            for path, blob in objects.walk(self.commit, "" if self.globs else "oak")
            if is_record_path(path) or _is_source(path, globs)
        }
