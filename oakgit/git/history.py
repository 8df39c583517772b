"""What `git log` knows about files. These go through the git command, so they work in any repository."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from oakgit.git.repo import NO_FETCH, Repo
from oakgit.parsing import stamp

# The user's own configuration must not change what is parsed.
_PLAIN_LOG = ("log", "-z", "--no-color", "--no-show-signature", "--no-notes", "--encoding=UTF-8")
_FIELDS = "--format=%H %at %ct %S%x00%aN%x00%B"
REGULAR_MODES = ("100644", "100755")
MOST_PATHSPECS = 200
_BATCH, _MOST_CACHED_BYTES = 1000, 64 << 20
_OBJECT = re.compile(rb"[0-9a-f]{40,64} (\w+) (\d+)\n")


class Commit(NamedTuple):
    id: str
    at: str
    """When it was authored, which a rebase keeps."""
    author: str
    message: str
    blobs: dict[str, tuple[str | None, str | None]]
    """Each changed path's blob before and after, if `log` was given paths. None if it was no regular file."""
    committed: int = 0
    """In seconds since 1970."""
    tip: str = ""
    """The revision from which `log` reached it."""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    def trailers(self, key: str) -> list[str]:
        """A squash indents the trailers that it folds in, and git then sees none; these include them."""
        return re.findall(rf"(?im)^[ \t]*{key}:[ \t]*(\S.*?)[ \t]*$", self.message)

    @property
    def actions(self) -> set[str]:
        """What oak did in this commit, such as `confirm` or `import`."""
        # Commits of oak 0.1 have no such trailer. Their verb follows `commit.prefix` and precedes the title.
        return set(self.trailers("Oak-Action") or self.subject.partition('"')[0].split())


def log(
    repo: Repo,
    revisions: Iterable[str],
    *options: str,
    paths: Sequence[str] = (),
    literal: bool = True,
    fetch: bool = True,
) -> list[Commit]:
    """The commits that `revisions` select, newest first. `paths` are pathspecs unless they are `literal`.

    Without `fetch`, this stops at what a partial clone lacks, or at a broken branch.
    """
    if not (lines := "".join(f"{revision}\n" for revision in revisions)):
        return []  # git would take HEAD
    raw = ("--raw", "--no-abbrev", "--no-renames", "--root") if paths else ()
    output = repo.git_bytes(
        *(["--literal-pathspecs"] if literal else []),
        *("-c", "log.follow=false", *_PLAIN_LOG, _FIELDS, *raw, *options),
        *("--ignore-missing", "--stdin", "--", *limit_pathspecs(paths)),
        input=os.fsencode(lines),
        seconds=600,
        env={} if fetch else NO_FETCH,
        ok=(0,) if fetch else (0, 128),
    )
    commits: list[Commit] = []
    words = iter(output.decode("utf-8", "replace").split("\0"))
    for word in filter(None, map(str.strip, words)):
        if word.startswith(":"):
            path, before, after, _ = raw_change(word, words)
            commits[-1].blobs[path] = (before, after)
        else:
            id, authored, committed, tip = word.split(" ", 3)
            at, author, message = stamp(int(authored or 0)), next(words), next(words)
            commits.append(Commit(id, at, author, message, {}, int(committed or 0), tip))
    return commits


def show(repo: Repo, commits: Iterable[str], *options: str, paths: Sequence[str] = ()) -> list[Commit]:
    """As `log`, for just these commits, in the order given."""
    return log(repo, commits, "--no-walk=unsorted", *options, paths=paths)


def raw_change(facts: str, words: Iterator[str]) -> tuple[str, str | None, str | None, str]:
    """One file of `--raw -z` output: its path, its blobs before and after, and its path before a rename."""
    old_mode, new_mode, before, after, change = facts[1:].split()
    former = next(words)
    return (
        next(words) if change[0] in "RC" else former,
        before if old_mode in REGULAR_MODES else None,
        after if new_mode in REGULAR_MODES else None,
        former,
    )


def limit_pathspecs(paths: Sequence[str]) -> list[str]:
    """Pathspecs that include `paths`. Git tries each on every file, so many become their top folders."""
    return list(paths) if len(paths) <= MOST_PATHSPECS else sorted({path.partition("/")[0] for path in paths})


def blobs(repo: Repo, names: Iterable[str], *, fetch: bool = True) -> dict[str, bytes]:
    """The contents of blobs, each named by its id or as `COMMIT:PATH`. Those that don't exist are left out.

    A partial clone may `fetch` what it lacks.
    """
    wanted = [name for name in dict.fromkeys(names) if "\n" not in name and "\0" not in name]
    if not wanted:
        return {}
    output = repo.git_bytes(
        *("cat-file", "--batch"),
        input=os.fsencode("".join(f"{name}\n" for name in wanted)),
        env={} if fetch else NO_FETCH,
        ok=(0,) if fetch else (0, 128),  # some versions of git stop at the first that they may not fetch
    )
    found, offset = {}, 0
    for name in wanted:
        if header := _OBJECT.match(output, offset):
            offset = header.end() + int(header[2])
            if header[1] == b"blob":
                found[name] = output[header.end() : offset]
        offset = output.find(b"\n", offset) + 1 or len(output)
    return found


