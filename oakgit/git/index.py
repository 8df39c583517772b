"""Changing the user's index by git's lockfile protocol: lock it, let git change a copy, install that.

No git command does this for us. `git commit` and `git reset` read the index before they lock it, and so undo
a `git add` that comes in between. Nor does any hold the lock from staging a file until it is committed.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from oakgit import files
from oakgit.git.repo import DEADLINE_SECONDS, NO_HOOKS, GitError, Repo

# A lock left behind would block the user. So a shell takes it, exclusively (-C), and removes it when told to
# or when its input closes, as it does if oak is killed. An alias gets the shell that git has everywhere.
_KEEPER = """!keep() {
    trap '' HUP INT PIPE TERM
    set -C
    true > "$1" || exit
    echo oak >> "$1"
    echo locked
    read line
    rm -f "$1"
}; keep"""
_SIGNATURE = b"oak\n"
_KEEPER_SECONDS = 0.5
_OVERLAP_SECONDS = 5


@contextmanager
def locked(repo: Repo) -> Iterator[str | None]:
    """Hold index.lock, or else give the reason why not."""
    lock = f"{_path(repo)}.lock"
    if is_locked(repo):
        yield f"{lock} exists"
        return
    with repo.start(
        "-c", f"alias.oak-lock={_KEEPER}", "oak-lock", lock, has_input=True, own_session=True
    ) as keeper:
        assert keeper.stdout and keeper.stderr
        if not keeper.stdout.readline():
            said = keeper.stderr.read().decode(errors="replace").strip()
            # The shell starts its error with the whole script.
            yield said.rpartition("}; keep: ")[2] or f"no {lock}"
            return
        try:
            yield None
        finally:
            keeper.communicate(b"\n")  # closing wouldn't do: a fork of this process has the pipe open too


def is_locked(repo: Repo) -> bool:
    return os.path.lexists(f"{_path(repo)}.lock")


def _locked_by_oak(repo: Repo) -> bool:
    """Whether index.lock is oak's. Git's own is empty or holds an index, and oak's holds `oak`."""
    with suppress(OSError), open(f"{_path(repo)}.lock", "rb") as file:
        return file.read(len(_SIGNATURE) + 1) == _SIGNATURE
    return False


def writers_lock(repo: Repo, seconds: float = files.LOCK_SECONDS) -> AbstractContextManager[object]:
    """The lock that every writer of a repository holds, from before it takes git's until after."""
    return files.lock(os.path.join(repo.private, "lock"), seconds)


def recover(repo: Repo) -> None:
    """For a reader: clear stale locks, unless a writer is at work."""
    if _locked_by_oak(repo):
        with suppress(OSError), writers_lock(repo, 0):
            clear_stale_locks(repo)


def clear_stale_locks(repo: Repo) -> None:
    """Remove what an oak left that was killed with its children. The caller holds the writers' lock."""
    if not _locked_by_oak(repo):
        return
    time.sleep(_KEEPER_SECONDS)  # if only oak itself was killed, its shell is about to remove the lock
    if not _locked_by_oak(repo):
        return
    # A branch's lock holds the commit that it was moving to. Git locks HEAD along with it.
    branch_lock = Path(repo.common_dir, "refs", "heads", f"{repo.branch()}.lock")
    with suppress(OSError):
        if branch_lock.read_text("ascii", "replace").strip() == _pending_commit(repo).read_text("ascii"):
            Path(repo.git_dir, "HEAD.lock").unlink(missing_ok=True)
            branch_lock.unlink()
    discard_copies(repo)
    os.remove(f"{_path(repo)}.lock")


def note_pending_commit(repo: Repo, commit: str) -> None:
    """Record a commit before the branch moves to it, so `clear_stale_locks` recognises the branch's lock."""
    _pending_commit(repo).write_text(commit)


class Copy:
    """The index as it is now, for git to work on. The caller holds the lock."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._index = repo, _path(repo)
        # The name is never used twice, because a killed oak's git may still be writing to its own copy.
        self._file = _scratch(repo) / os.urandom(6).hex()
        self._file.parent.mkdir(exist_ok=True)
        if self._index.exists():
            shutil.copy2(self._index, self._file)  # git uses the index's mtime to find racy entries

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


def in_own_hook(repo: Repo) -> bool:
    """Whether this process runs in a git hook that another oak started, on that oak's copy of the index."""
    given = Path(os.environ.get("GIT_INDEX_FILE", ""))
    return given.parent == _scratch(repo) and given.exists()


def is_partial_commit() -> bool:
    """Whether this is a hook of `git commit PATH`. What it staged would look deleted after the commit."""
    return os.path.basename(os.environ.get("GIT_INDEX_FILE", "")).startswith("next-index")


def last_commit(repo: Repo) -> str | None:
    """The latest commit that oak made in this checkout."""
    with suppress(OSError):
        return _last_commit(repo).read_text("ascii", "replace")
    return None


def note_commit(repo: Repo, commit: str) -> None:
    with suppress(OSError):  # the commit is made, whatever happens here
        _last_commit(repo).write_text(commit)


def restage_last_commit(repo: Repo) -> None:
    """Stage oak's last commit again, if a `git commit` wrote back an index that it had read before that.

    Such a commit then fails, because HEAD has moved, and the user's next try would revert oak's. A deliberate
    change is ruled out by the mtimes of the index and COMMIT_EDITMSG, and by the files' contents.
    """
    with suppress(FileNotFoundError, GitError):
        written_files = (_last_commit(repo), _path(repo), Path(repo.git_dir, "COMMIT_EDITMSG"))
        ours, written, theirs = (file.stat().st_mtime for file in written_files)
        overlapped = ours <= written <= min(theirs, ours + _OVERLAP_SECONDS)
        if overlapped and repo.head() == last_commit(repo):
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


def _pending_commit(repo: Repo) -> Path:
    return _scratch(repo) / "commit"


def _last_commit(repo: Repo) -> Path:
    return Path(repo.git_dir, "oak-last-commit")
