"""Work that the team's memories call for, ranked by the evidence for it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from oakgit import parsing
from oakgit.errors import OakError, UsageError
from oakgit.evidence.confidence import HIGH_CONFIDENCE
from oakgit.memories.transitions import Changed, Touched, amend, move
from oakgit.prose import counted
from oakgit.records import read
from oakgit.records.model import CLOSED, STATUSES, Record, new_id
from oakgit.records.titles import one_line, title_and_body
from oakgit.store.filters import Filter, Words, given, words
from oakgit.store.pages import Page, paged
from oakgit.store.store import Store
from oakgit.supersession.relations import age, are_distinct
from oakgit.writes.writing import writing

PRIORITIES = ("CRITICAL", "HIGH", "MEDIUM", "LOW")
HIGH_IMPORTANCE = 8

ALL_ITEMS = Filter(kinds=("backlog",), statuses=(), archived=None)
_VERBS = {
    "draft": "reopen",
    "approved": "approve",
    "assigned": "assign",
    "in_progress": "start",
    "done": "finish",
    "rejected": "reject",
}
_OPEN = tuple(status for status in STATUSES["backlog"] if status not in CLOSED)


@dataclass(frozen=True)
class Evidence:
    id: str
    path: str
    title: str
    status: str


@dataclass(frozen=True)
class Item:
    id: str
    path: str
    title: str
    status: str
    priority: str
    assignee: str | None
    tags: tuple[str, ...]
    files: tuple[str, ...]
    evidence: tuple[Evidence, ...]
    evidence_count: int
    """The separate occasions on which trouble that is still unresolved was noted."""
    confidence: float
    archived: bool = False


def backlog(
    store: Store, *, status: Words = None, priority: Words = None, tags: Words = None, limit: int = 50
) -> Page[Item]:
    """Backlog items, the most urgent first. With no `status`, the open ones. `archived` is one too."""
    wanted = {given("priority", parsing.choice, word, PRIORITIES) for word in words(priority)} or PRIORITIES
    items = [item for item in _items(store, status or _OPEN, tags) if item.priority in wanted]
    return paged(sorted(items, key=_urgency), limit)


def suggest(store: Store, *, tags: Words = None, limit: int = 10) -> Page[Item]:
    """What to work on next: the items that nobody has taken, best evidenced first."""
    items = _items(store, ("draft", "approved"), tags)
    return paged(sorted(items, key=lambda item: (-item.evidence_count, _urgency(item))), limit)


def priorities(store: Store, *, limit: int = 10) -> Page[Item]:
    """The approved items of high confidence, the most urgent first."""
    items = [item for item in _items(store, "approved", None) if item.confidence >= HIGH_CONFIDENCE]
    if not items and (drafts := store.catalog().count(Filter(kinds=("backlog",), statuses=("draft",)))):
        store.note(f"The backlog has {counted(drafts, 'draft')} to review: see `oak backlog`.")
    return paged(sorted(items, key=_urgency), limit)


def _items(store: Store, status: Words, tags: Words) -> list[Item]:
    statuses = [
        given("status", parsing.choice, word, (*STATUSES["backlog"], "all", "archived"))
        for word in words(status)
    ]
    archived = True if "archived" in statuses else None if "all" in statuses else False
    statuses = [status for status in statuses if status != "archived"]
    catalog = store.catalog()
    items = []
    for record in catalog.select(Filter.of(kinds="backlog", status=statuses, archived=archived, tags=tags)):
        # A repeat counts from the moment it is written, before any consolidation lists it.
        cited = catalog.by_id(evidence_of(record)).values()
        repeats = [repeat for memory in cited for repeat in catalog.linking("confirms", memory.id)]
        items.append(as_item(record, [*cited, *repeats]))
    return items


def add_item(
    store: Store,
    text: str,
    *,
    priority: str = "MEDIUM",
    tags: Words = None,
    evidence: Words = None,
    session: str | None = None,
) -> Changed:
    """Draft an item by hand. `evidence` names the memories that call for it."""
    extra: dict[str, object] = {"priority": given("priority", parsing.choice, priority, PRIORITIES)}
    if not text.strip():
        raise UsageError("The text is empty. Say what should be done.")
    with writing(store, session=session) as writer:
        title, body = title_and_body(writer.mask(text), None)
        extra["evidence"] = [writer.catalog.get(id).id for id in words(evidence)]
        draft = Record(new_id("backlog"), "", title, body, kind="backlog", type="backlog", status="draft")
        item = writer.create(
            writer.own(replace(draft, tags=read.tags(words(writer.mask(tags))), extra=extra))
        )
        touched = Touched(item.id, item.path, item.title, item.status, changed=True)
        return Changed(**vars(writer.commit("draft")), results=(touched,), dry_run=False)


def move_item(
    store: Store,
    ids: Words,
    status: str | None,
    *,
    assignee: str | None = None,
    priority: str | None = None,
    reason: str | None = None,
    session: str | None = None,
) -> Changed:
    """Give backlog items a status, and perhaps an assignee or a priority, in one commit.

    With no status, each keeps its own. An item that is `assigned` and has no assignee becomes yours.
    """
    if status is not None:
        status = given("status", parsing.choice, status, STATUSES["backlog"])
    values = {"priority": given("priority", parsing.choice, priority, PRIORITIES)} if priority else {}
    if assignee := one_line(assignee or ""):
        values["assignee"] = assignee
    records = list(map(store.catalog().get, words(ids)))
    if status == "assigned" and not assignee:
        assigned = [bool(record.extra.get("assignee")) for record in records]
        if any(assigned) and not all(assigned):
            raise UsageError("Some of these have an assignee and some have none. Give a name for them all.")
        if not any(assigned) and (you := store.repo.author()):
            values["assignee"] = you
    for record in records:
        if record.kind != "backlog":
            raise OakError(f"{record.id} is a {record.kind}, not a backlog item. `oak backlog` lists those.")
    if status is None:
        return amend(store, ids, values, reason=reason, session=session)
    return move(store, ids, status, verb=_VERBS[status], reason=reason, session=session, values=values)


def as_item(record: Record, evidence: Iterable[Record]) -> Item:
    memories = list({memory.id: memory for memory in evidence}.values())
    if (cited := evidence_of(record)) and record.id == draft_id(cited[0]):
        # Oak drafted it from a guess, which a reader may since have answered with `neither`.
        memories = [each for each in memories if not are_distinct(each, memories[0])]
    stated, count = str(record.extra.get("priority")).strip().upper(), occasions(unfixed(memories))
    assignee = record.extra.get("assignee")
    return Item(
        record.id,
        record.path,
        record.title,
        record.status,
        priority=stated if stated in PRIORITIES else "MEDIUM",
        assignee=str(assignee) if assignee else None,
        tags=record.tags,
        files=record.files,
        evidence=tuple(Evidence(memory.id, memory.path, memory.title, memory.status) for memory in memories),
        evidence_count=count,
        # Each occasion halves the doubt. An item that cites nothing is taken as certain.
        confidence=round(1 - 0.5**count, 3) if cited else 1.0,
        archived=record.archived,
    )


def draft_id(first_memory: str) -> str:
    """The id of the item that consolidation drafts from a group. It is the same in every clone."""
    return new_id("backlog", f"friction {first_memory}")


def evidence_of(record: Record) -> tuple[str, ...]:
    """The ids that an item's header cites, however a person has written them."""
    cited = record.extra.get("evidence")
    return words([str(id) for id in cited] if isinstance(cited, list) else str(cited or ""))


def unfixed(memories: Iterable[Record]) -> list[Record]:
    """The active reports of one trouble. There are none if its newest memory is a fix."""
    # An import may give a trouble and its fix the same time.
    live = [memory for memory in memories if memory.is_live]
    live.sort(key=lambda memory: (age(memory)[0], memory.type == "bug_fix", memory.id))
    return [] if live and live[-1].type == "bug_fix" else [each for each in live if each.type != "bug_fix"]


def occasions(memories: Iterable[Record]) -> int:
    """A session counts once, however often it repeats itself."""
    return len({memory.session or memory.id for memory in memories})


def priority_from(memories: Sequence[Record]) -> str:
    """MEDIUM from 3 occasions, HIGH from 5, CRITICAL from 10; a step more for importance or security."""
    steps = sum(occasions(memories) >= least for least in (3, 5, 10))
    steps += any(memory.importance >= HIGH_IMPORTANCE or "security" in memory.tags for memory in memories)
    return PRIORITIES[max(0, len(PRIORITIES) - 1 - steps)]


def _urgency(item: Item) -> tuple[int, int, str]:
    return PRIORITIES.index(item.priority), -item.evidence_count, item.id
