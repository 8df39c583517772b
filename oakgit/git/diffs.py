"""How two commits or two texts differ, and git's three-way merge of texts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from oakgit.git import history
from oakgit.git.repo import Repo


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


def changed_files(repo: Repo, old: str, new: str, *folders: str, renames: bool = False) -> list[ChangedFile]:
    """How two commits differ. Git fetches what a partial clone lacks."""
    listed = repo.git("diff-tree", "-r", "-z", "-M" if renames else "--no-renames", old, new, "--", *folders)
    words = iter(listed.split("\0"))
    return [ChangedFile(*history.raw_change(facts, words)) for facts in filter(None, words)]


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
    latest = history.log(repo, ["HEAD"], f"-{commits}", "--no-merges", paths=pathspecs, literal=False)
    return Counter(path for commit in latest for path in commit.blobs)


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


def merge_lines(repo: Repo, base: str | None, ours: str, theirs: str) -> tuple[str, bool]:
    """Git's merge of the texts, and whether it is free of conflict markers."""
    import tempfile

    texts = {"ours": ours, "base": base or "", "theirs": theirs}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in texts.items():
            Path(folder, name).write_bytes(text.encode())
        labels = (word for name in texts for word in ("-L", name))
        files = (str(Path(folder, name)) for name in texts)
        merged = repo.git_bytes("merge-file", "--stdout", *labels, *files, ok=tuple(range(128))).decode()
    return merged, merged.count("<<<<<<< ours") <= max(text.count("<<<<<<< ours") for text in texts.values())
