"""How far to trust a group of memories: a sum of named terms, derived each time and never stored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

from oakgit.evidence.ledger import Rating
from oakgit.records.model import Record

if TYPE_CHECKING:
    from oakgit.evidence.drift import Drift

HIGH_CONFIDENCE = 0.7
BASE = 0.5
STATED = 0.3
"""How far apart the writer's own confidence of 0 and of 1 put the base."""

# The most that each can add. Each further source, rating or use adds half of what is left.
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
class Case:
    """All that speaks for and against one learning."""

    members: Sequence[Record]
    """Oldest first."""
    opponents: Sequence[Record]
    ratings: Sequence[Rating]
    uses: int

    @property
    def last_seen(self) -> str | None:
        """When it was last stated, confirmed or found useful."""
        stamps = [member.created for member in self.members]
        stamps += [member.confirmed.at for member in self.members if member.confirmed]
        stamps += [rating.record.created for rating in self.ratings if rating.useful]
        return max(filter(None, stamps), default=None)


def sources(records: Sequence[Record]) -> int:
    """A session counts once however often it repeats itself. Outside any session, so does an author's day."""
    return len({(record.author, record.session or (record.created or "")[:10]) for record in records})


def terms(case: Case, drift: "Drift | None", today: date) -> tuple[Term, ...]:
    first = case.members[0]
    found = [_base(first), *testimony(case), *feedback(case)]
    if drift:
        found.append(Term("drift", DRIFT[drift.state], drift.note))
    ageless = first.kind == "source" or any(m.type in AGELESS for m in case.members)
    if not ageless and (seen := case.last_seen) and (lost := ageing(seen, today)):
        why = f"last stated, confirmed or found useful {_days(seen, today):,} days ago"
        found.append(Term("age", lost, why))
    if not first.is_live:
        found.append(Term("obsolete", OBSOLETE, "archived" if first.status == "active" else first.status))
    total = round(sum(term.value for term in found), 2)
    if not 0 <= total <= 1:
        found.append(Term("limit", round(min(max(total, 0), 1) - total, 2), "confidence runs from 0 to 1"))
    return tuple(found)


def ageing(seen: str, today: date) -> float:
    """What its age takes from a learning that was last seen on a day."""
    return _approaching(AGE, max(0, _days(seen, today) - FRESH_DAYS) / HALF_LIFE_DAYS)


def _days(seen: str, today: date) -> int:
    return (today - date.fromisoformat(seen[:10])).days


def testimony(case: Case) -> Iterator[Term]:
    """The terms that come from other memories."""
    if len(case.members) > 1:
        if (count := sources(case.members)) > 1:
            yield Term("evidence", _approaching(SOURCES, count - 1), f"{count} independent sources say so")
        if (count := len({member.author for member in case.members} - {None})) > 1:
            yield Term("authors", AUTHORS, f"{count} people say so")
    if case.opponents:
        # The later word is the likelier, so a conflict costs the older side more.
        latest = max(member.created or "" for member in case.members)
        disputing = {id for member in case.members for id in member.contradicts}
        overtaken = any(
            other.id not in disputing or (other.created or "") > latest for other in case.opponents
        )
        value = _approaching(CONTRADICTED if overtaken else CONTRADICTING, sources(case.opponents))
        yield Term("contradiction", value, f"conflicts with {', '.join(o.id for o in case.opponents[:5])}")


def feedback(case: Case) -> Iterator[Term]:
    """The terms that come from those who were given the learning."""
    useful = sum(rating.useful for rating in case.ratings)
    for name, most, count, why in (
        ("useful", USEFUL, useful, "rated useful"),
        ("not_useful", NOT_USEFUL, len(case.ratings) - useful, "rated not useful"),
        ("used", USED, case.uses, "put to use by your own sessions"),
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
