"""Going through the inbox: answering its questions, and rewording its proposals."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

from oakgit import files, parsing, redaction
from oakgit.elsewhere.scope import of_ids
from oakgit.errors import OakError, UsageError
from oakgit.journal import journal
from oakgit.learnings.inbox import proposals
from oakgit.learnings.inbox.gathering import NO_SESSION, gather
from oakgit.learnings.inbox.questions import ANSWERS, Question, as_questions, waiting
from oakgit.memories import answering
from oakgit.memories.confirming import confirm
from oakgit.memories.editing import reworded
from oakgit.memories.remember import remember
from oakgit.memories.transitions import resolve
from oakgit.records import read
from oakgit.records.model import TYPES, expand_id
from oakgit.store.filters import Words, given, words
from oakgit.store.pages import Page, paged
from oakgit.store.path_arguments import TOP, places, target
from oakgit.store.store import Store
from oakgit.supersession.relations import FOLDER

ALL = "all"
"""In place of ids: every proposal that waits, oldest first. It never means a pair or a stale memory."""


@dataclass(frozen=True)
class Verdict:
    id: str
    title: str
    outcome: str
    """`remembered`, `resolved`, `confirmed`, `dismissed`, or the answer about a pair."""
    memory: str | None = None
    commit: str | None = None
    superseded: tuple[str, ...] = ()
    other: str | None = None
    """The second memory of a pair."""

    @property
    def summary(self) -> str:
        if self.other:
            verb = "neither replaces nor repeats" if self.outcome == "neither" else self.outcome
            return f"{self.memory} {verb} {self.other}"
        hidden = f", which supersedes {', '.join(self.superseded)}" if self.superseded else ""
        return f'{self.outcome.capitalize()} {self.memory or self.id} "{self.title}"{hidden}'


def show_proposal(store: Store, id: str) -> Question:
    """The open question with an id, or a unique start of one."""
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
) -> Question:
    """Reword a proposal, which stays private."""
    if text is not None and not text.strip():
        raise UsageError("The text is empty. `oak inbox dismiss` removes a proposal.")
    with _locked(store):
        old = show_proposal(store, id)
        if old.target:
            raise UsageError(f"{old.id} asks about a memory. Correct that with `oak edit {old.target}`.")
        values: dict[str, Any] = {}
        if text is not None or title:
            # A form sends the old title back, which must not keep it from following the text.
            text, title = redaction.mask_all((text, None if title == old.title else title))[0]
            values |= reworded(old.title, old.body, text, title)
        if type is not None:
            values["type"] = given("type", parsing.choice, type, TYPES)
        if tags is not None:
            values["tags"] = read.tags(words(redaction.mask_all(tags)[0]))
        if files is not None:
            typed = places(store, redaction.mask_all(files)[0], old.files)
            values["files"] = tuple(each if each in old.files else str(target(store, each)) for each in typed)
        proposal = replace(old, **values)
        proposals.keep(store.repo, proposal, edited=True)
    return proposal


def answer(
    store: Store,
    id: str,
    answer: str,
    other: Words = None,
    *,
    reason: str | None = None,
    session: str | None = None,
) -> Page[Verdict]:
    """Answer a question, given its id or that of a memory.

    A memory `replaces` or `repeats` the `other`, or `neither`; a stale one `holds`, or you `resolve` it;
    a proposal you `accept` or `dismiss`.
    """
    answer = given("answer", parsing.choice, answer, sum(ANSWERS.values(), ()))
    if answer in ANSWERS["proposal"]:
        return accept(store, [id], session=session) if answer == "accept" else dismiss(store, [id])
    store = of_ids(store, id)
    if id.startswith("i-") or not store.catalog().find(id):
        question = _named(store, [id.strip()])[0]
        if answer not in question.answers:
            raise UsageError(f"Answer {question.id} with one of: {', '.join(question.answers)}.")
        id, *partner = (memory.id for memory in question.memories)
        other = other or partner
    memory = store.catalog().get(id)
    if answer in ANSWERS["stale"]:
        act, outcome = (confirm, "confirmed") if answer == "holds" else (resolve, "resolved")
        commit = act(store, [memory.id], reason=reason, session=session).commit
        return paged([Verdict(memory.id, memory.title, outcome, memory.id, commit)])
    verdicts = []
    for old in answering.others(store, memory, answer, other):
        commit = answering.settle(store, memory, answer, old, reason=reason, session=session).commit
        superseded = (old.id,) if answer == "replaces" else ()
        verdicts.append(Verdict(memory.id, memory.title, answer, memory.id, commit, superseded, old.id))
    return paged(verdicts)


def accept(store: Store, ids: Words, *, session: str | None = None) -> Page[Verdict]:
    """Remember some proposals, or `"all"`, each credited to its session. Accepting all closes no memory.

    For a pair or a stale memory, this takes the answer that your language model suggested.
    """
    verdicts: list[Verdict] = []
    with _locked(store):
        for each in _chosen(store, ids):
            try:
                verdicts += _carry_out(store, each, session, may_supersede=ids != ALL)
            except OakError as error:
                done = f" Accepted before it: {', '.join(each.id for each in verdicts)}." if verdicts else ""
                raise OakError(f"{each.id} is still in the inbox: {error}{done}") from None
    return paged(verdicts)


def _carry_out(
    store: Store, question: Question, session: str | None, *, may_supersede: bool
) -> Sequence[Verdict]:
    if question.target:
        if not question.suggested:
            raise OakError(f"Answer it with `oak inbox answer {question.id} {'|'.join(question.answers)}`.")
        return answer(store, question.id, question.suggested, session=session).results
    session = session or (None if (question.session or "").startswith(NO_SESSION) else question.session)
    stated = {name: getattr(question, name) for name in ("title", "type", "tags", "files", "extra", "author")}
    stated["extra"] = {FOLDER: None} | question.extra  # where it is accepted says nothing about it
    stated["files"] = [TOP + anchor for anchor in question.files]
    saved = remember(
        store,
        question.body,
        created=question.written,
        session=session,
        auto_supersede=may_supersede,
        **stated,
    )
    verdict = Verdict(question.id, saved.title, "remembered", saved.id, saved.commit, saved.superseded)
    _settle(store, verdict)
    return [verdict]


def dismiss(store: Store, ids: Words) -> Page[Verdict]:
    """Turn some questions, or `"all"` proposals, down. You aren't asked again, but teammates may be."""
    with _locked(store):
        verdicts = tuple(Verdict(each.id, each.title, "dismissed") for each in _chosen(store, ids))
        _settle(store, *verdicts)
    return paged(verdicts)


