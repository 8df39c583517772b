"""`oak consolidate`: linking the memories that came by merge, import or hand, and drafting the backlog.

All that it commits is a function of the tracked records, so two clones write the same bytes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from oakgit.errors import UsageError
from oakgit.git import config
from oakgit.learnings import drafting
from oakgit.learnings.backlog import Item, as_item, evidence_of
from oakgit.learnings.inbox.gathering import gather
from oakgit.learnings.linking import Link, missing_links
from oakgit.memories.transitions import relink
from oakgit.prose import counted
from oakgit.records.model import Record
from oakgit.store.derived import Derived
from oakgit.store.links import join, read_links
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

    links = missing_links(store)
    grouped = [link for link in links if "confirms" in link.relation.links]
    drafts, extended = drafting.plan(store, _groups(store, grouped))
    if not (links or drafts or extended):
        if not config.is_shallow(store.repo):  # where more history may allow more drafts
            tidy.put({"": (version, True)})
        return nothing

    outcome = Outcome()
    if not dry_run:
        drafts = drafting.reworded(store, drafts)
        outcome = _write(store, links, drafts, extended, session, unattended)

    def describe(item: Record) -> Item:
        return as_item(item, catalog.by_id(evidence_of(item)).values())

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
