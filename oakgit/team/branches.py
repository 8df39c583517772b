"""The knowledge that unmerged branches hold and this checkout doesn't."""

from oakgit.git import history
from oakgit.git.repo import Repo
from oakgit.store import scan
from oakgit.store.sources import CommitTree
from oakgit.team.diffs import changed_files, fork_point, is_record


class Unmerged(CommitTree):
    """A catalog's source: each record that a branch has added or changed, as the latest branch has it."""

    def __init__(self, repo: Repo) -> None:
        super().__init__(repo, "")
        self.branches: dict[str, str] = {}
        """By path, the branch that it comes from."""
        self._blobs: dict[str, str] = {}
        head = repo.head()
        for commit, branch in _tips(repo, head).items():
            fork = head and fork_point(repo, head, commit)
            found = [file for file in changed_files(repo, fork, commit, "oak") if is_record(file.path)]
            # A squashed branch never counts as merged. What has happened to its records here since stands.
            paths = [file.path for file in found]
            ahead = [f"{commit}..{head}"]
            since = history.log(repo, ahead, "--full-history", paths=paths) if head and paths else []
            known = {path for each in since for path in each.blobs}
            for file in found:
                if file.after and file.path not in known and file.path not in self.branches:
                    self.branches[file.path], self._blobs[file.path] = branch, file.after

    def head(self) -> str | None:
        return None

    def digests(self) -> dict[str, str]:
        return {"": scan.digest(self._blobs)}


def _tips(repo: Repo, head: str | None) -> dict[str, str]:
    """By commit, newest first, a name of each unmerged branch: the local one where there are several."""
    listed = repo.git(
        *("for-each-ref", "--sort=refname", "--sort=-committerdate"),
        "--format=%(objectname) %(refname:lstrip=2) %(symref)",
        *([f"--no-merged={head}"] if head else []),
        *("refs/heads", "refs/remotes"),
    )
    tips: dict[str, str] = {}
    for line in filter(None, listed.split("\n")):
        commit, name, alias = line.split(" ")
        if not alias:
            tips.setdefault(commit, name)
    return tips
