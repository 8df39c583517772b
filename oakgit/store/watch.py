"""How a long-lived server knows, without statting every file, whether anything has changed, and where."""

import atexit
import os
import threading
import time
from contextlib import suppress

from oakgit import files
from oakgit.git.repo import Repo
from oakgit.store import scan
from oakgit.store.change_token import change_token

_RECHECK_SECONDS = 30
"""Some file systems send no events, so even a quiet tree is scanned this often."""
_UNWATCHED_SECONDS = 0.2


class Watcher:
    """Hand edits arrive as file system events. Git's and oak's own changes show at once in a few stats."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._root = repo, repo.root
        self._folder = os.path.join(repo.root, "oak")
        self._events = 0
        self._watching = 0.0
        """When the system's watch began, if there is one."""
        self._seen: object = None
        self._summaries: dict[str, tuple[object, scan.Summary]] = {}
        self._touched: set[str] = set()
        """The file and folder names in events. The system may spell a whole path differently."""
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def changed(self, *, complete: bool = True) -> bool:
        """Whether anything may have changed since this last said so.

        `complete` is false where records also lie outside `oak/`, which isn't watched.
        """
        # A folder shows a new or replaced file at once, which its event doesn't.
        paths = (f"{self._root}/{name}" for name in ("oak", ".oak/index/.gitignore", *self._summaries))
        state = (self._events, self._period(complete), change_token(self._repo, paths))
        changed, self._seen = state != self._seen, state
        return changed

    def digests(self) -> dict[str, str]:
        """What `scan.digests` gives, from listing only the folders that may have changed."""
        touched = {self._touched.pop() for _ in range(len(self._touched))}  # more may come meanwhile
        known = {
            name: kept for name, kept in self._summaries.items() if os.path.basename(name) not in touched
        }
        self._summaries = {}

        def summarize(root: str, folder: str) -> scan.Summary:
            try:
                # Git and oak replace files, which shows here at once. An edit in place brings an event.
                state = self._period(), files.signature(os.lstat(os.path.join(root, folder)), time.time_ns())
            except OSError:
                return scan.summarize(root, folder)
            is_known = folder in known and known[folder][0] == state
            self._summaries[folder] = known[folder] if is_known else (state, scan.summarize(root, folder))
            return self._summaries[folder][1]

        return scan.digests(self._root, summarize)

    def _period(self, complete: bool = True) -> object:
        """Changes when it is time to scan again, whatever else has happened."""
        seconds = _RECHECK_SECONDS if self._watching and complete else _UNWATCHED_SECONDS
        return self._watching, time.monotonic() // seconds

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _watch(self) -> None:
        from watchfiles import watch

        while not self._stop.wait(0.05):
            folder = _inode(self._folder)
            # The folder may not exist yet, or the system may be out of watches; then `changed` polls.
            with suppress(OSError, RuntimeError):
                for changes in watch(
                    self._folder,
                    watch_filter=None,
                    debounce=40,
                    step=20,
                    rust_timeout=100,
                    yield_on_timeout=True,
                    stop_event=self._stop,
                ):
                    self._touched.update(part for _, path in changes for part in path.split(os.sep)[-2:])
                    self._events += bool(changes)
                    self._watching = self._watching or time.monotonic()
                    if any(path == self._folder for _, path in changes) or _inode(self._folder) != folder:
                        break  # a checkout replaced the folder, and took the watch with it
            self._watching = 0.0


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None
