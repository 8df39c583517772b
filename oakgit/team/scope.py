"""The store that Oka's `repo` and `workspace` parameters mean."""

import os

from oakgit.errors import OakError
from oakgit.store.store import Store


def of_repo(store: Store, repo: str | None) -> Store:
    """This store, by its folder's name or path or that of its origin; else a followed repository's."""
    if not repo or repo in (".", store.repo.root, os.path.basename(store.repo.root)):
        return store
    from oakgit.team import remotes

    if repo not in remotes.remote_names(store.repo):
        origin = store.repo.git("config", "remote.origin.url", ok=(0, 1)).strip().removesuffix(".git")
        if origin.endswith((f"/{repo}", f":{repo}")):
            return store
    return remotes.open_remote(store, repo)


def of_workspace(store: Store, workspace: str | None) -> Store:
    """The checkout of this repository that holds a folder. A mere name means this one."""
    if not workspace or not os.path.isabs(workspace):
        return store
    folder = os.path.join(os.path.realpath(workspace), "")
    holders = [root for root in store.repo.worktrees() if folder.startswith(os.path.join(root, ""))]
    if not holders:
        raise OakError(f"The workspace {workspace} is outside {store.repo.root}. Leave it out to write here.")
    root = max(holders, key=len)
    return store if root == store.repo.root else Store(root, note=store.note, served=store.served)
