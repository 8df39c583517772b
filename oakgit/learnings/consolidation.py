"""Tidies a store that many hands, branches and imports have added to.

All that it commits is a function of the tracked records, so two clones write the same bytes.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from oakgit.errors import FileError, UsageError
from oakgit.journal import writes
from oakgit.learnings import friction
from oakgit.learnings.backlog import ALL_ITEMS, Item, as_item, evidence_of
from oakgit.learnings.inbox.gathering import gather
from oakgit.learnings.linking import Link, missing_links
from oakgit.memories.transitions import relink
from oakgit.prose import counted
from oakgit.records import read
from oakgit.records.model import FOLDERS, Record, kind_of
from oakgit.store.derived import Derived
from oakgit.store.links import join, read_links
from oakgit.store.record_history import record_changes
from oakgit.store.store import Store
from oakgit.supersession.relations import JUDGED, Relation
from oakgit.writes.writing import Outcome, writing


@dataclass(frozen=True)
class Consolidation:
    examined: int
    grouped: tuple[Link, ...] = ()
    contradictions: tuple[Link, ...] = ()
    likely: tuple[Link, ...] = ()
    """Other pairs that wait in the inbox for an answer."""
    drafted: tuple[Item, ...] = ()
    extended: tuple[Item, ...] = ()
    """Open backlog items that gained evidence."""
    proposed: int = 0
    """What the private journal added to the inbox."""
    dry_run: bool = False
    commit: str | None = None
    waiting: str | None = None


def consolidate(
    store: Store,
    *,
    dry_run: bool = False,
    max_events: int | None = None,
    session: str | None = None,
    unattended: bool = False,
) -> Consolidation:
    """Group repeats, link likely pairs and draft backlog items, in one commit.

    `max_events` bounds how much of the private journal is read for the inbox.
    """
    if max_events is not None and max_events < 1:
        raise UsageError("max_events must be 1 or more.")
    dry_run = dry_run or store.source is not None
    catalog = store.catalog()
    proposed = len(gather(store, max_events=max_events, dry_run=dry_run))
    nothing = Consolidation(catalog.count(JUDGED), proposed=proposed, dry_run=dry_run)
    tidy, version = Derived(catalog, "consolidated"), catalog.version
    if tidy.get({"": version}):
        return nothing

    links, items = missing_links(store), catalog.select(ALL_ITEMS)
    grouped = [link for link in links if "confirms" in link.relation.links]
    groups = _groups(store, grouped)
    known = catalog.by_id({id for ids in (*groups, *map(evidence_of, items)) for id in ids})
    drafts, extended = friction.plan(groups, known, items)
    if drafts and (deleted := _deleted_items(store, items)):
        drafts, extended = friction.plan(groups, known, [*items, *deleted])
    if not (links or drafts or extended):
        tidy.put({"": (version, True)})
        return nothing

    outcome = Outcome()
    if not dry_run:
        drafts = friction.reworded(store, drafts)
        outcome = _write(store, links, drafts, extended, session, unattended)

    def describe(item: Record) -> Item:
        return as_item(item, [known[id] for id in evidence_of(item) if id in known])

    return replace(
        nothing,
        grouped=tuple(grouped),
        contradictions=tuple(link for link in links if link.relation == Relation.CONTRADICTS),
        likely=tuple(link for link in links if link.relation == Relation.RESEMBLES),
        drafted=tuple(map(describe, drafts)),
        extended=tuple(map(describe, extended)),
        commit=outcome.commit,
        waiting=outcome.waiting,
    )


def _deleted_items(store: Store, items: Sequence[Record]) -> list[Record]:
    """The backlog items that were once here. They count as rejected, or they would be drafted again."""
    repo, folder = store.repo, FOLDERS["backlog"]
    # Every version counts, since a deletion may not be committed yet.
    changes = reversed(record_changes(repo, ["HEAD"], paths=[folder]))
    texts = {change.path: change.new_data for change in changes if change.new_data}
    # One that was deleted before any commit held it is only in the journal.
    removals = (change for write in writes.logged(repo) for change in write.changes if change.after is None)
    texts |= {
        each.path: each.before.encode()
        for each in removals
        if each.before and kind_of(each.path) == "backlog"
    }
    present, deleted = {item.id for item in items}, []
    for path, data in texts.items():
        with suppress(FileError):
            if (item := read.parse(path, data)).id not in present:
                deleted.append(replace(item, status="rejected"))
    return deleted


def _groups(store: Store, links: Sequence[Link]) -> list[set[str]]:
    """The ids of each group of repeats, as it will be with some more links."""
    groups: dict[str, set[str]] = {}
    for member, group in read_links(store.catalog()).groups.items():
        join(groups, member, next(iter(group)))
    for link in links:
        join(groups, link.id, link.to)
    return list({id(group): group for group in groups.values()}.values())


def _write(
    store: Store,
    links: Sequence[Link],
    drafts: Sequence[Record],
    extended: Sequence[Record],
    session: str | None,
    unattended: bool,
) -> Outcome:
    # The comparing took place without the lock, so each record is read again.
    with writing(store, session=session, unattended=unattended) as writer:
        for link in links:
            for record in writer.catalog.find(link.id)[:1]:
                for key in link.relation.links:
                    relink(writer, record, link.to, into=key, out_of=())
        for item in extended:
            writer.edit(item, evidence=item.extra["evidence"], priority=item.extra.get("priority"))
        for draft in drafts:
            if writer.text(draft.path) is None:
                writer.create(draft)
        counts = {"link": len(links), "backlog item": len(drafts) + len(extended)}
        summary = ", ".join(counted(count, name) for name, count in counts.items() if count)
        return writer.commit("consolidate", subject=f"consolidate {summary}")
