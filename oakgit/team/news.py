"""What the last pull brought."""

import re
from dataclasses import dataclass
from itertools import pairwise

from oakgit.git import refs
from oakgit.git.diffs import changed_files, fork_point
from oakgit.git.repo import Repo
from oakgit.parsing import stamp
from oakgit.store.store import Store
from oakgit.team.changes import Change, describe, versions

_REBASED = re.compile(r"\(finish\): \S+ onto ([0-9a-f]+)$")
_MERGED = re.compile(r"pull\b|merge \S+:|commit \(merge\)")


@dataclass(frozen=True)
class News:
    before: str | None = None
    """The commit before the pull. None if this branch has had no pull."""
    after: str | None = None
    at: str | None = None
    added: tuple[Change, ...] = ()
    changed: tuple[Change, ...] = ()


def news(store: Store, *, since: str | None = None) -> News:
    """The knowledge that came with this branch's last pull, merge or rebase, or else `since` a revision."""
    repo = store.repo
    pull, onto = (News(repo.resolve(since), repo.resolve("HEAD")), None) if since else _last_pull(repo)
    if not (pull.before and pull.after):
        return pull
    found = versions(repo, changed_files(repo, pull.before, pull.after, "oak", renames=True))
    # The commits that a rebase put on top are new to git, but they are one's own.
    changes = describe(repo, store.catalog(), pull.before, onto or pull.after, found)
    added = tuple(change for change in changes if change.action == "added")
    changed = tuple(change for change in changes if change.action != "added")
    return News(pull.before, pull.after, pull.at, added, changed)


def _last_pull(repo: Repo) -> tuple[News, str | None]:
    """From the branch's own reflog, where a whole rebase is one entry; and the commit that it went onto."""
    branch = repo.branch()
    moves = refs.reflog(repo, f"refs/heads/{branch}") if branch and repo.head() else []
    for (after, when, action), (before, *_) in pairwise(moves):
        onto = _REBASED.search(action)
        # A rebase onto the branch's own past only tidies it.
        if fork_point(repo, onto[1], before) != onto[1] if onto else _MERGED.match(action):
            return News(before, after, stamp(when)), onto[1] if onto else None
    return News(), None
