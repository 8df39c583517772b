"""The pending file changes of one write, and saving them to the journal and the working tree."""

import os
import time
from dataclasses import replace

from oakgit.errors import OakError
from oakgit.git import commits, index, worktree
from oakgit.journal import writes
from oakgit.journal.writes import WaitsFor, Write, WrittenFile
from oakgit.parsing import stamp
from oakgit.records.masking import masked_file
from oakgit.store.store import Store
from oakgit.writes import waiting
from oakgit.writes.waiting import Waiting


class Draft:
    """Nothing reaches the disk before `submit`. The caller holds the lock."""

    def __init__(self, store: Store, *, unattended: bool = False) -> None:
        self.store, self.repo, self.unattended = store, store.repo, unattended
        self.branch = commits.situation(self.repo).branch
        self.queued: dict[str, list[WrittenFile]] = {}
        """By path, the earlier changes that this write builds on and that the files don't show yet."""
        self._before: dict[str, str | None] = {}
        self._after: dict[str, str | None] = {}
        self._ids: dict[str, str] = {}
        for write in waiting.here(self.repo):
            for_this_branch = write.branch in (None, self.branch)
            if write.queued and for_this_branch and (unattended or not write.unattended):
                for change in write.changes:
                    self.queued.setdefault(change.path, []).append(change)

    def text(self, path: str) -> str | None:
        """A file as it will be, or None if there will be none."""
        if path not in self._before:
            text = waiting.on_disk(self.repo.root, path)
            for change in self.queued.get(path, ()):
                text = waiting.replay(change, text)
            self._before[path] = text
        return self._after.get(path, self._before[path])

    def put(self, path: str, text: str | None, id: str | None) -> None:
        """`id` is that of the record in the file, if it has one."""
        self.text(path)
        self._after[path] = text
        if id:
            self._ids[path] = id

    def changed(self) -> list[str]:
        """In the order in which they were put, since the first one names the write."""
        return [path for path, text in self._after.items() if text != self._before[path]]

    def submit(
        self,
        now: commits.Situation,
        subject: str,
        trailers: list[str],
        waits_for: WaitsFor = WaitsFor.NOTHING,
        *,
        derived: bool = False,
    ) -> Write:
        """Journal the write, then change the files unless they must be left alone."""
        repo, paths = self.repo, self.changed()
        existing = [path for path in paths if self._before[path] is not None]
        commits.refuse_left_out(repo, [path for path in paths if self._before[path] is None])
        dirty = worktree.changed(repo, existing)
        # A person or git may have changed a file since it was read. Then the write is replayed on what is
        # there, once the branch that it was meant for is.
        changed_since_read = any(waiting.on_disk(repo.root, path) != self._before[path] for path in existing)
        must_queue = (
            self.unattended
            or changed_since_read
            or any(path in self.queued for path in paths)
            or any(_would_obstruct(now, dirty.get(path, "  ")) for path in existing)
        )
        if self.unattended:
            waits_for = WaitsFor.PERSON
        elif not must_queue:
            edited = {path: self._before[path] for path, code in dirty.items() if code != "!!"}
            if waiting.edited_by_others(self._still_waiting(paths), edited):
                waits_for = WaitsFor.HAND_EDITS
        write = Write(
            id=f"{time.time_ns():020}-{os.urandom(3).hex()}",
            at=stamp(),
            worktree=repo.root,
            checkout=writes.checkout(repo),
            branch=self.branch if changed_since_read else now.branch,
            base=repo.head(),
            subject=subject,
            trailers=trailers,
            changes=[self._change(path) for path in paths],
            waits_for=waits_for,
            queued=True,  # until every file is in place, so that the next write completes it after a crash
            derived=derived,
        )
        writes.save_waiting(repo, write)
        if must_queue:
            return write
        try:
            for path in self.store.progress(paths, "Writing records", len(paths)):
                waiting.put(repo.root, path, self._after[path])
        except OSError as error:
            raise OakError(
                f"Can't write {path}: {error.strerror}. "
                "The journal keeps the write, so fix that and run `oak commit` rather than repeat it."
            ) from None
        return writes.set_queued(repo, write, queued=False)

    def requeue(self, write: Write) -> Write:
        """Queue the write that `submit` put into the files, and leave them as they were."""
        write = writes.set_queued(self.repo, write, queued=True)
        for path in write.paths:
            waiting.put(self.repo.root, path, self._before[path])
        index.refresh(self.repo)
        return write

    def _still_waiting(self, paths: list[str]) -> list[Write]:
        """The earlier writes that no commit holds. Any that vanished from `paths` is logged as lost."""
        earlier, rewritten = Waiting(self.repo), set(paths)
        earlier.log_committed()
        # Otherwise this write's commit would claim to hold them.
        if vanished := [write for write in earlier.missing if rewritten.intersection(write.paths)]:
            writes.move_to_log(self.repo, vanished, None)
        return earlier.uncommitted

    def _change(self, path: str) -> WrittenFile:
        before, after = self._before[path], self._after[path]
        change = WrittenFile(path, self._ids.get(path), before, after, writes.digest(after))
        if before is None:
            return change
        # A hand-written file may hold a secret, and the journal must not.
        return replace(
            change, before=masked_file(path, before)[0], after=after and masked_file(path, after)[0]
        )


def _would_obstruct(now: commits.Situation, code: str) -> bool:
    """Whether changing a file with this status would get in the way of what git is doing.

    A changed tracked file stops `rebase --continue`, fails pre-commit, and keeps that from putting its stash
    back. One that a merge has staged stops `--abort`.
    """
    tracked, staged = code not in ("??", "!!"), code[0] != " "
    return bool(now.obstacle) and tracked and (now.replaying or now.contended or staged)
