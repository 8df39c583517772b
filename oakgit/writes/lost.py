"""Finding where writes are after a reset, abort, clean, stash or deleted branch, and which are lost."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from oakgit import files
from oakgit.errors import OakError
from oakgit.git import commits, history, refs
from oakgit.git.repo import Repo
from oakgit.journal import journal, writes
from oakgit.journal.writes import WaitsFor, Write, WrittenFile
from oakgit.store.record_history import record_changes
from oakgit.store.store import Store
from oakgit.writes import messages, waiting
from oakgit.writes.waiting import Waiting

_Versions = dict[str, list[tuple[str, str | None]]]
"""By path, each commit that changed the file, with its text there or None if it was deleted."""


@dataclass
class Survey:
    """The writes that aren't where the journal last saw them, oldest first."""

    lost: list[Write] = field(default_factory=list)
    stashed: list[Write] = field(default_factory=list)
    uncommitted: list[Write] = field(default_factory=list)
    """Those that only this checkout's files hold, as after `git reset HEAD~` or `git stash pop`."""
    committed: dict[str, str] = field(default_factory=dict)
    """By write, the commit that a rebase, a squash or the user has put it in."""


def find(store: Store) -> list[Write]:
    """The lost writes, oldest first."""
    return survey(store).lost


def survey(store: Store) -> Survey:
    repo, found = store.repo, Survey()
    if not os.path.isdir(repo.private):
        return found
    worktrees = repo.worktrees() | {repo.root: repo.head()}
    tips = sorted({*refs.tips(repo), *filter(None, worktrees.values())})
    logged = {write.id: write for write in _unreachable(repo, tips)}
    suspects = logged | {write.id: write for write in _missing(repo)}
    records = [write for _, write in sorted(suspects.items()) if any(each.id for each in write.changes)]
    if not (ordered := [write for write in records if not write.derived]):
        return found
    by_path: dict[str, list[tuple[str, WrittenFile]]] = {}
    for write in ordered:
        for change in write.changes:
            by_path.setdefault(change.path, []).append((write.id, change))
    # Only a commit made after the oldest write can hold any of them.
    newer = [*tips, f"^{ordered[0].base}"] if tips and ordered[0].base else tips
    in_commits = _versions(repo, sorted(by_path), newer, "--full-history")
    in_stashes = _versions(repo, sorted(by_path), refs.stashes(repo), "--no-walk", "--diff-merges=1")
    for write in ordered:
        # A version of a file that has a later change counts as having the earlier ones too.
        changes = [[change for id, change in by_path[path] if id >= write.id] for path in write.paths]
        if commit := _commit_with(changes, in_commits):
            found.committed[write.id] = commit
        elif checkout := _checkout_with(store, changes, [repo.root, *worktrees]):
            found.uncommitted += [write] if checkout == repo.root else []
        elif _commit_with(changes, in_stashes):
            found.stashed.append(write)
        elif not _left_out_in_review(repo, write, tips):
            found.lost.append(write)
    codes = waiting.dirty(repo, [path for write in found.uncommitted for path in write.paths])
    found.uncommitted = [write for write in found.uncommitted if codes.keys() & write.paths]
    with suppress(OSError):  # this only makes the next survey faster
        writes.update_commits(repo, {id: commit for id, commit in found.committed.items() if id in logged})
    return found


def reconcile(store: Store) -> Survey:
    """Update the list of waiting writes from a survey. The caller holds the lock."""
    repo, found = store.repo, survey(store)
    for write in writes.waiting(repo):
        if write.id in found.committed and not write.queued:
            writes.move_to_log(repo, [write], found.committed[write.id])
    for write in found.uncommitted:
        wait_again(repo, write)
    return found


def wait_again(repo: Repo, write: Write, *, queued: bool = False) -> None:
    """Make a write wait for the user's next commit. They undid its commit, so oak doesn't make another."""
    write = replace(write, worktree=repo.root, checkout=writes.checkout(repo), branch=repo.branch())
    write = replace(write, commit=None, waits_for=WaitsFor.NEXT_COMMIT)
    writes.save_waiting(repo, write)
    writes.set_queued(repo, write, queued=queued)
    writes.update_commits(repo, {write.id: None})


def dismiss(repo: Repo, lost: list[Write]) -> None:
    """Stop listing these writes. The caller holds the lock."""
    ids = {write.id for write in lost}
    writes.move_to_log(repo, [write for write in writes.waiting(repo) if write.id in ids], None)
    writes.update_commits(repo, dict.fromkeys(ids))


def prune(store: Store, before: str) -> int:
    """Drop the journal's copies of writes made before a time, unless they are lost. Returns how many."""
    with waiting.locked(store):
        found = reconcile(store)
        path, needed = writes.log_path(store.repo), {write.id for write in (*found.lost, *found.stashed)}
        entries = journal.read(path)[0]
        old = {entry["id"] for entry in entries if entry.get("at", before) < before} - needed
        if old:
            kept = (entry for entry in entries if entry.get("amends", entry.get("id")) not in old)
            _checkpoint(store.repo).unlink(missing_ok=True)
            files.write_atomic(path, journal.lines(*kept), durable=True)
        return len(old)


