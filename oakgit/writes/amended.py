"""Finding commits of oak's that code was amended into, and separating the two."""

import re
from dataclasses import dataclass

from oakgit.errors import OakError
from oakgit.git import commits, history, refs, trees
from oakgit.records.model import is_shared
from oakgit.settings import SHARED
from oakgit.store.store import Store
from oakgit.writes import waiting

_MOST_COMMITS = 100
"""With no remote, all of history is unpushed."""


@dataclass(frozen=True)
class Amended:
    commit: str
    subject: str
    paths: tuple[str, ...]
    """The files in it that aren't oak's."""
    original: str
    """The commit that has oak's message. It is an earlier one if the amend replaced the message."""


def find(store: Store) -> list[Amended]:
    """The unpushed ones since the last merge, newest first."""
    repo = store.repo
    if not (line := refs.unpushed_since_merge(repo, _MOST_COMMITS)):
        return []
    first = refs.before_amending(repo, 10 * _MOST_COMMITS)
    versions = [*line, *(first[commit] for commit in line if commit in first)]
    marked = history.show(repo, versions, "--grep=^Oak-Id: ")
    ours = {commit.id for commit in marked if _has_oaks_message(store, commit)}
    originals = {commit: commit if commit in ours else first.get(commit) for commit in line}
    suspects = [commit for commit in line if originals[commit] in ours]
    found = []
    code = [f":(exclude){path}" for path in SHARED]  # so that git compares records only where code changed
    for commit in history.log(repo, suspects, "--no-walk=unsorted", "--full-diff", paths=code, literal=False):
        paths = tuple(path for path in commit.blobs if not is_shared(path))
        if len(paths) < len(commit.blobs):
            found.append(Amended(commit.id, commit.subject, paths, originals[commit.id] or commit.id))
    return found


def split(store: Store) -> tuple[Amended, ...]:
    """Give the code that was amended into oak's commits a commit of its own, just after each.

    Every later commit keeps its tree, so the index and the working tree stay as they are.
    """
    repo = store.repo
    with waiting.locked(store), commits.exclusive(repo) as now:
        if now.obstacle:
            raise OakError(f"Nothing was changed: {now.obstacle}.")
        if not (amended := {each.commit: each for each in find(store)}):
            return ()
        line = refs.unpushed_since_merge(repo, _MOST_COMMITS)
        line = line[: line.index(list(amended)[-1]) + 1]
        tip = trees.parent(repo, line[-1])
        for commit in reversed(line):
            if mixed := amended.get(commit):
                (records,) = history.show(repo, [commit], paths=SHARED)
                if tree := trees.with_files(repo, tip, trees.entries_at(repo, commit, records.blobs)):
                    tip = trees.recommit(repo, mixed.original, tip, tree=tree)
                tip = trees.recommit(repo, commit, tip, message=_message_for_code(mixed, records.message))
            else:
                tip = trees.recommit(repo, commit, tip)
        assert tip
        refs.move_head(repo, tip, line[0], "oak commit --split")
        return tuple(amended.values())


def _has_oaks_message(store: Store, commit: history.Commit) -> bool:
    # A squash has the user's own text before the trailers that it folds in.
    opening = commit.message.partition("\nOak-")[0].partition("\nWritten earlier")[0]
    return opening.strip() == commit.subject and commit.subject.startswith(store.settings.commit_prefix)


def _message_for_code(mixed: Amended, message: str) -> str:
    """The message that the user gave when amending, or else one that names the files."""
    if mixed.original != mixed.commit:
        return re.sub(r"(?m)^Oak-\w+: .*\n?", "", message)
    more = f" and {len(mixed.paths) - 1} more" if mixed.paths[1:] else ""
    return f"Change {mixed.paths[0]}{more}\n"
