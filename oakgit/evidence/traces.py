"""Traces, kept between commands for as long as the files that they rest on stay the same."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from oakgit.code.checkout import Checkout
from oakgit.index.store import Store
from oakgit.records.anchors import Anchor

SAME, CHANGED, GONE = "same", "changed", "gone"
_FILE = "drift-1.db"  # raise the number with any change to the table, or to how code is traced
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS traces (
    claim TEXT PRIMARY KEY, home, stamp, state, path, symbol, first, last, known, culprit
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS moved ON traces (path) WHERE path != home;
"""


class Claim(NamedTuple):
    """One anchor of one record."""

    id: str
    record_path: str
    anchor: str
    fingerprint: str | None

    @property
    def key(self) -> str:
        return f"{self.record_path}\n{self.anchor}\n{self.fingerprint}"


@dataclass(frozen=True)
class Trace:
    """What has become of the code behind a claim."""

    state: str
    path: str
    """The file that holds the code now. For a folder or a glob, one of the files that it covers."""
    symbol: str | None = None
    """What the symbol is called now. A renamed symbol is gone, and has its new name here."""
    lines: tuple[int, int] | None = None
    known: str | None = None
    """The fingerprint that the code was compared with."""
    culprit: str | None = None
    """What `culprits` last found out, for its own use."""


@dataclass(frozen=True)
class Culprit:
    """The commit that changed or removed anchored code."""

    id: str
    author: str
    at: str
    subject: str


def traces(store: Store, claims: Sequence[Claim]) -> dict[Claim, Trace]:
    """Trace claims. For files that are as they were last time, that costs one `stat` each."""
    checkout = Checkout(store.repo)
    keys = {claim.key: claim for claim in claims}
    found = {}
    with _database(store) as db:
        query = "SELECT traces.* FROM json_each(?) JOIN traces ON claim = value"
        for key, home, stamp, state, path, symbol, first, last, *rest in db.execute(
            query, [json.dumps([*keys])]
        ):
            trace = Trace(state, path, symbol, (first, last) if first else None, *rest)
            if stamp == _stamp(checkout, keys[key], home, trace):
                found[keys[key]] = trace
    if unknown := [claim for claim in claims if claim not in found]:
        from oakgit.evidence.tracing import Tracer

        traced = Tracer(checkout, unknown).trace()
        found |= traced
        rows = []
        for claim, trace in traced.items():
            home = Anchor.parse(claim.anchor).path
            place = (trace.path, trace.symbol, *(trace.lines or (None, None)))
            rows.append(
                (claim.key, home, _stamp(checkout, claim, home, trace), trace.state, *place, trace.known)
            )
        with _database(store) as db:
            db.executemany("REPLACE INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)", rows)
    return found


def keep_culprits(store: Store, culprits: dict[Claim, str]) -> None:
    with _database(store) as db:
        rows = [(culprit, claim.key) for claim, culprit in culprits.items()]
        db.executemany("UPDATE traces SET culprit = ? WHERE claim = ?", rows)


def former_homes(store: Store, paths: Collection[str]) -> list[str]:
    """The paths that anchors name for code which was last traced to these files."""
    homes: list[str] = []
    with _database(store) as db:
        query = "SELECT DISTINCT home FROM traces WHERE path != home AND path = ?"
        homes += [home for path in paths for (home,) in db.execute(query, [path])]
    return homes


def _stamp(checkout: Checkout, claim: Claim, home: str, trace: Trace) -> str:
    stamps = [checkout.stamp(home), checkout.stamp(trace.path)]
    if not claim.fingerprint:
        stamps.append(checkout.stamp(claim.record_path))
    if trace.state == GONE or not stamps[1]:
        stamps.append(checkout.state)  # the code may turn up in any file
    return " ".join(stamps)


@contextmanager
def _database(store: Store) -> Iterator[sqlite3.Connection]:
    """The cache. If it is busy, read-only or damaged, the block finds nothing there and keeps nothing."""
    path = os.path.join(store.cache, _FILE)
    try:
        db = _connect(path)
    except sqlite3.DatabaseError as error:
        _discard_if_damaged(path, error)
        db = _connect(":memory:")
    try:
        with closing(db), db:
            yield db
    except (sqlite3.DatabaseError, UnicodeEncodeError) as error:
        _discard_if_damaged(path, error)


def _connect(path: str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=0.2).executescript(_SCHEMA).connection


def _discard_if_damaged(path: str, error: Exception) -> None:
    if getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        with suppress(OSError):
            os.remove(path)
