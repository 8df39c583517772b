"""Changing the user's index by git's lockfile protocol: lock it, let git change a copy, install that.

No git command does this for us. `git commit` and `git reset` read the index before they lock it, and so undo
a `git add` that comes in between. Nor does any hold the lock from staging a file until it is committed.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oakgit.git.repo import DEADLINE_SECONDS, NO_HOOKS, GitError, Repo

# A lock left behind would block the user. So a shell takes it, exclusively (-C), and removes it when told to
# or when its input closes, as it does if oak is killed. An alias gets the shell that git has everywhere.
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
        if not keeper.stdout.readline():
            said = keeper.stderr.read().decode(errors="replace").strip()
            yield (
                said.rpartition("}; keep: ")[2] or f"no {lock}"
            )  # the shell names itself by its whole script
            return
        try:
            yield None
        finally:
            keeper.communicate(b"\n")  # closing wouldn't do: a fork of this process has the pipe open too


class Copy:
    """The index as it is now, for git to work on. The caller holds the lock."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._index = repo, _path(repo)
        # The name is never used twice, because a killed oak's git may still be writing to its own copy.
        self._file = _scratch(repo) / os.urandom(6).hex()
        self._file.parent.mkdir(exist_ok=True)
        if self._index.exists():
            shutil.copy2(self._index, self._file)  # by its time, git knows which entries not to trust

    def git(
        self,
        *args: str,
        input: str | None = None,
        seconds: float = DEADLINE_SECONDS,
        env: dict[str, str] | None = None,
        hook: bool = False,
    ) -> str:
        # Git would delete the shared half of a split index, which the real one still needs.
        options = ("-c", "splitIndex.sharedIndexExpire=never", *(() if hook else NO_HOOKS))
        env = {**(env or {}), "GIT_INDEX_FILE": str(self._file)}
        return self._repo.git(*options, *args, input=input, seconds=seconds, env=env, hook=hook)

    def install(self) -> None:
        """Make this the index."""
        if self._file.exists():
            self._file.replace(self._index)
        else:
            self._index.unlink(missing_ok=True)


def discard_copies(repo: Repo) -> None:
    shutil.rmtree(_scratch(repo), ignore_errors=True)


def is_lent(repo: Repo) -> bool:
    """Whether this process is part of a hook that another oak is waiting for."""
    lent = Path(os.environ.get("GIT_INDEX_FILE", ""))
    return lent.parent == _scratch(repo) and lent.exists()


def last_commit(repo: Repo) -> str | None:
    """The latest that oak made in this checkout."""
    with suppress(OSError):
        return _last_commit(repo).read_text("ascii", "replace")
    return None


def note_commit(repo: Repo, commit: str) -> None:
    with suppress(OSError):  # the commit is made, whatever happens here
        _last_commit(repo).write_text(commit)


def mend(repo: Repo) -> None:
    """Stage oak's last commit again, if a `git commit` wrote back an index that it had read before that.

    Such a commit then fails, because HEAD has moved, and the user's next try would revert oak's. It is told
    from a change on purpose by when the index and the commit's message were written, and by the files.
    """
    with suppress(FileNotFoundError, GitError):
        traces = (_last_commit(repo), _path(repo), Path(repo.git_dir, "COMMIT_EDITMSG"))
        ours, written, theirs = (file.stat().st_mtime for file in traces)
        in_that_instant = ours <= written <= min(theirs, ours + _SAME_INSTANT_SECONDS)
        if in_that_instant and repo.head() == last_commit(repo):
            patch = repo.git_bytes("diff-tree", "--patch", "--binary", "HEAD")
            repo.git_bytes("apply", "--check", "--reverse", "--whitespace=nowarn", input=patch)
            _change(repo, "read-tree", "-mi", "HEAD^", "HEAD")  # only entries that are as in the parent


def refresh(repo: Repo) -> None:
    """Have git note that files which were written again are unchanged."""
    with suppress(GitError):
        _change(repo, "update-index", "-q", "--refresh")


def _change(repo: Repo, *command: str) -> None:
    copy = Copy(repo)
    copy.git(*command)
    copy.install()


def _path(repo: Repo) -> Path:
    return Path(repo.git_dir, "index").resolve()


def _scratch(repo: Repo) -> Path:
    return _path(repo).with_name("oak-index-copies")


def _last_commit(repo: Repo) -> Path:
    return Path(repo.git_dir, "oak-last-commit")
