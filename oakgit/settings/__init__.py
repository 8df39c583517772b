"""The team's settings, from `.oak/config.yaml`.

The file is tracked, so it is untrusted: whatever names a command, an endpoint or a path outside the
repository is a personal setting instead (`Repo.personal`). Hooks import this module.
"""

from __future__ import annotations

import json
import os

from oakgit import files
from oakgit.errors import FileError
from oakgit.git.ignored_folders import derived_folder
from oakgit.git.repo import Repo

PATH = ".oak/config.yaml"
FORMAT = 1
_CACHE = ".oak/index/settings.json"

SHARED = (
    *("oak/memories", "oak/plans", "oak/backlog", "oak/feedback"),
    *("oak/insights", "oak/constitution.md", ".oak"),
)
"""What a team shares through oak. Anything else under oak/ is the project's own, and may well be code."""


class Settings:
    """Every team setting, at its default until the file says otherwise."""

    format: int = FORMAT
    """The record format of this store."""
    commit_mode: str = "auto"
    """`auto` leaves an agent's writes for its next commit, unless they change a status; `always` commits
    those too; and `manual` leaves every write waiting."""
    commit_prefix: str = "oak:"
    commit_signoff: bool = False
    sources: list[str] = []  # noqa: RUF012
    """Globs of existing markdown that is searched where it lies, and never written."""
    exclude: list[str] = []  # noqa: RUF012
    """Globs that code search leaves out."""
    auto_supersede: bool = True
    enforcement: str = "soft"
    capture: bool = True
    """Whether hooks record sessions in the private journal."""
    retention_days: int = 365
    inject_tokens: int = 1100
    """The most that one hook adds to an agent's context."""
    prices: dict[str, dict[str, float]] = {}  # noqa: RUF012
    """Dollars per million tokens, by model and kind of token, over the built-in table."""
    fault: tuple[int, str] | None = None
    """The line and the cause, while the file is broken. Writes then wait, and no session expires."""

    @property
    def problem(self) -> FileError | None:
        return FileError(PATH, *self.fault) if self.fault else None


def load(root: str) -> Settings:
    """The settings of the checkout at `root`. A store in a newer format is refused."""
    settings = Settings()
    token = [FORMAT, files.stat_key(files.inside(root, PATH))]
    if absent := None in token:
        if not (repo := Repo.find(root)).may_be_sparse():
            return settings
        token.append(files.stat_key(os.path.join(repo.git_dir, "index")))
    # Importing a YAML parser costs more than a whole hook may, so the parsed values are kept as JSON.
    try:
        cached_token, values, last_good = json.loads(files.read_inside(root, _CACHE) or b"")
    except (ValueError, TypeError, RecursionError):
        cached_token, last_good = None, ""
    if cached_token != token:
        from oakgit.settings import config_file

        if absent:
            values = config_file.read_from_index(repo)
        else:
            values, last_good = config_file.read_from_disk(root, last_good)
        if os.access(root if absent else os.path.join(root, ".oak"), os.W_OK):
            cache = os.path.join(derived_folder(root, "index"), os.path.basename(_CACHE))
            files.write_atomic(cache, json.dumps([token, values, last_good]).encode())
    vars(settings).update(values)
    return settings
