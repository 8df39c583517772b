"""Tidies a store that many hands, branches and imports have added to.

All that it commits is a function of the tracked records, so two clones write the same bytes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from oakgit.errors import UsageError
from oakgit.learnings import friction
from oakgit.learnings.backlog import ALL_ITEMS, Item, as_item, evidence_of
from oakgit.learnings.inbox.gathering import gather
from oakgit.learnings.linking import Link, link
from oakgit.prose import counted
from oakgit.records.model import Record
from oakgit.store.store import Store
from oakgit.supersession.candidates import JUDGED, age
from oakgit.writes.writing import Outcome, writing


@dataclass(frozen=True)
class Consolidation:
    examined: int
    grouped: tuple[Link, ...]
    contradictions: tuple[Link, ...]
    drafted: tuple[Item, ...]
    extended: tuple[Item, ...]
    """Open backlog items that gained evidence."""
    proposed: int
    """What the private journal added to the inbox."""
    dry_run: bool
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
    """Group repeats, link contradictions and draft backlog items, in one commit.

    `max_events` bounds how much of the private journal is read for the inbox.
    """
    if max_events is not None and max_events < 1:
        raise UsageError("max_events must be 1 or more.")
    dry_run = dry_run or store.source is not None
    catalog = store.catalog()
    known = {memory.id: memory for memory in sorted(catalog.select(JUDGED), key=age)}
    links = link(store, known)
    drafts, extended = friction.plan(list(known.values()), catalog.select(ALL_ITEMS))

    outcome = Outcome()
    if not dry_run and (drafts or extended or any(links.values())):
        drafts = friction.reworded(store, drafts)
        outcome = _write(store, links, drafts, extended, session, unattended)

    def describe(item: Record) -> Item:
        return as_item(item, [known[id] for id in evidence_of(item) if id in known])

    return Consolidation(
        examined=len(known),
        grouped=tuple(links["confirms"]),
        contradictions=tuple(links["contradicts"]),
        drafted=tuple(map(describe, drafts)),
        extended=tuple(map(describe, extended)),
        proposed=len(gather(store, max_events=max_events, dry_run=dry_run)),
        dry_run=dry_run,
        commit=outcome.commit,
        waiting=outcome.waiting,
    )


def _write(
    store: Store,
    links: dict[str, list[Link]],
    drafts: Sequence[Record],
    extended: Sequence[Record],
    session: str | None,
    unattended: bool,
) -> Outcome:
    # The judging took place without the lock, so each record is read again.
    with writing(store, session=session, unattended=unattended) as writer:
        for field, made in links.items():
            for each in made:
                for record in writer.catalog.find(each.id)[:1]:
                    stated = getattr(writer.stated(record), field)
                    writer.edit(record, **{field: list(dict.fromkeys((*stated, each.to)))})
        for item in extended:
            writer.edit(item, evidence=item.extra["evidence"], priority=item.extra.get("priority"))
        for draft in drafts:
            if writer.text(draft.path) is None:
                writer.create(draft)
        counts = {"repeat": len(links["confirms"]), "contradiction": len(links["contradicts"])}
        counts["backlog item"] = len(drafts) + len(extended)
        summary = ", ".join(counted(count, name) for name, count in counts.items() if count)
        return writer.commit("consolidate", subject=f"consolidate {summary}")
