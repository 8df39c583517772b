"""Branches, tags and stashes, and which commits they lead to."""

import re
from collections.abc import Iterable
from itertools import pairwise, takewhile
from typing import NamedTuple

from oakgit.git.repo import NO_HOOKS, Repo


def tips(repo: Repo) -> list[str]:
    """What each branch, remote branch and tag points at."""
    return repo.git(
        "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes", "refs/tags"
    ).split()


def branches(repo: Repo, *, remote: bool = False) -> list[str]:
    """The short names of the local branches, and perhaps of the `remote` ones too."""
    places = ("refs/heads", "refs/remotes") if remote else ("refs/heads",)
    return repo.git("for-each-ref", "--format=%(refname:lstrip=2)", *places).split()


def stashes(repo: Repo) -> list[str]:
    """Each stash, and the third parent that holds its untracked files if it has any."""
    entries = repo.git("rev-list", "--ignore-missing", "--walk-reflogs", "refs/stash", "--").split()
    return [revision for entry in entries for revision in (entry, f"{entry}^3")]


def unreachable(repo: Repo, commits: set[str], tips: Iterable[str]) -> set[str]:
    """The `commits` that aren't reachable from any of `tips`, or that git has pruned."""
    if not commits:
        return set()
    lines = "".join(f"{commit}\n" for commit in commits)
    kinds = repo.git("cat-file", "--batch-check", input=lines).splitlines()
    pruned = {line.split()[0] for line in kinds if line.endswith("missing")}
    excluded = "".join(f"^{tip}\n" for tip in tips)
    walk = repo.git("rev-list", "--ignore-missing", "--stdin", input=lines + excluded)
    return pruned | (commits & set(walk.split()))


def with_descendants(repo: Repo, commit: str) -> list[str]:
    """A commit and those built on it, including any that only a reflog still knows."""
    built_on = repo.git("rev-list", "--reflog", "--ancestry-path", f"^{commit}", "--", ok=(0, 128))
    return [commit, *built_on.split()]


class Move(NamedTuple):
    """An entry of a reflog."""

    commit: str
    at: int
    action: str


def reflog(repo: Repo, ref: str, *options: str) -> list[Move]:
    """Each commit that a ref has been at, newest first."""
    log = ("log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", *options)
    rows = (line.split(" ", 2) for line in repo.git(*log, "--ignore-missing", ref, "--").split("\n") if line)
    return [Move(commit, int(when.rpartition("{")[2].rstrip("}")), action) for commit, when, action in rows]


def made_here(repo: Repo) -> set[str]:
    """The commits that this checkout made, as far as its reflog goes, unlike those that it fetched."""
    made = r"^commit|^cherry-pick|\((pick|continue|reword|edit|squash|fixup)\):"
    return {move.commit for move in reflog(repo, "HEAD") if re.search(made, move.action)}


def before_amending(repo: Repo, most: int) -> dict[str, str]:
    """For each commit that `--amend` made in the last moves of HEAD, the commit as it was first."""
    first: dict[str, str] = {}
    for old, new in pairwise(reversed(reflog(repo, "HEAD", f"--max-count={most}"))):
        if new.action.startswith("commit (amend)"):
            first[new.commit] = first.get(old.commit, old.commit)
    return first


def unpushed(repo: Repo, *options: str) -> list[str]:
    """The commits of this branch that no remote is known to have, newest first."""
    return repo.git("rev-list", "--ignore-missing", *options, "HEAD", "--not", "--remotes", "--").split()


def has_remote(repo: Repo) -> bool:
    return bool(repo.git("remote"))


def unpushed_since_merge(repo: Repo, most: int) -> list[str]:
    """The latest unpushed commits, as far back as each has one parent."""
    line = unpushed(repo, "--first-parent", f"--max-count={most}")
    merges = set(unpushed(repo, "--first-parent", "--merges", "--max-count=1"))
    return list(takewhile(lambda commit: commit not in merges, line))


def move_head(repo: Repo, new: str, old: str, reason: str) -> None:
    """Move the current branch, unless it is no longer at `old`."""
    repo.git(*NO_HOOKS, "update-ref", "-m", reason, "HEAD", new, old)


def is_branch_name(repo: Repo, name: str) -> bool:
    return repo.git("check-ref-format", "--branch", name, ok=(0, 128)) == name


def set_branch(repo: Repo, name: str, commit: str, *, force: bool) -> None:
    repo.git("branch", "--no-track", *(["--force"] if force else []), name, commit)


def default_base(repo: Repo) -> str | None:
    """The branch that pull requests go to, as far as this clone knows."""
    usual = ("origin/main", "origin/master", "main", "master")
    present = branches(repo, remote=True)
    return repo.default_branch() or next((name for name in usual if name in present), None)
