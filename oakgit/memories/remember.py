"""Writing a memory down, with its links to those that it replaces, confirms or contradicts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from oakgit import parsing
from oakgit.elsewhere.personal import open_personal
from oakgit.elsewhere.scope import check_links
from oakgit.errors import OakError, UsageError
from oakgit.memories import transitions
from oakgit.memories.anchoring import anchor, names_in_code
from oakgit.prose import shorten
from oakgit.records import read
from oakgit.records.model import DEFAULT_IMPORTANCE, LINKS, TYPES, Record, timed_id
from oakgit.records.titles import one_line, title_and_body
from oakgit.store.filters import Words, given, words
from oakgit.store.path_arguments import places
from oakgit.store.store import Store
from oakgit.supersession.relations import FOLDER, Match, Relation, shortlist
from oakgit.writes.writing import Outcome, Writer, writing

_LONGEST_TITLE = 1000
_QUOTED = 600


@dataclass(frozen=True)
class RelatedMemory:
    """An existing memory, and how a new one bears on it."""

    id: str
    title: str
    relation: str
    """supersedes, confirms, contradicts or similar."""
    score: float
    reason: str
    text: str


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
    linked: tuple[RelatedMemory, ...] = ()
    """The records of those three, with the reasons."""
    similar: tuple[RelatedMemory, ...] = ()
    """Up to three memories that this may replace or repeat. The writer says which, with `answer`."""
    elsewhere: tuple[RelatedMemory, ...] = ()
    """The same from other branches, worktrees and repositories, and personal ones. `reason` says where."""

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
    repeats: Words = None,
    auto_supersede: bool | str = True,
    session: str | None = None,
    extra: dict[str, Any] | None = None,
    author: str | None = None,
    created: str | None = None,
    personal: bool | str = False,
) -> Saved:
    """Write a memory, and supersede what it replaces. It is by you and of now, unless told.

    `supersedes` and `repeats` name memories that you know it to replace or repeat. A `personal` memory is
    yours alone, in every project.
    """
    from oakgit.supersession.candidates import alike_elsewhere  # numpy is slow to import

    created = created and given("created", parsing.instant, created)
    type = given("type", parsing.choice, type, TYPES)
    weight = DEFAULT_IMPORTANCE if importance is None else given("importance", read.importance, importance)
    auto_supersede = given("auto_supersede", parsing.flag, auto_supersede) and store.settings.auto_supersede
    check(text, title)
    project = store
    if given("personal", parsing.flag, personal):
        # An anchor would point at whatever each project has at that path, so it stays plain text.
        context, files = ", ".join(filter(None, (context, *parsing.listed(files)))), None
        store = open_personal(store, create=True)
    check_links(project, store, (*words(supersedes), *words(repeats)))
    with writing(store, session=session) as writer:
        title, body = title_and_body(writer.mask(text), writer.mask(title))
        body += writer.mask(_reasoning(rationale, alternatives))
        context = writer.mask((context or "").strip()) or None
        given_files = places(store, writer.mask(files))
        anchors, fingerprints = anchor(store, given_files, f"{title}\n{body}\n{context or ''}")
        if weight > (cap := writer.origin.importance_cap or weight):
            store.note(f"Importance is capped at {cap} while this session has only planned or investigated.")
        record = Record(
            id=timed_id("memory", writer.moment),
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
            extra=_with_folder(store, extra or {}),
        )
        record = replace(record, names=names_in_code(store, record))
        named = [Match(old, Relation.SUPERSEDES) for old in writer.named(words(supersedes))]
        named += [Match(old, Relation.CONFIRMS) for old in writer.named(words(repeats))]
        if len({match.record.id for match in named}) < len(named):
            raise UsageError("A memory can't both supersede and repeat the same one.")
        found = _found(store, record, named, auto_supersede)
        elsewhere = tuple(map(_other, alike_elsewhere(store, record)))
        return replace(_add(writer, writer.own(record), [*named, *found]), elsewhere=elsewhere)


def _with_folder(store: Store, extra: dict[str, Any]) -> dict[str, Any]:
    """What is noted in one package of a monorepo says nothing about another."""
    folder = Path(store.folder).relative_to(store.repo.root).as_posix()
    return extra if folder == "." else {FOLDER: folder} | extra


def _found(store: Store, record: Record, named: list[Match], auto_supersede: bool) -> list[Match]:
    """What oak finds beside the memories that the writer named."""
    from oakgit.supersession.candidates import relate, with_repeats

    if any(match.relation == Relation.CONFIRMS for match in named):
        return []
    matches = []
    for match in relate(store, record, overrides={match.record.id: None for match in named}):
        backdated = record.created and record.created < (match.record.created or "")
        if backdated and match.relation != Relation.CONFIRMS:
            match = replace(match, relation=Relation.SIMILAR)
        elif match.relation == Relation.SUPERSEDES and not auto_supersede:
            match = replace(match, relation=Relation.CONTRADICTS)
        matches.append(match)
    known = {match.record.id for match in named}
    return [each for each in with_repeats(store, record, shortlist(matches)) if each.record.id not in known]


def _add(writer: Writer, record: Record, matches: list[Match]) -> Saved:
    links: dict[str, Any] = {
        link: tuple(match.record.id for match in matches if link in match.relation.links) for link in LINKS
    }
    record = writer.create(replace(record, **links))
    for match in matches:
        if match.relation == Relation.SUPERSEDES:
            transitions.set_status(writer, match.record, "superseded", writer.transition(match.reason))
    others = [(match, _other(match)) for match in matches]
    return Saved.of(
        record,
        writer.commit("remember"),
        superseded=record.supersedes,
        confirms=record.confirms,
        contradicts=record.contradicts,
        linked=tuple(other for _, other in others if other.relation != Relation.SIMILAR),
        similar=tuple(other for match, other in others if not match.relation.is_certain),
    )


def _other(match: Match) -> RelatedMemory:
    link = next((link for link in match.relation.links if link != "resembles"), "similar")
    record = match.record
    return RelatedMemory(
        record.id, record.title, link, match.score, match.reason, shorten(record.quotation, _QUOTED)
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
