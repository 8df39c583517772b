"""Finding, among all the memories, the repeats and the conflicts that nobody has linked yet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from oakgit import files
from oakgit.code.checkout import digest
from oakgit.records.model import Record
from oakgit.store.store import Store
from oakgit.supersession.candidates import LONG, age
from oakgit.supersession.judgement import Relation, Verdict, claim, judge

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


class _Fruitless:
    """The pairs that came to nothing. Judging is most of a run's time, so the next run passes them over."""

    def __init__(self, store: Store) -> None:
        self._file = Path(store.cache, "unlinked")
        self._before = set(self._file.read_bytes().split()) if self._file.is_file() else set()
        self._now: set[bytes] = set()
        self._build = store.catalog().build  # so that a file from a clone or an older oak is ignored

    def judge(self, older: Record, newer: Record) -> Verdict | None:
        key = digest(self._build, repr(older), repr(newer)).encode()
        verdict = None if key in self._before else judge(older, newer)
        if verdict and verdict.relation not in (Relation.SIMILAR, Relation.UNRELATED):
            return verdict
        self._now.add(key)
        return None

    def keep(self) -> None:
        if self._now != self._before:
            files.write_atomic(str(self._file), b"\n".join(self._now))


def link(store: Store, known: dict[str, Record]) -> dict[str, list[Link]]:
    """The missing links, by field. `known` has the memories by id, oldest first, and gains those links."""
    from oakgit.supersession.judging.neighbours import earlier_neighbours, standouts

    memories, fruitless = list(known.values()), _Fruitless(store)
    neighbours = earlier_neighbours([claim(memory) for memory in memories], MIN_OVERLAP)
    links: dict[str, list[Link]] = {"confirms": [], "contradicts": []}
    for memory, close in zip(store.progress(memories, "Comparing", len(memories)), neighbours, strict=True):
        for field, found in _links(memory, [memories[at] for at in standouts(close)], known, fruitless):
            links[field].append(found)
            linked: dict[str, Any] = {field: (*getattr(known[memory.id], field), found.to)}
            known[memory.id] = replace(known[memory.id], **linked)
    fruitless.keep()
    return links


def first_of_group(memory: Record, known: Mapping[str, Record]) -> Record:
    """The memory that this one repeats, however many links away."""
    seen = {memory.id}
    while earlier := next((id for id in memory.confirms if id in known and id not in seen), None):
        seen.add(earlier)
        memory = known[earlier]
    return memory


def _links(
    memory: Record, neighbours: Sequence[Record], known: Mapping[str, Record], fruitless: _Fruitless
) -> Iterator[tuple[str, Link]]:
    """The links that a memory lacks. One that repeats another leaves the rest to that one."""
    from oakgit.supersession.judging.neighbours import share_a_subject

    if any(id in known for id in memory.confirms):
        return
    conflicts: dict[str, Link] = {}
    for other in sorted(neighbours, key=age):
        first = first_of_group(known[other.id], known)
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
        if (verdict := fruitless.judge(other, memory)) is None:
            continue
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
