"""The journal's copy of every write, which survives a reset, an abort, a clean and a deleted branch.

A write waits as a file of its own until a commit holds it, and then moves to the end of `writes.jsonl`.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from hashlib import blake2b
from pathlib import Path
from typing import Any

from oakgit import files
from oakgit.git.repo import Repo
from oakgit.journal import journal


@dataclass(frozen=True)
class WrittenFile:
    """One file of a write. The texts are masked, so they may differ from what a person typed there."""

    path: str
    id: str | None
    before: str | None
    """None for a new file."""
    after: str | None
    """None for a deletion."""
    digest: str | None
    """The `digest` of the file as it was written, before masking."""


class WaitsFor(StrEnum):
    """What must happen before a write is committed, once git is free."""

    NOTHING = "nothing"
    """Oak commits it at the first safe moment."""
    NEXT_COMMIT = "next_commit"
    """It goes into the user's next commit, like an agent's other edits."""
    HAND_EDITS = "hand_edits"
    """Its file held someone's uncommitted edits, so it waits until those are committed."""
    PERSON = "person"
    """A scheduled run made it, so it stays queued until a person runs `oak commit`."""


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
    changes: list[WrittenFile]
    waits_for: WaitsFor = WaitsFor.NOTHING
    queued: bool = False
    """Whether the files have yet to be changed. Every write starts so, whatever it `waits_for`."""
    derived: bool = False
    """Whether it only copies a fix commit's trailer into a record. Such a write is never reported as lost."""
    commit: str | None = None
    checkout: str = "."
    """Git's own name for the worktree, which stays when its folder is moved or mounted elsewhere."""

    @property
    def paths(self) -> list[str]:
        return [change.path for change in self.changes]

    @property
    def unattended(self) -> bool:
        return self.waits_for is WaitsFor.PERSON


def digest(text: str | None) -> str | None:
    """A hash of a file's text that ignores line endings, since git may change them."""
    return None if text is None else blake2b(text.replace("\r\n", "\n").encode(), digest_size=12).hexdigest()


def checkout(repo: Repo) -> str:
    return os.path.relpath(repo.git_dir, repo.common_dir)


def log_path(repo: Repo) -> str:
    return os.path.join(repo.private, "writes.jsonl")


def any_made(repo: Repo) -> bool:
    return os.path.isdir(os.path.join(repo.private, "waiting"))


def save_waiting(repo: Repo, write: Write) -> None:
    """Keep a write as waiting, safe on disk before any file changes."""
    data = json.dumps(write, default=vars).encode()
    files.write_atomic(str(_waiting_path(repo, write)), data, durable=True)


def set_queued(repo: Repo, write: Write, *, queued: bool) -> Write:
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


def logged(repo: Repo) -> list[Write]:
    """The writes that no longer wait, oldest first."""
    return [load(entry) for entry in journal.read(log_path(repo))[0] if "amends" not in entry]


def move_to_log(repo: Repo, writes: list[Write], commit: str | None) -> None:
    """Move writes from waiting to the log, with the commit that holds them if there is one."""
    entries = [
        vars(write) | {"commit": commit, "changes": list(map(vars, write.changes))} for write in writes
    ]
    journal.append(log_path(repo), *entries, durable=True)
    for write in writes:
        _waiting_path(repo, write).unlink(missing_ok=True)


def update_commits(repo: Repo, commits: dict[str, str | None]) -> None:
    """Log which commit now holds each write, as after a rebase. None stops tracking the write."""
    if commits:
        journal.append(log_path(repo), *({"amends": id, "commit": commit} for id, commit in commits.items()))


def load(entry: dict[str, Any]) -> Write:
    fields: dict[str, Any] = dict(entry, changes=[WrittenFile(**change) for change in entry["changes"]])
    # Journals of oak 0.1 have a flag for each of two states.
    for flag, state in (("hand_edited", WaitsFor.HAND_EDITS), ("unattended", WaitsFor.PERSON)):
        if fields.pop(flag, False):
            fields["waits_for"] = state
    fields["waits_for"] = WaitsFor(fields.get("waits_for", WaitsFor.NOTHING))
    return Write(**fields)


def _waiting_path(repo: Repo, write: Write) -> Path:
    return Path(repo.private, "waiting", f"{write.id}{'-queued' if write.queued else ''}.json")
