"""Bringing the graph's tables level with the records and the code, by redoing only what changed."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from oakgit.code.checkout import digest
from oakgit.evidence.confidence import ageing
from oakgit.evidence.drift import all_drift
from oakgit.evidence.learnings import Learning, learnings_of
from oakgit.evidence.ledger import ledger
from oakgit.index.imports import imports
from oakgit.journal import uses
from oakgit.learnings.browsing import LIVE
from oakgit.learnings.graph import linking, tables
from oakgit.learnings.graph.cues import Cues, cues_of
from oakgit.learnings.graph.linking import Link, Vocabulary
from oakgit.learnings.graph.nodes import folders, is_thing
from oakgit.learnings.graph.tables import ONE_OF
from oakgit.records.globs import is_glob
from oakgit.store.catalog import Catalog
from oakgit.store.filters import EVERYTHING
from oakgit.store.store import Store

_AT_ONCE = 1000
_FEW_NAMES = 50
"""With more new names than this, linking every learning again is quicker than looking for each name."""
_CODE = ""
"""The giver of what comes from imports. Any other giver is a learning."""
_OF_CATEGORY = {"bug_pattern": "pattern", "architecture": "fact", "domain_knowledge": "fact"}


@dataclass(frozen=True)
class Grounds:
    """The state of all that the graph derives from."""

    version: str = ""
    day: str = ""
    code: str = ""
    remarks: dict[str, str] = field(default_factory=dict)
    """By id, a digest of what other records, sessions and the code say about a memory."""


def grounds(store: Store) -> Grounds:
    catalog, drift, used = store.catalog(), all_drift(store), uses.users(store.repo)
    version, book = catalog.version, ledger(catalog)

    def remark(id: str) -> str:
        ratings = [(rating.useful, rating.rater, rating.record.created) for rating in book.verdicts([id])]
        counts = [len(each.get(id, ())) for each in (book.groups, used)]
        return digest(ascii((counts, sorted(book.conflicts.get(id, ())), ratings, drift.get(id))))

    remarks = {id: remark(id) for id in {*book.groups, *book.conflicts, *book.ratings, *used, *drift}}
    return Grounds(version, datetime.now(UTC).date().isoformat(), digest(ascii(imports(store))), remarks)


def update(db: sqlite3.Connection, store: Store, old: Grounds, new: Grounds) -> None:
    """Make tables that held the graph of the `old` grounds hold that of the `new`."""
    catalog = store.catalog()
    stale = _changed(db, catalog, old.version) | _aged(db, old.day, new.day)
    stale |= {id for id, _ in old.remarks.items() ^ new.remarks.items()}
    stale = _with_kin(catalog, stale)
    renamed = _put_code(db, imports(store)) if new.code != old.code else set()
    for ids in _batches(store, stale, "Reading learnings"):
        renamed |= _put_learnings(db, ids, _learnings(store, catalog, ids))
    stale |= _naming(db, renamed)
    known = Vocabulary(db.execute("SELECT short, holder FROM names") if stale else ())
    for ids in _batches(store, stale, "Linking learnings"):
        cues = dict(db.execute(f"SELECT id, cues FROM texts WHERE id {ONE_OF}", [json.dumps(ids)]))
        _put_links(db, {id: _links(db, id, cues[id], known) if id in cues else [] for id in ids})


def _changed(db: sqlite3.Connection, catalog: Catalog, version: str) -> set[str]:
    """The ids, then and now, of the records that changed after a version of the catalog."""
    changes = catalog.changed_since(version) if version else None
    numbers = json.dumps([*changes[0], *changes[1]] if changes else catalog.numbers(EVERYTHING))
    before = db.execute(f"DELETE FROM records WHERE number {ONE_OF} RETURNING id", [numbers]).fetchall()
    now = catalog.rows(f"SELECT number, id FROM records WHERE served AND number {ONE_OF}", [numbers])
    db.executemany("INSERT INTO records VALUES (?, ?)", now)
    return {row[-1] for row in (*before, *now)}


def _aged(db: sqlite3.Connection, then: str, now: str) -> set[str]:
    """The learnings whose age counts for more or less than on another day."""
    if then in ("", now):
        return set()
    days = [date.fromisoformat(then), date.fromisoformat(now)]
    dated = db.execute("SELECT id, seen FROM learnings WHERE seen IS NOT NULL")
    return {id for id, seen in dated if ageing(seen, days[0]) != ageing(seen, days[1])}


def _with_kin(catalog: Catalog, ids: set[str]) -> set[str]:
    """These memories, those that they conflict with, and all that repeat either."""
    book = ledger(catalog)

    def with_repeats(some: set[str]) -> set[str]:
        found: set[str] = set()
        for id in some:
            if id not in found:
                found |= book.groups.get(id, {id})
        return found

    ids = with_repeats(ids)
    return with_repeats(ids | {other for id in ids for other in book.conflicts.get(id, ())})


def _batches(store: Store, ids: Collection[str], label: str) -> Iterator[list[str]]:
    batch = []
    for id in store.progress(sorted(ids), label, len(ids)):
        batch.append(id)
        if len(batch) == _AT_ONCE:
            yield batch
            batch = []
    yield batch


def _learnings(store: Store, catalog: Catalog, ids: list[str]) -> dict[str, Learning]:
    """The learnings that have these ids. A repeat belongs to its oldest memory's."""
    test, values = LIVE.sql()
    asked = "(SELECT value FROM json_each(?)) CROSS JOIN records ON id = value"
    query = f"SELECT number FROM {asked} WHERE {test}"
    records = catalog.by_number(number for (number,) in catalog.rows(query, [json.dumps(ids), *values]))
    return {id: each for id, each in learnings_of(store, records.values()).items() if each.id == id}


