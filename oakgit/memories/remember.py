"""Writing a memory down, with its links to those that it replaces, confirms or contradicts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from oakgit import parsing
from oakgit.errors import OakError, UsageError
from oakgit.evidence.targets import places
from oakgit.memories import transitions
from oakgit.memories.anchoring import anchor
from oakgit.records import read
from oakgit.records.model import DEFAULT_IMPORTANCE, TYPES, Record, new_id
from oakgit.records.titles import one_line, title_and_body
from oakgit.store.filters import Words, given, words
from oakgit.store.store import Store
from oakgit.writes.writing import Outcome, Writer, writing

_LONGEST_TITLE = 1000


@dataclass(frozen=True)
class Other:
    """An existing memory, and how a new one bears on it."""

    id: str
    title: str
    relation: str
    """supersedes, confirms, contradicts or similar."""
    score: float
    reason: str


@dataclass(frozen=True, kw_only=True)
class Saved(Outcome):
    """A record that was written or corrected."""

    id: str
    path: str
    title: str
    type: str
    files: tuple[str, ...] = ()
    changed: bool = True
    superseded: tuple[str, ...] = ()
    confirms: tuple[str, ...] = ()
    contradicts: tuple[str, ...] = ()
    linked: tuple[Other, ...] = ()
    """The records of those three, with the reasons."""
    similar: tuple[Other, ...] = ()
    """Records that may say the same. Whether this one replaces them is the writer's to decide."""

    @classmethod
    def of(cls, record: Record, outcome: Outcome, **more: Any) -> "Saved":
        facts = {name: getattr(record, name) for name in ("id", "path", "title", "type", "files")}
        return cls(**vars(outcome), **facts, **more)


def remember(
    store: Store,
    text: str,
    *,
    type: str = "discovery",
    title: str | None = None,
    tags: Words = None,
    files: Words = None,
    importance: int | str | None = None,
    context: str | None = None,
    rationale: str | None = None,
    alternatives: str | Sequence[str] | None = None,
    supersedes: Words = None,
    session: str | None = None,
    extra: dict[str, Any] | None = None,
    author: str | None = None,
    created: str | None = None,
) -> Saved:
    """Write a memory, in one commit with whatever it supersedes. It is by you and of now, unless told."""
    created = created and given("created", parsing.instant, created)
    type = given("type", parsing.choice, type, TYPES)
    weight = DEFAULT_IMPORTANCE if importance is None else given("importance", read.importance, importance)
    check(text, title)
    with writing(store, session=session) as writer:
        title, body = title_and_body(writer.mask(text), writer.mask(title))
        body += writer.mask(_reasoning(rationale, alternatives))
        context = writer.mask((context or "").strip()) or None
        given_files = places(store, writer.mask(files))
        anchors, fingerprints = anchor(store, given_files, f"{title}\n{body}\n{context or ''}")
        if weight > (cap := writer.origin.importance_cap or weight):
            store.note(f"Importance is capped at {cap} while this session has only planned or investigated.")
        record = Record(
            id=new_id(),
            path="",
            title=title,
            body=body,
            type=type,
            tags=read.tags(words(writer.mask(tags))),
            created=created,
            author=author,
            importance=min(weight, cap),
            context=context,
            files=anchors,
            fingerprints=fingerprints,
            extra=extra or {},
        )
        return _add(writer, writer.own(record), words(supersedes))


def _add(writer: Writer, record: Record, supersedes: tuple[str, ...]) -> Saved:
    """Commit a new memory with its links: to those that the writer says it replaces, and those found."""
    from oakgit.supersession.candidates import Match, relate

    named = {old.id: Match(old, 1.0) for old in map(writer.catalog.get, supersedes)}
    found = {
        relation: [match for match in matches if match.record.id not in named]
        for relation, matches in vars(relate(writer.store, record)).items()
    }
    found["supersedes"] += named.values()
    others = {
        relation: tuple(
            Other(match.record.id, match.record.title, relation, match.score, match.reason)
            for match in matches
        )
        for relation, matches in found.items()
    }
    similar = others.pop("similar")
    links: dict[str, Any] = {link: tuple(other.id for other in linked) for link, linked in others.items()}
    record = writer.create(replace(record, **links))
    for match in found["supersedes"]:
        transitions.set_status(writer, match.record, "superseded", writer.transition(match.reason))
    return Saved.of(
        record,
        writer.commit("remember"),
        superseded=record.supersedes,
        confirms=record.confirms,
        contradicts=record.contradicts,
        linked=tuple(other for linked in others.values() for other in linked),
        similar=similar,
    )


def check(text: str | None, title: str | None) -> None:
    """Refuse a text or title that no record can have."""
    if len(text or "") > read.MAX_BYTES:
        raise OakError("The text is over the limit of 1 MiB a record. Split it, or keep the gist.")
    if text is not None and not one_line(text):
        raise UsageError("The text is empty. Say what is worth remembering.")
    if read.is_binary(text or ""):
        raise OakError("The text holds NUL bytes, so it isn't UTF-8 text. Nothing was written.")
    if len(title or "") > _LONGEST_TITLE:
        raise UsageError(
            f"The title is over the limit of {_LONGEST_TITLE} characters. Put the rest in the text."
        )


def _reasoning(rationale: str | None, alternatives: str | Sequence[str] | None) -> str:
    options = filter(str.strip, parsing.listed(alternatives))
    listed = "\n".join("- " + read.tidy(option).strip().replace("\n", "\n  ") for option in options)
    sections = {"Rationale": read.tidy(rationale or ""), "Alternatives": listed}
    return "".join(f"\n\n## {name}\n\n{text}" for name, text in sections.items() if text)
