"""The history of anchored files: their earlier versions, the commits to them, and where they moved."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime, timedelta
from functools import cache, cached_property, lru_cache, partial
from itertools import islice

from oakgit import files, parsing
from oakgit.code.checkout import KNOWLEDGE, NOT_KNOWLEDGE, Checkout
from oakgit.code.languages import language_of
from oakgit.code.names import is_code
from oakgit.code.source import Source
from oakgit.errors import OakError
from oakgit.evidence.drift import full_text
from oakgit.git import history
from oakgit.git.history import Blobs, Commit
from oakgit.records.globs import covers
from oakgit.records.model import Record
from oakgit.store.record_history import RecordChange, record_changes

_FEW = 10
"""Up to this many files, a `git log` each is quickest, because it stops at the first commit that it finds."""
_MOST_MOVES = 10
_MOST_COMMITS = 100
_MOST_FILES = 300
_MOST_READ_AHEAD = 5000
_RECENT = 50
_LARGE_COMMIT = 30
"""A commit to more files than this doesn't show which files belong together."""
_COMMIT_DELAY = timedelta(minutes=15)
"""An agent writes its notes when the work is done, and commits that work just after."""


class CodeHistory:
    """Git's answers are cached, and asked for in batches where a method takes many paths."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout, self.repo = checkout, checkout.repo
        self.blob = lru_cache(maxsize=512)(self._blob)
        self.changes = lru_cache(maxsize=8)(self._changes)
        self.tree = lru_cache(maxsize=1)(partial(history.tree, self.repo))
        self._renamed = cache(partial(history.renames, self.repo))
        self.contents = Blobs(self.repo, fetch=False)
        self._commits: dict[str, list[Commit]] = {}

    @cached_property
    def head(self) -> str | None:
        return self.repo.head()

    def _blob(self, name: str | None, path: str) -> Source | None:
        return None if (data := self.contents.get(name)) is None else Source(path, data)

    def read_ahead(self, blobs: Iterable[tuple[str | None, str]]) -> None:
        """Say which `(name, path)` will be asked of `blob`. Only source code is sure to be small."""
        names = dict.fromkeys(name for name, path in blobs if language_of(path))
        self.contents.expect(islice(names, _MOST_READ_AHEAD))

    def at(self, commit: str, path: str) -> Source | None:
        return self.blob(f"{commit}:{path}", path)

    def log(self, paths: Collection[str], *options: str) -> list[Commit]:
        """The current branch's commits to some files, newest first."""
        return history.log(self.repo, [self.head], *options, paths=list(paths)) if paths and self.head else []

    def commits(self, paths: Collection[str]) -> dict[str, list[Commit]]:
        """The latest of those, by file."""
        unknown: dict[str, list[Commit]] = {path: [] for path in paths if path not in self._commits}
        for commit in self.log(unknown.keys()):
            for path in unknown.keys() & commit.blobs.keys():
                unknown[path].append(commit)
        self._commits |= {path: commits[:_MOST_COMMITS] for path, commits in unknown.items()}
        return {path: self._commits[path] for path in paths}

    def written(self, records: Collection[Record]) -> dict[str, str]:
        """By id, the commit whose code each record describes. An uncommitted record has none.

        That is the last commit that changed its text or confirmed it. For an imported record, it is the last
        one before its date or just after.
        """
        dated = [each for each in records if "imported_from" in each.extra and not each.confirmed]
        mainline = history.mainline(self.repo) if dated else []
        found = {each.id: commit for each in dated if (commit := _commit_of(each.created, mainline))}
        ids = {each.path: each.id for each in records if each.id not in found}
        latest = [each for path in ids for each in self._edits([path], "-1")] if len(ids) <= _FEW else []
        by_path = _last_stated(latest, ids)
        by_path |= _last_stated(self._edits(list(ids.keys() - by_path.keys())), ids)
        return found | {ids[path]: commit for path, commit in by_path.items()}

    def _edits(self, paths: Sequence[str], *options: str) -> list[RecordChange]:
        return record_changes(self.repo, [self.head], *options, paths=paths, fetch=False) if self.head else []

    def _changes(self, commit: str | None) -> list[tuple[Source | None, Source]]:
        """Each code file that a commit added or edited, before and after. None means uncommitted work."""
        if commit is None:
            paths = list(filter(is_code, self.checkout.uncommitted))[:_MOST_FILES]
            self.read_ahead((f"HEAD:{path}", path) for path in paths)
            pairs = [(self.at("HEAD", path), self.checkout.source(path)) for path in paths]
        else:
            edits = history.log(self.repo, [commit], "-1", paths=["."])[0].blobs
            paths = [path for path in edits if is_code(path) and not path.startswith(KNOWLEDGE)][:_MOST_FILES]
            self.read_ahead((id, path) for path in paths for id in edits[path])
            pairs = [(self.blob(edits[path][0], path), self.blob(edits[path][1], path)) for path in paths]
        return [(before, after) for before, after in pairs if after]

    def removal(self, path: str, test: Callable[[Source], bool]) -> tuple[str | None, Source] | None:
        """The commit after which a file stopped passing a test, and the file as it was before.

        The commit is None if that change is uncommitted. The whole result is if history doesn't show it.
        """
        if (source := self.at("HEAD", path)) and test(source):
            return None, source
        for commit in self.commits([path])[path]:
            if (source := self.blob(commit.blobs[path][0], path)) and test(source):
                return commit.id, source
        return None

    def renames(self, path: str) -> list[str]:
        """A file's path and then, while that is missing, its later names as far as git can tell."""
        names = [path]
        while not self.checkout.signature(path) and (commits := self.commits([path])[path]):
            deleted_by = commits[0].id if commits[0].blobs[path][1] is None else None
            path = self._renamed(deleted_by).get(path, path)
            if path in names:
                break
            names.append(path)
        return names

    def current_paths(self, paths: Collection[str]) -> dict[str, str]:
        """The latest name of each file, which may since have been deleted.

        Those that can't be checked are left out: outside the code, ignored, or not checked out.
        """
        inside = {path for path in paths if _is_in_code(self.repo.root, path)}
        missing = {path for path in inside if not self.checkout.signature(path)}
        hidden = self.checkout.hidden(missing)
        self.commits(missing - hidden)
        return {path: self.renames(path)[-1] for path in inside - hidden}

    def successors(self, path: str, moves: int = _MOST_MOVES) -> list[str]:
        """The files that a missing file was renamed to or split into, the largest part first."""
        path = self.renames(path)[-1]
        if self.checkout.signature(path):
            return [path]
        removal = self.removal(path, bool) if moves else None
        parts = _parts(removal[1], self.changes(removal[0])) if removal else []
        found = (
            [part] if self.checkout.signature(part) else self.successors(part, moves - 1) for part in parts
        )
        return list(dict.fromkeys(each for some in found for each in some))

    def emptied(self, pattern: str) -> tuple[Commit | None, list[str]]:
        """The commit that removed a folder's or a glob's last files (None if HEAD has them), and those."""
        if paths := [path for path in self.tree("HEAD") if covers(pattern, path)]:
            return None, paths
        for commit in self.log([_folder(pattern) or "."], "--diff-filter=D", f"-{_MOST_COMMITS}"):
            if paths := [path for path in commit.blobs if covers(pattern, path)]:
                return commit, paths
        return None, []

    def renamed_folder(self, pattern: str) -> str | None:
        """A folder or a glob that covers nothing, with the folder that most of its files moved to."""
        folder, votes = _folder(pattern), Counter[str]()
        paths = self.emptied(pattern)[1][:_FEW] if folder else []
        self.commits(paths)
        for path in paths:
            inner = path.removeprefix(folder)
            votes.update(new.removesuffix(inner) for new in self.successors(path) if new.endswith(inner))
        winners = [new for new, count in votes.most_common(1) if count * 2 >= len(paths)]
        return winners[0] + pattern.removeprefix(folder) if winners else None

    def changed_together(self, path: str) -> tuple[int, Counter[str]]:
        """How many of a file's recent commits were of ordinary size, and what else those changed."""
        recent = [commit.id for commit in self.log([path], "--no-merges", f"-{_RECENT}")]
        commits = history.log(self.repo, recent, "--no-walk", paths=NOT_KNOWLEDGE, literal=False)
        ordinary = [commit.blobs for commit in commits if len(commit.blobs) <= _LARGE_COMMIT]
        return len(ordinary), Counter(other for paths in ordinary for other in paths if other != path)


