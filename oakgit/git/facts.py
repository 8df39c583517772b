"""What git says about itself and about the kind of repository."""

import os

from oakgit.git.repo import Repo


def version(repo: Repo) -> str:
    return repo.git("--version")


def is_sha1(repo: Repo) -> bool:
    return repo.git("rev-parse", "--show-object-format") == "sha1"


def is_shallow(repo: Repo) -> bool:
    return repo.git("rev-parse", "--is-shallow-repository") == "true"


def hooks_folder(repo: Repo) -> str:
    return os.path.join(repo.root, repo.git("rev-parse", "--git-path", "hooks"))


def author(repo: Repo) -> str:
    """The name and address that a commit would have. Empty if git knows none."""
    return repo.git("var", "GIT_AUTHOR_IDENT", ok=(0, 128)).rsplit(" ", 2)[0]


def committer(repo: Repo) -> str:
    """The name and address, as a sign-off has them."""
    return repo.git("var", "GIT_COMMITTER_IDENT").rsplit(" ", 2)[0]
