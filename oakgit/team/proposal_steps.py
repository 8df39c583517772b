"""The commits of a proposal: finding what is unshared, and committing it without a checkout."""

from dataclasses import dataclass, field

from oakgit import redaction
from oakgit.errors import OakError
from oakgit.git import commits, history, refs, trees, worktree
from oakgit.git.diffs import merge_lines
from oakgit.git.objects import as_checked_out
from oakgit.git.repo import Repo
from oakgit.journal import writes
from oakgit.journal.writes import Write
from oakgit.records.masking import masked_file
from oakgit.records.model import is_shared
from oakgit.records.secret_names import has_secret_name
from oakgit.settings import SHARED
from oakgit.store.sources import is_record_path
from oakgit.store.store import Store
from oakgit.team.three_way import Sides, align, read_blobs
from oakgit.writes import committing, messages, waiting
from oakgit.writes.waiting import Waiting

BlobIds = dict[str, str | None]
"""The id of each path's blob, or None where there is no file."""


@dataclass(frozen=True)
class Step:
    """One commit to make."""

    message: str
    blobs: BlobIds
    before: BlobIds = field(default_factory=dict)
    original: str | None = None
    """The commit that it copies, and whose author it keeps."""
    parent: str | None = None
    """The original's parent, if the original changes no code and so can be reused without a copy."""
    moved: list[Write] = field(default_factory=list)
    """The writes that leave this checkout. With none, the step is committed or staged here, and stays."""


def merged_blob(repo: Repo, path: str, base: str | None, remote: str | None, local: str | None) -> str | None:
    """Merge the local and the remote version of a file, and mask any secret."""
    if remote in (base, local):
        return local and _masked(repo, path, local)
    if remote and local:
        old, ours, theirs = read_blobs(repo, path, base, remote, local)
        sides = Sides(old, ours or "", theirs or "")
        text, clean = merge_lines(repo, *(align(repo, path, sides)[0] if is_record_path(path) else sides))
        if clean:
            return trees.store_blob(repo, path, masked_file(path, text)[0])
    raise OakError(
        f"Nothing was proposed: {path} has changed on the remote too. Pull, and settle that first."
    )


def commit_steps(repo: Repo, tip: str, steps: list[Step], present: BlobIds, result: BlobIds) -> str:
    """Commit the steps after `tip`, where the files are as in `present`, so that they end as in `result`."""
    last = {path: step for step in steps for path in step.blobs}
    present = dict(present)
    for step in steps:
        # An intermediate version is kept only if it was made from the version that the branch has.
        blobs = {
            path: result[path] if last[path] is step else blob and _masked(repo, path, blob)
            for path, blob in step.blobs.items()
            if path in result and (last[path] is step or step.before.get(path) == present[path])
        }
        if not (blobs := {path: blob for path, blob in blobs.items() if blob != present[path]}):
            continue
        present |= blobs
        message = redaction.mask(step.message)[0]
        entries = {path: blob and f"100644 blob {blob}" for path, blob in blobs.items()}
        if step.original and (step.parent, step.blobs, step.message) == (tip, blobs, message):
            tip = step.original  # so that a pull after a plain merge is a fast-forward
        elif tree := trees.with_files(repo, tip, entries):
            if step.original:
                tip = trees.recommit(repo, step.original, tip, tree=tree, message=message)
            else:
                tip = trees.commit(repo, tree, tip, message)
    return tip


def _masked(repo: Repo, path: str, blob: str) -> str | None:
    """A hand edit may hold a secret, which a proposal must not publish."""
    if has_secret_name(path):
        raise OakError(f"Nothing was proposed: the name of {path} holds a secret. Rename the file.")
    data = as_checked_out(repo, history.Blobs(repo, [blob]), blob, path) or b""
    text, kinds = masked_file(path, data.decode("utf-8", "surrogateescape"))
    return trees.store_blob(repo, path, text) if kinds else blob


def unshared(store: Store) -> list[Step]:
    """What this checkout has yet to share, oldest first: unpushed commits, then waiting writes."""
    repo, due = store.repo, _due(store)
    steps = _unpushed(repo)
    codes = worktree.changed(repo, [path for write in due for path in write.paths])
    for group in committing.groups(due):
        texts = _texts(repo, group, codes)
        index_codes = {codes.get(path, " ")[0] for path in texts}
        if "!" in index_codes:
            store.note(f"Git ignores the file of `{group[-1].subject}`, so that stays here.")
        elif texts and all(map(is_shared, texts)):
            blobs = {path: trees.store_blob(repo, path, text) for path, text in texts.items()}
            is_staged = bool(index_codes - {" ", "?"})
            steps.append(Step(messages.message(store, group), blobs, moved=[] if is_staged else group))
    return steps


def remove_from_checkout(repo: Repo, moved: list[Write], commit: str) -> None:
    """Undo writes that `commit` now holds, since git refuses to pull over uncommitted files."""
    at_head = trees.blobs_at(repo, "HEAD", {path for write in moved for path in write.paths})
    writes.move_to_log(repo, moved, commit)
    for path in (path for path, blob in at_head.items() if not blob):
        waiting.put(repo.root, path, None)
    if tracked := worktree.changed(repo, [path for path, blob in at_head.items() if blob]):
        commits.discard_changes(repo, list(tracked))


def _unpushed(repo: Repo) -> list[Step]:
    """A step for each unpushed commit that changes knowledge."""
    ids = refs.unpushed(repo, "--topo-order", "--no-merges")
    steps = []
    for commit in reversed(history.show(repo, ids, "--full-diff", paths=SHARED)):
        ours = {path: pair for path, pair in commit.blobs.items() if is_shared(path)}
        mixed = len(ours) < len(commit.blobs)
        # The message of a commit that also holds code is about that code, and may resolve a memory.
        message = f"Record what was learned in: {commit.subject}\n" if mixed else commit.message
        before, after = ({path: pair[side] for path, pair in ours.items()} for side in (0, 1))
        steps.append(
            Step(message, after, before, commit.id, None if mixed else trees.parent(repo, commit.id))
        )
    return steps


def _due(store: Store) -> list[Write]:
    """The writes that `oak commit` would take."""
    due, branch = [], store.repo.branch()
    for write in Waiting(store.repo).present:
        if write.queued and write.branch not in (None, branch):
            store.note(f"`{write.subject}` stays here, because it is queued for the branch {write.branch}.")
        else:
            due.append(write)
    return due


def _texts(repo: Repo, group: list[Write], codes: dict[str, str]) -> dict[str, str | None]:
    """The uncommitted files of some writes, with what is queued for them."""
    paths = sorted({path for write in group for path in write.paths if write.queued or path in codes})
    texts = {path: waiting.on_disk(repo.root, path) for path in paths}
    for change in (change for write in group if write.queued for change in write.changes):
        texts[change.path] = waiting.replay(change, texts[change.path])
    return texts
