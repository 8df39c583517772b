"""Questions about the working tree and git's index. None of them changes anything."""

import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from oakgit.git.history import limit_pathspecs
from oakgit.git.repo import Repo, index_in_hook

LIST_INDEX = ("--literal-pathspecs", "ls-files", "-v", "--stage", "-z", "--")
_PLAIN_GREP = ("--no-color", "--no-column", "--no-recurse-submodules")  # whatever is configured
_GREPPED = re.compile(r"([^\0]+)\0(\d+)\0(.*)\n?")


class Line(NamedTuple):
    path: str
    number: int
    text: str


class IndexEntry(NamedTuple):
    tag: str
    """`H` for an ordinary entry, as `git ls-files -v` gives it."""
    mode: str
    blob: str
    stage: str
    path: str


class Tracked(NamedTuple):
    blobs: dict[str, str]
    """Git's id of each file in the index."""
    absent: set[str]
    """Submodules, and files that a sparse checkout leaves out."""


def index_entries(listing: str) -> list[IndexEntry]:
    """Parse the output of `LIST_INDEX`."""
    return list(map(IndexEntry._make, re.findall(r"(\S) (\d+) (\w+) (\d)\t([^\0]+)\0", listing)))


def listed(repo: Repo, pathspecs: Sequence[str], *, untracked: bool, skip: Sequence[str] = ()) -> list[str]:
    """The files that git tracks and, with `untracked`, those it would track outside the `skip` folders."""
    options = ["--others", "--exclude-standard", *(f"--exclude=/{folder}" for folder in skip)]
    output = repo.git("ls-files", "-z", "--cached", *(options if untracked else ()), "--", *pathspecs)
    return list(dict.fromkeys(_entries(output)))


def tracked(repo: Repo, pathspecs: Sequence[str]) -> Tracked:
    found = Tracked({}, set())
    for entry in _entries(repo.git("ls-files", "-z", "-t", "--stage", "--", *pathspecs)):
        facts, _, path = entry.partition("\t")
        flag, mode, found.blobs[path], _ = facts.split()
        if flag == "S" or mode == "160000":
            found.absent.add(path)
    return found


def status(repo: Repo, paths: Sequence[str], *options: str, literal: bool = False) -> dict[str, str]:
    """The two-letter code of each file that differs from HEAD, untracked ones included."""
    command = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", *options, "--", *paths)
    output = repo.git(*(["--literal-pathspecs"] if literal else []), *command)
    return {entry[3:]: entry[:2] for entry in _entries(output)}


def changed(repo: Repo, paths: Sequence[str]) -> dict[str, str]:
    """The `status` of each of these files that differs from HEAD; `!!` is ignored."""
    codes = status(repo, limit_pathspecs(paths), "--ignored", literal=True) if paths else {}
    wanted = set(paths)
    return {path: code for path, code in codes.items() if path in wanted}


def hidden_changes(repo: Repo, paths: Sequence[str]) -> list[str]:
    """Of files that `status` doesn't list, those that differ all the same, as with assume-unchanged."""
    listing = repo.git(*LIST_INDEX, *limit_pathspecs(paths)) if paths else ""
    entries, found = {entry.path: entry for entry in index_entries(listing)}, []
    for path in paths:
        entry = entries.get(path)
        if entry and entry.tag == "H":
            continue
        exists = os.path.isfile(os.path.join(repo.root, path))
        if (entry and entry.blob) != (repo.git("hash-object", "--", path) if exists else None):
            found.append(path)
    return found


def uncommitted(repo: Repo, pathspecs: Sequence[str]) -> list[str]:
    return list(status(repo, pathspecs, "--ignore-submodules"))


def is_clean(repo: Repo, folder: str) -> bool:
    """Whether a folder holds what HEAD has and nothing else, not even an ignored file."""
    return not status(repo, [folder], "--ignored")


def changed_since(repo: Repo, commit: str, pathspecs: Sequence[str] = (), *options: str) -> list[str]:
    """The tracked files that differ from a commit. Empty if there is no such commit."""
    return _entries(repo.git("diff", "--name-only", "-z", *options, commit, "--", *pathspecs, ok=(0, 128)))


def has_staged(repo: Repo, pathspecs: Sequence[str]) -> bool:
    """Whether the next commit, or in a hook the one being made, changes any of these files."""
    return bool(repo.git("diff", "--cached", "--name-only", "--", *pathspecs, env=index_in_hook()))


def untracked(repo: Repo, pathspecs: Sequence[str]) -> list[str]:
    """Ignored files are included."""
    return _entries(repo.git("ls-files", "-z", "--others", "--", *pathspecs))


def staged(repo: Repo) -> list[str]:
    """The files that differ between the index and HEAD."""
    return repo.git("diff", "--cached", "--name-only", "--no-renames", "-z").split("\0")[:-1]


def staged_versions(repo: Repo, folder: str, suffix: str) -> dict[str, bytes]:
    """The staged contents of each file that differs in the working tree. Empty if it isn't in the index."""
    env = index_in_hook()
    listed = repo.git("ls-files", "-z", "--modified", "--others", "--", folder, env=env).split("\0")
    paths = sorted({path for path in listed if path.lower().endswith(suffix)})
    return {
        path: repo.git_bytes("cat-file", "--filters", f":0:{path}", ok=(0, 128), env=env) for path in paths
    }


def ignores_folder(repo: Repo, folder: str) -> bool:
    """Whether git ignores whatever is put in a folder."""
    samples = [f"{folder}/any/file", f"{folder}/any/file.md"]  # some rules list the kinds that they allow
    return repo.git("check-ignore", "--no-index", "--", *samples, ok=(0, 1, 128)).split("\n") == samples


def conflicts(repo: Repo, *paths: str) -> dict[str, dict[str, str]]:
    """By path, the blobs of each conflicted file: stage 1 is the base, 2 ours and 3 theirs."""
    stages: dict[str, dict[str, str]] = {}
    listing = repo.git("--literal-pathspecs", "ls-files", "-v", "--unmerged", "-z", "--", *paths)
    for entry in index_entries(listing):
        stages.setdefault(entry.path, {})[entry.stage] = entry.blob
    return stages


def ignored(repo: Repo, paths: Collection[str]) -> set[str]:
    # Git gives up at a path inside a submodule, having answered for those before it.
    listing = "".join(f"./{path}\0" for path in paths)
    output = repo.git("check-ignore", "-z", "--stdin", input=listing, ok=(0, 1, 128)) if paths else ""
    return {path.removeprefix("./") for path in _entries(output)}


def grep(repo: Repo, words: Collection[str], pathspecs: Sequence[str]) -> list[Line]:
    """The lines of text files that hold any of these whole words."""
    search = ("grep", "-znIwF", "--untracked", *_PLAIN_GREP, "-f", "-", "--", *pathspecs)
    output = repo.git(*search, input="\n".join(words), ok=(0, 1)) if words else ""
    return [Line(path, int(number), text) for path, number, text in _GREPPED.findall(output)]


def containing(repo: Repo, words: Collection[str], pathspecs: Sequence[str]) -> list[str]:
    """The text files that contain any of these. For many words, this is far quicker than `grep`."""
    search = ("grep", "-zlIF", "--untracked", *_PLAIN_GREP, "-f", "-", "--", *pathspecs)
    return _entries(repo.git(*search, input="\n".join(words), ok=(0, 1))) if words else []


def _entries(output: str) -> list[str]:
    return output.split("\0")[:-1]
