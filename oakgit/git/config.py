"""What git says about itself and this clone, and changing the clone's own configuration."""

import os
import re

from oakgit import files
from oakgit.git.repo import Repo


def version(repo: Repo) -> str:
    return repo.git("--version")


def is_sha1(repo: Repo) -> bool:
    return repo.git("rev-parse", "--show-object-format") == "sha1"


def is_shallow(repo: Repo) -> bool:
    return repo.git("rev-parse", "--is-shallow-repository") == "true"


def shallow_ends(repo: Repo) -> set[str]:
    """The commits of HEAD's history whose parents a shallow clone lacks."""
    listed = files.read_inside(repo.common_dir, "shallow")
    if not (listed and repo.head()):
        return set()
    return set(listed.decode().split()).intersection(repo.git("rev-list", "--max-parents=0", "HEAD").split())


def hooks_folder(repo: Repo) -> str:
    return os.path.join(repo.root, repo.git("rev-parse", "--git-path", "hooks"))


def author(repo: Repo) -> str:
    """The name and address that a commit would have. Empty if git knows none."""
    return repo.git("var", "GIT_AUTHOR_IDENT", ok=(0, 128)).rsplit(" ", 2)[0]


def committer(repo: Repo) -> str:
    """The name and address, as a sign-off has them."""
    return repo.git("var", "GIT_COMMITTER_IDENT").rsplit(" ", 2)[0]


def put(repo: Repo, key: str, value: str) -> None:
    repo.git("config", key, value)


def keys(repo: Repo, pattern: str) -> list[str]:
    """The keys that are set and match a regular expression."""
    return repo.git("config", "--name-only", "--get-regexp", pattern, ok=(0, 1)).splitlines()


def remove_section(repo: Repo, name: str) -> None:
    if keys(repo, f"^{name}[.]"):
        repo.git("config", "--remove-section", name)


def read_info(repo: Repo, name: str) -> str:
    """The text of `attributes` or `exclude`. Empty if there is no such file."""
    from pathlib import Path  # which every search would otherwise wait for

    file = Path(repo.common_dir, "info", name)
    return os.fsdecode(file.read_bytes()) if file.exists() else ""


def write_info(repo: Repo, name: str, text: str) -> None:
    files.write_atomic(os.path.join(repo.common_dir, "info", name), os.fsencode(text))


def add_info_lines(repo: Repo, name: str, lines: list[str]) -> None:
    """Append those of the lines that the file lacks."""
    text = read_info(repo, name)
    present, separator = set(text.splitlines()), "\n" if text and not text.endswith("\n") else ""
    write_info(repo, name, text + separator + "".join(f"{line}\n" for line in lines if line not in present))


def pattern_for(path: str) -> str:
    """The pattern that matches only this file, in `attributes` or `exclude`."""
    return "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path)
