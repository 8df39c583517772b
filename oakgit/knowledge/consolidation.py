"""Tidies a store that many hands, branches and imports have added to.

All that it commits is a function of the tracked records, so two clones write the same bytes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from oakgit.errors import UsageError
from oakgit.index.store import Store
from oakgit.knowledge import friction
from oakgit.knowledge.backlog import ALL_ITEMS, Item, as_item, evidence_of
from oakgit.knowledge.judgement import Relation, claim, judge
from oakgit.knowledge.proposing.gathering import gather
from oakgit.knowledge.supersession import JUDGED, LONG, age
from oakgit.knowledge.writing import Outcome, writing
from oakgit.prose import counted
from oakgit.records.model import Record

MIN_OVERLAP = 0.6
"""The share of common words below which two memories are not even read."""


@dataclass(frozen=True)
class Link:
    """From a newer memory to an older one."""

    id: str
    title: str
    to: str
    to_title: str
    reason: str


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
    from oakgit.knowledge.judging.neighbours import earlier_neighbours, standouts

    if max_events is not None and max_events < 1:
        raise UsageError("max_events must be 1 or more.")
    dry_run = dry_run or store.source is not None
    catalog = store.catalog()
    memories = sorted(catalog.select(JUDGED), key=age)
    neighbours = earlier_neighbours([claim(memory) for memory in memories], MIN_OVERLAP)
    links: dict[str, list[Link]] = {"confirms": [], "contradicts": []}
    known = {memory.id: memory for memory in memories}
    for memory, close in zip(store.progress(memories, "Comparing", len(memories)), neighbours, strict=True):
        for field, link in _links(memory, [memories[at] for at in standouts(close)], known):
            links[field].append(link)
            known[link.id] = replace(known[link.id], **{field: (*getattr(known[link.id], field), link.to)})  # type: ignore[arg-type]
    drafts, extended = friction.plan(list(known.values()), catalog.select(ALL_ITEMS))

    outcome = Outcome()
    if not dry_run and (drafts or extended or any(links.values())):
        drafts = friction.reworded(store, drafts)
        outcome = _write(store, links, drafts, extended, session, unattended)

    def describe(item: Record) -> Item:
        return as_item(item, [known[id] for id in evidence_of(item) if id in known])

    return Consolidation(
        examined=len(memories),
        grouped=tuple(links["confirms"]),
        contradictions=tuple(links["contradicts"]),
        drafted=tuple(map(describe, drafts)),
        extended=tuple(map(describe, extended)),
        proposed=len(gather(store, max_events=max_events, dry_run=dry_run)),
        dry_run=dry_run,
        commit=outcome.commit,
        waiting=outcome.waiting,
    )


def _links(
    memory: Record, neighbours: Sequence[Record], known: dict[str, Record]
) -> Iterator[tuple[str, Link]]:
    """The links that a memory lacks. One that repeats another leaves the rest to that one."""
    from oakgit.knowledge.judging.neighbours import share_a_subject

    if any(id in known for id in memory.confirms):
        return
    conflicts: dict[str, Link] = {}
    for other in sorted(neighbours, key=age):
        first = friction.first_of_group(known[other.id], known)
        if memory.id in (first.id, *first.distinct) or first.id in memory.distinct:
            continue
        linked = any(
            each.id in memory.contradicts or memory.id in each.contradicts for each in (other, first)
        )
        if linked or other.id in memory.supersedes:
            continue
        # Long notes on different subjects often share a template, a log or a code sample.
        if len(memory.body) > LONG and not share_a_subject(memory.title, other.title):
            continue
        verdict = judge(other, memory)
        link = Link(memory.id, memory.title, first.id, first.title, verdict.reason)
        if verdict.relation == Relation.CONFIRMS:
            # Repeats of repeats could drift apart, so a group admits only what its first memory would.
            if first.id == other.id or judge(first, memory).relation == Relation.CONFIRMS:
                yield "confirms", link
                return
        elif verdict.relation in (Relation.CONTRADICTS, Relation.SUPERSEDES):
            # No writer is here to see a supersession and undo it, so an update only marks the conflict.
            conflicts.setdefault(first.id, link)
    yield from (("contradicts", link) for link in conflicts.values())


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
            for link in made:
                for record in writer.catalog.find(link.id)[:1]:
                    stated = getattr(writer.stated(record), field)
                    writer.edit(record, **{field: list(dict.fromkeys((*stated, link.to)))})
        for item in extended:
            writer.edit(item, evidence=item.extra["evidence"], priority=item.extra.get("priority"))
        for draft in drafts:
            if writer.text(draft.path) is None:
                writer.create(draft)
        counts = {"repeat": len(links["confirms"]), "contradiction": len(links["contradicts"])}
        counts["backlog item"] = len(drafts) + len(extended)
        summary = ", ".join(counted(count, name) for name, count in counts.items() if count)
        return writer.commit("consolidate", subject=f"consolidate {summary}")
