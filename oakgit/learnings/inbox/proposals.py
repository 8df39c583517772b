"""What waits in the inbox, and the private logs that hold it.

A session's proposals have a log of their own, which is deleted with the session. Imported proposals and all
verdicts share one log, so that what was dismissed stays dismissed.
"""

import os
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any

from oakgit import files
from oakgit.git.repo import Repo
from oakgit.journal import journal
from oakgit.journal.events import journal_path
from oakgit.records.titles import title_and_body

Mark = dict[str, Any]
"""How far a session's journal has been read."""


@dataclass(frozen=True)
class Proposal:
    id: str
    action: str
    """`remember`. A question about existing memories has `compare` or `check`."""
    source: str
    """What led to it, such as `explore`, `deviation` or `import`."""
    title: str
    body: str
    type: str = "discovery"
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    session: str | None = None
    created: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    author: str | None = None
    written: str | None = None
    """The date that an imported source gives. The memory keeps it, and the author."""

    @property
    def text(self) -> str:
        """As a person edits it."""
        titled = self.action == "remember" and self.title not in (self.body, title_and_body(self.body)[0])
        return f"# {self.title}\n\n{self.body}" if titled else self.body


@dataclass(frozen=True)
class Logs:
    offered: dict[str, Proposal] = field(default_factory=dict)
    """As each was last proposed."""
    edited: dict[str, Proposal] = field(default_factory=dict)
    """As a person last worded it, which outlasts a later import."""
    settled: set[str] = field(default_factory=set)
    suggested: dict[str, str | None] = field(default_factory=dict)
    """By question, what the user's language model answered."""
    marks: dict[str, Mark] = field(default_factory=dict)
    """By the name of a session's journal."""

    @property
    def proposals(self) -> dict[str, Proposal]:
        return self.offered | self.edited


def log_path(repo: Repo, session: str | None = None) -> str:
    return journal_path(repo, session, "inbox") if session else os.path.join(repo.private, "inbox.jsonl")


def keep(repo: Repo, proposal: Proposal, *, edited: bool = False) -> None:
    values = {part.name: getattr(proposal, part.name) for part in fields(Proposal)}
    journal.append(log_path(repo, proposal.session), {"proposal": values, "edited": edited})


def read(repo: Repo) -> Logs:
    logs, of_sessions = Logs(), journal.listing(os.path.join(repo.private, "inbox"))
    for path in (log_path(repo), *sorted(file.path for file in of_sessions)):
        for entry in _entries(path, files.stat_key(path)):
            if "settled" in entry:
                logs.settled.add(entry["settled"])
            elif "suggested" in entry:
                logs.suggested[entry["question"]] = entry["suggested"]
            elif "size" in entry:
                logs.marks[os.path.basename(path)] = entry
            elif entry.get("proposal", {}).get("action") == "remember":
                proposal = _proposal(entry["proposal"])
                (logs.edited if entry.get("edited") else logs.offered)[proposal.id] = proposal
    return logs


@lru_cache(maxsize=10_000)  # a year of sessions is thousands of logs, and a server reads them for each page
def _entries(path: str, stat_key: str | None) -> list[dict[str, Any]]:
    return journal.read(path)[0]


def _proposal(values: dict[str, Any]) -> Proposal:
    known = {part.name: values[part.name] for part in fields(Proposal) if part.name in values}
    known |= {name: tuple(known.get(name, ())) for name in ("tags", "files")}
    return Proposal(**known)
