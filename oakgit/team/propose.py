"""`oak propose`: records on a branch of their own, for a team whose main is protected."""

from dataclasses import dataclass, replace

from oakgit import redaction
from oakgit.errors import OakError, UsageError
from oakgit.git import commits, config, network, refs
from oakgit.git.diffs import fork_point
from oakgit.git.repo import GitError, Repo
from oakgit.git.trees import blobs_at
from oakgit.records.model import LINKS
from oakgit.store.store import Store
from oakgit.team import proposal_log
from oakgit.team.changes import records_in
from oakgit.team.merging import use_driver
from oakgit.team.proposal_log import ProposedFile
from oakgit.team.proposal_steps import (
    BlobIds,
    Step,
    commit_steps,
    merged_blob,
    remove_from_checkout,
    unshared,
)
from oakgit.writes import waiting


@dataclass(frozen=True)
class ProposedBranch:
    branch: str | None
    """None if there is nothing to propose."""
    base: str
    commit: str | None = None
    paths: tuple[str, ...] = ()
    """What this call put on the branch."""
    moved: tuple[str, ...] = ()
    """The files whose waiting changes have left this checkout."""
    driven: tuple[str, ...] = ()
    """The files that this checkout keeps too. Git now uses oak's merge driver for them."""
    pushed: bool = False
    dry_run: bool = False


@dataclass(frozen=True)
class _Plan:
    branch: str | None
    """The open proposal that this adds to, or that holds everything already."""
    start: str
    before: BlobIds
    after: BlobIds
    earlier: dict[str, ProposedFile]
    """By path, the earlier proposals that haven't been pulled yet."""


def propose(
    store: Store,
    *,
    branch: str | None = None,
    onto: str | None = None,
    push: bool = False,
    dry_run: bool = False,
) -> ProposedBranch:
    """Carry the knowledge that the remote lacks to a new branch off `onto`, by default its default branch.

    A change or a link to a record that an open proposal holds joins that proposal, as it can't stand alone.
    """
    repo = store.repo
    onto = onto or refs.default_base(repo) or ""
    if not repo.lookup(f"refs/remotes/{onto}") or "/" not in onto:
        raise OakError(
            f"There is no remote branch {onto!r}. Fetch it, or name another, as in `--onto origin/main`."
            if onto
            else "oak can't tell which remote branch this is for. Fetch, or name it: `--onto origin/main`."
        )
    if branch and redaction.is_in_name(branch):
        raise UsageError("That branch name holds a secret. Choose another name.")
    if branch and (branch in refs.branches(repo) or not refs.is_branch_name(repo, branch)):
        raise UsageError(f"{branch!r} can't name a new branch. Choose another name.")
    with waiting.locked(store):
        if (now := commits.situation(repo)).operation:
            raise OakError(f"Nothing was proposed, because {now.obstacle}. Finish or abort it first.")
        try:
            made = _make(store, onto, branch, dry_run)
        except GitError as error:
            raise OakError(f"Nothing was proposed, because git refused: {error}") from None
    if not (push and made.branch) or dry_run:
        return made
    try:
        network.push(repo, onto.partition("/")[0], made.branch)
    except GitError as error:
        raise OakError(f"The knowledge is on the branch {made.branch}, but pushing failed: {error}") from None
    return replace(made, pushed=True)


