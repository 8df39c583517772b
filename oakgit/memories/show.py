"""The full text behind any id that a search returns: a record, a private plan, a session or code."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from oakgit.elsewhere.combined import origin_of
from oakgit.elsewhere.scope import of_repo
from oakgit.errors import OakError, UsageError
from oakgit.evidence.drift import drift_of
from oakgit.parsing import listed
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.store.links import open_pairs
from oakgit.store.store import Store


@dataclass(frozen=True)
class Fetched:
    results: tuple[Record, ...]
    missing: dict[str, str]
    """By id, why it wasn't found."""
    pairs: dict[str, str]
    """By id, the `pair_mark` of each result that has one."""
    stale: dict[str, str]
    """By id, the `stale_mark` of each result that has one."""


def fetch(store: Store, ids: Sequence[str]) -> Fetched:
    """What each id names. One that names nothing costs only itself, unless all of them do."""
    if not ids:
        raise UsageError("Give the ids of search results.")
    results, missing = [], {}
    for id in listed(ids):
        try:
            results.append(show(store, id))
        except OakError as error:
            missing[id] = str(error)
    if not results:
        raise OakError(" ".join(missing.values()))
    pairs = {record.id: mark for record in results if (mark := pair_mark(store, record))}
    stale = {record.id: mark for record in results if (mark := stale_mark(store, record))}
    return Fetched(tuple(results), missing, pairs, stale)


def pair_mark(store: Store, record: Record) -> str | None:
    """What to say beside a memory of an unanswered pair: which is the other, and which is newer."""
    return open_pairs(store.catalog()).mark(record.id)


def stale_mark(store: Store, record: Record) -> str | None:
    """What has happened to the code of a stale memory of this checkout."""
    drift = None if origin_of(record) else drift_of(store, [record]).get(record.id)
    return drift.note if drift else None


def show(store: Store, id: str, *, at: str | None = None, repo: str | None = None) -> Record:
    """The record with an id, a unique start of one, or a path; `at` a revision, or in one `repo`.

    An id from another branch, worktree or repository, or of a personal memory, gives that record. The id
    of a private plan, a session or a code hit gives that, in the shape of a record.
    """
    store = of_repo(store, None if repo == "all" else repo).at(at)
    try:
        return store.catalog().get(id)
    except OakError:
        others = (_elsewhere, _code, _private_plan, _session)
        for other in () if store.catalog().find(id) or store.source else others:
            with suppress(OakError):
                if found := other(store, id):
                    return found
        raise


def _elsewhere(store: Store, id: str) -> Record | None:
    from oakgit.elsewhere.combined import combined

    for all_branches in (False, True):
        records = combined(store, all_branches=all_branches)
        if len(numbers := records.named(id)) == 1:
            return records.by_number(numbers).get(numbers[0])
    return None


def _code(store: Store, id: str) -> Record | None:
    from oakgit.code.checkout import Checkout
    from oakgit.code.selection import fit_to_show

    place = Anchor.parse(id)
    if not place.lines or not (source := fit_to_show(Checkout(store.repo), place.path)):
        return None
    lines = source.lines[max(place.lines[0] - 1, 0) : place.lines[1]]
    return Record(id, place.path, id, "\n".join(lines), "code", "code")


def _private_plan(store: Store, id: str) -> Record:
    from oakgit.memories.plans import show_plan

    plan = show_plan(store, id)
    record = Record(plan.id, "", plan.title, plan.body, "plan", "plan", plan.status)
    return replace(record, created=plan.created, session=plan.session)


def _session(store: Store, id: str) -> Record:
    from oakgit.sessions.listing import session_row

    row = session_row(store, id)
    title = row["title"] or row["id"]
    record = Record(row["id"], "", title, row["summary"] or title, "session", "session", row["status"])
    return replace(record, created=row["started_at"], agent=row["agent"])
