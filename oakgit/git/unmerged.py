"""Files that other branches and worktrees have added, and that the current commit has never had."""

import os
from collections.abc import Sequence

from oakgit.git import history, worktree
from oakgit.git.repo import GitError, Repo


def siblings(repo: Repo) -> dict[str, Repo]:
    """The other checkouts that exist, by the revision that names each one's HEAD.

    This reads gitrepository-layout(5) itself, because every search asks.
    """
    linked = os.path.join(repo.common_dir, "worktrees")
    if not os.path.isdir(linked):
        return {}
    roots = {"main-worktree/HEAD": os.path.dirname(repo.common_dir)}
    for name in sorted(os.listdir(linked)):
        if os.path.isfile(pointer := os.path.join(linked, name, "gitdir")):
            with open(pointer, "rb") as file:
                dot_git = os.path.join(linked, name, os.fsdecode(file.read()).rstrip("\r\n"))
            roots[f"worktrees/{name}/HEAD"] = os.path.dirname(dot_git)
    found = {name: Repo.find(root) for name, root in roots.items() if os.path.exists(f"{root}/.git")}
    return {
        name: other
        for name, other in found.items()
        if other.common_dir == repo.common_dir and other.root != repo.root
    }


def added(repo: Repo, tips: Sequence[str], folders: Sequence[str]) -> dict[str, tuple[str, str]]:
    """By path, the newest blob of each file that was added on the way to `tips`, and the tip that has it."""

    def log(revision: str, *options: str) -> list[history.Commit]:
        # A search must neither fetch for a partial clone nor fail because of a broken branch.
        order = ("--full-history", "--date-order", "--ignore-missing")
        return history.log(repo, [revision], *order, *options, paths=folders, fetch=False)

    newest: dict[str, tuple[str | None, str]] = {}
    added_at: dict[str, int] = {}
    for commit in log("^HEAD", *tips):
        for path, (before, after) in commit.blobs.items():
            newest.setdefault(path, (after, commit.tip))
            if before is None:
                added_at[path] = commit.committed
    found = {path: (blob, tip) for path, (blob, tip) in newest.items() if blob and path in added_at}
    if not found:
        return {}
    # A squashed branch never counts as merged, so its files are recognised in HEAD's own history.
    since = min(added_at[path] for path in found)
    merged = {path for commit in log("HEAD", f"--max-age={since}") for path in commit.blobs}
    return {path: place for path, place in found.items() if path not in merged}


def uncommitted(repo: Repo, folders: Sequence[str]) -> dict[str, bool]:
    """The files that differ from the checkout's commit, ignored ones too, and whether each is new."""
    try:
        codes = worktree.status(repo, folders, "--ignored")
    except GitError:  # another user's worktree, or one that is being removed
        return {}
    return {path: code in ("??", "!!") or "A" in code for path, code in codes.items()}