def _settle(store: Store, *verdicts: Verdict) -> None:
    entries = ({"settled": each.id, "outcome": each.outcome, "memory": each.memory} for each in verdicts)
    journal.append(proposals.log_path(store.repo), *entries)


def _chosen(store: Store, ids: Words) -> list[Question]:
    """The questions with these ids, or all proposals. An unknown id raises before anything is done."""
    if ids == ALL:
        gather(store)
        return list(as_questions(store, waiting(store, "proposal")[::-1]))
    return _named(store, words(ids))


def _named(store: Store, names: Sequence[str]) -> list[Question]:
    """A stale memory's id also names the question about it."""
    by_id = {each.id: each for each in waiting(store, "proposal")}
    if not by_id.keys() >= set(names):  # the other kinds take longer to find
        by_id = {each.id: each for each in waiting(store)}
        by_id |= {each.memories[0]: each for each in by_id.values() if each.kind == "stale"}
    chosen = (by_id[expand_id(name, by_id, "open question", "oak inbox")] for name in names)
    return list(as_questions(store, list(dict.fromkeys(chosen))))


def _locked(store: Store) -> AbstractContextManager[object]:
    """So that two commands, or two clicks, don't accept one proposal twice."""
    return files.lock(os.path.join(store.repo.private, "inbox.lock"))
