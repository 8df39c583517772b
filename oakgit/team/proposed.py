"""What this clone has proposed.

A proposal copies commits, and a squash copies them again, so git can't see that the two copies of a record
have a past in common. This ledger can.
"""

import os
from dataclasses import dataclass

from oakgit.activity import journal
from oakgit.git import history
from oakgit.git.repo import Repo
from oakgit.team.settling import Sides


@dataclass(frozen=True)
class Entry:
    """One file of a proposal."""

    path: str
    branch: str
    onto: str
    """The name of the branch that it is for."""
    start: str
    """The commit that it began at."""
    versions: list[str | None]
    """The blob after each of the local commits that it carries, oldest first."""
    result: str | None
    """The blob on the proposal's branch."""
    new: bool
    """Whether the file was missing at `start`."""


def note(repo: Repo, entries: list[Entry]) -> None:
    journal.append(_ledger(repo), *map(vars, entries))


def latest(repo: Repo) -> dict[str, Entry]:
    return {entry["path"]: Entry(**entry) for entry in journal.read(_ledger(repo))[0]}


def landed(repo: Repo, entries: list[Entry], commit: str) -> set[str]:
    """The paths whose proposed version has reached a commit's history, however it was merged."""
    found = set()
    for start in {entry.start for entry in entries}:
        wanted = {entry.path: entry for entry in entries if entry.start == start}
        for each in history.log(repo, [commit, f"^{start}"], "--full-history", paths=list(wanted)):
            for path, (_, blob) in each.blobs.items():
                if path in wanted and (wanted[path].new or wanted[path].result == blob):
                    found.add(path)
    return found


def in_light_of(repo: Repo, path: str, sides: Sides) -> Sides:
    """The sides of a merge, with the base that they really have if one of them came through a proposal."""
    entry = latest(repo).get(path)
    if entry is None or not entry.versions or not landed(repo, [entry], entry.onto):
        return sides
    upstream = f"{entry.onto}:{path}"
    texts = {
        id: data.decode(errors="replace")
        for id, data in history.blobs(repo, filter(None, entry.versions)).items()
    }
    versions = [texts.get(blob or "") for blob in entry.versions]
    if repo.git_bytes("cat-file", "blob", upstream, ok=(0, 128)).decode(errors="replace") not in sides[1:]:
        return sides
    for number, version in enumerate(versions):
        # Going from a later version to an earlier one is a revert, which the proposal knew nothing of.
        if version in sides[1:] and not (sides.base and sides.base in versions[number + 1 :]):
            return sides._replace(base=version)
    return sides if sides.base else sides._replace(base=versions[-1])


def _ledger(repo: Repo) -> str:
    return os.path.join(repo.private, "proposed.jsonl")
