"""Putting waiting and unpushed knowledge on a branch of its own, for a team whose main is protected."""

import re
from dataclasses import dataclass

from oakgit.activity import writes
from oakgit.activity.writes import Write
from oakgit.errors import OakError, UsageError
from oakgit.git import commits, history
from oakgit.git.repo import GitError, Repo
from oakgit.index.store import Store
from oakgit.knowledge import waiting
from oakgit.team import proposed
from oakgit.team.changes import changed_files, fork_point
from oakgit.team.grafting import Step, blob_of, blobs_at, graft, merged_blob
from oakgit.team.merging import drive_for
from oakgit.team.proposed import Entry
from oakgit.team.remotes import may_prompt
from oakgit.team.review import default_base

_SHARED = ("oak", ".oak")
_PUSH_SECONDS = 600


@dataclass(frozen=True)
class Proposal:
    branch: str | None
    """None if there is nothing to propose."""
    base: str
    commit: str | None = None
    paths: tuple[str, ...] = ()
    """What this call put on the branch."""
    moved: tuple[str, ...] = ()
    """Those whose waiting changes have left the working tree for the branch."""
    pushed: bool = False
    dry_run: bool = False


def propose(
    store: Store,
    *,
    branch: str | None = None,
    onto: str | None = None,
    push: bool = False,
    dry_run: bool = False,
) -> Proposal:
    """Carry the knowledge that the remote lacks to a new branch off `onto`, by default its default branch.

    A change to a record that an open proposal holds joins that proposal, with which it would else conflict.
    """
    repo = store.repo
    onto = onto or default_base(repo) or ""
    if not repo.git("for-each-ref", f"refs/remotes/{onto}") or "/" not in onto:
        raise OakError(
            "oak can't tell which remote branch this is for. Fetch, or name it: `--onto origin/main`."
        )
    with waiting.locked(store):
        if "in progress" in (obstacle := commits.situation(repo).obstacle or ""):
            raise OakError(f"Nothing was proposed, because {obstacle}. Finish or abort it first.")
        name, tip, paths, moved = _build(store, onto, branch, dry_run)
    if push and name and not dry_run:
        remote, ref = onto.partition("/")[0], f"refs/heads/{name}"
        try:
            repo.git(
                "push", "--set-upstream", remote, f"{ref}:{ref}", seconds=_PUSH_SECONDS, env=may_prompt()
            )
        except GitError as error:
            raise OakError(f"The knowledge is on the branch {name}, but pushing it failed: {error}") from None
    return Proposal(name, onto, tip, paths, moved, bool(push and name and not dry_run), dry_run)


