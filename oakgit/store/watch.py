"""How a long-lived program knows, without statting every file, whether the records have changed, and where.

File system events arrive late, but in order. So a check creates and deletes a marker file, and once the
marker's event has come, so has that of every earlier edit.
"""

import os
import time
from contextlib import suppress
from os.path import basename, dirname

from watchfiles import Change
from watchfiles._rust_notify import RustNotify  # its documented way to read events without a thread

from oakgit import files
from oakgit.git.repo import Repo
from oakgit.store import scan
from oakgit.store.change_token import change_token

_RECHECK_SECONDS = 30
"""Edits from another machine bring no event, so even a quiet tree is scanned this often."""
_MARKERS = "watch-markers"
_MARKER_WAIT_MS = 200


class Watcher:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._records = os.path.join(repo.root, "oak")
        # In git's folder, which editors and build tools don't watch.
        self._marker = os.path.join(repo.private, _MARKERS, os.urandom(6).hex())
        self._events: RustNotify | None = None
        self._inode: int | None = None
        self._recheck_at = 0.0
        self._token = ""
        self._summaries: dict[str, tuple[str | None, scan.Summary]] = {}

    def changed(self) -> bool:
        """Whether anything may have changed since the last call."""
        touched = self._touched_names()
        self._summaries = {
            folder: known
            for folder, known in self._summaries.items()
            if touched is not None and basename(folder) not in touched
        }
        earlier = self._token
        self._token = change_token(self._repo, [f"{self._repo.root}/.oak/index/.gitignore"])
        return touched != set() or self._token != earlier

    def digests(self) -> dict[str, str]:
        """What `scan.digests` gives, from listing only the folders that may have changed."""
        known, self._summaries = self._summaries, {}

        def summarize(root: str, folder: str) -> scan.Summary:
            # A large checkout can overflow the system's queue of events, but it shows in the folder's stat.
            stat = files.stat_key(os.path.join(root, folder))
            is_known = folder in known and known[folder][0] == stat
            self._summaries[folder] = known[folder] if is_known else (stat, scan.summarize(root, folder))
            return self._summaries[folder][1]

        return scan.digests(self._repo.root, summarize)

    def _touched_names(self) -> set[str] | None:
        """The names of the files and folders with events since the last call, or None if that is unknown."""
        if is_due := time.monotonic() > self._recheck_at:
            self._recheck_at = time.monotonic() + _RECHECK_SECONDS
        # There may be no oak/ yet, git's folder may be read-only, or the system may be out of watches.
        with suppress(OSError, RuntimeError):
            inode = os.stat(self._records).st_ino  # a checkout can replace the folder, which ends the watch
            if inode != self._inode or (is_due and not self._events):
                self._inode = inode
                self._start()
                return None
            if self._events:
                names = self._until_marker(self._events)
                return None if is_due else names
        self._events = None
        return None

    def _start(self) -> None:
        os.makedirs(self._repo.private, mode=0o700, exist_ok=True)
        os.makedirs(markers := dirname(self._marker), exist_ok=True)
        self._events = RustNotify([self._records, markers], False, False, 0, True, False)

    def _until_marker(self, events: RustNotify) -> set[str]:
        open(self._marker, "wb").close()
        os.remove(self._marker)
        names: set[str] = set()
        while isinstance(changes := events.watch(0, 0, _MARKER_WAIT_MS, None), set):
            # Only the last two names count, since the system may spell a whole path differently.
            ends = {(change, basename(dirname(path)), basename(path)) for change, path in changes}
            names.update(name for _, folder, file in ends if folder != _MARKERS for name in (folder, file))
            if "oak" in {file for _, _, file in ends}:  # it was deleted, and its inode may be used again
                self._inode = None
            if (Change.deleted, _MARKERS, basename(self._marker)) in ends:
                return names
        raise KeyboardInterrupt if changes == "signal" else TimeoutError
