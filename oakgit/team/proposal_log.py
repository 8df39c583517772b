"""A log of the files that `oak propose` has put on branches.

A proposal copies commits, and a squash copies them again, so git can't see that the two copies of a record
share a history. This log supplies the missing merge base.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from oakgit.errors import OakError
from oakgit.git import history
from oakgit.git.diffs import merge_lines
from oakgit.git.repo import Repo
from oakgit.journal import journal
from oakgit.store.record_history import record_changes
from oakgit.team.three_way import Sides, align


@dataclass(frozen=True)
class ProposedFile:
    """One file of one `oak propose`."""

    path: str
    branch: str
    onto: str
    """The name of the branch that it is for."""
    start: str
    """That branch's commit at the time."""
    versions: list[str | None]
    """The file's blob after each proposed local commit, oldest first."""
    before: str | None
    """The blob on the proposal's branch, before and after."""
    after: str | None


def append(repo: Repo, added: list[ProposedFile]) -> None:
    journal.append(_path(repo), *map(vars, added))


def entries(repo: Repo) -> list[ProposedFile]:
    """Oldest first."""
    return [ProposedFile(**entry) for entry in journal.read(_path(repo))[0]]


def merged_paths(repo: Repo, proposed: list[ProposedFile], revision: str) -> set[str]:
    """The paths of the entries whose change is in a revision's history, by a merge, rebase or squash."""
    since: dict[tuple[str, str], list[str | None]] = {}
    for start in {entry.start for entry in proposed}:
        paths = [entry.path for entry in proposed if entry.start == start]
        for change in record_changes(repo, [revision, f"^{start}"], "--full-history", paths=paths):
            since.setdefault((start, change.path), []).append(change.blobs[1])
    return {
        entry.path for entry in proposed if _has_change(repo, entry, since.get((entry.start, entry.path), []))
    }


def _has_change(repo: Repo, entry: ProposedFile, blobs: list[str | None]) -> bool:
    """Whether any of these versions of the file has the change, as proposed or as a reviewer left it."""
    if not blobs or entry.before is None or entry.after in blobs:
        return bool(blobs)
    reviewed = f"refs/remotes/{entry.onto.partition('/')[0]}/{entry.branch}:{entry.path}"
    last_seen = repo.lookup(reviewed)
    if last_seen in blobs and last_seen != entry.before:
        return True
    before, after, *texts = _texts(repo, [entry.before, entry.after, *blobs])
    if not after:
        return False
    for text in filter(None, texts):
        with suppress(OakError):
            sides, _ = align(repo, entry.path, Sides(before, text, after))
            if merge_lines(repo, *sides)[0] == text:
                return True
    return False


def accepted(repo: Repo, path: str) -> tuple[str, list[str | None]]:
    """The latest merged proposal of a file: its target branch, and the text after each local commit."""
    for entry in reversed(entries(repo)):
        if entry.path == path and merged_paths(repo, [entry], entry.onto):
            return entry.onto, _texts(repo, entry.versions)
    return "", []


def with_true_base(repo: Repo, path: str, sides: Sides) -> Sides:
    """Correct the base of a merge if one side came through a proposal."""
    onto, versions = accepted(repo, path)
    if not versions:
        return sides
    upstream = history.blob(repo, f"{onto}:{path}").decode(errors="replace")
    if upstream not in (sides.ours, sides.theirs):
        return sides
    local = sides.theirs if upstream == sides.ours else sides.ours
    # A rebase replays each proposed step, which the remote has already. Any other step back is a revert.
    is_proposed = local in versions and (
        not sides.base or sides.base not in versions or (sides.base, local) in pairwise(versions)
    )
    if is_proposed or local == versions[-1]:
        return sides._replace(base=local)
    return sides if sides.base else sides._replace(base=versions[-1])


def _texts(repo: Repo, blobs: list[str | None]) -> list[str | None]:
    contents = history.blobs(repo, filter(None, blobs))
    return [contents[blob].decode(errors="replace") if blob in contents else None for blob in blobs]


def _path(repo: Repo) -> str:
    return os.path.join(repo.private, "proposed.jsonl")
