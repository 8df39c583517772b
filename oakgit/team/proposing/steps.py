"""Making commits on another branch without a checkout."""

from dataclasses import dataclass

from oakgit import plainyaml, redaction
from oakgit.errors import OakError
from oakgit.git import history, trees
from oakgit.git.diffs import merge_lines
from oakgit.git.repo import Repo
from oakgit.records.masking import masked_file
from oakgit.store.sources import is_record_path
from oakgit.team.merge.three_way import Sides, align

BlobIds = dict[str, str | None]
"""The id of each path's blob, or None where there is no file."""


@dataclass(frozen=True)
class Step:
    """One commit to make."""

    message: str
    before: BlobIds
    blobs: BlobIds
    original: str | None = None
    """The commit that it copies, and whose author it keeps."""
    parent: str | None = None
    """The original's parent, if the original changes no code and so can be reused without a copy."""


def merged_blob(repo: Repo, path: str, base: str | None, remote: str | None, local: str | None) -> str | None:
    """Merge the local and the remote version of a file, and mask any secret."""
    if remote in (base, local):
        return local and _masked(repo, path, local)
    if remote and local:
        contents = history.blobs(repo, filter(None, (base, remote, local)))
        texts = {blob: plainyaml.decode(path, data) for blob, data in contents.items()}
        sides = Sides(texts.get(base or ""), texts[remote], texts[local])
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
    text, kinds = masked_file(path, history.blob(repo, blob).decode("utf-8", "surrogateescape"))
    return trees.store_blob(repo, path, text) if kinds else blob
