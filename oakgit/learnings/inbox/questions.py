"""The open questions: likely pairs, stale memories and proposals, each with its evidence."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from oakgit import parsing
from oakgit.evidence.drift import all_drift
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


def inbox(store: Store, *, kind: Words = None, limit: int = 50, offset: int = 0) -> Page[Question]:
    """The open questions, newest first: of every `kind`, or only `pair`, `stale` or `proposal`."""
    kinds = [given("kind", parsing.choice, word, tuple(ANSWERS)) for word in words(kind)]
    gather(store)
    page = paged(questions(store, kinds or tuple(ANSWERS)), limit, offset)
    return replace(page, results=tuple(_with_suggestions(store, page.results)))


def pending(store: Store) -> list[Question]:
    """Only the proposals gathered so far, which is quick."""
    return questions(store, ["proposal"])


def questions(store: Store, kinds: Sequence[str]) -> list[Question]:
    logs = proposals.read(store.repo)
    found = [
        Question(**vars(proposal), kind="proposal", answers=ANSWERS["proposal"])
        for proposal in (logs.offered | logs.edited).values()
        if "proposal" in kinds
    ]
    found += _pairs(store) if "pair" in kinds else ()
    found += _stale(store) if "stale" in kinds else ()
    found = [
        replace(each, suggested=logs.suggested[each.id]) if each.id in logs.suggested else each
        for each in found
        if each.id not in logs.settled
    ]
    return sorted(found, key=lambda each: each.created or "", reverse=True)


def _pairs(store: Store) -> Iterator[Question]:
    catalog = store.catalog()
    pairs = [(new, old) for new, older in open_pairs(catalog).older.items() for old in older]
    pairs += [
        (link.id, link.to) for link in missing_links(store, exact=False) if not link.relation.is_certain
    ]
    known = catalog.by_id({id for pair in pairs for id in pair})
    for new, old in pairs:
        why = f"{new} may replace or repeat {old}."
        yield _about("pair", "compare", [new, old], why, known[new], known[old])


def _stale(store: Store) -> Iterator[Question]:
    drifts = all_drift(store)
    for id, memory in store.catalog().by_id(drifts).items():
        yield _about("stale", "check", [id, memory.fingerprints], f"{drifts[id].note}.", memory)


def _about(kind: str, action: str, key: object, why: str, *memories: Record) -> Question:
    first = memories[0]
    return Question(
        id=new_id("inbox", json.dumps(key)),
        action=action,
        source=kind,
        title=first.title,
        body=why,
        type=first.type,
        created=first.created,
        kind=kind,
        answers=ANSWERS[kind],
        target=first.id,
        memories=tuple(
            Quoted(each.id, each.title, shorten(each.quotation, _QUOTED_CHARACTERS), each.created, each.files)
            for each in memories
        ),
    )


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
