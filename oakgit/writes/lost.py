"""Writes that no branch or checkout holds any more, after a reset, an abort, a clean or a dropped branch."""

import json
import os
from contextlib import suppress
from itertools import product
from pathlib import Path

from oakgit import files
from oakgit.errors import OakError
from oakgit.git import history
from oakgit.git.repo import Repo
from oakgit.journal import journal, writes
from oakgit.journal.writes import Change, Write
from oakgit.store.store import Store
from oakgit.writes import waiting

Version = tuple[str | None, str | None]
"""A commit (None for a checkout), and a file's text there (None if it was deleted)."""


def find(store: Store) -> list[Write]:
    """The lost writes, oldest first. One that a rebase or squash carried into another commit isn't lost."""
    repo = store.repo
    if not os.path.isdir(repo.private):
        return []
    worktrees = repo.worktrees() | {repo.root: repo.head()}
    refs = repo.git(
        "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes", "refs/tags"
    ).split()
    tips = sorted({*refs, *filter(None, worktrees.values())})
    suspects = sorted([*_unreachable(repo, tips), *_vanished(repo)], key=lambda write: write.id)
    suspects = [write for write in suspects if not write.derived and any(each.id for each in write.changes)]
    return _not_held(store, suspects, _versions(repo, suspects, tips, list(worktrees))) if suspects else []


def let_go(repo: Repo, lost: list[Write]) -> None:
    """Stop listing these writes. The caller holds the lock."""
    ids = {write.id for write in lost}
    writes.settle(repo, [write for write in writes.waiting(repo) if write.id in ids], None)
    writes.amend(repo, dict.fromkeys(ids))


def prune(store: Store, before: str) -> int:
    """Drop the journal's copies of writes made before a stamp, unless they are lost, and count them."""
    with waiting.locked(store):
        path, lost = writes.log_path(store.repo), {write.id for write in find(store)}
        entries = journal.read(path)[0]
        old = {entry["id"] for entry in entries if entry.get("at", before) < before} - lost
        if old:
            kept = (entry for entry in entries if entry.get("amends", entry.get("id")) not in old)
            _checkpoint(store.repo).unlink(missing_ok=True)
            files.write_atomic(path, journal.lines(*kept), durable=True)
        return len(old)


def _checkpoint(repo: Repo) -> Path:
    return Path(repo.private, "writes-checked.json")


def _unreachable(repo: Repo, tips: list[str]) -> list[Write]:
    """The logged writes whose commits no tip leads to.

    While history only grows, what was reachable stays so, and the log is read on from a checkpoint.
    """
    log = writes.log_path(repo)
    offset, entries, old_tips = 0, [], None
    with suppress(OSError, ValueError, TypeError):
        seen, old_tips, doubtful = json.loads(_checkpoint(repo).read_bytes())
        if seen <= os.path.getsize(log) and not _beyond(repo, set(old_tips) - set(tips), tips):
            offset, entries = seen, doubtful
    news, end = journal.read(log, offset)
    by_id = {entry["id"]: entry for entry in entries}
    for entry in news:
        if "amends" not in entry:
            by_id[entry["id"]] = entry
        elif entry["commit"] is None:
            by_id.pop(entry["amends"], None)
        elif entry["amends"] in by_id:
            by_id[entry["amends"]]["commit"] = entry["commit"]
    gone = _beyond(repo, {entry["commit"] for entry in by_id.values() if entry["commit"]}, tips)
    doubtful = [entry for entry in by_id.values() if entry["commit"] is None or entry["commit"] in gone]
    if (end, tips) != (offset, old_tips):
        with suppress(OSError):  # a read-only disk only makes the next look slower
            files.write_atomic(str(_checkpoint(repo)), json.dumps([end, tips, doubtful]).encode())
    return [writes.load(entry) for entry in doubtful]


def _beyond(repo: Repo, commits: set[str], tips: list[str]) -> set[str]:
    """Those of the commits that no tip leads to, or that git has pruned."""
    if not commits:
        return set()
    lines = "".join(f"{commit}\n" for commit in commits)
    kinds = repo.git("cat-file", "--batch-check", input=lines).splitlines()
    pruned = {line.split()[0] for line in kinds if line.endswith("missing")}
    walk = repo.git(
        "rev-list", "--ignore-missing", "--stdin", input=lines + "".join(f"^{tip}\n" for tip in tips)
    )
    return pruned | (commits & set(walk.split()))


def _vanished(repo: Repo) -> list[Write]:
    """The waiting writes that have left their checkout, or whose checkout or branch has gone."""
    everything, vanished = writes.waiting(repo), []
    for root in {write.worktree for write in everything}:
        own = [write for write in everything if write.worktree == root]
        exists = os.path.exists(os.path.join(root, ".git"))
        present = waiting.present(Repo(root, repo.git_dir, repo.common_dir), own) if exists else []
        vanished += [write for write in own if write not in present]
    if queued := [write for write in everything if write.queued and write.branch and write not in vanished]:
        branches = repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()
        vanished += [write for write in queued if write.branch not in (*branches, repo.branch())]
    return vanished


def _versions(
    repo: Repo, suspects: list[Write], tips: list[str], checkouts: list[str]
) -> dict[str, list[Version]]:
    """By path, each text that the suspects' files have had since, in a commit or in a checkout."""
    versions: dict[str, list[Version]] = {path: [] for write in suspects for path in write.paths}
    # Only a commit made after the oldest of them can hold any of them.
    since = [f"^{suspects[0].base}"] if suspects[0].base else []
    commits = history.log(repo, [*tips, *since], "--full-history", paths=sorted(versions)) if tips else []
    found = [
        (commit.id, path, blob)
        for commit in commits
        for path, (_, blob) in commit.blobs.items()
        if path in versions
    ]
    contents = history.blobs(repo, (blob for *_, blob in found if blob), fetch=False)
    for commit, path, blob in found:
        if blob is None or blob in contents:
            versions[path].append((commit, blob and contents[blob].decode("utf-8", "replace")))
    for path, root in product(versions, checkouts):
        with suppress(OakError):
            if (text := waiting.on_disk(root, path)) is not None:
                versions[path].append((None, text))
    return versions


def _not_held(store: Store, suspects: list[Write], versions: dict[str, list[Version]]) -> list[Write]:
    def holders(change: Change) -> list[str | None]:
        """The commits (None is a checkout) that hold a change, or that deleted its record on purpose."""
        namesakes = store.catalog().find(change.id or "") if change.before is None else []
        if any(other.path != change.path for other in namesakes):
            return [None]  # it was renamed by hand
        if change.after is None and not versions[change.path]:
            return [None]
        return [
            commit for commit, text in versions[change.path] if text is None or waiting.holds(change, text)
        ]

    lost, moved = [], {}
    settled: dict[str, list[str | None]] = {}  # what holds a later write to a file holds the earlier ones
    for write in reversed(suspects):
        holding = {change.path: settled.get(change.path) or holders(change) for change in write.changes}
        settled |= holding
        if not all(holding.values()):
            lost.append(write)
        elif write.commit and all(commit[0] for commit in holding.values()):
            moved[write.id] = next(iter(holding.values()))[0]
    with suppress(OSError):
        writes.amend(store.repo, moved)
    return lost[::-1]
