"""Writing a memory down, and correcting one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from oakgit import spelling
from oakgit.activity import writes
from oakgit.errors import FileError, OakError, UsageError
from oakgit.index.filters import Words, given, words
from oakgit.index.store import Store
from oakgit.knowledge import transitions, waiting
from oakgit.knowledge.anchoring import anchor
from oakgit.knowledge.writing import Outcome, Writer, writing
from oakgit.records import read
from oakgit.records.model import DEFAULT_IMPORTANCE, TYPES, Record, new_id, new_path
from oakgit.records.titles import one_line, title_and_body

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


@dataclass(frozen=True)
class File:
    """A record's file as it stands."""

    id: str
    path: str
    text: str
    version: str
    """Pass this to `edit` or `rewrite`, which then refuse if the file has changed meanwhile."""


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
    created = created and given("created", spelling.instant, created)
    type = given("type", spelling.choice, type, TYPES)
    weight = DEFAULT_IMPORTANCE if importance is None else given("importance", read.importance, importance)
    _check(text, title)
    with writing(store, session=session) as writer:
        title, body = title_and_body(writer.mask(text), writer.mask(title))
        body += writer.mask(_reasoning(rationale, alternatives))
        context = writer.mask((context or "").strip()) or None
        anchors, fingerprints = anchor(store, words(writer.mask(files)), f"{title}\n{body}\n{context or ''}")
        if weight > (cap := writer.origin.importance_cap or weight):
            store.note(f"Importance is capped at {cap} while this session has only planned or investigated.")
        id = new_id()
        record = Record(
            id=id,
            path=new_path("memory", title, id, created or writer.at),
            title=title,
            body=body,
            type=type,
            tags=read.tags(words(writer.mask(tags))),
            created=created or writer.at,
            author=author or writer.by,
            importance=min(weight, cap),
            context=context,
            files=anchors,
            fingerprints=fingerprints,
            session=writer.origin.session,
            agent=writer.origin.agent,
            extra=extra or {},
        )
        return _add(writer, record, words(supersedes))


def _add(writer: Writer, record: Record, supersedes: tuple[str, ...]) -> Saved:
    """Commit a new memory with its links: to those that the writer says it replaces, and those found."""
    from oakgit.knowledge.supersession import Match, relate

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
    return replace(
        _saved(record, writer.commit("remember")),
        superseded=record.supersedes,
        confirms=record.confirms,
        contradicts=record.contradicts,
        linked=tuple(other for linked in others.values() for other in linked),
        similar=similar,
    )


def edit(
    store: Store,
    id: str,
    *,
    text: str | None = None,
    title: str | None = None,
    type: str | None = None,
    tags: Words = None,
    files: Words = None,
    importance: int | str | None = None,
    context: str | None = None,
    reason: str | None = None,
    session: str | None = None,
    version: str | None = None,
) -> Saved:
    """Correct a record in place. None leaves a field alone; empty tags, files or context clears it."""
    _check("." if text is None else text, title)
    with writing(store, session=session) as writer:
        record = _unchanged(writer, id, version)
        old = writer.stated(record)
        values: dict[str, Any] = {}
        if text is not None or title:
            # A title that was only the text's first words follows the text.
            follows = text is not None and title_and_body(old.body)[0] == old.title
            kept = None if follows or (text or "").lstrip().startswith("# ") else old.title
            title, body = title_and_body(writer.mask(text or old.body), writer.mask(title) or kept)
            values |= {"title": title, "body": body}
        if type is not None:
            if record.kind != "memory":
                raise UsageError(f"{record.id} is a {record.kind}, and only memories have types.")
            values["type"] = given("type", spelling.choice, type, TYPES)
        if tags is not None:
            values["tags"] = read.tags(words(writer.mask(tags)))
        if importance is not None:
            values["importance"] = given("importance", read.importance, importance)
        if context is not None:
            values["context"] = context.strip() or None
        if files is not None:
            values["files"], fresh = anchor(store, words(writer.mask(files)), "")
            # An anchor that stays keeps its fingerprint: only `oak confirm` says that a memory still holds.
            marks = fresh | old.fingerprints
            values["fingerprints"] = {file: marks[file] for file in values["files"] if file in marks}
        changed = writer.edit(
            record, **{name: value for name, value in values.items() if value != getattr(old, name)}
        )
        return replace(_saved(writer.stated(record), writer.commit("edit", reason=reason)), changed=changed)


def file(store: Store, id: str) -> File:
    """The whole file of a record, to edit as text."""
    record = store.catalog().get(id)
    text = waiting.on_disk(store.repo.root, record.path) or ""
    return File(record.id, record.path, text, writes.digest(text) or "")


def rewrite(
    store: Store,
    id: str,
    text: str,
    *,
    reason: str | None = None,
    session: str | None = None,
    version: str | None = None,
) -> Saved:
    """Replace the whole file of a record, header and all."""
    with writing(store, session=session) as writer:
        record = _unchanged(writer, id, version)
        old = writer.stated(record)
        if not text.strip():
            raise OakError("The text is empty, so nothing was changed. `oak delete` removes a record.")
        new, flaws = read.examine(record.path, text.encode())
        if flaws or new.id != old.id:
            raise flaws[0] if flaws else FileError(record.path, 1, f"the id must stay {old.id}")
        changed = text != writer.text(record.path)
        writer.put(record.path, text, record=new)
        # Field by field first, because a mask dropped into YAML would read as a list.
        stated = {name: getattr(new, name) for name in ("title", "body", "context", "tags")} | new.extra
        writer.edit(new, **{name: value for name, value in stated.items() if writer.mask(value) != value})
        writer.put(record.path, writer.mask(writer.text(record.path)))
        if new.status != old.status:  # a transition, which the file has to say who made
            transitions.set_status(writer, new, new.status, writer.transition(reason))
        return replace(_saved(writer.stated(record), writer.commit("edit", reason=reason)), changed=changed)


def _unchanged(writer: Writer, id: str, version: str | None) -> Record:
    record = writer.catalog.get(id)
    if version and version != writes.digest(waiting.on_disk(writer.repo.root, record.path)):
        raise OakError(f"{record.path} changed while you were editing, so nothing was saved.")
    return record


def _check(text: str, title: str | None) -> None:
    if not one_line(text[:10_000]) and not text[10_000:].strip():
        raise UsageError("The text is empty. Say what is worth remembering.")
    if len(text) > read.MAX_BYTES:
        raise OakError("The text is over the limit of 1 MiB a record. Split it, or keep the gist.")
    if read.is_binary(text):
        raise OakError("The text holds NUL bytes, so it isn't UTF-8 text. Nothing was written.")
    if len(title or "") > _LONGEST_TITLE:
        raise UsageError(
            f"The title is over the limit of {_LONGEST_TITLE} characters. Put the rest in the text."
        )


def _reasoning(rationale: str | None, alternatives: str | Sequence[str] | None) -> str:
    options = [alternatives] if isinstance(alternatives, str) else alternatives or ()
    listed = "\n".join(
        "- " + read.tidy(option).strip().replace("\n", "\n  ") for option in options if option.strip()
    )
    sections = {"Rationale": read.tidy(rationale or ""), "Alternatives": listed}
    return "".join(f"\n\n## {name}\n\n{text}" for name, text in sections.items() if text)


def _saved(record: Record, outcome: Outcome) -> Saved:
    return Saved(
        **vars(outcome),
        id=record.id,
        path=record.path,
        title=record.title,
        type=record.type,
        files=record.files,
    )
