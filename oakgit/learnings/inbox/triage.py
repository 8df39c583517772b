"""Going through the inbox: listing, rewording, accepting and dismissing proposals."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

from oakgit import files, parsing, redaction
from oakgit.errors import OakError, UsageError
from oakgit.evidence.drift import drift_of
from oakgit.evidence.targets import places
from oakgit.journal import journal
from oakgit.learnings.inbox import proposals
from oakgit.learnings.inbox.gathering import NO_SESSION, gather
from oakgit.learnings.inbox.proposals import Proposal
from oakgit.memories.editing import reworded
from oakgit.memories.remember import remember
from oakgit.memories.transitions import resolve
from oakgit.records import read
from oakgit.records.ids import meant
from oakgit.records.model import TYPES
from oakgit.store.filters import Words, given, words
from oakgit.store.pages import Page, paged
from oakgit.store.store import Store

ALL = "all"
"""In place of ids: every proposal that waits, oldest first."""


@dataclass(frozen=True)
class Verdict:
    id: str
    title: str
    outcome: str
    """`remembered`, `resolved` or `dismissed`."""
    memory: str | None = None
    commit: str | None = None
    superseded: tuple[str, ...] = ()


def inbox(store: Store, *, limit: int = 50, offset: int = 0) -> Page[Proposal]:
    """The proposals that wait, newest first, after reading whatever the journal has gained."""
    gather(store)
    return paged(pending(store), limit, offset)


def pending(store: Store) -> list[Proposal]:
    """The proposals gathered so far that still wait. A memory confirmed or closed meanwhile needs none."""
    logs = proposals.read(store.repo)
    waiting = [each for each in logs.proposals.values() if each.id not in logs.settled]
    targets = [each.target for each in waiting if each.target]
    memories = store.catalog().by_id(targets).values() if targets else ()
    drifted = drift_of(store, (memory for memory in memories if memory.is_live))
    waiting = [each for each in waiting if each.target is None or each.target in drifted]
    return sorted(waiting, key=lambda each: each.created or "", reverse=True)


def show_proposal(store: Store, id: str) -> Proposal:
    """The waiting proposal with an id, or a unique start of one."""
    return _named(store, [id.strip()])[0]


def edit_proposal(
    store: Store,
    id: str,
    *,
    text: str | None = None,
    title: str | None = None,
    type: str | None = None,
    tags: Words = None,
    files: Words = None,
) -> Proposal:
    """Reword a proposal, which stays private. For one to resolve a memory, `text` is the reason."""
    if text is not None and not text.strip():
        raise UsageError("The text is empty. `oak inbox dismiss` removes a proposal.")
    with _locked(store):
        old = show_proposal(store, id)
        if old.target and any(value is not None for value in (title, type, tags, files)):
            raise UsageError(f"{old.id} resolves a memory, so only its text, the reason, can be changed.")
        values: dict[str, Any] = {}
        if text is not None or title:
            text, title = redaction.mask_all((text, old.title if old.target else title))[0]
            values |= reworded(old.title, old.body, text, title)
        if type is not None:
            values["type"] = given("type", parsing.choice, type, TYPES)
        if tags is not None:
            values["tags"] = read.tags(words(redaction.mask_all(tags)[0]))
        if files is not None:
            values["files"] = places(store, redaction.mask_all(files)[0], old.files)
        proposal = replace(old, **values)
        proposals.keep(store.repo, proposal, edited=True)
    return proposal


def accept(store: Store, ids: Words, *, session: str | None = None) -> Page[Verdict]:
    """Do what some proposals, or `"all"`, propose, with a commit for each that credits its session."""
    verdicts: list[Verdict] = []
    with _locked(store):
        for each in _chosen(store, ids):
            try:
                verdicts.append(_carry_out(store, each, session))
            except OakError as error:
                before = (
                    f" Accepted before it: {', '.join(done.id for done in verdicts)}." if verdicts else ""
                )
                raise OakError(f"{each.id} is still in the inbox: {error}{before}") from None
            _settle(store, verdicts[-1])
    return paged(verdicts)


def _carry_out(store: Store, proposal: Proposal, session: str | None) -> Verdict:
    session = session or (None if (proposal.session or "").startswith(NO_SESSION) else proposal.session)
    if proposal.target:
        commit = resolve(store, [proposal.target], reason=proposal.body, session=session).commit
        return Verdict(proposal.id, proposal.title, "resolved", proposal.target, commit)
    stated = {name: getattr(proposal, name) for name in ("title", "type", "tags", "files", "extra")}
    stated |= {"author": proposal.author, "created": proposal.written}
    saved = remember(store, proposal.body, session=session, **stated)
    return Verdict(proposal.id, saved.title, "remembered", saved.id, saved.commit, saved.superseded)


def dismiss(store: Store, ids: Words) -> Page[Verdict]:
    """Turn some proposals, or `"all"`, down. They are not proposed again."""
    with _locked(store):
        verdicts = tuple(Verdict(each.id, each.title, "dismissed") for each in _chosen(store, ids))
        _settle(store, *verdicts)
    return paged(verdicts)


def _settle(store: Store, *verdicts: Verdict) -> None:
    entries = ({"settled": each.id, "outcome": each.outcome, "memory": each.memory} for each in verdicts)
    journal.append(proposals.log_path(store.repo), *entries)


def _chosen(store: Store, ids: Words) -> list[Proposal]:
    """One unknown id, and nothing is done."""
    if ids == ALL:
        gather(store)
        return pending(store)[::-1]
    return _named(store, words(ids))


def _named(store: Store, names: Sequence[str]) -> list[Proposal]:
    waiting = {each.id: each for each in pending(store)}
    chosen = dict.fromkeys(meant(name, waiting, "waiting proposal", "oak inbox") for name in names)
    return [waiting[id] for id in chosen]


def _locked(store: Store) -> AbstractContextManager[object]:
    """So that two people's hands, or two clicks, don't accept one proposal twice."""
    return files.lock(os.path.join(store.repo.private, "inbox.lock"))
