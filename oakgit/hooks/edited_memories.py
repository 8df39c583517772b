"""The memories about code that an agent has just altered.

Those that its own session wrote are brought up to date, since a writer's own edits are no reason for
doubt. About each of the others it is asked once.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from oakgit.code import usages
from oakgit.code.checkout import Checkout
from oakgit.code.names import bare, has, redefined
from oakgit.code.source import Lines, Source
from oakgit.evidence.changed_anchors import changed_anchors
from oakgit.evidence.drift import TOUCHED, Finding, findings
from oakgit.evidence.locations import locations
from oakgit.evidence.references import (
    Reference,
    anchor_references,
    anchor_references_in,
    name_references,
    named_files,
)
from oakgit.git.history import blobs
from oakgit.git.repo import Repo
from oakgit.prose import shorten
from oakgit.records.model import Record
from oakgit.records.titles import one_line
from oakgit.store.catalog import Behind
from oakgit.store.filters import Filter
from oakgit.store.store import Store

_MOST_ASKED, _RARE = 3, 3
_QUESTION = (
    "oak: your edit changed code that these notes are about. Once your change is complete, check each. "
    "Confirm one that still holds (oak_answer `holds`, or `oak confirm ID`), correct it (`oak edit ID`), "
    "or resolve it (oak_answer `resolve`, or `oak resolve ID`)."
)


def check(
    repo: Repo, session: str, paths: Sequence[str], asked: Collection[str], *, may_ask: bool
) -> tuple[str, list[str], dict[str, list[Lines]]] | None:
    """The question, the ids in it, and the lines that the remaining memories rest on. None if oak is busy."""
    store = Store(repo.root)
    with store.steady():
        try:
            store.catalog(wait=False)
        except Behind:
            return None
        refs = _references_on(store, paths)
        records = store.catalog().by_id({ref.id for ref in refs})
        own = {id for id, record in records.items() if _is_by(record, session)}
        altered = _altered(store, [ref for ref in refs if ref.id in own or ref.id not in asked])
        if outdated := [records[id] for id in altered if id in own]:
            _refresh(store, session, outdated, paths)
            refs = _references_on(store, paths)
        ids = [id for id in altered if id not in own and may_ask][:_MOST_ASKED]
        spans = _spans(store, [each for each in refs if each.id in own or each.id not in {*asked, *ids}])
    lines = [shorten(one_line(f"- [{id}] {altered[id]}: {records[id].quotation}"), 400) for id in ids]
    return "\n".join([_QUESTION, *lines]) if lines else "", ids, spans


def _is_by(record: Record, session: str) -> bool:
    return session in (record.session, record.confirmed and record.confirmed.session)


def _references_on(store: Store, paths: Sequence[str]) -> list[Reference]:
    """The symbols, line ranges and names that memories have in some files."""
    catalog = store.catalog()
    anchors = anchor_references_in(catalog, Filter(kinds=("memory",), files=tuple(paths)))
    naming = {id for id, path in named_files(store) if path in paths}
    ids = {ref.id for ref in anchors} | naming
    named = [ref for ref in name_references(store, ids) if ref.anchor in paths]
    return [ref for ref in anchors if ref.path in paths and ref.path != ref.anchor] + named


def _altered(store: Store, refs: Sequence[Reference]) -> dict[str, str]:
    """By id, what the uncommitted edits have done to a memory's code. Stale memories come first."""
    found = findings(store, refs, touched=True)
    checkout, paths = (Checkout(store.repo), {ref.path for each in found.values() for _, ref, _ in each})
    texts = blobs(store.repo, (f"HEAD:{path}" for path in paths), fetch=False)
    committed = {path: Source(path, texts[f"HEAD:{path}"]) for path in paths if f"HEAD:{path}" in texts}

    def is_new(record: Record, finding: Finding) -> bool:
        _, ref, location = finding
        before = committed.get(ref.path)
        if before is None:
            return True
        if ref.names:
            return any(
                has(before, each.name) and not redefined(before, each.name) for each in location.losses
            )
        return bool(changed_anchors(replace(record, files=(ref.anchor,)), before, checkout.source(ref.path)))

    records = store.catalog().by_id(found)
    drifts = {id: [each[0] for each in found[id] if is_new(record, each)] for id, record in records.items()}
    ids = sorted((id for id in drifts if drifts[id]), key=lambda id: drifts[id][0].state == TOUCHED)
    return {id: drifts[id][0].note for id in ids}


def _refresh(store: Store, session: str, records: Sequence[Record], paths: Sequence[str]) -> None:
    """Take new fingerprints, unless a memory is also stale for a change to some other file."""
    from oakgit.memories.confirming import as_of_now
    from oakgit.writes.writing import writing

    with writing(store, session=session) as writer:
        for record in map(writer.stated, records):
            found = findings(store, anchor_references(record) + name_references(store, [record.id])).get(
                record.id, ()
            )
            if found and all(ref.path in paths for _, ref, _ in found):
                writer.edit(record, **as_of_now(store, record)[0])
        writer.commit("update", in_hook=True)


def _spans(store: Store, refs: Sequence[Reference]) -> dict[str, list[Lines]]:
    checkout, spans = Checkout(store.repo), dict[str, list[Lines]]()
    for ref, location in locations(store, refs).items():
        if source := checkout.source(ref.path):
            own = [location.lines] if location.lines and location.path == ref.path else []
            named = [span for name in ref.names for span in _lines_with(source, name)]
            spans.setdefault(ref.path, []).extend(own + named)
    return spans


def _lines_with(source: Source, name: str) -> Iterator[Lines]:
    """A definition, the lines with the rare words of usages, or the first line that has any other name."""
    if usages.is_usages(name):
        words = {word for word in usages.words(usages.listed(name)) if source.words.count(word) <= _RARE}
        having = (
            n for n, line in enumerate(source.lines, 1) if not words.isdisjoint(re.findall(r"\w+", line))
        )
        yield from ((number, number) for number in having)
        return
    if "(" in name:
        yield from ((each.start, each.end) for each in source.find(bare(name), everywhere=True))
        return
    lines = (
        number for number, line in enumerate(source.lines, 1) if has(Source(source.path, line.encode()), name)
    )
    yield from ((number, number) for number in islice(lines, 1))
