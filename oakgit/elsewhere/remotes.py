"""Following other repositories' knowledge, read-only.

Each has a mirror in the private folder, with its history but only those files that are knowledge.
Only `add_remote` and `sync_remotes` reach the network.
"""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from oakgit import files, redaction, settings
from oakgit.errors import OakError, UsageError
from oakgit.git import config, history, network, refs
from oakgit.git.objects import Objects
from oakgit.git.repo import GitError, Repo
from oakgit.parsing import stamp
from oakgit.settings import config_file
from oakgit.store import derived
from oakgit.store.catalog import Catalog
from oakgit.store.derived import Derived
from oakgit.store.filters import EVERYTHING, Words, words
from oakgit.store.pages import Page, paged
from oakgit.store.sources import CommitTree
from oakgit.store.store import Store

_RESERVED = ("all", "personal")
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")
# What is read moves only once its files have all arrived, so a broken sync leaves the last one usable.
_INCOMING, _FOLLOWED = "refs/oak/incoming", "refs/oak/followed"


@dataclass(frozen=True)
class Remote:
    name: str
    url: str
    """With any password masked."""
    branch: str | None
    """None follows its default branch."""
    commit: str | None = None
    synced: str | None = None
    records: int = 0
    error: str | None = None
    """Why this sync failed."""


def add_remote(store: Store, name: str, url: str, *, branch: str | None = None) -> Remote:
    """Follow a repository, and fetch its knowledge. If that fails, nothing is added."""
    repo = store.repo
    if not _NAME.fullmatch(name) or name in _RESERVED:
        raise UsageError(
            f"{name!r} can't name a remote. Use small letters, digits, - and _, not all or personal."
        )
    if name in remote_names(repo):
        raise OakError(f"There is a remote called {name} already. `oak remote remove {name}` frees the name.")
    if not url.strip() or url.startswith("-"):
        raise UsageError("Give the repository's URL or path, as you would to `git clone`.")
    if branch and not refs.is_branch_name(repo, branch):
        raise UsageError(f"{branch!r} is not a branch name.")
    url = os.path.abspath(url) if os.path.exists(url) else url
    try:
        _fetch(repo, name, url, branch)
    except OakError:
        _delete_mirror(repo, name)
        raise
    config.put(repo, f"oak.remote.{name}.url", url)
    if branch:
        config.put(repo, f"oak.remote.{name}.branch", branch)
    return _described(store, name)


def list_remotes(store: Store) -> Page[Remote]:
    """The repositories that this clone follows."""
    return paged(tuple(_described(store, name) for name in remote_names(store.repo)))


def sync_remotes(store: Store, names: Words = None) -> Page[Remote]:
    """Fetch the latest knowledge of some remotes, or all. One that fails keeps what it had, and says why."""
    repo, results = store.repo, []
    for name in [_known(repo, name) for name in words(names) if name != "all"] or remote_names(repo):
        error = None
        try:
            _fetch(repo, name, *_address(repo, name))
        except OakError as failure:
            error = str(failure)
        results.append(replace(_described(store, name), error=error))
    return paged(results)


def remove_remote(store: Store, name: str) -> Remote:
    """Stop following a repository, and delete what was fetched."""
    repo = store.repo
    url, branch = _address(repo, _known(repo, name))
    config.remove_section(repo, f"oak.remote.{name}")
    _delete_mirror(repo, name)
    derived.remove(files.inside(repo.root, f".oak/views/remotes/{name}"))
    return Remote(name, redaction.mask(url)[0], branch)


def open_remote(store: Store, name: str) -> Store:
    """A read-only store of a followed repository, as of its last sync."""
    mirror = _mirror(store.repo, _known(store.repo, name))
    commit = _synced(mirror)
    if commit is None:
        raise OakError(f"{name} has not been fetched yet. Run `oak remote sync {name}`.")
    view = store.view(_knowledge(mirror, commit), f"remotes/{name}")
    view.note = lambda text: None  # its broken files are for its own team to mend
    return view


