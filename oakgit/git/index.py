"""Changing the user's index by git's lockfile protocol: lock it, let git change a copy, install that.

No git command does this for us. `git commit` and `git reset` read the index before they lock it, and so undo
a `git add` that comes in between. Nor does any hold the lock from staging a file until it is committed.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oakgit.git.repo import NO_HOOKS, GitError, Repo

# A lock left behind would block the user. So a shell takes it, exclusively (-C), and removes it when its
# input closes, as it does even if oak is killed. An alias gets the shell that git has on every platform.
_KEEPER = """!keep() {
    trap '' HUP INT PIPE TERM
    set -C
    true > "$1" || exit
    echo locked
    read line
    rm -f "$1"
}; keep"""
_SAME_INSTANT_SECONDS = 5


@contextmanager
def locked(repo: Repo) -> Iterator[str | None]:
    """Hold index.lock, or else give the reason why not."""
    lock = f"{_path(repo)}.lock"
    if os.path.lexists(lock):
        yield f"{lock} exists"
        return
    with repo.start("-c", f"alias.oak-lock={_KEEPER}", "oak-lock", lock, fed=True, apart=True) as keeper:
        assert keeper.stdout and keeper.stderr
        held = keeper.stdout.readline()
        yield None if held else keeper.stderr.read().decode(errors="replace").strip() or f"no {lock}"


class Copy:
    """The index as it is now, for git to work on. The caller holds the lock."""

    def __init__(self, repo: Repo) -> None:
        self._index = _path(repo)
        # The name is never used twice, because a killed oak's git may still be writing to its own copy.
        self._file = _scratch(repo) / os.urandom(6).hex()
        self._file.parent.mkdir(exist_ok=True)
        self.env = {"GIT_INDEX_FILE": str(self._file)}
        if self._index.exists():
            shutil.copy2(self._index, self._file)  # by its time, git knows which entries not to trust

    def install(self) -> None:
        """Make this the index."""
        if self._file.exists():
            self._file.replace(self._index)
        else:
            self._index.unlink(missing_ok=True)


def discard_copies(repo: Repo) -> None:
    shutil.rmtree(_scratch(repo), ignore_errors=True)


def note_commit(repo: Repo, commit: str) -> None:
    """Leave `mend` what it needs."""
    with suppress(OSError):  # the commit is made, whatever happens here
        _last_commit(repo).write_text(commit)


def mend(repo: Repo) -> None:
    """Stage oak's last commit again, if a `git commit` wrote back an index that it had read before that.

    Such a commit then fails, because HEAD has moved, and the user's next try would revert oak's. It is told
    from unstaging on purpose by when the index and the commit's message were written.
    """
    with suppress(FileNotFoundError, GitError):
        traces = (_last_commit(repo), _path(repo), Path(repo.git_dir, "COMMIT_EDITMSG"))
        ours, written, theirs = (file.stat().st_mtime for file in traces)
        in_that_instant = ours <= written <= min(theirs, ours + _SAME_INSTANT_SECONDS)
        if in_that_instant and repo.head() == _last_commit(repo).read_text():
            _change(repo, "read-tree", "-mi", "HEAD^", "HEAD")  # only entries that are as in the parent


def refresh(repo: Repo) -> None:
    """Have git note that files which were written again are unchanged."""
    with suppress(GitError):
        _change(repo, "update-index", "-q", "--refresh")


def _change(repo: Repo, *command: str) -> None:
    copy = Copy(repo)
    repo.git(*NO_HOOKS, *command, env=copy.env)
    copy.install()


def _path(repo: Repo) -> Path:
    return Path(repo.git_dir, "index").resolve()


def _scratch(repo: Repo) -> Path:
    return _path(repo).with_name("oak-index-copies")


def _last_commit(repo: Repo) -> Path:
    return Path(repo.git_dir, "oak-last-commit")
