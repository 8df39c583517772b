"""What this clone has proposed.

A proposal copies commits, and a squash copies them again, so git can't see that the two copies of a record
have a past in common. This ledger can.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from oakgit.errors import OakError
from oakgit.git import history, refs
from oakgit.git.merges import merge_lines
from oakgit.git.repo import Repo
from oakgit.journal import journal
from oakgit.store.record_history import record_changes
from oakgit.team.merge.three_way import Sides, align


@dataclass(frozen=True)
class Entry:
    """One file, as one `oak propose` carried it."""

    path: str
    branch: str
    onto: str
    """The name of the branch that it is for."""
    start: str
    """Where that branch stood."""
    versions: list[str | None]
    """The blob after each of the local commits that it carries, oldest first."""
    before: str | None
    """The blob on the proposal's branch, before and after."""
    after: str | None


def note(repo: Repo, added: list[Entry]) -> None:
    journal.append(_ledger(repo), *map(vars, added))


def entries(repo: Repo) -> list[Entry]:
    """Oldest first."""
    return [Entry(**entry) for entry in journal.read(_ledger(repo))[0]]


def landed(repo: Repo, among: list[Entry], revision: str) -> set[str]:
    """The paths of those whose change has reached a revision's history, however it was merged."""
    since: dict[tuple[str, str], list[str | None]] = {}
    for start in {entry.start for entry in among}:
        paths = [entry.path for entry in among if entry.start == start]
        for change in record_changes(repo, [revision, f"^{start}"], "--full-history", paths=paths):
            since.setdefault((start, change.path), []).append(change.blobs[1])
    return {entry.path for entry in among if _is_in(repo, entry, since.get((entry.start, entry.path), []))}


def _is_in(repo: Repo, entry: Entry, blobs: list[str | None]) -> bool:
    """Whether any of these versions of the file has the change, as proposed or as a reviewer left it."""
    if not blobs:
        return False
    if entry.before is None or entry.after in blobs:
        return True
    reviewed = f"refs/remotes/{entry.onto.partition('/')[0]}/{entry.branch}:{entry.path}"
    last_seen = refs.lookup(repo, reviewed)
    if last_seen in blobs and last_seen != entry.before:
        return True
    before, after, *texts = _texts(repo, [entry.before, entry.after, *blobs])
    for text in filter(None, texts):
        with suppress(OakError):
            if (
                after
                and merge_lines(repo, *align(repo, entry.path, Sides(before, text, after))[0])[0] == text
            ):
                return True
    return False


def accepted_versions(repo: Repo, path: str) -> list[str | None]:
    """Each text that local commits gave a file, as far as the remote has accepted them through a proposal."""
    own = [entry for entry in entries(repo) if entry.path == path]
    for entry in reversed(own):
        if landed(repo, [entry], entry.onto):
            return _texts(repo, entry.versions)
    return []


def in_light_of(repo: Repo, path: str, sides: Sides) -> Sides:
    """The sides of a merge, with the base that they really have if one of them came through a proposal."""
    if not (versions := accepted_versions(repo, path)):
        return sides
    onto = [entry.onto for entry in entries(repo) if entry.path == path][-1]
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


def _ledger(repo: Repo) -> str:
    return os.path.join(repo.private, "proposed.jsonl")
