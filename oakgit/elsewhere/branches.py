"""The records that unmerged branches and other worktrees have added, as a source for one catalog."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from oakgit import files
from oakgit.errors import OakError
from oakgit.git import unmerged
from oakgit.git.history import Blobs
from oakgit.git.repo import Repo
from oakgit.journal.journal import checksum
from oakgit.store import scan
from oakgit.store.catalog import Catalog
from oakgit.store.derived import Derived
from oakgit.store.sources import LIMIT


class AddedFile(NamedTuple):
    signature: str
    """Its blob or, in a worktree, its stat."""
    branch: str | None = None
    worktree: str | None = None
    committed: bool = True


class Unmerged:
    """A catalog's source. `with_remote` adds the remote-tracking branches."""

    def __init__(self, repo: Repo, catalog: Catalog, *, with_remote: bool = False) -> None:
        self.repo = repo
        siblings = unmerged.siblings(repo)
        self.files = _committed(repo, catalog, siblings, with_remote)
        self.files |= _uncommitted(catalog, siblings, self.files)

    def head(self) -> str | None:
        return None

    def digests(self) -> dict[str, str]:
        return {"": str(checksum(sorted(self.files.items())))}

    def folder(self, name: str) -> tuple[str, dict[str, str]]:
        return self.digests()[name], {path: file.signature for path, file in self.files.items()}

    def read(self, path: str) -> bytes | None:
        if not (file := self.files.get(path)):  # its name isn't UTF-8
            return None
        if file.worktree and not file.committed:
            return files.read_inside(file.worktree, path, LIMIT)
        return self._blobs.get(file.signature)

    @cached_property
    def _blobs(self) -> Blobs:
        ids = [file.signature for file in self.files.values() if file.committed]
        return Blobs(self.repo, ids, fetch=False)


def _committed(
    repo: Repo, catalog: Catalog, siblings: dict[str, Repo], with_remote: bool
) -> dict[str, AddedFile]:
    kinds = ("heads", "remotes") if with_remote else ("heads",)
    # Git moves a ref by renaming a file, which shows in the stat of its folder.
    watched = [folder for kind in kinds for folder, *_ in os.walk(f"{repo.common_dir}/refs/{kind}")]
    watched += [f"{repo.common_dir}/{name}" for name in ("packed-refs", "reftable")]
    watched += [
        f"{each.git_dir}/{name}" for each in (repo, *siblings.values()) for name in ("HEAD", "reftable")
    ]
    tips = ["--branches", *siblings, *["--remotes"] * with_remote]
    found = Derived(catalog, f"unmerged {with_remote}").value(
        _token(watched), lambda: unmerged.added(repo, tips, scan.FOLDERS)
    )
    return {
        path: AddedFile(blob, worktree=siblings[tip].root) if tip in siblings else AddedFile(blob, branch=tip)
        for path, (blob, tip) in found.items()
        if scan.is_record(os.path.basename(path))
    }


def _uncommitted(
    catalog: Catalog, siblings: dict[str, Repo], committed: dict[str, AddedFile]
) -> dict[str, AddedFile]:
    if not siblings:
        return {}
    by_root = {other.root: other for other in siblings.values()}
    listed = Derived(catalog, "uncommitted elsewhere").values(
        {
            root: _token([*_record_folders(root), f"{other.git_dir}/logs/HEAD"])
            for root, other in by_root.items()
        },
        lambda roots: [unmerged.uncommitted(by_root[root], scan.FOLDERS) for root in roots],
    )
    found, now = {}, time.time_ns()
    for root, paths in listed.items():
        for path, is_new in paths.items():
            if (is_new or path in committed) and scan.is_record(os.path.basename(path)):
                with suppress(OSError, OakError):  # deleted, or a link
                    signature = files.signature(os.stat(files.inside(root, path)), now)
                    found[path] = AddedFile(signature, worktree=root, committed=False)
    return found


def _record_folders(root: str) -> list[str]:
    """Those that oak writes to: one for each kind, and in it one for each month."""
    tops = [top for folder in scan.FOLDERS if os.path.isdir(top := f"{root}/{folder}")]
    return [*tops, *sorted(entry.path for top in tops for entry in os.scandir(top) if entry.is_dir())]


def _token(paths: Iterable[str]) -> str:
    signatures, now = [], time.time_ns()
    for path in paths:
        with suppress(OSError):
            signatures.append((path, files.signature(os.stat(path), now)))
    return str(checksum(signatures))
