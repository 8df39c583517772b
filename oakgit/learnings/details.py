"""A record with all that its page shows, and the tags to browse by."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from oakgit.code.checkout import Checkout
from oakgit.code.selection import fit_to_show
from oakgit.evidence.drift import TOUCHED, is_chosen, present
from oakgit.evidence.locations import CHANGED, Location, locations
from oakgit.evidence.references import anchor_references
from oakgit.learnings.backlog import evidence_of
from oakgit.learnings.learning import Learning, learnings_of
from oakgit.memories.reading import LogEntry, log
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.store.catalog import Catalog
from oakgit.store.store import Store

_MOST_LINES = 24
_MOST_TAGS = 200


@dataclass(frozen=True)
class Excerpt:
    """The code behind an anchor, as it is now."""

    anchor: str
    state: str
    """`same`, `touched`, `changed` or `gone`."""
    now: str | None
    """The anchor that points at it today, if it has moved."""
    lines: dict[int, str]
    """Its first lines, by number. Empty for a folder, a glob, or a file that git ignores."""
    more: int


@dataclass(frozen=True)
class RecordDetails:
    record: Record
    learning: Learning | None
    evidence: tuple[Record, ...]
    """The memories that repeat it or, for a backlog item, that call for it."""
    against: tuple[Record, ...]
    chain: tuple[Record, ...]
    """What it superseded, itself, and what superseded it, oldest first."""
    code: tuple[Excerpt, ...]
    history: tuple[LogEntry, ...]


def record_details(store: Store, id: str) -> RecordDetails:
    """A record with its evidence, its supersession chain, its anchored code and its history."""
    catalog, checkout = store.catalog(), Checkout(store.repo)
    record = catalog.get(id)
    learning = learnings_of(store, [record])[record.id] if record.kind in ("memory", "source") else None
    cited = [
        other for other in (learning.evidence if learning else evidence_of(record)) if other != record.id
    ]
    refs = anchor_references(record)
    located = locations(store, refs)
    return RecordDetails(
        record,
        learning,
        evidence=tuple(catalog.by_id(cited).values()),
        against=tuple(catalog.by_id(learning.contradicted_by if learning else ()).values()),
        chain=_chain(catalog, record),
        code=tuple(_excerpt(checkout, record, ref.anchor, located[ref]) for ref in refs),
        history=log(store, record.id).results,
    )


def tags(store: Store) -> dict[str, int]:
    """The most used tags, with the number of records that have each."""
    return store.catalog().tag_counts(_MOST_TAGS)


def _chain(catalog: Catalog, record: Record) -> tuple[Record, ...]:
    seen = {record.id}  # a hand edit can make a cycle

    def follow(onward: Callable[[Record], Iterable[str | None]]) -> Iterator[Record]:
        step = [record]
        while step:
            ids = {id for each in step for id in onward(each) if id} - seen
            seen.update(ids)
            yield from (step := list(catalog.by_id(sorted(ids)).values()))

    older, newer = list(follow(lambda each: each.supersedes)), follow(lambda each: [each.superseded_by])
    return (*reversed(older), record, *newer)


def _excerpt(checkout: Checkout, record: Record, text: str, location: Location) -> Excerpt:
    anchor = Anchor.parse(text)
    state = TOUCHED if location.state == CHANGED and not is_chosen(record, text) else location.state
    now, lines = present(anchor, location), []
    if location.lines and (source := fit_to_show(checkout, location.path)):
        lines = list(enumerate(source.lines, 1))[location.lines[0] - 1 : location.lines[1]]
    moved = str(now) if now and now != anchor else None
    return Excerpt(str(anchor), state, moved, dict(lines[:_MOST_LINES]), len(lines[_MOST_LINES:]))
