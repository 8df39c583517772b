"""The journal's copy of every write, which outlives a reset, an abort, a clean and a dropped branch.

A write waits as a file of its own until a commit holds it, and then moves to the end of `writes.jsonl`.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

from oakgit import files
from oakgit.git.repo import Repo
from oakgit.journal import journal


@dataclass(frozen=True)
class Change:
    """One file of a write. The texts are masked, so they may differ from what a person typed there."""

    path: str
    id: str | None
    before: str | None
    """None for a new file."""
    after: str | None
    """None for a deletion."""
    digest: str | None
    """Of the file as it was written."""


@dataclass(frozen=True)
class Write:
    id: str
    """These sort in the order of writing."""
    at: str
    worktree: str
    branch: str | None
    base: str | None
    """HEAD at the time."""
    subject: str
    trailers: list[str]
    changes: list[Change]
    hand_edited: bool = False
    """Whether a file already held someone's uncommitted edits."""
    queued: bool = False
    """Whether the files have yet to be changed."""
    unattended: bool = False
    """Whether it stays queued until a person runs `oak commit`."""
    derived: bool = False
    """Whether it only records what a fix commit says, and so is never lost: it comes and goes with that."""
    commit: str | None = None
    checkout: str = "."
    """Git's own name for the worktree, which stays when its folder is moved or mounted elsewhere."""

    @property
    def paths(self) -> list[str]:
        return [change.path for change in self.changes]


def digest(text: str | None) -> str | None:
    """Line ends don't count, since git may change them."""
    return None if text is None else blake2b(text.replace("\r\n", "\n").encode(), digest_size=12).hexdigest()


def checkout(repo: Repo) -> str:
    return os.path.relpath(repo.git_dir, repo.common_dir)


def log_path(repo: Repo) -> str:
    return os.path.join(repo.private, "writes.jsonl")


def hold(repo: Repo, write: Write) -> None:
    """Keep a write as waiting, safe on disk before any file changes."""
    data = json.dumps(write, default=vars).encode()
    files.write_atomic(str(_waiting_path(repo, write)), data, durable=True)


def mark(repo: Repo, write: Write, *, queued: bool) -> Write:
    """Note whether a waiting write has yet to reach the files."""
    marked = replace(write, queued=queued)
    _waiting_path(repo, write).replace(_waiting_path(repo, marked))
    return marked


def waiting(repo: Repo) -> list[Write]:
    """The writes of every checkout that no commit is known to hold, oldest first."""
    found = []
    for path in sorted(Path(repo.private, "waiting").glob("*.json")):
        with suppress(FileNotFoundError, ValueError):  # settled meanwhile, or damaged
            found.append(replace(load(json.loads(path.read_bytes())), queued=path.stem.endswith("queued")))
    here = checkout(repo)
    return [replace(write, worktree=repo.root) if write.checkout == here else write for write in found]


def settle(repo: Repo, writes: list[Write], commit: str | None) -> None:
    """Move writes from waiting to the log, with the commit that holds them if there is one."""
    entries = [
        vars(write) | {"commit": commit, "changes": list(map(vars, write.changes))} for write in writes
    ]
    journal.append(log_path(repo), *entries, durable=True)
    for write in writes:
        _waiting_path(repo, write).unlink(missing_ok=True)


def amend(repo: Repo, commits: dict[str, str | None]) -> None:
    """By write, the commit that holds it now, as after a rebase; None lets it go for good."""
    if commits:
        journal.append(log_path(repo), *({"amends": id, "commit": commit} for id, commit in commits.items()))


def load(entry: dict[str, Any]) -> Write:
    return replace(Write(**entry), changes=[Change(**change) for change in entry["changes"]])


def _waiting_path(repo: Repo, write: Write) -> Path:
    return Path(repo.private, "waiting", f"{write.id}{'-queued' if write.queued else ''}.json")
