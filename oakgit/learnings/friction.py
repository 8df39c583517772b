"""Drafts backlog items from trouble that keeps coming back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from oakgit.learnings.backlog import evidence_of, occasions, priority_from
from oakgit.learnings.linking import first_of_group
from oakgit.records.anchors import Anchor
from oakgit.records.model import CLOSED, Record, new_id, new_path
from oakgit.store.store import Store
from oakgit.supersession.judgement import claim

MIN_REPEATS = 2
MIN_OCCASIONS = 3
"""Trouble that is only alike, or only in the same file, must come up more often than a plain repeat."""
LOOSE_OVERLAP, CLOSE_OVERLAP = 0.4, 0.7
MAX_EVIDENCE = 50
MAX_ANCHORS = 3
"""A memory anchored to more files than this says little about any one of them."""
MAX_TAGS = 8
MAX_DRAFTS = 50
"""More than this awaiting review, and nobody reads them."""

_TYPES = ("gotcha", "bug_fix")
_TAGS = {"friction", "bug", "flaky", "workaround", "performance", "deviation"}


def plan(memories: Sequence[Record], items: Sequence[Record]) -> tuple[list[Record], list[Record]]:
    """The items to draft, and the open ones with more evidence. `memories` are oldest first."""
    owners = {id: item for item in sorted(items, key=lambda item: item.id) for id in evidence_of(item)}
    taken = {item.id for item in items}
    known = {memory.id: memory for memory in memories}
    drafts: list[Record] = []
    extended: dict[str, Record] = {}
    room = MAX_DRAFTS - sum(item.status == "draft" and not item.archived for item in items)
    for path, group in sorted(_recurring(known), key=lambda found: -occasions(found[1])):
        owner = next((owners[memory.id] for memory in group if memory.id in owners), None)
        cited = group[:MAX_EVIDENCE]
        if owner is None:
            if len(drafts) < room and (draft := _draft(cited, path)).id not in taken:
                drafts.append(draft)
        elif owner.status not in CLOSED and (added := [each.id for each in cited if each.id not in owners]):
            extended[owner.id] = _extend(extended.get(owner.id, owner), added, known)
    return drafts, list(extended.values())


def _recurring(known: Mapping[str, Record]) -> Iterator[tuple[str | None, list[Record]]]:
    """Groups that tell of the same trouble, then files where different troubles gather."""
    by_file: dict[str, list[Record]] = defaultdict(list)
    for group in _alike(known):
        repeats = [
            memory
            for memory in group
            if first_of_group(memory, known).id == first_of_group(group[0], known).id
        ]
        if occasions(repeats) >= MIN_REPEATS or occasions(group) >= MIN_OCCASIONS:
            yield None, group
        elif len(group[0].files) <= MAX_ANCHORS:
            # A memory counts towards one file only, so that no two items share evidence.
            anchors = map(Anchor.parse, group[0].files)
            if path := next((anchor.path for anchor in anchors if not anchor.is_glob), None):
                by_file[path] += group
    yield from ((path, group) for path, group in by_file.items() if occasions(group) >= MIN_OCCASIONS)


def _alike(known: Mapping[str, Record]) -> Iterable[list[Record]]:
    """The memories of trouble, in groups. A draft hides nothing, so a loose likeness is enough."""
    from oakgit.supersession.judging.neighbours import earlier_neighbours

    troubles = list(filter(_is_friction, known.values()))
    groups: dict[str, list[Record]] = defaultdict(list)
    leaders: dict[str, str] = {}
    neighbours = earlier_neighbours([claim(memory) for memory in troubles], LOOSE_OVERLAP)
    for memory, close in zip(troubles, neighbours, strict=True):
        first = first_of_group(memory, known).id
        for other, overlap in ((troubles[at], overlap) for at, overlap in close):
            apart = other.id in (*memory.distinct, *memory.contradicts) or memory.id in other.distinct
            # A chain of loose likenesses would end anywhere, so only a close one may skip the leader.
            if not apart and (other.id in groups or overlap >= CLOSE_OVERLAP):
                leaders.setdefault(first, leaders[other.id])
        leaders[memory.id] = leaders.setdefault(first, first)
        groups[leaders[memory.id]].append(memory)
    return groups.values()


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
    from oakgit.llm import LanguageModel

    model = LanguageModel.configured(store.repo, store.note) if drafts else None
    if model is None:
        return drafts
    instruction = "Write the title of a backlog item that would put an end to this problem."
    return [
        replace(draft, title=model.write(instruction, draft.text) or draft.title)
        for draft in store.progress(drafts, "Wording drafts", len(drafts))
    ]
