"""A learning is a memory seen with its evidence: the oldest of a group, and those that repeat it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime

from oakgit.errors import OakError
from oakgit.evidence import confidence
from oakgit.evidence.confidence import GroupEvidence, Term
from oakgit.evidence.drift import Drift, drift_of
from oakgit.learnings.categories import category
from oakgit.prose import shorten
from oakgit.records.adoption import PROPOSED, REJECTED, unadopted, unclear_status
from oakgit.records.anchors import Anchor
from oakgit.records.globs import overlap
from oakgit.records.model import Record
from oakgit.store.store import Store

LEARNING_STATUSES = ("active", "reinforced", "contradicted", "obsolete")
SUMMARY_LENGTH = 600

_UNADOPTED = {
    PROPOSED: "This is a proposal, and nothing is decided yet. Ask before you rely on it.",
    REJECTED: "This option was rejected. Don't reopen it without a new reason.",
}
_ADVICE = {"bug_pattern": "Guard against this", "convention": "Follow this"}


@dataclass(frozen=True)
class Learning:
    id: str
    path: str
    title: str
    summary: str
    type: str
    category: str
    status: str
    """One of LEARNING_STATUSES."""
    confidence: float
    evidence_count: int
    """How many independent sources say so."""
    evidence: tuple[str, ...] = ()
    """The ids of its memories, oldest first."""
    contradicted_by: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    file_patterns: tuple[str, ...] = ()
    created: str | None = None
    last_seen: str | None = None
    drift: str | None = None
    terms: tuple[Term, ...] = ()
    """These add up to `confidence`."""
    suggested_actions: tuple[str, ...] = ()

    def is_about(self, place: str) -> bool:
        """Whether one of its anchors overlaps a path, a folder or a glob."""
        paths = (Anchor.parse(anchor).path for anchor in self.file_patterns)
        return any(overlap(place, path) for path in paths)


def explain(store: Store, id: str) -> Learning:
    """The learning that a memory belongs to, with the sum behind its confidence."""
    record = store.catalog().get(id)
    if record.kind not in ("memory", "source"):
        raise OakError(f"{record.id} is of the kind {record.kind}, and only memories are learnings.")
    return learnings_of(store, [record])[record.id]


def learnings_of(store: Store, records: Iterable[Record]) -> dict[str, Learning]:
    """By id, the learning of each of any number of memories. Repeats share one."""
    wanted = {record.id: record for record in records}
    groups = list(confidence.gather(store, store.catalog(), wanted))
    # Drift is that of the newest anchored memory, which describes the latest code.
    anchored = [next((m for m in reversed(group.members) if m.files), group.members[0]) for group in groups]
    drifts, today = drift_of(store, anchored), datetime.now(UTC).date()
    found: dict[str, Learning] = {}
    for group, memory in zip(groups, anchored, strict=True):
        learning = _learning(group, memory, drifts.get(memory.id), today)
        found |= dict.fromkeys(learning.evidence, learning)
    return {id: found[id] for id in wanted}


def _learning(group: GroupEvidence, memory: Record, drift: Drift | None, today: date) -> Learning:
    members, first = group.members, group.members[0]
    terms, count = confidence.terms(group, drift, today), confidence.sources(members)
    status = "contradicted" if group.contradicting else "reinforced" if count > 1 else "active"
    text, kind = first.text, category(first)
    return Learning(
        id=first.id,
        path=first.path,
        title=first.title,
        summary=text if len(text) <= SUMMARY_LENGTH else shorten(text[: 2 * SUMMARY_LENGTH], SUMMARY_LENGTH),
        type=first.type,
        category=kind,
        status=status if first.is_live else "obsolete",
        confidence=round(abs(sum(term.value for term in terms)), 2),
        evidence_count=count,
        evidence=tuple(member.id for member in members),
        contradicted_by=tuple(other.id for other in group.contradicting),
        sessions=_distinct(member.session for member in members),
        authors=_distinct(member.author for member in members),
        tags=_distinct(tag for member in members for tag in member.tags),
        file_patterns=_distinct(file for member in members for file in member.files),
        created=first.created,
        last_seen=group.last_seen,
        drift=drift.state if drift else None,
        terms=terms,
        suggested_actions=tuple(_actions(group, kind, memory, drift)),
    )


def _distinct(values: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, values)))


def _actions(group: GroupEvidence, kind: str, memory: Record, drift: Drift | None) -> Iterator[str]:
    first = group.members[0]
    if word := unclear_status(first):
        yield f'Its status is "{word}". Find out whether it was adopted before you rely on it.'
        return
    if decided := unadopted(first):
        yield _UNADOPTED[decided]
        return
    if not first.is_live:
        yield f"Read {first.superseded_by} instead." if first.superseded_by else "It no longer holds."
        return
    # Only the oldest gives the summary, and a memory that was grouped on a guess may say more.
    for newer in [member for member in group.members[1:] if member.resembles][-3:]:
        yield f"Read {newer.id} too, which is newer: {shorten(newer.text, SUMMARY_LENGTH // 2)}"
    if group.contradicting:
        yield f"Find out whether this or {group.contradicting[0].id} is right, and supersede the other."
    if drift:
        yield f"Check it against the code, since {drift.note}; then confirm or resolve {memory.id}."
    place = ", ".join(memory.files[:2])
    where = f"when you change {place}" if place else "where it applies"
    if kind == "decision":
        yield f"Keep to this decision, or record one that supersedes {first.id}."
    else:
        yield f"{_ADVICE.get(kind, 'Bear this in mind')} {where}."
