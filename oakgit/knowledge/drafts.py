"""Files as one write will leave them, and getting that write into the journal and onto the disk."""

import os
import time
from collections.abc import Mapping
from dataclasses import replace

from oakgit import redaction
from oakgit.activity import writes
from oakgit.activity.writes import Change, Write
from oakgit.errors import OakError
from oakgit.git import commits
from oakgit.index.store import Store
from oakgit.knowledge import waiting


class Draft:
    """Nothing reaches the disk before `submit`. The caller holds the lock."""

    def __init__(self, store: Store, situation: commits.Situation, *, unattended: bool = False) -> None:
        self.store, self.repo, self.situation, self.unattended = store, store.repo, situation, unattended
        self.queued: dict[str, list[Change]] = {}
        """By path, the earlier changes that this write builds on and that the files don't show yet."""
        self._waiting = waiting.here(self.repo)
        self._before: dict[str, str | None] = {}
        self._after: dict[str, str | None] = {}
        for write in self._waiting:
            for_this_branch = write.branch in (None, situation.branch)
            if write.queued and for_this_branch and (unattended or not write.unattended):
                for change in write.changes:
                    self.queued.setdefault(change.path, []).append(change)

    def text(self, path: str) -> str | None:
        """A file as it will be, or None if there will be none."""
        if path not in self._after:
            text = waiting.on_disk(self.repo.root, path)
            for change in self.queued.get(path, ()):
                text = waiting.replay(change, text)
            self._before[path] = self._after[path] = text
        return self._after[path]

    def put(self, path: str, text: str | None) -> None:
        self.text(path)
        self._after[path] = text

    def changed(self) -> list[str]:
        return [path for path, text in self._after.items() if text != self._before[path]]

    def submit(self, at: str, subject: str, trailers: list[str], ids: Mapping[str, str | None]) -> Write:
        """Journal the write, then change the files unless they must be left alone. `ids` is by path."""
        repo, paths = self.repo, self.changed()
        existing = [path for path in paths if self._before[path] is not None]
        dirty = commits.changed(repo, existing)
        # Git doesn't take oak's lock, so a rebase may have begun while this write was being prepared.
        self.situation = commits.situation(repo)
        must_queue = (
            self.unattended
            or any(path in self.queued for path in paths)
            or any(self._would_obstruct(dirty.get(path, "  ")) for path in existing)
        )
        left_by_oak = {
            (change.path, change.digest) for write in self._still_waiting(paths) for change in write.changes
        }
        hand_edited = any((path, writes.digest(self._before[path])) not in left_by_oak for path in dirty)
        write = Write(
            id=f"{time.time_ns():020}-{os.urandom(3).hex()}",
            at=at,
            worktree=repo.root,
            checkout=writes.checkout(repo),
            branch=self.situation.branch,
            base=repo.head(),
            subject=subject,
            trailers=trailers,
            changes=[self._change(path, ids.get(path)) for path in paths],
            hand_edited=hand_edited and not must_queue,
            queued=True,  # until every file is in place, so that the next write completes it after a crash
            unattended=self.unattended,
        )
        writes.hold(repo, write)
        if must_queue:
            return write
        try:
            for path in self.store.progress(paths, "Writing records", len(paths)):
                waiting.put(repo.root, path, self._after[path])
        except OSError as error:
            raise OakError(
                f"Can't write {path}: {error.strerror}. "
                "The journal keeps the write, so mend that and run `oak commit` rather than repeat it."
            ) from None
        return writes.applied(repo, write)

    def _would_obstruct(self, code: str) -> bool:
        """A changed tracked file stops `rebase --continue`, and one that a merge staged stops `--abort`."""
        tracked, staged = code not in ("??", "!!"), code[0] != " "
        return bool(self.situation.obstacle) and tracked and (self.situation.replaying or staged)

    def _still_waiting(self, paths: list[str]) -> list[Write]:
        """The waiting writes that are in the files. Any that vanished from `paths` is logged as lost."""
        present = waiting.present(self.repo, self._waiting)
        kept, rewritten = {write.id for write in present}, set(paths)
        vanished = [
            write for write in self._waiting if write.id not in kept and rewritten.intersection(write.paths)
        ]
        if vanished:  # or this write's commit would claim to hold them
            writes.settle(self.repo, vanished, None)
        return present

    def _change(self, path: str, id: str | None) -> Change:
        before, after = self._before[path], self._after[path]
        change = Change(path, id, before, after, writes.digest(after))
        if before is None:
            return change
        # A hand-written file may hold a secret, and the journal must not.
        return replace(change, before=redaction.mask(before)[0], after=after and redaction.mask(after)[0])