def _make(store: Store, onto: str, name: str | None, dry_run: bool) -> ProposedBranch:
    repo, steps = store.repo, unshared(store)
    plan = _plan(repo, onto, steps, may_join=name is None)
    tip = commit_steps(repo, plan.start, steps, plan.before, plan.after)
    name = plan.branch or (name or f"oak-proposal-{tip[:7]}" if plan.after else None)
    entries, default = [], repo.resolve(onto)
    for path, blob in plan.after.items():
        versions = [step.blobs[path] for step in steps if path in step.blobs and not step.moved]
        # Commits that went out unchanged with an earlier proposal no longer count as unpushed.
        if (earlier := plan.earlier.get(path)) and versions[: len(earlier.versions)] != earlier.versions:
            versions = earlier.versions + versions
        entries.append(ProposedFile(path, name or "", onto, default, versions, plan.before[path], blob))
    writes = [write for step in steps for write in step.moved]
    moved = tuple(sorted({path for write in writes for path in write.paths}))
    driven = tuple(entry.path for entry in entries if entry.versions)
    if not dry_run:
        if name and entries:
            refs.set_branch(repo, name, tip, force=bool(plan.branch))
            proposal_log.append(repo, entries)
        if driven:
            use_driver(repo, list(map(config.pattern_for, driven)))
        remove_from_checkout(repo, writes, tip)
    return ProposedBranch(name, onto, name and tip, tuple(plan.after), moved, driven, dry_run=dry_run)


def _plan(repo: Repo, onto: str, steps: list[Step], *, may_join: bool) -> _Plan:
    default, head = repo.resolve(onto), repo.resolve("HEAD")
    paths = {path for step in steps for path in step.blobs}
    local = blobs_at(repo, head, paths)
    local |= {path: blob for step in steps if not step.original for path, blob in step.blobs.items()}
    under_review, accepted = _earlier(repo, onto, paths)
    earlier = under_review | accepted

    # A file that was proposed before is proposed again only if it has changed since.
    at_fork = blobs_at(repo, fork_point(repo, default, head), paths)
    proposed_as = {path: entry.versions[-1] for path, entry in earlier.items() if entry.versions}
    changed = sorted(path for path in paths if local[path] != proposed_as.get(path, at_fork[path]))

    joined = (
        _proposal_to_join(repo, under_review, {path: local[path] for path in changed}) if may_join else None
    )
    start = repo.resolve(f"refs/heads/{joined}") if joined else default
    before, after = blobs_at(repo, start, changed), {}
    for path in changed:
        is_there = path in accepted or (path in under_review and under_review[path].branch == joined)
        base = proposed_as.get(path, at_fork[path]) if is_there else at_fork[path]
        if (blob := merged_blob(repo, path, base, before[path], local[path])) != before[path]:
            after[path] = blob
    if not after and under_review and not joined:
        joined = list(under_review.values())[-1].branch
        start = repo.resolve(f"refs/heads/{joined}")
    return _Plan(joined, start, before, after, earlier)


def _earlier(
    repo: Repo, onto: str, paths: set[str]
) -> tuple[dict[str, ProposedFile], dict[str, ProposedFile]]:
    """By path, what is still under review, and what has been accepted but is yet to be pulled."""
    branches = refs.branches(repo)
    latest = {entry.path: entry for entry in proposal_log.entries(repo) if entry.onto == onto}
    logged = [entry for entry in latest.values() if entry.branch in branches or entry.path in paths]
    merged = proposal_log.merged_paths(repo, logged, onto)
    pulled = proposal_log.merged_paths(repo, logged, "HEAD")
    return (
        {entry.path: entry for entry in logged if entry.path not in merged and entry.branch in branches},
        {entry.path: entry for entry in logged if entry.path in merged and entry.path not in pulled},
    )


def _proposal_to_join(repo: Repo, under_review: dict[str, ProposedFile], changed: BlobIds) -> str | None:
    """The open proposal that holds one of these files, or else a new record that one of them links to."""
    branches = [entry.branch for path, entry in under_review.items() if path in changed]
    if branches or not under_review:
        return next(iter(branches), None)
    records = filter(None, records_in(repo, list(changed.items())))
    linked = {id for record in records for link in LINKS for id in getattr(record, link)}
    added = records_in(
        repo, [(path, entry.after) for path, entry in under_review.items() if not entry.before]
    )
    return next(
        (under_review[record.path].branch for record in added if record and record.id in linked), None
    )
