"""The open questions: likely pairs, stale memories and proposals, each with its evidence."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from oakgit import parsing
from oakgit.evidence.drift import Blame
from oakgit.evidence.stale import stale
from oakgit.journal import journal
from oakgit.learnings.inbox import proposals
from oakgit.learnings.inbox.gathering import gather
from oakgit.learnings.inbox.proposals import Proposal
from oakgit.learnings.linking import missing_links
from oakgit.memories.answering import PAIR_ANSWERS
from oakgit.prose import shorten
from oakgit.records.model import Record, new_id
from oakgit.store.filters import Words, given, words
from oakgit.store.links import open_pairs
from oakgit.store.pages import Page, paged
from oakgit.store.store import Store

ANSWERS = {"pair": PAIR_ANSWERS, "stale": ("holds", "resolve"), "proposal": ("accept", "dismiss")}
"""By the kind of question."""

_QUOTED_CHARACTERS = 1500
_MOST_SUGGESTIONS = 10
_MOST_REASONS = 3
_ASKING = {
    "pair": "Does the newer note replace the older one, repeat it, or neither, so that both hold?",
    "stale": "The code of this note has changed as described. Say whether the note holds, or to resolve it.",
    "proposal": "Is this a lasting lesson that a software team should accept into its notes?",
}


@dataclass(frozen=True)
class Quoted:
    id: str
    title: str
    text: str
    created: str | None
    files: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Question(Proposal):
    """For a pair or a stale memory, `body` says why it is asked about."""

    kind: str
    answers: tuple[str, ...]
    target: str | None = None
    """The stale memory, or the newer one of a pair."""
    memories: tuple[Quoted, ...] = ()
    """That memory, and then the older one."""
    suggested: str | None = None
    """The answer of the user's language model. Accepting the question carries it out."""
    commit: Blame | None = None
    """The commit that made the memory stale. None while the change is uncommitted."""


class OpenQuestion(NamedTuple):
    """An open question without its memories, which are only read for the page that is shown."""

    id: str
    kind: str
    created: str | None
    memories: tuple[str, ...] = ()
    why: str = ""
    commit: Blame | None = None


def inbox(store: Store, *, kind: Words = None, limit: int = 50, offset: int = 0) -> Page[Question]:
    """The open questions, newest first: of every `kind`, or only `pair`, `stale` or `proposal`."""
    gather(store)
    page = open_questions(store, kind=kind, limit=limit, offset=offset)
    return replace(page, results=tuple(_with_suggestions(store, page.results)))


def open_questions(
    store: Store, *, kind: Words = None, limit: int | None = None, offset: int = 0
) -> Page[Question]:
    """The same without reading sessions or asking a language model."""
    page = paged(waiting(store, kind), limit, offset)
    return Page(tuple(as_questions(store, page.results)), page.total, offset=offset)


def waiting(store: Store, kind: Words = None) -> list[OpenQuestion]:
    kinds = [given("kind", parsing.choice, word, tuple(ANSWERS)) for word in words(kind)] or ANSWERS
    logs, found = proposals.read(store.repo), []
    if "proposal" in kinds:
        found += [OpenQuestion(id, "proposal", each.created) for id, each in logs.proposals.items()]
    if "pair" in kinds:
        found += _pairs(store, store.catalog().version)
    if "stale" in kinds and not store.source:
        found += _stale(store)
    found = [each for each in found if each.id not in logs.settled]
    return sorted(found, key=lambda each: each.created or "", reverse=True)


@lru_cache(maxsize=4)
def _pairs(store: Store, version: str) -> list[OpenQuestion]:
    catalog = store.catalog()
    pairs = [(new, old) for new, older in open_pairs(catalog).older.items() for old in older]
    pairs += [
        (link.id, link.to) for link in missing_links(store, exact=False) if not link.relation.is_certain
    ]
    numbers = catalog.ids(among={new for new, _ in pairs}).values()
    created = {id: at for _, id, _, at in catalog.brief(numbers)}
    return [
        OpenQuestion(
            _id(new, old), "pair", created.get(new), (new, old), f"{new} may replace or repeat {old}."
        )
        for new, old in pairs
    ]


def _stale(store: Store) -> Iterator[OpenQuestion]:
    drifts = {each.id: each.anchors for each in stale(store).results}
    for id, memory in store.catalog().by_id(drifts).items():
        # A memory that was confirmed and is stale again is a new question, even if the old one was dismissed.
        key = (id, memory.fingerprints, *([memory.confirmed.at] if memory.confirmed else []))
        why = "; ".join(each.note for each in drifts[id][:_MOST_REASONS])
        yield OpenQuestion(_id(*key), "stale", memory.created, (id,), f"{why}.", drifts[id][0].commit)


def _id(*key: object) -> str:
    return new_id("inbox", json.dumps(key))


def as_questions(store: Store, chosen: Sequence[OpenQuestion]) -> Iterator[Question]:
    logs = proposals.read(store.repo)
    offered, known = logs.proposals, store.catalog().by_id(id for each in chosen for id in each.memories)
    for each in chosen:
        memories = [known[id] for id in each.memories if id in known]
        if proposal := _about(each, memories[0]) if memories else offered.get(each.id):
            yield Question(
                **vars(proposal),
                kind=each.kind,
                answers=ANSWERS[each.kind],
                target=memories[0].id if memories else None,
                memories=tuple(map(_quoted, memories)),
                suggested=logs.suggested.get(each.id),
                commit=each.commit,
            )


def _about(question: OpenQuestion, memory: Record) -> Proposal:
    action = "compare" if question.kind == "pair" else "check"
    return Proposal(
        question.id, action, question.kind, memory.title, question.why, memory.type, created=memory.created
    )


def _quoted(memory: Record) -> Quoted:
    text = shorten(memory.quotation, _QUOTED_CHARACTERS)
    return Quoted(memory.id, memory.title, text, memory.created, memory.files)


def _with_suggestions(store: Store, shown: Sequence[Question]) -> Iterator[Question]:
    """The user's language model, if they have one, is asked once about each question, a few in each call."""
    from oakgit.llm import LanguageModel

    model = LanguageModel.configured(store.repo, store.note) if shown else None
    asked = proposals.read(store.repo).suggested if model else {}
    fresh = [each.id for each in shown if each.id not in asked][:_MOST_SUGGESTIONS]
    for question in shown:
        if model and question.id in fresh:
            labels = ("Newer note", "Older note") if question.kind == "pair" else ("Note",)
            evidence = [
                f"{label}: {each.text}" for label, each in zip(labels, question.memories, strict=False)
            ]
            text = "\n\n".join(evidence if question.kind == "pair" else [*evidence, question.text])
            question = replace(
                question, suggested=model.choose(_ASKING[question.kind], text, question.answers)
            )
            if not model.failed:
                entry = {"question": question.id, "suggested": question.suggested}
                journal.append(proposals.log_path(store.repo), entry)
        yield question
