"""The folders under .oak/ for derived data, which git must never track."""

import os

from oakgit.files import git_folder, inside, read_inside, stat_key, user_cache, write_atomic
from oakgit.git.repo import GitError, Repo

_TRACKED = "oak-tracked-caches"
_IGNORE_ALL = (b"*\n", b"*\r\n")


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
    """Asking git takes longer than a hook should, so the answer is cached until git's index changes."""
    git_dir = git_folder(root)
    index = str(stat_key(os.path.join(git_dir, "index"))).encode()
    cached_for, _, listed = (read_inside(git_dir, _TRACKED) or b"").partition(b"\n")
    if cached_for != index:
        from contextlib import suppress

        listed, folders = b"", [f":(icase).oak/{name}" for name in ("index", "views", "ci")]
        with suppress(GitError, OSError):  # a full or read-only disk only makes the next call slower
            command = (f"--git-dir={git_dir}", "--work-tree=.", "ls-files", "-z", "--", *folders)
            listed = Repo(root, git_dir, git_dir).git_bytes(*command)
            write_atomic(os.path.join(git_dir, _TRACKED), index + b"\n" + listed)
    return os.fsdecode(listed).split("\0")[:-1]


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
