"""Changing the status or tags of records. Each call is one commit, and repeating it changes nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from oakgit import parsing
from oakgit.elsewhere.scope import check_links, of_ids
from oakgit.errors import OakError, UsageError
from oakgit.evidence.moves import following
from oakgit.records import read
from oakgit.records.model import CLOSED, LINKS, STATUSES, Record, Transition
from oakgit.store.filters import Filter, Words, given, words
from oakgit.store.store import Store
from oakgit.supersession.relations import GUESSES
from oakgit.writes.writing import Outcome, Writer, writing

Chosen = Words | Filter
"""One id, several, or a filter."""


@dataclass(frozen=True)
class Touched:
    id: str
    path: str
    title: str
    status: str
    changed: bool
    """False if it was so already."""


@dataclass(frozen=True, kw_only=True)
class Changed(Outcome):
    results: tuple[Touched, ...]
    dry_run: bool


def resolve(
    store: Store,
    ids: Chosen,
    *,
    reason: str | None = None,
    session: str | None = None,
    status: str = "resolved",
    by: str | None = None,
    commit: str | None = None,
    dry_run: bool = False,
) -> Changed:
    """Mark memories as dealt with. `commit` names the fix; `by` names what supersedes them."""
    if by or given("status", parsing.choice, status, ("resolved", "superseded")) == "superseded":
        return supersede(store, ids, by=by, reason=reason, session=session, dry_run=dry_run)
    return move(store, ids, "resolved", reason=reason, session=session, commit=commit, dry_run=dry_run)


def supersede(
    store: Store,
    ids: Chosen,
    *,
    by: str | None = None,
    reason: str | None = None,
    session: str | None = None,
    dry_run: bool = False,
) -> Changed:
    """Mark memories as replaced, by the record `by` if there is one."""
    check_links(store, of_ids(store, ids), by)

    def change(writer: Writer, old: Record) -> bool:
        new = writer.catalog.get(by) if by else None
        if new and new.id == old.id:
            if isinstance(ids, Filter):
                return False
            raise OakError(f"{old.id} can't supersede itself. Name the memory that replaces it.")
        if new and new.id in _replaced_by(writer, old):
            raise OakError(
                f"{new.id} can't supersede {old.id}: that would be a cycle. Reopen {new.id} first."
            )
        changed = old.status != "superseded" and set_status(
            writer, old, "superseded", writer.transition(reason)
        )
        if new:
            changed |= relink(
                writer, new, old.id, into="supersedes", out_of=("distinct", "confirms", *GUESSES)
            )
            changed |= relink(writer, old, new.id, out_of=("distinct", *GUESSES))
        return changed

    return _each(store, ids, "supersede", change, reason, session, dry_run)


def reopen(
    store: Store, ids: Chosen, *, reason: str | None = None, session: str | None = None, dry_run: bool = False
) -> Changed:
    """Make records active again. One that was superseded won't be superseded by the same record again."""
    return move(store, ids, None, verb="reopen", reason=reason, session=session, dry_run=dry_run)


def move(
    store: Store,
    ids: Chosen,
    status: str | None,
    *,
    verb: str | None = None,
    reason: str | None = None,
    session: str | None = None,
    commit: str | None = None,
    values: dict[str, Any] | None = None,
    dry_run: bool = False,
) -> Changed:
    """Give records of any kind one of their statuses (None is the first), and any other `values` with it."""
    fix = commit and store.repo.resolve(commit)

    def change(writer: Writer, record: Record) -> bool:
        wanted = status or STATUSES[record.kind][0]
        if (record.status, wanted) == ("superseded", "resolved"):  # which would cut its link to the successor
            store.note(f"{record.id} stays superseded. To resolve it instead, reopen it first.")
            return False
        changed = bool(values) and writer.edit(record, **values or {})
        if record.status == wanted and not changed:
            return False
        step = writer.transition(reason, fix)
        if status is None and record.resolved:  # naming the fix keeps its trailer from resolving it again
            step = replace(step, commit=record.resolved.commit)
        set_status(writer, record, wanted, step)
        for successor in writer.catalog.linking("supersedes", record.id) if wanted != "superseded" else ():
            relink(writer, successor, record.id, into="distinct", out_of=("supersedes",))
        return True

    verbs = {"resolved": "resolve", "done": "finish", "abandoned": "abandon"}
    return _each(
        store, ids, verb or verbs.get(status or "", f"mark {status}"), change, reason, session, dry_run
    )


def amend(
    store: Store, ids: Chosen, values: dict[str, Any], *, reason: str | None, session: str | None
) -> Changed:
    """Give records these values, and leave their statuses."""

    def change(writer: Writer, record: Record) -> bool:
        return writer.edit(record, **values)

    return _each(store, ids, "edit", change, reason, session, dry_run=False)


def archive(
    store: Store, ids: Chosen, *, reason: str | None = None, session: str | None = None, dry_run: bool = False
) -> Changed:
    """Hide records from listings and search, whatever their status."""

    def change(writer: Writer, record: Record) -> bool:
        return not record.archived and writer.edit(record, archived=True)

    return _each(store, ids, "archive", change, reason, session, dry_run)


