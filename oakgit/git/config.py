"""Changing a clone's own configuration: `git config`, and the files in .git/info."""

import os
from pathlib import Path

from oakgit import files
from oakgit.git.repo import Repo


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
    file = Path(repo.common_dir, "info", name)
    return os.fsdecode(file.read_bytes()) if file.exists() else ""


def write_info(repo: Repo, name: str, text: str) -> None:
    files.write_atomic(os.path.join(repo.common_dir, "info", name), os.fsencode(text))
