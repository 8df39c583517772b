"""Traces, kept between commands for as long as the files that they rest on stay the same."""

import json
import os
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from oakgit.code.checkout import Checkout
from oakgit.records.anchors import Anchor
from oakgit.records.globs import covers, is_glob
from oakgit.store.store import Store

SAME, CHANGED, GONE = "same", "changed", "gone"
_SEVERAL = 3
_FILE = "drift-4.db"  # raise the number with any change to the table, or to how code is traced
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS traces (
    claim TEXT PRIMARY KEY, home, stamp, state, path, symbol, first, last, known, culprit
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS moved ON traces (home, path) WHERE path != home;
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


def traces(
    store: Store, claims: Sequence[Claim], others: Callable[[], Sequence[Claim]] | None = None
) -> dict[Claim, Trace]:
    """Trace claims. For files that are as they were last time, that costs one `stat` each.

    Several claims that were never traced mean a new clone or an import. Then the `others` are traced with
    them, since git takes little longer to answer for thousands than for ten.
    """
    checkout = Checkout(store.repo)
    kept = _kept(store, checkout, claims)

    def is_worth_it(claim: Claim) -> bool:
        # A server has more searches coming. A single command takes on only what needs no parsing.
        return store.served or not (claim.fingerprint or checkout.stamp(Anchor.parse(claim.anchor).path))

    if others and sum(is_worth_it(claim) for claim in claims if claim not in kept) >= _SEVERAL:
        return traces(store, [*claims, *filter(is_worth_it, others())])
    found = {claim: trace for claim, trace in kept.items() if trace}
    if unknown := [claim for claim in claims if claim not in found]:
        from oakgit.evidence.tracing import Tracer

        traced = Tracer(checkout, unknown).trace()
        _keep(store, checkout, traced)
        found |= traced
    return found


def _kept(store: Store, checkout: Checkout, claims: Sequence[Claim]) -> dict[Claim, Trace | None]:
    """The claims that have been traced before, each with its trace if that still holds."""
    keys = {claim.key: claim for claim in claims}
    kept: dict[Claim, Trace | None] = {}
    with _database(store) as db:
        rows = db.execute(
            "SELECT traces.* FROM json_each(?) JOIN traces ON claim = value", [json.dumps([*keys])]
        )
        for key, home, stamp, state, path, symbol, first, last, *rest in rows.fetchall():
            trace = Trace(state, path, symbol, (first, last) if first else None, *rest)
            kept[keys[key]] = trace if stamp == _stamp(checkout, keys[key], home, trace) else None
    return kept


def _keep(store: Store, checkout: Checkout, traced: dict[Claim, Trace]) -> None:
    rows = []
    for claim, trace in traced.items():
        home = Anchor.parse(claim.anchor).path
        place = (trace.path, trace.symbol, *(trace.lines or (None, None)))
        rows.append((claim.key, home, _stamp(checkout, claim, home, trace), trace.state, *place, trace.known))
    with _database(store) as db:
        db.executemany("REPLACE INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)", rows)


def keep_culprits(store: Store, culprits: dict[Claim, str]) -> None:
    with _database(store) as db:
        rows = [(culprit, claim.key) for claim, culprit in culprits.items()]
        db.executemany("UPDATE traces SET culprit = ? WHERE claim = ?", rows)


def former_homes(store: Store, paths: Collection[str]) -> list[str]:
    """The paths that anchors name for code which was last traced to these files, folders or globs."""
    moves = []
    with _database(store) as db:
        moves = db.execute("SELECT DISTINCT home, path FROM traces WHERE path != home").fetchall()
    return [home for home, now in moves if any(covers(path, now) for path in paths)]


def _stamp(checkout: Checkout, claim: Claim, home: str, trace: Trace) -> str:
    stamps = [checkout.stamp(home), checkout.stamp(trace.path)]
    if not (claim.fingerprint and any(stamps)):  # with no stamp at all, a clone could have brought the row
        stamps.append(checkout.stamp(claim.record_path))
    if trace.state == GONE or not stamps[1]:
        # Lost code may turn up in any file. Asking git about them all is dear, so a path that never held
        # any is watched alone.
        anywhere = trace.known or is_glob(home) or os.path.isdir(f"{checkout.repo.root}/{home}")
        stamps.append(checkout.state if anywhere else "")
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