def unarchive(
    store: Store, ids: Chosen, *, reason: str | None = None, session: str | None = None, dry_run: bool = False
) -> Changed:
    """Show archived records again."""

    def change(writer: Writer, record: Record) -> bool:
        return record.archived and writer.edit(record, archived=False)

    return _each(store, ids, "unarchive", change, reason, session, dry_run)


def tag(
    store: Store,
    ids: Chosen,
    *,
    add: Words = None,
    remove: Words = None,
    reason: str | None = None,
    session: str | None = None,
    dry_run: bool = False,
) -> Changed:
    """Add and remove tags."""
    removed = {name.casefold() for name in read.tags(words(remove))}
    if not read.tags(words(add)) and not removed:
        raise UsageError("Name a tag to add or remove.")
    unread = {flaw.path: flaw for flaw in store.catalog().problems() if flaw.key == "tags"}

    def change(writer: Writer, record: Record) -> bool:
        if record.path in unread:  # tags that were passed over must not be written over
            raise unread[record.path]
        added = read.tags(words(writer.mask(add)))  # masked whole, since a key's lines would be tags
        present = {name.casefold() for name in record.tags}
        tags = [*record.tags, *(name for name in added if name.casefold() not in present)]
        tags = [name for name in tags if name.casefold() not in removed]
        return tuple(tags) != record.tags and writer.edit(record, tags=tags)

    return _each(store, ids, "tag", change, reason, session, dry_run)


def delete(
    store: Store, ids: Chosen, *, reason: str | None = None, session: str | None = None, dry_run: bool = False
) -> Changed:
    """Remove records, and the links to them. Git's history still has them."""

    def change(writer: Writer, record: Record) -> bool:
        writer.delete(record)
        for link in LINKS:
            for other in writer.catalog.linking(link, record.id):
                relink(writer, other, record.id, out_of=(link,))
        return True

    return _each(store, ids, "delete", change, reason, session, dry_run)


def set_status(writer: Writer, record: Record, status: str, step: Transition) -> bool:
    """Put a status, and who gave it, into a record's file."""
    statuses = STATUSES[record.kind]
    if status not in statuses:
        advice = f"It can be {', '.join(statuses)}."
        if record.kind == "plan":
            advice = f"Use `oak done {record.id}` or `oak abandon {record.id}`."
        raise OakError(f"{record.id} is a {record.kind}, which can't be {status}. {advice}")
    slot = "resolved" if status in CLOSED else "reopened" if status == statuses[0] else "moved"
    cleared = dict.fromkeys(("resolved", "reopened", "moved", "superseded_by"))
    return writer.edit(record, status=status, **cleared | {slot: step})


def _each(
    store: Store,
    ids: Chosen,
    verb: str,
    change: Callable[[Writer, Record], bool],
    reason: str | None,
    session: str | None,
    dry_run: bool,
) -> Changed:
    """Apply a change to each chosen record. One unknown id or refusal, and nothing is written."""
    store = of_ids(store, ids)
    with writing(store, session=session) as writer:
        if isinstance(ids, Filter):
            selected = writer.catalog.select(replace(following(store, ids), kinds=ids.kinds or ("memory",)))
            records = list(map(writer.current, selected))
        elif words(ids):
            records = writer.named(words(ids))
        else:
            raise UsageError(f"Name what to {verb}: one or more ids, or a filter such as --tag.")
        results = []
        for record in store.progress(records, f"Preparing to {verb}", len(records)):
            changed = change(writer, record)
            staged = writer.staged(record) if changed else record
            results.append(Touched(record.id, record.path, record.title, staged.status, changed))
        count = sum(result.changed for result in results)
        subject = f"{verb} {count} records" if count > 1 else None
        outcome = Outcome() if dry_run else writer.commit(verb, reason=reason, subject=subject)
        return Changed(**vars(outcome), results=tuple(results), dry_run=dry_run)


def relink(
    writer: Writer, record: Record, target: str, *, into: str | None = None, out_of: tuple[str, ...]
) -> bool:
    """Move a target's id between the links in a record's header."""
    if writer.text(record.path) is None:
        return False
    record = writer.stated(record)
    links = {link: [id for id in getattr(record, link) if id.lower() != target.lower()] for link in out_of}
    if into and target not in getattr(record, into):
        links[into] = [*getattr(record, into), target]
    return writer.edit(
        record, **{link: ids for link, ids in links.items() if tuple(ids) != getattr(record, link)}
    )


def _replaced_by(writer: Writer, record: Record) -> set[str]:
    """The ids of all that a record supersedes, directly or not."""
    seen: set[str] = set()
    pending = list(record.supersedes)
    while pending:
        for found in writer.catalog.find(pending.pop()):
            if found.id not in seen:
                seen.add(found.id)
                pending += writer.current(found).supersedes
    return seen
