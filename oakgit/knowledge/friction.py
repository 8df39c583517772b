"""Drafts backlog items from trouble that keeps coming back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from oakgit.index.store import Store
from oakgit.knowledge.backlog import evidence_of, occasions, priority_from
from oakgit.records.anchors import Anchor
from oakgit.records.model import CLOSED, Record, new_id, new_path

MIN_OCCASIONS = 2
MIN_OCCASIONS_IN_FILE = 3
MAX_ANCHORS = 3
"""A memory anchored to more files than this says little about any one of them."""
MAX_TAGS = 8

_TYPES = ("gotcha", "bug_fix")
_TAGS = {"friction", "bug", "flaky", "workaround", "performance", "deviation"}


def first_of_group(memory: Record, known: Mapping[str, Record]) -> Record:
    """The memory that this one repeats, however many links away."""
    seen = {memory.id}
    while earlier := next((id for id in memory.confirms if id in known and id not in seen), None):
        seen.add(earlier)
        memory = known[earlier]
    return memory


def plan(
    memories: Sequence[Record], neighbours: Mapping[str, Sequence[Record]], items: Sequence[Record]
) -> tuple[list[Record], list[Record]]:
    """The items to draft, and the open ones with more evidence. `memories` are oldest first."""
    owners = {id: item for item in sorted(items, key=lambda item: item.id) for id in evidence_of(item)}
    taken = {item.id for item in items}
    known = {memory.id: memory for memory in memories}
    drafts: list[Record] = []
    extended: dict[str, Record] = {}
    for path, group in _recurring(memories, neighbours):
        owner = next((owners[memory.id] for memory in group if memory.id in owners), None)
        if owner is None:
            draft = _draft(group, path)
            drafts += [draft] if draft.id not in taken else []
        elif owner.status not in CLOSED and (added := [each.id for each in group if each.id not in owners]):
            extended[owner.id] = _extend(extended.get(owner.id, owner), added, known)
    return drafts, list(extended.values())


def _recurring(
    memories: Sequence[Record], neighbours: Mapping[str, Sequence[Record]]
) -> Iterator[tuple[str | None, list[Record]]]:
    """Groups that tell of the same trouble, then files where different troubles gather."""
    known = {memory.id: memory for memory in memories}
    groups: dict[str, list[Record]] = defaultdict(list)
    leaders: dict[str, str] = {}
    for memory in filter(_is_friction, memories):
        leader = first_of_group(memory, known).id
        if leader == memory.id:
            # A draft hides nothing, so a loose likeness to a group's first memory is enough.
            apart = {*memory.distinct, *memory.contradicts}
            alike = (
                other
                for other in neighbours[memory.id]
                if other.id not in apart and memory.id not in other.distinct
            )
            leader = next(
                (first for other in alike if (first := first_of_group(known[other.id], known).id) in groups),
                leader,
            )
        leaders[memory.id] = leader = leaders.get(leader, leader)
        groups[leader].append(memory)
    by_file: dict[str, list[Record]] = defaultdict(list)
    for group in groups.values():
        if occasions(group) >= MIN_OCCASIONS:
            yield None, group
        elif len(group[0].files) <= MAX_ANCHORS:
            anchors = map(Anchor.parse, group[0].files)
            # A memory counts towards one file only, so that no two items share evidence.
            if path := next((anchor.path for anchor in anchors if not anchor.is_glob), None):
                by_file[path].append(group[0])
    yield from ((path, group) for path, group in by_file.items() if occasions(group) >= MIN_OCCASIONS_IN_FILE)


def _is_friction(memory: Record) -> bool:
    labels = {*memory.tags, str(memory.extra.get("category"))}
    return memory.type in _TYPES or any(label.lower() in _TAGS for label in labels)


def _draft(group: Sequence[Record], path: str | None) -> Record:
    """The id, time and author come from the first memory, so every clone drafts the same file."""
    first = group[0]
    id = new_id("backlog", f"friction {first.id}")
    if path:
        title = f"Recurring trouble in {path}"
        body = "\n".join(f"- {memory.title} ({memory.id})" for memory in group)
    else:
        title, body = f"Fix: {first.title}", f"{first.body}\n\nFirst noted in {first.id}."
    return Record(
        id,
        new_path("backlog", title, id, first.created),
        title,
        body,
        kind="backlog",
        type="backlog",
        status="draft",
        tags=_first_few((memory.tags for memory in group), MAX_TAGS),
        created=first.created,
        author=first.author,
        files=(path,) if path else _first_few((memory.files for memory in group), MAX_ANCHORS),
        extra={"priority": priority_from(group), "evidence": [memory.id for memory in group]},
    )


def _first_few(lists: Iterable[Sequence[str]], count: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys(value for values in lists for value in values))[:count]


def _extend(item: Record, added: list[str], known: Mapping[str, Record]) -> Record:
    before = [known[id] for id in evidence_of(item) if id in known]
    extra = item.extra | {"evidence": [*evidence_of(item), *added]}
    # A priority that a person has set or approved stays.
    if item.status == "draft" and item.extra.get("priority") == priority_from(before):
        extra["priority"] = priority_from([*before, *(known[id] for id in added)])
    return replace(item, extra=extra)


def reworded(store: Store, drafts: list[Record]) -> list[Record]:
    """The drafts with titles by the user's language model, if they have one. Ids and paths stay."""
    from oakgit.activity.llm import LanguageModel

    model = LanguageModel.configured(store.repo, store.note) if drafts else None
    if model is None:
        return drafts
    instruction = "Write the title of a backlog item that would put an end to this problem."
    return [
        replace(draft, title=model.write(instruction, draft.text) or draft.title)
        for draft in store.progress(drafts, "Wording drafts", len(drafts))
    ]