def blob(repo: Repo, name: str, *, fetch: bool = True) -> bytes:
    """One of `blobs`. Empty if it doesn't exist."""
    return blobs(repo, [name], fetch=fetch).get(name, b"")


class Blobs:
    """`blobs` for a caller that asks for one at a time. Those that it expects are read in batches."""

    def __init__(self, repo: Repo, expected: Iterable[str | None] = (), *, fetch: bool = True) -> None:
        self._repo, self._fetch = repo, fetch
        self._expected: dict[str, None] = {}
        self._read: dict[str, bytes | None] = {}
        self._size = 0
        self.expect(expected)

    def expect(self, names: Iterable[str | None]) -> None:
        self._expected |= dict.fromkeys(name for name in names if name and name not in self._read)

    def get(self, name: str | None) -> bytes | None:
        if name and name not in self._read:
            if self._size > _MOST_CACHED_BYTES:
                self._read, self._size = {}, 0
            batch = [name, *islice(self._expected, _BATCH)]
            found = blobs(self._repo, batch, fetch=self._fetch)
            self._size += sum(map(len, found.values()))
            # Git may stop partway through a batch, so only the first name is known to be missing.
            self._read |= {name: None, **found}
            for each in batch:
                self._expected.pop(each, None)
        return self._read[name] if name else None


def ls_tree(repo: Repo, commit: str, *arguments: str, ok: tuple[int, ...] = (0,)) -> dict[str, str]:
    """By path, the `MODE TYPE ID` of each entry that `git ls-tree` lists."""
    rows = repo.git("--literal-pathspecs", "ls-tree", "-z", commit, *arguments, ok=ok).split("\0")[:-1]
    return {path: entry for entry, _, path in (row.partition("\t") for row in rows)}


def tree(repo: Repo, commit: str, *, recursive: bool = True) -> dict[str, str]:
    """The id of each file in a commit, or of each entry at its top. Empty if there is no such commit."""
    entries = ls_tree(repo, commit, *(["-r"] if recursive else []), ok=(0, 128))
    return {path: entry.rpartition(" ")[2] for path, entry in entries.items()}


def renames(repo: Repo, commit: str | None) -> dict[str, str]:
    """By old path, the files that a commit renamed or, given None, those renamed since HEAD."""
    diff = ("diff-tree", "--no-commit-id", commit) if commit else ("diff-index", "HEAD")
    options = ("-r", "-z", "-M", "--name-status", "--diff-filter=R")
    words = repo.git(diff[0], *options, *diff[1:], "--", ok=(0, 128), env=NO_FETCH).split("\0")
    return dict(zip(words[1::3], words[2::3], strict=False))


def mainline(repo: Repo) -> list[tuple[str, str]]:
    """When each first-parent commit of HEAD was committed, and its id, newest first."""
    lines = repo.git("rev-list", "--first-parent", "--timestamp", "HEAD", "--", ok=(0, 128)).splitlines()
    return [(stamp(int(time)), id) for time, id in map(str.split, lines)]


def touching(repo: Repo, revisions: Iterable[str], *pathspecs: str) -> list[str]:
    """The ids of the commits that change any of these files or folders, newest first."""
    return repo.git("rev-list", *revisions, "--", *pathspecs, seconds=600).split()


def is_ancestor(repo: Repo, commit: str, of: str = "HEAD") -> bool:
    return repo.git("merge-base", "--end-of-options", commit, of, ok=(0, 1, 128)) == commit


def dropped(repo: Repo, old: str, new: str) -> set[str] | None:
    """The commits that `old` has and `new` lacks. None if `old` itself has been pruned."""
    if not repo.git("rev-list", "--ignore-missing", "--no-walk", old):
        return None
    return set(repo.git("rev-list", old, f"^{new}").split())


def brought_in(repo: Repo, commit: str, parent: str | None) -> list[str]:
    """The full id of a commit or, given one parent of a merge, of all that the merge added to it."""
    return repo.git("rev-list", commit, f"^{parent}" if parent else "-1", "--", ok=(0, 128)).split()


def authors(repo: Repo, path: str) -> Counter[str]:
    """How many of a path's latest commits each author made, with names as `.mailmap` gives them."""
    follow = ["--follow"] if os.path.isfile(os.path.join(repo.root, path)) else []
    commits = log(repo, ["HEAD"], "--no-merges", "--max-count=1000", *follow, paths=[path])
    return Counter(commit.author for commit in commits)