def _put_learnings(db: sqlite3.Connection, ids: list[str], learnings: dict[str, Learning]) -> set[str]:
    """Put learnings in the place of those with these ids, and give the names that came or went."""
    for table in ("learnings", "texts"):
        db.execute(f"DELETE FROM {table} WHERE id {ONE_OF}", [json.dumps(ids)])
    names: dict[str, Iterable[linking.Name]] = dict.fromkeys(ids, ())
    for id, learning in learnings.items():
        type = _OF_CATEGORY.get(learning.category, learning.category)
        anchors = [anchor.casefold() for anchor in learning.file_patterns]
        globs = "\n".join(filter(is_glob, anchors))
        row = (id, type, learning.title, learning.confidence, learning.last_seen, globs)
        db.execute("INSERT INTO learnings VALUES (?, ?, ?, ?, ?, ?)", row)
        cues, text = cues_of(learning), " ".join((learning.summary, *learning.tags)).casefold()
        db.execute("INSERT INTO texts VALUES (?, ?, ?, ?)", (id, text, "\n".join(anchors), json.dumps(cues)))
        names[id] = linking.names_in(cues)
    return {short for short, _ in tables.give(db, "names", names)}


def _put_code(db: sqlite3.Connection, imported: dict[str, list[str]]) -> set[str]:
    """The same for what the code imports."""
    imported = {path: names for path, names in imported.items() if path.isprintable()}  # SQLite needs UTF-8
    files, links = [f"file:{path}" for path in imported], list(linking.code_links(imported))
    # A link to itself isn't kept, but makes a file a thing even if it imports nothing.
    _put_links(db, {_CODE: [*links, *((file, "", file) for file in files)]})
    names = linking.names_of({*files, *(target for _, _, target in links)})
    return {short for short, _ in tables.give(db, "names", {_CODE: names})}


def _naming(db: sqlite3.Connection, names: set[str]) -> set[str]:
    """The learnings that may use one of these names."""
    patterns = ["*"] if len(names) > _FEW_NAMES else map(tables.holding, names)
    query = "SELECT id FROM texts WHERE text GLOB ?1 OR anchors GLOB ?1"
    return {id for pattern in patterns for (id,) in db.execute(query, [pattern])}


def _links(db: sqlite3.Connection, id: str, stored: str, known: Vocabulary) -> list[Link]:
    cues = Cues(*json.loads(stored))
    opponents = [
        other
        for other in cues.opponents
        if other < id and db.execute("SELECT 1 FROM learnings WHERE id = ?", [other]).fetchone()
    ]
    return [*linking.learning_links(id, cues, known), *((id, "contradicts", other) for other in opponents)]


def _put_links(db: sqlite3.Connection, links: dict[str, list[Link]]) -> None:
    """Put each giver's links, the things at their ends, and the folders that those are part of."""

    def things(own: list[Link]) -> set[tuple[str]]:
        ends = {end for source, _, target in own for end in (source, target) if is_thing(end)}
        return {(id,) for end in ends for id in (end, *folders(end))}

    tables.give(
        db, "links", {giver: [link for link in own if link[0] != link[2]] for giver, own in links.items()}
    )
    moved = tables.give(db, "things", {giver: things(own) for giver, own in links.items()})
    parts: dict[tables.Row, int] = {
        (id, "part_of", folder): step for (id,), step in moved.items() if (folder := next(folders(id), None))
    }
    tables.tally(db, "links", parts)
