"""How a long-lived server knows, without statting every file, that nothing has changed."""

import atexit
import os
import threading
import time
from contextlib import suppress

from oakgit.git.repo import Repo

_RECHECK_SECONDS = 30
"""Some file systems send no events, so even a quiet tree is looked at this often."""
_UNWATCHED_SECONDS = 0.2


class Watcher:
    """Hand edits arrive as file system events. Git's and oak's own changes show at once in a few stats."""

    def __init__(self, repo: Repo) -> None:
        self._folder = os.path.join(repo.root, "oak")
        self._telltales = [
            *(os.path.join(repo.git_dir, name) for name in ("HEAD", "index", "logs/HEAD", "reftable")),
            *(os.path.join(repo.private, name) for name in ("writes.jsonl", "waiting")),
            *(os.path.join(repo.root, name) for name in ("oak", ".oak/config.yaml", ".oak/index/.gitignore")),
        ]
        self._events = 0
        self._watching = False
        self._seen: object = None
        self._seen_at = 0.0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def changed(self, *, complete: bool = True) -> bool:
        """Whether anything may have changed since this last said so.

        `complete` is false where records also lie outside `oak/`, which isn't watched.
        """
        state = (self._events, [_stats(path) for path in self._telltales])
        patience = _RECHECK_SECONDS if self._watching and complete else _UNWATCHED_SECONDS
        if state == self._seen and time.monotonic() - self._seen_at < patience:
            return False
        self._seen, self._seen_at = state, time.monotonic()
        return True

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _watch(self) -> None:
        from watchfiles import watch

        while not self._stop.wait(0.05):
            folder = _stats(self._folder)[:1]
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
                    self._events += bool(changes) or not self._watching
                    self._watching = True
                    if any(path == self._folder for _, path in changes) or _stats(self._folder)[:1] != folder:
                        break  # a checkout replaced the folder, and took the watch with it
            self._watching = False


def _stats(path: str) -> tuple[int, ...]:
    try:
        stat = os.stat(path)
    except OSError:
        return ()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns
