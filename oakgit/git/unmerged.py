"""Files that other branches and worktrees have added, and that the current commit has never had."""

import os
from collections.abc import Iterator, Sequence

from oakgit.git import worktree
from oakgit.git.repo import NO_FETCH, GitError, Repo

_REGULAR = ("100644", "100755")
_RAW_LOG = ("log", "-z", "--raw", "--no-abbrev", "--no-renames", "--no-show-signature", "--full-history")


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
    newest: dict[str, tuple[str | None, str]] = {}
    added_at: dict[str, int] = {}
    for tip, time, path, is_new, blob in _changes(repo, [*tips, "^HEAD"], folders):
        newest.setdefault(path, (blob, tip))
        if is_new:
            added_at[path] = time
    found = {path: (blob, tip) for path, (blob, tip) in newest.items() if blob and path in added_at}
    if found:
        # A squashed branch never counts as merged, so its files are recognised in HEAD's own history.
        since = min(added_at[path] for path in found)
        for _, _, path, _, _ in _changes(repo, [f"--max-age={since}", "HEAD"], folders):
            found.pop(path, None)
    return found


def uncommitted(repo: Repo, folders: Sequence[str]) -> dict[str, bool]:
    """The files that differ from the checkout's commit, ignored ones too, and whether each is new."""
    try:
        codes = worktree.status(repo, folders, "--ignored")
    except GitError:  # another user's worktree, or one that is being removed
        return {}
    return {path: code in ("??", "!!") or "A" in code for path, code in codes.items()}


def _changes(
    repo: Repo, revisions: Sequence[str], folders: Sequence[str]
) -> Iterator[tuple[str, int, str, bool, str | None]]:
    """Newest first: the tip, the commit's time, the path, whether the file is new, and its blob after."""
    options = ("--root", "--date-order", "--ignore-missing", "--format=%ct %S")
    # A search must neither fetch for a partial clone nor fail because of a broken branch.
    command = ("-c", "log.follow=false", *_RAW_LOG, *options, *revisions, "--", *folders)
    output = repo.git(*command, env=NO_FETCH, ok=(0, 128))
    words, time, tip = iter(output.split("\0")), "0", ""
    for word in map(str.strip, words):
        if word.startswith(":"):
            _, mode, _, blob, change = word.split()
            yield tip, int(time), next(words), change == "A", blob if mode in _REGULAR else None
        elif word:
            time, tip = word.split(" ", 1)
