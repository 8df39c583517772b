"""Personal memory: an ordinary store, in a git repository of its own in the user's data folder."""

import os

from oakgit.errors import OakError
from oakgit.files import personal_folder
from oakgit.git.repo import Repo
from oakgit.store.caller import Caller
from oakgit.store.store import Store

NAME = "personal"


def exists() -> bool:
    return os.path.exists(os.path.join(personal_folder(), ".git"))


def personal_root(*, create: bool = False) -> str:
    root = personal_folder()
    if not exists():
        if not create:
            raise OakError(f"There are no personal memories in {root}. `oak remember --personal` writes one.")
        os.makedirs(root, mode=0o700, exist_ok=True)
        git_dir = os.path.join(root, ".git")
        Repo(root, git_dir, git_dir).init()
    return root


def open_personal(store: Store, *, create: bool = False) -> Store:
    """The personal store, whose notes and progress go where those of `store` do."""
    root = personal_root(create=create)
    # No agent works in this repository, so a write has no later commit to wait for.
    return Store(root, note=store.note, progress=store.progress, caller=Caller.PERSON)
