"""How far to trust a group of memories: a sum of named terms, derived each time and never stored."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

from oakgit.journal import uses
from oakgit.records.model import Record
from oakgit.store.catalog import Catalog
from oakgit.store.links import Rating, read_links
from oakgit.store.store import Store

if TYPE_CHECKING:
    from oakgit.evidence.drift import Drift

HIGH_CONFIDENCE = 0.7
BASE = 0.5
STATED = 0.3
"""A confidence that the writer states, from 0 to 1, moves the base over a range this wide."""

# The most that each term can add. A second source adds 0.22, a third 0.11, a fourth 0.05, up to 0.44.
SOURCES, USEFUL, USED = 0.44, 0.2, 0.1
NOT_USEFUL, CONTRADICTED, CONTRADICTING = -0.36, -0.3, -0.1
AUTHORS, OBSOLETE = 0.05, -0.3
DRIFT = {"changed": -0.1, "gone": -0.15}
AGE, FRESH_DAYS, HALF_LIFE_DAYS = -0.2, 30, 180
AGELESS = ("decision", "trade_off")


@dataclass(frozen=True)
class Term:
    name: str
    value: float
    why: str


@dataclass(frozen=True)
class GroupEvidence:
    """The memories of one learning, those that contradict it, its ratings, and how often it was used."""

    members: Sequence[Record]
    """Oldest first."""
    contradicting: Sequence[Record]
    ratings: Sequence[Rating]
    uses: int

    @property
    def last_seen(self) -> str | None:
        """When it was last stated, confirmed or found useful."""
        times = [member.created for member in self.members]
        times += [member.confirmed.at for member in self.members if member.confirmed]
        times += [rating.record.created for rating in self.ratings if rating.useful]
        return max(filter(None, times), default=None)


def gather(store: Store, catalog: Catalog, records: dict[str, Record]) -> Iterator[GroupEvidence]:
    """The evidence of each group of repeats that the records, given by id, belong to."""
    linked, used = read_links(catalog), uses.users(store.repo)

    def with_repeats(ids: Collection[str]) -> set[str]:
        # The members of a group share one set, so each set is added only once.
        groups = {id(group): group for one in ids if (group := linked.groups.get(one))}
        return set(ids).union(*groups.values())

    def contradicting(ids: Iterable[str]) -> set[str]:
        return with_repeats([other for one in ids for other in linked.conflicts.get(one, ())])

    related = with_repeats(records)
    known = catalog.by_id((related | contradicting(related)) - records.keys()) | records
    done: set[str] = set()
    for record in records.values():
        if record.id in done:
            continue
        # A group's active and closed memories are counted apart: neither says anything about the other.
        group = linked.groups.get(record.id, {record.id})
        ids = [one for one in group if one in known and known[one].is_live == record.is_live]
        others = [known[one] for one in contradicting(ids) - group if record.is_live and one in known]
        done.update(ids)
        yield GroupEvidence(
            members=sorted((known[one] for one in ids), key=_oldest_first),
            contradicting=sorted((other for other in others if other.is_live), key=_oldest_first),
            ratings=linked.latest_ratings(ids),
            uses=len({user for one in ids for user in used.get(one, ())}),
        )


def _oldest_first(record: Record) -> tuple[str, bool, str]:
    # An import may give two the same time, and then the one that repeats the other is the later.
    return record.created or "9999", bool(record.confirms), record.id


def sources(records: Sequence[Record]) -> int:
    """A session counts once however often it repeats itself. Outside any session, so does an author's day."""
    return len({(record.author, record.session or (record.created or "")[:10]) for record in records})


def terms(evidence: GroupEvidence, drift: "Drift | None", today: date) -> tuple[Term, ...]:
    first = evidence.members[0]
    found = [_base(first), *agreement(evidence), *feedback(evidence)]
    if drift:
        found.append(Term("drift", DRIFT[drift.state], drift.note))
    ageless = first.kind == "source" or any(m.type in AGELESS for m in evidence.members)
    if not ageless and (seen := evidence.last_seen) and (lost := ageing(seen, today)):
        why = f"last stated, confirmed or found useful {_days(seen, today):,} days ago"
        found.append(Term("age", lost, why))
    if not first.is_live:
        found.append(Term("obsolete", OBSOLETE, "archived" if first.status == "active" else first.status))
    total = round(sum(term.value for term in found), 2)
    if not 0 <= total <= 1:
        found.append(Term("limit", round(min(max(total, 0), 1) - total, 2), "confidence runs from 0 to 1"))
    return tuple(found)


def ageing(seen: str, today: date) -> float:
    """The age term, zero or negative, of a learning that was last seen on a day."""
    return _approaching(AGE, max(0, _days(seen, today) - FRESH_DAYS) / HALF_LIFE_DAYS)


def _days(seen: str, today: date) -> int:
    return (today - date.fromisoformat(seen[:10])).days


def agreement(evidence: GroupEvidence) -> Iterator[Term]:
    """The terms that come from other memories."""
    if len(evidence.members) > 1:
        if (count := sources(evidence.members)) > 1:
            yield Term("evidence", _approaching(SOURCES, count - 1), f"{count} independent sources say so")
        if (count := len({member.author for member in evidence.members} - {None})) > 1:
            yield Term("authors", AUTHORS, f"{count} people say so")
    if evidence.contradicting:
        # The newer memory is more likely to be right, so a conflict costs the older one more.
        latest = max(member.created or "" for member in evidence.members)
        disputing = {id for member in evidence.members for id in member.contradicts}
        overtaken = any(
            other.id not in disputing or (other.created or "") > latest for other in evidence.contradicting
        )
        value = _approaching(CONTRADICTED if overtaken else CONTRADICTING, sources(evidence.contradicting))
        yield Term(
            "contradiction", value, f"conflicts with {', '.join(o.id for o in evidence.contradicting[:5])}"
        )


def feedback(evidence: GroupEvidence) -> Iterator[Term]:
    """The terms that come from ratings and uses."""
    useful = sum(rating.useful for rating in evidence.ratings)
    for name, most, count, why in (
        ("useful", USEFUL, useful, "rated useful"),
        ("not_useful", NOT_USEFUL, len(evidence.ratings) - useful, "rated not useful"),
        ("used", USED, evidence.uses, "put to use by your own sessions"),
    ):
        if count:
            yield Term(name, _approaching(most, count), f"{why} {'once' if count == 1 else f'{count} times'}")


def _base(first: Record) -> Term:
    try:
        stated = float(first.extra.get("confidence", "nan"))
    except (TypeError, ValueError):
        stated = -1
    if 0 <= stated <= 1:
        return Term(
            "base", round(BASE + STATED * (stated - 0.5), 2), f"its writer's confidence is {stated:g}"
        )
    return Term("base", BASE, "someone wrote it down")


def _approaching(most: float, steps: float) -> float:
    return round(most * (1 - float(0.5**steps)), 2)
