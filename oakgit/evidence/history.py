"""What git remembers of anchored files: their earlier versions, their renames and the commits to them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, lru_cache

from oakgit.code.checkout import NOT_KNOWLEDGE
from oakgit.code.languages import language_of
from oakgit.code.source import Source
from oakgit.git import history
from oakgit.git.history import Commit
from oakgit.git.repo import Repo
from oakgit.records.globs import covers

_FEW = 10
"""Up to this many files, a `git log` each is quickest, because it stops at the first commit that it finds."""
_LONGEST_CHAIN = 10
_MOST_DELETIONS = 200
_MOST_READ_AHEAD = 1000
_RECENT = 50
_SWEEPING = 30
"""A commit to more files than this says nothing of which belong together."""
_RENAMES = ("-r", "-z", "-M", "--name-status", "--diff-filter=R")
_NO_FETCH = {"GIT_NO_LAZY_FETCH": "1"}  # what a partial clone lacks stays unknown


class History:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.blob = lru_cache(maxsize=64)(self._blob)
        self._blob_ids: dict[tuple[str, str], str | None] = {}
        self._ahead: dict[str, bytes] = {}

    def _blob(self, id: str | None, path: str) -> Source | None:
        if id is None:
            return None
        found = self._ahead if id in self._ahead else history.blobs(self.repo, [id], fetch=False)
        return Source(path, found[id]) if id in found else None

    def read_ahead(self, blobs: Iterable[tuple[str | None, str]]) -> None:
        """Read many `(id, path)` with one git process, ahead of `blob`. Only source code is surely small."""
        wanted = dict.fromkeys(id for id, path in blobs if id and id not in self._ahead and language_of(path))
        if ids := list(wanted)[: _MOST_READ_AHEAD - len(self._ahead)]:
            self._ahead |= history.blobs(self.repo, ids, fetch=False)

    def expect(self, versions: Iterable[tuple[str, str]]) -> None:
        """Look up many `(commit, path)` at once, ahead of `at`."""
        wanted = [each for each in set(versions) - self._blob_ids.keys() if each[1].isprintable()]
        if wanted:
            names = "".join(f"{commit}:{path}\n" for commit, path in wanted)
            ask = ("cat-file", "--batch-check=%(objectname) %(objecttype)")
            said = self.repo.git(*ask, input=names, ok=(0, 128), env=_NO_FETCH)
            ids = [line.split()[0] if line.endswith(" blob") else None for line in said.split("\n")]
            self._blob_ids.update(zip(wanted, ids, strict=False))
            self.read_ahead((self._blob_ids.get(each), each[1]) for each in wanted)

    def at(self, commit: str, path: str) -> Source | None:
        self.expect([(commit, path)])
        return self.blob(self._blob_ids.get((commit, path)), path)

    @cached_property
    def head(self) -> str | None:
        return self.repo.head()

    def log(self, paths: Collection[str], *options: str) -> list[Commit]:
        """The current branch's commits to some files, newest first."""
        return history.log(self.repo, [self.head], *options, paths=list(paths)) if paths and self.head else []

    def written(self, paths: Collection[str]) -> dict[str, str]:
        """For each record's file, the last commit that vouched for it. Tagging or reopening it doesn't."""
        if len(paths) <= _FEW:
            found = _last([commit for path in paths for commit in self.log([path], "-1")], paths, _vouches)
            return found | _last(self.log({*paths} - found.keys()), paths, _vouches)
        return _last(self.log(paths), paths, _vouches)

    def renames(self, paths: Collection[str]) -> dict[str, list[str]]:
        """The later names of files that are gone, in order, as far as git can tell."""
        names = {path: [path] for path in paths}
        following = dict(names)
        for _ in range(_LONGEST_CHAIN):
            deletions = _last(self.log(following.keys(), "--diff-filter=D"), following.keys(), _deletes)
            moves = {id: self._moves("diff-tree", "--no-commit-id", id) for id in set(deletions.values())}
            renamed = {old: moves[id][old] for old, id in deletions.items() if old in moves[id]}
            following = {new: following[old] for old, new in renamed.items() if new not in following[old]}
            for new, chain in following.items():
                chain.append(new)
        uncommitted = self._moves("diff-index", "HEAD") if names else {}
        return {
            path: [*chain[1:], *filter(None, [uncommitted.get(chain[-1])])] for path, chain in names.items()
        }

    def _moves(self, command: str, *arguments: str) -> dict[str, str]:
        words = self.repo.git(command, *_RENAMES, *arguments, "--", ok=(0, 128), env=_NO_FETCH).split("\0")
        return dict(zip(words[1::3], words[2::3], strict=False))

    def emptied(self, pattern: str) -> Commit | None:
        """The commit that removed the last file of a folder or a glob. None if HEAD still has one."""
        listing = self.repo.git("ls-tree", "-r", "-z", "--name-only", "HEAD")
        if any(covers(pattern, path) for path in listing.split("\0")):
            return None
        folder = re.sub(r"/?[^/]*[*?{].*", "", pattern) or "."
        deletions = self.log([folder], "--diff-filter=D", f"-{_MOST_DELETIONS}")
        return next((each for each in deletions if any(covers(pattern, path) for path in each.blobs)), None)

    def companions(self, path: str) -> tuple[int, Counter[str]]:
        """How many of a file's recent commits were of ordinary size, and what else those changed."""
        changed: dict[str, list[str]] = {
            each.id: [] for each in self.log([path], "--no-merges", f"-{_RECENT}")
        }
        # `log --full-diff` can't leave out oak's own files, of which an import has thousands.
        diff = (
            "diff-tree",
            "--stdin",
            "-r",
            "-z",
            "--root",
            "--no-renames",
            "--name-only",
            "--",
            *NOT_KNOWLEDGE,
        )
        paths: list[str] = []
        for word in self.repo.git(*diff, input="".join(f"{id}\n" for id in changed)).split("\0")[:-1]:
            if word in changed:
                paths = changed[word]
            else:
                paths.append(word)
        ordinary = [paths for paths in changed.values() if len(paths) <= _SWEEPING]
        return len(ordinary), Counter(other for paths in ordinary for other in paths if other != path)

    def holds(self, commit: str) -> bool:
        """Whether the current branch still has a commit, which a rebase may have replaced."""
        return self.repo.git("merge-base", "--end-of-options", commit, "HEAD", ok=(0, 1, 128)) == commit


def _last(
    commits: list[Commit], paths: Collection[str], counts: Callable[[Commit, str], bool]
) -> dict[str, str]:
    changes = ((path, commit) for commit in reversed(commits) for path in commit.blobs if path in paths)
    return {path: commit.id for path, commit in changes if counts(commit, path)}


def _vouches(commit: Commit, path: str) -> bool:
    added = commit.blobs[path][0] is None
    return added or not commit.trailers("Oak-Id") or "confirm" in commit.actions


def _deletes(commit: Commit, path: str) -> bool:
    return commit.blobs[path][1] is None
