"""Making trees and commits that no ref points at yet. The cost follows the change, not the repository."""

from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from oakgit.git.history import MOST_PATHSPECS, REGULAR_MODES, limit_pathspecs, ls_tree
from oakgit.git.repo import DEADLINE_SECONDS, NO_FETCH, Repo


def with_files(repo: Repo, parent: str | None, entries: Mapping[str, str | None]) -> str | None:
    """A commit's tree with some files replaced, or None if it has them so already.

    `entries` gives each path's `MODE blob ID`, as `git ls-tree` writes it, or None to remove the file.
    """
    folders = {str(folder) for path in entries for folder in PurePosixPath(path).parents}
    scope = ["-r"] if len(folders) > MOST_PATHSPECS else ["--", *(f"{folder}/" for folder in folders)]
    listed = ls_tree(repo, parent, "-t", *scope) if parent else {}
    if all(listed.get(path) == entry for path, entry in entries.items()):
        return None
    contents: dict[str, dict[str, str | None]] = {folder: {} for folder in folders}

    def place(path: str, entry: str | None) -> None:
        folder, _, name = path.rpartition("/")
        contents.get(folder or ".", {})[name] = entry

    for path, entry in {**listed, **entries}.items():
        place(path, entry)
    for folder in sorted(folders - {"."}, reverse=True):  # each before the one that holds it
        occupied = any(contents[folder].values())
        place(folder, f"040000 tree {_make(repo, contents[folder])}" if occupied else None)
    return _make(repo, contents["."])


def commit(
    repo: Repo,
    tree: str,
    parent: str | None,
    message: str,
    *,
    seconds: float = DEADLINE_SECONDS,
    env: dict[str, str] | None = None,
) -> str:
    """A new commit, signed if the user's are."""
    sign = ["--gpg-sign"] if repo.switched_on("commit.gpgSign") else []
    parents = ["-p", parent] if parent else []
    command = ("-c", "i18n.commitEncoding=UTF-8", "commit-tree", *sign, *parents, tree)
    return repo.git(*command, input=message, seconds=seconds, env=env)


def recommit(
    repo: Repo, original: str, parent: str | None, *, tree: str | None = None, message: str | None = None
) -> str:
    """A copy of a commit on another parent. It keeps its author, and by default its tree and message."""
    shown = ("rev-list", "--max-count=1", "--no-commit-header", "--format=%an%n%ae%n%aI%n%B", original)
    *author, body = repo.git(*shown).split("\n", 3)
    env = dict(zip(("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"), author, strict=True))
    return commit(repo, tree or f"{original}^{{tree}}", parent, message or body, env=env)


def parent(repo: Repo, commit: str) -> str | None:
    return repo.git("rev-list", "--max-count=1", f"{commit}^@") or None


def entries_at(repo: Repo, commit: str | None, paths: Collection[str]) -> dict[str, str | None]:
    """The entry of each of these files in a commit, as `with_files` takes them."""
    found = ls_tree(repo, commit, "-r", "--", *limit_pathspecs(list(paths))) if commit and paths else {}
    return {path: found.get(path) for path in paths}


def blobs_at(repo: Repo, commit: str | None, paths: Collection[str]) -> dict[str, str | None]:
    """The blob of each of these files in a commit, or None where it has no such regular file."""
    return {
        path: entry.split()[2] if entry and entry.startswith(REGULAR_MODES) else None
        for path, entry in entries_at(repo, commit, paths).items()
    }


def store_blob(repo: Repo, path: str, text: str | None) -> str | None:
    """Store a text as git would store it for that path, and return its blob's id."""
    return None if text is None else repo.git("hash-object", "-w", f"--path={path}", "--stdin", input=text)


def _make(repo: Repo, contents: dict[str, str | None]) -> str:
    rows = "".join(f"{entry}\t{name}\0" for name, entry in contents.items() if entry)
    # Before 2.38, mktree fetches each neighbouring file that a partial clone lacks, only to check its type.
    return repo.git("mktree", "-z", "--missing", input=rows, env=NO_FETCH)
