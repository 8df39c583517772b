"""Finding commits of oak's that code was amended into, and separating the two."""

from dataclasses import dataclass

from oakgit.errors import OakError
from oakgit.git import commits, history, refs, trees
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


def find(store: Store) -> list[Amended]:
    """The unpushed ones since the last merge, newest first."""
    repo = store.repo
    found, line = [], refs.unpushed_since_merge(repo, _MOST_COMMITS)
    ours = history.log(repo, line, "--no-walk=unsorted", "--grep=^Oak-Id: ") if line else []
    for commit in ours:
        # A squash has the user's own text before the trailers that it folds in.
        opening = commit.message.partition("\nOak-")[0].partition("\nWritten earlier")[0]
        if opening.strip() == commit.subject and commit.subject.startswith(store.settings.commit_prefix):
            paths = tuple(path for path in trees.changed_by(repo, commit.id) if not _is_oaks(path))
            found += [Amended(commit.id, commit.subject, paths)] if paths else []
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
                records = {
                    path: entry for path, entry in trees.changed_by(repo, commit).items() if _is_oaks(path)
                }
                if tree := trees.graft(repo, tip, records):
                    tip = trees.recommit(repo, commit, tip, tree=tree)
                more = f" and {len(mixed.paths) - 1} more" if mixed.paths[1:] else ""
                tip = trees.recommit(repo, commit, tip, message=f"Change {mixed.paths[0]}{more}\n")
            else:
                tip = trees.recommit(repo, commit, tip)
        assert tip
        refs.move_head(repo, tip, line[0], "oak commit --split")
        return tuple(amended.values())


def _is_oaks(path: str) -> bool:
    return any(path == shared or path.startswith(f"{shared}/") for shared in SHARED)