def _build(
    store: Store, onto: str, name: str | None, dry_run: bool
) -> tuple[str | None, str | None, tuple[str, ...], tuple[str, ...]]:
    repo = store.repo
    default, head = repo.resolve(onto), repo.resolve("HEAD")
    fork = fork_point(repo, default, head)
    branches = repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
    if name and (name in branches or not repo.git("check-ref-format", "--branch", name, ok=(0, 128))):
        raise UsageError(f"{name!r} can't name a new branch. Choose another name.")
    committed, (groups, pending) = _unpushed(repo), _waiting(store)
    wanted = {path for step in (*committed, *pending) for path in step.blobs}
    at_head = blobs_at(repo, head, wanted)
    local = at_head | {path: blob for step in pending for path, blob in step.blobs.items()}

    # Of an earlier proposal that this branch has yet to pull, only what has changed since is new.
    ledger = [entry for entry in proposed.latest(repo).values() if entry.onto == onto]
    ledger = [entry for entry in ledger if entry.branch in branches or entry.path in wanted]
    merged, pulled = proposed.landed(repo, ledger, default), proposed.landed(repo, ledger, head)
    under_review = {each.path: each for each in ledger if each.path not in merged and each.branch in branches}
    earlier = under_review | {each.path: each for each in ledger if each.path in merged - pulled}
    base = blobs_at(repo, fork, wanted)
    base |= {path: entry.versions[-1] for path, entry in earlier.items() if entry.versions}
    fresh = sorted(path for path in wanted if local[path] != base[path])
    joined = next((under_review[path].branch for path in fresh if path in under_review and not name), None)
    start = repo.resolve(f"refs/heads/{joined}") if joined else default
    there = blobs_at(repo, start, fresh)
    for path in fresh:
        if path in under_review and under_review[path].branch != joined:
            base[path] = blobs_at(repo, fork, [path])[path]
    result = {path: merged_blob(store, path, base[path], there[path], local[path]) for path in fresh}
    result = {path: blob for path, blob in result.items() if blob != there[path]}
    if not result:
        last = next((entry.branch for entry in reversed(under_review.values())), None)
        return last, last and repo.resolve(f"refs/heads/{last}"), (), ()

    tip = graft(repo, start, [*committed, *pending], there, result)
    name = joined or name or f"oak-proposal-{tip[:7]}"
    taken = [write for group in groups for write in group]
    moved = tuple(sorted({path for write in taken for path in write.paths}))
    if not dry_run:
        repo.git("branch", "--no-track", *(["--force"] if joined else []), name, tip)
        versions = {path: [step.blobs[path] for step in committed if path in step.blobs] for path in result}
        was = blobs_at(repo, default, result)
        proposed.note(
            repo,
            [
                Entry(path, name, onto, default, versions[path], result[path], not was[path])
                for path in result
            ],
        )
        # Both this branch and the proposal now hold these changes, which plain git may take for a conflict.
        if twice := [path for path in result if versions[path]]:
            drive_for(repo, ["/" + re.sub(r"[][*?\\]", r"\\\g<0>", path) for path in twice])
        _withdraw(repo, taken, at_head, tip)
    return name, tip, tuple(result), moved


def _unpushed(repo: Repo) -> list[Step]:
    """What each commit that no remote has did to the knowledge, oldest first."""
    ids = repo.git("rev-list", "--topo-order", "--no-merges", "HEAD", "--not", "--remotes").split()
    steps = []
    for commit in reversed(history.log(repo, ids, "--no-walk=unsorted", paths=_SHARED) if ids else []):
        parent = repo.git("rev-list", "--max-count=1", f"{commit.id}^@") or None
        mixed = len(changed_files(repo, parent, commit.id)) > len(commit.blobs)
        # The message of a commit that also holds code is about that code, and may resolve a memory.
        message = f"Record what was learned in: {commit.subject}\n" if mixed else commit.message
        before, after = ({path: pair[side] for path, pair in commit.blobs.items()} for side in (0, 1))
        steps.append(Step(message, before, after, commit.id, None if mixed else parent))
    return steps


def _waiting(store: Store) -> tuple[list[list[Write]], list[Step]]:
    """The waiting writes that may leave this checkout, and a step for each group of them."""
    repo, groups, steps = store.repo, [], []
    present = waiting.present(repo, waiting.here(repo))
    codes = commits.changed(repo, [path for write in present for path in write.paths])
    if any(write.queued for write in present):
        store.note("Queued writes stay here. To propose them too, run `oak commit` first.")
    for group in waiting.groups([write for write in present if not write.queued]):
        paths = sorted({path for write in group for path in write.paths if path in codes})
        if staged := [path for path in paths if codes[path][0] not in " ?"]:
            store.note(f"{staged[0]} stays here, because it is staged or ignored.")
        elif paths and all(path.startswith("oak/") for path in paths):
            blobs = {path: blob_of(repo, path, waiting.on_disk(repo.root, path)) for path in paths}
            groups.append(group)
            steps.append(Step(waiting.message(store.settings.commit_prefix, group), {}, blobs))
    return groups, steps


def _withdraw(repo: Repo, taken: list[Write], at_head: dict[str, str | None], commit: str) -> None:
    """Git refuses to pull over uncommitted files, so what the branch now holds leaves the working tree."""
    paths = {path for write in taken for path in write.paths if path in at_head}
    for path in paths:
        if not at_head[path]:
            waiting.put(repo.root, path, None)
    if tracked := "".join(f"{path}\0" for path in paths if at_head[path]):
        repo.git("checkout-index", "--force", "--index", "-z", "--stdin", input=tracked)
    writes.settle(repo, taken, commit)
