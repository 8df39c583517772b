"""What `git log` knows about files. These go through the git command, so they work in any repository."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from oakgit.git.repo import NO_FETCH, Repo
from oakgit.parsing import stamp

# The user's own configuration must not change what is parsed.
_PLAIN_LOG = ("log", "-z", "--no-color", "--no-show-signature", "--no-notes", "--encoding=UTF-8")
MOST_PATHSPECS = 200
_MOST_AUTHORED = 1000
_BATCH, _MOST_CACHED_BYTES = 1000, 64 << 20
_OBJECT = re.compile(rb"[0-9a-f]{40,64} (\w+) (\d+)\n")


@dataclass(frozen=True)
class Commit:
    id: str
    at: str
    """When it was authored, which a rebase keeps."""
    author: str
    message: str
    blobs: dict[str, tuple[str | None, str | None]]
    """Each changed path's blob before and after, where `log` was given paths."""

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


def log(repo: Repo, revisions: Iterable[str], *options: str, paths: Sequence[str] = ()) -> list[Commit]:
    """The commits that `revisions` select, newest first."""
    raw = ("--raw", "--no-abbrev", "--no-renames", "--root") if paths else ()
    output = repo.git_bytes(
        *("--literal-pathspecs", "-c", "log.follow=false", *_PLAIN_LOG, "--format=%H%x00%at%x00%aN%x00%B"),
        *(*raw, *options, "--ignore-missing", "--stdin", "--", *limit_pathspecs(paths)),
        input="".join(f"{revision}\n" for revision in revisions).encode(),
        seconds=600,
    )
    commits: list[Commit] = []
    words = iter(output.decode("utf-8", "replace").split("\0"))
    for word in words:
        if word.lstrip().startswith(":"):
            _, _, before, after, change = word.split()
            path = next(words)
            path = next(words) if change[0] in "RC" else path
            commits[-1].blobs[path] = (
                before if before.strip("0") else None,
                after if after.strip("0") else None,
            )
        elif word.strip():
            commits.append(Commit(word.strip(), stamp(int(next(words) or 0)), next(words), next(words), {}))
    return commits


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


def tree(repo: Repo, commit: str, *, recursive: bool = True) -> dict[str, str]:
    """The id of each file in a commit, or of each entry at its top. Empty if there is no such commit."""
    listing = repo.git("ls-tree", "-z", *(["-r"] if recursive else []), commit, ok=(0, 128))
    entries = (entry.partition("\t") for entry in listing.split("\0")[:-1])
    return {path: facts.rpartition(" ")[2] for facts, _, path in entries}


def changed_paths(repo: Repo, commits: Iterable[str], pathspecs: Sequence[str]) -> dict[str, list[str]]:
    """The files that each commit changed."""
    changed: dict[str, list[str]] = {id: [] for id in commits}
    diff = ("diff-tree", "--stdin", "-r", "-z", "--root", "--no-renames", "--name-only", "--", *pathspecs)
    paths: list[str] = []
    for word in repo.git(*diff, input="".join(f"{id}\n" for id in changed)).split("\0")[:-1]:
        if word in changed:
            paths = changed[word]
        else:
            paths.append(word)
    return changed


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
    follow = "--follow" if os.path.isfile(os.path.join(repo.root, path)) else "--no-follow"
    names = repo.git(
        *("--literal-pathspecs", "log", "--no-show-signature", "--no-merges", "--format=%aN", follow),
        *(f"--max-count={_MOST_AUTHORED}", "--ignore-missing", "HEAD", "--", path),
    )
    return Counter(names.splitlines())
