"""How two commits differ, and where two branches parted."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from oakgit.git.repo import Repo

_REGULAR = ("100644", "100755")


@dataclass(frozen=True)
class ChangedFile:
    path: str
    before: str | None
    """The blob, or None where there was no regular file."""
    after: str | None
    former_path: str
    """Differs from `path` if it was renamed."""


class MergedRename(NamedTuple):
    """A file that a merge made from one side's file of that name, and the other's of another name."""

    commit: str
    path: str
    before: str
    """The blob on the side that had this name."""
    after: str
    other_path: str
    other_blob: str


class LineChange(NamedTuple):
    numbers: range
    """In the new text. For a removal, the line before it."""
    lines: list[str]
    """Those that were removed or added."""


def fork_point(repo: Repo, one: str, other: str) -> str | None:
    return repo.git("merge-base", one, other, ok=(0, 1)) or None


def changed_files(
    repo: Repo, old: str | None, new: str, *folders: str, renames: bool = False
) -> list[ChangedFile]:
    """How two commits differ; with no `old`, all that `new` has. Git fetches what a partial clone lacks."""
    old = old or repo.git("hash-object", "-t", "tree", "--stdin", input="")
    listed = repo.git("diff-tree", "-r", "-z", "-M" if renames else "--no-renames", old, new, "--", *folders)
    found, words = [], iter(listed.split("\0"))
    for facts in filter(None, words):
        old_mode, new_mode, before, after, change = facts[1:].split()
        former = next(words)
        path = next(words) if change.startswith("R") else former
        old_blob = before if old_mode in _REGULAR else None
        found.append(ChangedFile(path, old_blob, after if new_mode in _REGULAR else None, former))
    return found


def merged_renames(repo: Repo, folder: str, *options: str) -> Iterator[MergedRename]:
    """The renames in a folder that this branch's merge commits followed."""
    log = ("log", *options, "--merges", "--no-show-signature", "--format=%H", "--full-history")
    combined = ("-c", "--combined-all-paths", "--find-renames", "--raw", "--no-abbrev")
    commit = ""
    for line in filter(None, repo.git(*log, *combined, "HEAD", "--", folder).split("\n")):
        facts, *paths = line.split("\t")
        if not paths:
            commit = facts
        elif facts.endswith((" MR", " RM")):
            *blobs, after, changes = facts.split()[-4:]
            other = changes.index("R")
            yield MergedRename(commit, paths[-1], blobs[1 - other], after, paths[other], blobs[other])


def change_counts(repo: Repo, commits: int, *pathspecs: str) -> Counter[str]:
    """How many of the latest commits that match `pathspecs` changed each file."""
    if not repo.head():
        return Counter()
    options = ("--no-merges", "--no-renames", "--no-show-signature", "--name-only", "--format=", "-z")
    return Counter(repo.git("log", f"-{commits}", *options, "HEAD", "--", *pathspecs).split("\0")[:-1])


def line_changes(old: bytes, new: bytes) -> list[LineChange]:
    """Each run of changed lines between two texts."""
    import pygit2

    return [
        LineChange(
            range(max(hunk.new_start, 1), hunk.new_start + max(hunk.new_lines, 1)),
            [line.raw_content.decode(errors="replace") for line in hunk.lines],
        )
        for hunk in pygit2.Patch.create_from(old, new, context_lines=0).hunks
    ]
