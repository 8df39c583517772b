"""A repository's knowledge: what every operation takes as its first argument."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from oakgit import settings
from oakgit.git.ignored_folders import derived_folder
from oakgit.git.repo import Repo
from oakgit.store import seed_cache
from oakgit.store.caller import Caller
from oakgit.store.catalog import Catalog
from oakgit.store.sources import CommitTree, Item, Progress, RecordFiles, WorkingTree

if TYPE_CHECKING:
    from oakgit.store.watch import Watcher

_VIEWS_KEPT = 8
_PROBLEMS_NOTED = 3


def no_progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    return items


class Store:
    """The checkout that holds `path`: by default `OAK_ROOT`, else the current folder."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        note: Callable[[str], None] = lambda text: None,
        progress: Progress = no_progress,
        caller: Caller = Caller.SHELL,
    ) -> None:
        self.repo = Repo.find(path)
        self.folder = os.path.realpath(path or os.environ.get("OAK_ROOT") or ".")
        """Where the caller's relative paths start."""
        self.settings = settings.load(self.repo.root)
        self.note = note
        """Tells the user something beside the result."""
        self.progress = progress
        """Wraps the items of long work."""
        self.caller = caller
        self.source: RecordFiles | None = None
        """Set in a read-only view of something other than the working tree."""
        self._place = "index"
        self._catalog: Catalog | None = None
        self._watcher: Watcher | None = None
        self._lock = threading.RLock()
        self._steady = threading.local()
        self._note_settings()
        if os.path.exists(os.path.join(self.repo.git_dir, "index.lock")):
            from oakgit.git import index

            index.recover(self.repo)

    @property
    def cache(self) -> str:
        """The folder for what is derived from this store. Anything in it may vanish."""
        return derived_folder(self.repo.root, self._place)

    def catalog(self, *, wait: bool = True, exact: bool = False) -> Catalog:
        """The records as they are now. `exact` scans the files even if a watcher has seen no change."""
        with self._lock:
            refreshed = getattr(self._steady, "refreshed", None)
            # The documents of `sources` lie outside oak/, where nothing is watched.
            is_current = refreshed or (
                self._watcher and not (self._watcher.changed() or self.settings.sources)
            )
            if exact or not (self._catalog and is_current):
                self._catalog = self._refreshed(wait=wait, exact=exact)
            if refreshed is not None:
                self._steady.refreshed = True
            return self._catalog

    def _refreshed(self, *, wait: bool, exact: bool) -> Catalog:
        catalog, self._catalog = self._catalog, None  # so that a failed refresh is tried again
        self._reload_settings()
        watched = self._watcher.digests if self._watcher and not exact else None
        folder, source = self.cache, self.source or WorkingTree(self.repo, self.settings.sources, watched)
        if not catalog:
            seed_cache.seed_catalog(folder, self.repo, source)
            self._note_sparse()
        catalog = catalog or Catalog(folder, source, self.progress)
        catalog.source, version = source, catalog.version
        catalog.refresh(wait=wait)
        if catalog.version != version:
            self._note_problems(catalog)
        return catalog

    @contextmanager
    def steady(self) -> Iterator[None]:
        """Within this, the thread scans the files once, however often it asks for the catalog."""
        if hasattr(self._steady, "refreshed"):
            yield
            return
        self._steady.refreshed = False
        try:
            yield
        finally:
            del self._steady.refreshed

    def _reload_settings(self) -> None:
        known, self.settings = str(self.settings.problem), settings.load(self.repo.root)
        if str(self.settings.problem) != known:
            self._note_settings()

    def _note_settings(self) -> None:
        if self.settings.problem:
            self.note(f"{self.settings.problem}. Until it is mended, writes wait uncommitted.")

    def _note_sparse(self) -> None:
        if not self.source and any(path.endswith(".md") for path in self.repo.left_out("oak/memories")):
            self.note("This sparse checkout leaves out memories. Run `git sparse-checkout add oak`.")

    def _note_problems(self, catalog: Catalog) -> None:
        problems = catalog.problems()
        for problem in problems[:_PROBLEMS_NOTED]:
            self.note(str(problem))
        if len(problems) > _PROBLEMS_NOTED:
            self.note(f"{len(problems) - _PROBLEMS_NOTED} more problems; `oak check` lists them all.")

    def watch(self) -> None:
        """For a long-lived server: learn of changes from the system, instead of scanning on every call."""
        from oakgit.store.watch import Watcher

        if not (self._watcher or self.source):
            self._watcher = Watcher(self.repo)

    def at(self, revision: str | None) -> Self:
        """A read-only store of what a commit, branch or tag holds; with None, this one."""
        if revision is None:
            return self
        commit = self.repo.resolve(revision)
        view = self.view(CommitTree(self.repo, commit, self.settings.sources), f"at/{commit}")
        os.utime(view.cache)
        views = sorted(os.scandir(os.path.dirname(view.cache)), key=lambda entry: -entry.stat().st_mtime)
        for old in views[_VIEWS_KEPT:]:
            from oakgit.store import derived

            derived.remove(old.path)
        return view

    def view(self, source: RecordFiles, name: str) -> Self:
        """A read-only store of any source, with what is derived from it kept in `.oak/views/<name>`."""
        view = type(self)(self.repo.root, progress=self.progress, caller=self.caller)
        view.note, view.source, view._place = self.note, source, f"views/{name}"
        return view
