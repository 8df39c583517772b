"""What waits in the inbox, and the private logs that hold it.

A session's proposals have a log of their own, which is deleted with the session. Imported proposals and all
verdicts share one log, so that what was dismissed stays dismissed.
"""

import os
from dataclasses import dataclass, field, fields
from typing import Any

from oakgit.activity import journal, presence
from oakgit.git.repo import Repo


@dataclass(frozen=True)
class Proposal:
    id: str
    action: str
    """`remember` a new memory, or `resolve` the one that `target` names."""
    source: str
    """What led to it: fix, correction, decision, recurring, change, explore, deviation, done or import."""
    title: str
    body: str
    type: str = "discovery"
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    target: str | None = None
    session: str | None = None
    created: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    author: str | None = None
    written: str | None = None
    """The date that an imported source gives. The memory keeps it, and the author."""

    @property
    def text(self) -> str:
        """As a person edits it."""
        return self.body if self.target or self.body == self.title else f"# {self.title}\n\n{self.body}"


@dataclass(frozen=True)
class Logs:
    proposals: dict[str, Proposal]
    """As each was last proposed or edited."""
    settled: set[str]
    progress: dict[str, dict[str, Any]]
    """By the name of a session's journal, how far it has been read and the errors that it holds."""


def log_path(repo: Repo, session: str | None = None) -> str:
    name = f"inbox/{presence.file_name(session)}" if session else "inbox"
    return os.path.join(repo.private, f"{name}.jsonl")


def keep(repo: Repo, proposal: Proposal, *, edited: bool = False) -> None:
    journal.append(log_path(repo, proposal.session), {"proposal": vars(proposal), "edited": edited})


def read(repo: Repo) -> Logs:
    folder = os.path.join(repo.private, "inbox")
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    logs, edited = Logs({}, set(), {}), set()
    for path in (log_path(repo), *(os.path.join(folder, name) for name in names)):
        for entry in journal.read(path)[0]:
            if "settled" in entry:
                logs.settled.add(entry["settled"])
            elif "size" in entry:
                logs.progress[os.path.basename(path)] = entry
            elif "proposal" in entry:
                proposal = _proposal(entry["proposal"])
                if entry.get("edited"):
                    edited.add(proposal.id)
                if entry.get("edited") or proposal.id not in edited:  # a person's wording outlasts an import
                    logs.proposals[proposal.id] = proposal
    return logs


def _proposal(values: dict[str, Any]) -> Proposal:
    known = {part.name: values[part.name] for part in fields(Proposal) if part.name in values}
    known |= {name: tuple(known.get(name, ())) for name in ("tags", "files")}
    return Proposal(**known)