def _commit_of(created: str | None, mainline: Sequence[tuple[str, str]]) -> str | None:
    """The commit that holds the code which a writer saw at some time."""
    if not created:
        return None
    written = datetime.fromisoformat(min(created, parsing.stamp()))
    latest = parsing.stamp(written + _COMMIT_DELAY)
    return next((id for at, id in mainline if at <= latest), None)


def _is_in_code(root: str, path: str) -> bool:
    """Whether a path is neither outside the repository nor among oak's own files."""
    try:
        return bool(files.inside(root, path)) and not f"{path}/".startswith(KNOWLEDGE)
    except (OakError, ValueError):
        return False


def _folder(pattern: str) -> str:
    """A glob's leading folders that have no wildcard."""
    return re.sub(r"/?[^/]*[*?{].*", "", pattern)


def _parts(old: Source, changes: Sequence[tuple[Source | None, Source]]) -> list[str]:
    """The files that gained a deleted file's lines, if together they gained half, as for a rename."""

    def lines(source: Source | None) -> set[str]:
        return {line.strip() for line in source.lines if re.search(r"\w\w", line)} if source else set()

    wanted, extension = lines(old), posixpath.splitext(old.path)[1]
    gains = {
        after.path: (wanted & lines(after)) - lines(before)
        for before, after in changes
        if after.path.endswith(extension)
    }
    parts, left = [], set(wanted)
    for path in sorted(gains, key=lambda path: -len(gains[path])):
        # Any file may gain a few common lines, such as imports.
        if gains[path] and len(gains[path] & left) >= min(5, len(wanted) / 5):
            parts.append(path)
            left -= gains[path]
    return parts if len(left) * 2 <= len(wanted) else []


def _last_stated(changes: Iterable[RecordChange], paths: Collection[str]) -> dict[str, str]:
    """By path, the commit of the first of these changes that says that its record holds."""
    found: dict[str, str] = {}
    for change in changes:
        if change.path in paths and change.path not in found and _states(change):
            found[change.path] = change.commit.id
    return found


def _states(change: RecordChange) -> bool:
    """Whether it wrote, hand-edited, confirmed or reworded a record. Tagging it doesn't count."""
    commit = change.commit
    if change.blobs[0] is None or not commit.trailers("Oak-Id") or "confirm" in commit.actions:
        return True
    before, after = change.before, change.after
    return bool(before and after and full_text(before) != full_text(after))
