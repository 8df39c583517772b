"""Reading and writing files safely in a repository that may not be trusted.

Hooks import this module, so it loads nothing but `os`.
"""

from __future__ import annotations

import os

from oakgit.errors import OakError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager

LOCK_SECONDS = 120
DRAFT = ".oak-tmp"
_CLOCK_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000


def inside(root: str, relative: str) -> str:
    """The full path of `relative`, provided that it neither leaves `root` nor passes through a symlink."""
    path = root.rstrip(os.sep)
    for part in relative.split("/"):
        gits_own = part.lower().rstrip(". ") in (".git", "git~1")  # NTFS takes all of these for .git
        if part in ("", "..") or gits_own or (os.name == "nt" and {*part} & {"\\", ":"}):
            raise OakError(f"{relative} is not a path inside the repository.")
        path += os.sep + part
        if os.path.islink(path):
            name = os.path.relpath(path, root)
            raise OakError(f"{name} is a symbolic link, which oak doesn't follow. Remove the link.")
    return path


def link_target(root: str, relative: str) -> str:
    """The path that `relative` leads to through symlinks. `inside` refuses one that leaves `root`."""
    target = os.path.realpath(os.path.join(root, relative))
    return os.path.relpath(target, os.path.realpath(root)).replace(os.sep, "/")


def read_inside(root: str, relative: str, limit: int = -1) -> bytes | None:
    """At most `limit` bytes of a file of the repository, or None if there is no such file."""
    path = inside(root, relative)
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return file.read(min(limit, os.fstat(file.fileno()).st_size))  # or all of `limit` is allocated


def stat_key(path: str) -> str | None:
    """Size, times and inode as text. It changes with a file or a folder's listing, and no copy has it."""
    try:
        stat = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"


def signature(stat: os.stat_result, now: int) -> str:
    """As `stat_key`, but one taken just after a change never equals a later one. `now` is in nanoseconds."""
    changed = stat.st_mtime_ns if os.name == "nt" else stat.st_ctime_ns  # there, ctime is the file's birth
    if abs(now - changed) < (_CLOCK_TICK_NS if changed % 1_000_000_000 else _COARSE_TICK_NS):
        return f"{stat.st_size} ?{now}"  # another edit within this tick would leave the stats as they are
    return f"{stat.st_size} {stat.st_ino} {stat.st_mtime_ns} {changed}"


def write_atomic(path: str, data: bytes, *, durable: bool = False) -> None:
    """Replace a file so that readers, and a crash, see all of the old bytes or all of the new.

    `durable` also waits for the disk, which is worth its cost only where nothing else holds the data.
    """
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".{os.urandom(6).hex()}{DRAFT}")
    try:
        with open(draft, "xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if os.path.exists(path):
            os.chmod(draft, os.stat(path).st_mode)
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.remove(draft)


def git_folder(root: str) -> str:
    """Where a checkout's HEAD and index are. In a worktree or a submodule, `.git` is a file that names it."""
    path = os.path.join(root, ".git")
    return named_in(path) if os.path.isfile(path) else path


def named_in(path: str) -> str:
    """The folder that a `.git` or `commondir` file names."""
    with open(path, "rb") as file:
        target = os.fsdecode(file.read(4096)).removeprefix("gitdir: ").rstrip("\r\n")
    return os.path.realpath(os.path.join(os.path.dirname(path), target))


def lock(path: str, seconds: float = LOCK_SECONDS) -> AbstractContextManager[object]:
    """An exclusive lock that dies with its process. Entering raises TimeoutError after `seconds`."""
    from filelock import FileLock

    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)  # which is mostly the private one
    return FileLock(path, timeout=seconds, poll_interval=0.01)


def user_cache() -> str:
    """The folder for what all of a user's repositories share, such as the model."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("OAK_CACHE_DIR") or os.path.join(base, "oakgit")


def personal_folder() -> str:
    """The git repository of the user's personal memories, which may not exist yet."""
    data = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    return os.path.realpath(
        os.path.expanduser(os.environ.get("OAK_PERSONAL_DIR") or f"{data}/oakgit/personal")
    )
