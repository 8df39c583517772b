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
_TRACKED = "oak-tracked-caches"
_NOT_INHERITED = ("GIT_INDEX_FILE", "_PATHSPECS")
_IGNORE_ALL = (b"*\n", b"*\r\n")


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


def stamp(path: str) -> str | None:
    """Text that changes with a file or a folder's listing, and that no copy shares. The size comes first."""
    try:
        stat = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"


def signature(stat: os.stat_result, now: int) -> str:
    """As `stamp`, but one taken just after a change never equals a later one. `now` is in nanoseconds."""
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


def derived_folder(root: str, name: str) -> str:
    """The folder `.oak/<name>`, which git ignores on every branch and which holds no symlink.

    It is in the user's cache instead if only that can be written, or if git tracks what is there.
    """
    rules = f".oak/{name}/.gitignore"
    only_cache_is_writable = not _is_writable(f"{root}/.oak/{name}") and _is_writable(user_cache())
    if only_cache_is_writable or _is_tracked(root, name):
        root = os.path.join(user_cache(), "checkouts", str(os.stat(root).st_ino))
    folder = inside(root, f".oak/{name}")
    if read_inside(root, rules, 8) not in _IGNORE_ALL:
        os.makedirs(folder, mode=0o700, exist_ok=True)  # the index of sessions holds the words of prompts
        write_atomic(inside(root, rules), _IGNORE_ALL[0])
    _refuse_links(root, folder)
    return folder


def _is_writable(folder: str) -> bool:
    """Whether a folder can be written, or made."""
    while not os.path.exists(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return os.access(folder or ".", os.W_OK)


def _is_tracked(root: str, name: str) -> bool:
    """Whether writing in `.oak/<name>` would change a tracked file, or the rules that keep git out of it."""
    top = f".oak/{name.partition('/')[0]}/"
    ours = f"{top}activities" if name == "ci" else top  # OAK keeps other files in .oak/ci
    return any(
        read_inside(root, path, 8) not in (None, *_IGNORE_ALL)
        if path == f"{top}.gitignore"
        else path.lower().startswith(ours)
        for path in _tracked_derived(root)
    )


def _tracked_derived(root: str) -> list[str]:
    """Asking git takes longer than a hook should, so the answer is kept until git's index changes."""
    git_dir = git_folder(root)
    index = str(stamp(os.path.join(git_dir, "index"))).encode()
    kept_for, _, listed = (read_inside(git_dir, _TRACKED) or b"").partition(b"\n")
    if kept_for != index:
        import subprocess
        from contextlib import suppress

        folders = (f":(icase).oak/{name}" for name in ("index", "views", "ci"))
        ask = ["git", "-C", root, f"--git-dir={git_dir}", "--work-tree=.", "ls-files", "-z", "--", *folders]
        env = {key: value for key, value in os.environ.items() if not key.endswith(_NOT_INHERITED)}
        said = subprocess.run(ask, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, env=env)
        listed = said.stdout
        if said.returncode == 0 and os.access(git_dir, os.W_OK):
            with suppress(OSError):  # a full disk only makes the next call slower
                write_atomic(os.path.join(git_dir, _TRACKED), index + b"\n" + listed)
    return os.fsdecode(listed).split("\0")[:-1]


def git_folder(root: str) -> str:
    """Where a checkout's HEAD and index are. In a worktree or a submodule, `.git` is a file that names it."""
    path = os.path.join(root, ".git")
    return named_in(path) if os.path.isfile(path) else path


def named_in(path: str) -> str:
    """The folder that a `.git` or `commondir` file names."""
    with open(path, "rb") as file:
        target = os.fsdecode(file.read(4096)).removeprefix("gitdir: ").rstrip("\r\n")
    return os.path.realpath(os.path.join(os.path.dirname(path), target))


def _refuse_links(root: str, folder: str) -> None:
    # A clone can bring tracked symlinks here, and SQLite and Tantivy would write through them.
    try:
        entries = list(os.scandir(folder))
    except FileNotFoundError:  # another process is replacing this part of the index
        return
    for entry in entries:
        if entry.is_symlink():
            inside(root, os.path.relpath(entry.path, root).replace(os.sep, "/"))
        elif entry.is_dir():
            _refuse_links(root, entry.path)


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
