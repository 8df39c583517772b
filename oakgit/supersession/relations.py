"""How one memory can bear on an older one, and the links that say so."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from oakgit.records.model import Record
from oakgit.store.filters import Filter

JUDGED = Filter(kinds=("memory",), without_types=("session_summary",))
"""A summary tells of one session, so nothing makes it untrue."""
MOST_ASKED = 3
FOLDER = "written_in"
"""The header key for the folder in which a memory was written, if that is not the top."""
GUESSES = ("resembles", "contradicts")
"""The links that wait for a reader's answer."""

_TROUBLE_TAGS = {"friction", "bug", "flaky", "workaround", "performance", "deviation"}


class Relation(StrEnum):
    SUPERSEDES = "supersedes"
    """An update beyond doubt."""
    CONFIRMS = "confirms"
    """The same words."""
    GROUPS = "groups"
    """Probably the same thing in other words. It counts as evidence unless a reader says otherwise."""
    CONTRADICTS = "contradicts"
    """The same words but for a number or a denial."""
    RESEMBLES = "resembles"
    """Probably an update or a repeat."""
    SIMILAR = "similar"
    """Worth showing to the writer, and to nobody else."""

    @property
    def links(self) -> tuple[str, ...]:
        """The keys of the newer memory's header that record it."""
        return {"groups": ("confirms", "resembles"), "similar": ()}.get(self, (self.value,))

    @property
    def is_certain(self) -> bool:
        return self in (Relation.SUPERSEDES, Relation.CONFIRMS)


@dataclass(frozen=True)
class Match:
    record: Record
    relation: Relation
    score: float = 1.0
    """How alike the two are, from 0 to 1."""
    reason: str = ""


def is_judged(record: Record) -> bool:
    return record.kind == "memory" and record.type != "session_summary"


def is_trouble(memory: Record) -> bool:
    labels = {label.lower() for label in (*memory.tags, str(memory.extra.get("category")))}
    return memory.type in ("gotcha", "bug_fix") or bool(labels & _TROUBLE_TAGS)


def are_distinct(one: Record, other: Record) -> bool:
    return one.id in other.distinct or other.id in one.distinct


def age(record: Record) -> tuple[str, str]:
    """Sorts records oldest first, in the same order in every clone. Ids order those of one second."""
    return record.created or "9999", record.id


def shortlist(matches: Sequence[Match]) -> list[Match]:
    """The matches to act on or ask about. A certain repeat needs one link, to the first of its group."""
    replaced = [match for match in matches if match.relation == Relation.SUPERSEDES]
    if repeated := [match for match in matches if match.relation == Relation.CONFIRMS]:
        return [*replaced, min(repeated, key=lambda match: (bool(match.record.confirms), age(match.record)))]
    return [*replaced, *[match for match in matches if not match.relation.is_certain][:MOST_ASKED]]
