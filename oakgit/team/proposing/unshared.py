"""The knowledge that this checkout has yet to share: unpushed commits and waiting writes."""

from dataclasses import dataclass

from oakgit.git import commits, history, refs, trees, worktree
from oakgit.git.repo import Repo
from oakgit.journal import writes
from oakgit.journal.writes import Write
from oakgit.records.model import is_shared
from oakgit.settings import SHARED
from oakgit.store.store import Store
from oakgit.team.proposing.steps import Step
from oakgit.writes import committing, messages, waiting


@dataclass(frozen=True)
class Unshared:
    steps: list[Step]
    """Oldest first."""
    kept: list[Step]
    """The steps that this checkout keeps too: its commits, and what the user has staged."""
    moved: list[Write]
    """The writes behind the other steps, which move to the proposal's branch."""


def gather(store: Store) -> Unshared:
    repo = store.repo
    steps = _unpushed(repo)
    kept, moved = list(steps), []
    due = _due(store)
    codes = worktree.changed(repo, [path for write in due for path in write.paths])
    for group in committing.groups(due):
        texts = _texts(repo, group, codes)
        index_codes = {codes.get(path, " ")[0] for path in texts}
        if "!" in index_codes:
            store.note(f"Git ignores the file of `{group[-1].subject}`, so that stays here.")
        elif texts and all(map(is_shared, texts)):
            blobs = {path: trees.store_blob(repo, path, text) for path, text in texts.items()}
            steps.append(Step(messages.message(store, group), {}, blobs))
            if index_codes <= {" ", "?"}:
                moved += group
            else:
                kept.append(steps[-1])
    return Unshared(steps, kept, moved)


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
            Step(message, before, after, commit.id, None if mixed else trees.parent(repo, commit.id))
        )
    return steps


def _due(store: Store) -> list[Write]:
    """The writes that `oak commit` would take."""
    due, branch = [], store.repo.branch()
    for write in waiting.present(store.repo, waiting.here(store.repo)):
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