def followed(store: Store, catalog: Catalog) -> dict[str, CommitTree]:
    """The knowledge of each repository that has been fetched. Git is asked only after a sync."""
    repo = store.repo

    def synced() -> dict[str, tuple[str, Sequence[str]]]:
        commits = {name: _synced(_mirror(repo, name)) for name in remote_names(repo)}
        return {name: (at, _knowledge(_mirror(repo, name), at).globs) for name, at in commits.items() if at}

    watched = [os.path.join(repo.common_dir, "config"), *Path(_folder(repo, "")).iterdir()]
    found = Derived(catalog, "remotes").value(str([files.stat_key(str(path)) for path in watched]), synced)
    return {name: CommitTree(_mirror(repo, name), *knowledge) for name, knowledge in found.items()}


def remote_names(repo: Repo) -> list[str]:
    keys = config.keys(repo, r"^oak\.remote\..*\.url$")
    names = {key.removeprefix("oak.remote.").removesuffix(".url") for key in keys}
    return sorted(filter(_NAME.fullmatch, names))


def _known(repo: Repo, name: str) -> str:
    if name not in (names := remote_names(repo)):
        advice = f"Use one of {', '.join(names)}" if names else "`oak remote add NAME URL` adds one"
        raise OakError(f"There is no remote called {name!r}. {advice}.")
    return name


def _address(repo: Repo, name: str) -> tuple[str, str | None]:
    return repo.personal(f"oak.remote.{name}.url") or "", repo.personal(f"oak.remote.{name}.branch")


def _folder(repo: Repo, name: str) -> str:
    # Not under .oak, where a clone could bring along a git folder with hooks of its own.
    return os.path.join(repo.private, "remotes", name)


def _mirror(repo: Repo, name: str) -> Repo:
    git_dir = os.path.join(_folder(repo, name), ".git")
    return Repo(_folder(repo, name), git_dir, git_dir)


def _delete_mirror(repo: Repo, name: str) -> None:
    for pack in Path(_folder(repo, name)).glob(".git/objects/*/*"):
        pack.chmod(0o600)  # git's objects are read-only, and Windows deletes no such file
    shutil.rmtree(_folder(repo, name), ignore_errors=True)


def _synced(mirror: Repo) -> str | None:
    with suppress(OakError):
        return mirror.resolve(_FOLLOWED) if os.path.isdir(mirror.git_dir) else None
    return None


def _knowledge(mirror: Repo, commit: str) -> CommitTree:
    globs: list[str] = []
    with suppress(OakError):
        globs = config_file.parse(history.blob(mirror, f"{commit}:{settings.PATH}")).get("sources", [])
    return CommitTree(mirror, commit, globs)


def _fetch(repo: Repo, name: str, url: str, branch: str | None) -> None:
    mirror = _mirror(repo, name)
    os.makedirs(repo.private, mode=0o700, exist_ok=True)
    os.makedirs(mirror.root, exist_ok=True)
    mirror.init()
    config.put(mirror, "remote.origin.url", url)
    wanted = f"refs/heads/{branch}" if branch else "HEAD"
    try:
        with files.lock(os.path.join(mirror.root, "lock")):
            network.fetch_history(mirror, wanted, _INCOMING)
            commit, objects = mirror.resolve(_INCOMING), Objects(mirror)
            blobs = set(_knowledge(mirror, commit).folder("")[1].values())
            network.fetch_blobs(mirror, (blob for blob in blobs if blob not in objects))
            mirror.set_ref(_FOLLOWED, commit)
            os.utime(mirror.root)
    except GitError as error:
        raise OakError(redaction.mask(f"Can't fetch {name} from {url}: {error}")[0]) from None


def _described(store: Store, name: str) -> Remote:
    url, branch = _address(store.repo, name)
    mirror = _mirror(store.repo, name)
    remote = Remote(name, redaction.mask(url)[0], branch, _synced(mirror))
    if remote.commit is None:
        return remote
    records = open_remote(store, name).catalog().count(EVERYTHING)
    return replace(remote, synced=stamp(os.stat(mirror.root).st_mtime), records=records)