def _checkpoint(repo: Repo) -> Path:
    return Path(repo.private, "writes-checked.json")


def _unreachable(repo: Repo, tips: list[str]) -> list[Write]:
    """The logged writes whose commits aren't reachable from any of `tips`.

    If history has only grown since the last call, the log is read from a checkpoint.
    """
    log = writes.log_path(repo)
    offset, entries, old_tips = 0, [], None
    with suppress(OSError, ValueError, TypeError):
        seen, old_tips, unreached = json.loads(_checkpoint(repo).read_bytes())
        if seen <= os.path.getsize(log) and not refs.unreachable(repo, set(old_tips) - set(tips), tips):
            offset, entries = seen, unreached
    appended, end = journal.read(log, offset)
    by_id = {entry["id"]: entry for entry in entries}
    for entry in appended:
        if "amends" not in entry:
            by_id[entry["id"]] = entry
        elif entry["commit"] is None:
            by_id.pop(entry["amends"], None)
        elif entry["amends"] in by_id:
            by_id[entry["amends"]]["commit"] = entry["commit"]
    gone = refs.unreachable(repo, {entry["commit"] for entry in by_id.values() if entry["commit"]}, tips)
    unreached = [entry for entry in by_id.values() if entry["commit"] is None or entry["commit"] in gone]
    if (end, tips) != (offset, old_tips):
        with suppress(OSError):  # a read-only disk only makes the next call slower
            files.write_atomic(str(_checkpoint(repo)), json.dumps([end, tips, unreached]).encode())
    return [writes.load(entry) for entry in unreached]


def _missing(repo: Repo) -> list[Write]:
    """The waiting writes that are no longer in their files, or whose checkout or branch was deleted."""
    everything, missing = writes.waiting(repo), []
    for root in {write.worktree for write in everything}:
        checkout = Repo(root, repo.git_dir, repo.common_dir)
        own = Waiting(checkout, [write for write in everything if write.worktree == root])
        gone = own.missing if os.path.exists(os.path.join(root, ".git")) else own.all
        # While pre-commit runs, the unstaged changes are in a patch of its own.
        if gone and not commits.another_command(checkout):
            missing += gone
    if queued := [write for write in everything if write.queued and write.branch and write not in missing]:
        branches = (*refs.branches(repo), repo.branch())
        missing += [write for write in queued if write.branch not in branches]
    return missing


def _versions(repo: Repo, paths: list[str], revisions: list[str], *options: str) -> _Versions:
    versions: _Versions = {path: [] for path in paths}
    for change in record_changes(repo, revisions, *options, paths=paths, fetch=False):
        if change.path in versions and (change.blobs[1] is None or change.new_data is not None):
            text = None if change.new_data is None else change.new_data.decode("utf-8", "replace")
            versions[change.path].append((change.commit.id, text))
    return versions


def _commit_with(files: list[list[WrittenFile]], versions: _Versions) -> str | None:
    """A commit that holds one of the changes to each file, or that deleted the record on purpose."""

    def holder(changes: list[WrittenFile]) -> str | None:
        for commit, text in versions[changes[0].path]:
            if text is None or any(waiting.holds(change, text) for change in changes):
                return commit
        return None

    holders = list(map(holder, files))
    return holders[0] if all(holders) else None


def _checkout_with(store: Store, files: list[list[WrittenFile]], checkouts: list[str]) -> str | None:
    """The first checkout that holds one of the changes to each file."""

    def held(root: str, changes: list[WrittenFile]) -> bool:
        first = changes[0]
        with suppress(OakError):
            text = waiting.on_disk(root, first.path)
            if text is not None or root == store.repo.root:
                if any(waiting.holds(change, text) for change in changes):
                    return True
                renamed = first.before is None and store.catalog().find(first.id or "")
                return any(other.path != first.path for other in renamed or ())
        return False

    return next((root for root in checkouts if all(held(root, changes) for changes in files)), None)


def _left_out_in_review(repo: Repo, write: Write, tips: list[str]) -> bool:
    """Whether the write's branch was merged without it. A squash leaves no commit that shows the removal."""
    if not (write.commit and write.base):
        return False
    if not (since := history.log(repo, [*tips, f"^{write.base}"], f"--since={write.at}", paths=["."])):
        return False
    if any(
        all(messages.escape_directives(line) in each.message for line in write.trailers) for each in since
    ):
        return True  # the squash has the write's message, but not its change
    branch = history.show(repo, refs.with_descendants(repo, write.commit), paths=["."])
    files = {(path, blob) for commit in branch for path, (_, blob) in commit.blobs.items()}
    if files.issuperset((path, None) for path in write.paths) and write.changes[0].after is not None:
        return True  # a later commit of the branch deleted the record
    # If a fetched commit has files from the write's branch, that branch was pushed and merged.
    merged = {
        each.id for each in since for path, (_, new) in each.blobs.items() if new and (path, new) in files
    }
    return bool(merged and merged - refs.made_here(repo))
