"""Commits that resolve a memory with an `Oak-Resolves` trailer, and those that revert them."""

import re
from dataclasses import dataclass, field

from oakgit.git import history
from oakgit.git.repo import Repo
from oakgit.records.model import Record, Transition

_HASH = "([0-9a-f]{7,64})"
_REVERTS = re.compile(rf"^\s*This reverts commit {_HASH}(?:.*, reversing\s+changes made to {_HASH})?", re.M)
_GREP = ("--regexp-ignore-case", "--fixed-strings", "--grep=Oak-Resolves:", "--grep=This reverts commit")


@dataclass(frozen=True)
class Fix:
    commit: str
    at: str
    by: str
    subject: str
    session: str | None
    resolves: list[str]
    reverts: list[str]
    folds: list[str] = field(default_factory=list)
    """The times of the transitions that were squashed into it."""

    @property
    def transition(self) -> Transition:
        return Transition(self.at, self.by, self.session, reason=self.subject, commit=self.commit)


def follow(repo: Repo, known: list[Fix], old: str | None, new: str | None) -> list[Fix]:
    """The fixes in the history of `new`, newest first, given those `known` at `old`."""
    if new is None:
        return []
    if old and known:
        if (left := history.dropped(repo, old, new)) is None:
            old, known = None, []
        else:
            known = [fix for fix in known if fix.commit not in left]
    arrived = history.log(repo, [new, f"^{old}"] if old else [new], "--topo-order", *_GREP)
    return [_fix(repo, commit) for commit in arrived] + known


def _fix(repo: Repo, commit: history.Commit) -> Fix:
    ids = [id for line in commit.trailers("Oak-Resolves") for id in line.replace(",", " ").split()]
    session = next(iter(commit.trailers("Oak-Session")), None)
    reverts = [id for named in _REVERTS.findall(commit.message) for id in _undone(repo, *named)]
    lines = {line.strip(" *") for line in commit.message.split("\n")}
    if reverts and any(f'Revert "{line}"' in lines for line in lines):
        ids = []  # a squash of a fix and its revert
    folds = commit.trailers("Oak-At")
    return Fix(commit.id, commit.at, commit.author, commit.subject, session, ids, reverts, folds)


def _undone(repo: Repo, name: str, mainline: str) -> list[str]:
    """Reverting a merge undoes all that it brought in, and `revert --reference` abbreviates the id."""
    if len(name) in (40, 64) and not mainline:
        return [name]
    return history.brought_in(repo, name, mainline) or [name]


def reverted(fixes: list[Fix]) -> dict[str, Fix]:
    """By commit, the revert that undid it. A revert that was itself reverted undoes nothing."""
    undone: dict[str, Fix] = {}
    commits = {fix.commit for fix in fixes}
    for place, fix in enumerate(fixes):
        if fix.commit not in undone:
            undone |= dict.fromkeys(fix.reverts, fix)
            # After a rebase a revert names a commit that is gone, but its subject still tells which.
            if fix.reverts and commits.isdisjoint(fix.reverts):
                copies = [old.commit for old in fixes[place:] if fix.subject == f'Revert "{old.subject}"']
                undone |= dict.fromkeys(copies[:1], fix)
    return undone


def applies(fix: Fix, record: Record, fixes: list[Fix]) -> bool:
    """Whether a fix still resolves a record whose file says that it is active."""
    reopened = record.reopened
    if reopened is None:
        return True
    if reopened.commit == fix.commit or reopened.at in fix.folds:
        return False
    # A reopening that recorded a revert ends when that revert is reverted.
    if reopened.commit in reverted(fixes) and any(
        other.commit == reopened.commit and fix.commit in other.reverts for other in fixes
    ):
        return True
    # Within one second, a fix is new unless it is the rebased copy of the one that was reopened.
    rebased = reopened.commit is not None and all(other.commit != reopened.commit for other in fixes)
    return fix.at > (reopened.at or "") or (fix.at == reopened.at and not rebased)
