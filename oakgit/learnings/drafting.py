"""Drafting backlog items from trouble that keeps coming back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from oakgit.git import config, trees
from oakgit.learnings.backlog import ALL_ITEMS, draft_id, evidence_of, occasions, priority_from, unfixed
from oakgit.prose import counted
from oakgit.records.model import CLOSED, FOLDERS, Record, new_path
from oakgit.store.record_history import deletions, uncommitted_deletions
from oakgit.store.store import Store
from oakgit.supersession.relations import age, is_trouble

MIN_OCCASIONS = 2
MAX_EVIDENCE = 50
MAX_ANCHORS = 3
MAX_TAGS = 8
MAX_DRAFTS = 50
"""More than this awaiting review, and nobody reads them."""


def plan(store: Store, groups: list[set[str]]) -> tuple[list[Record], list[Record]]:
    """The items to draft, and the open ones with more evidence, given the ids of each group of repeats."""
    items = store.catalog().select(ALL_ITEMS)
    known = store.catalog().by_id({id for ids in (*groups, *map(evidence_of, items)) for id in ids})
    drafts, extended = _plan(groups, known, items)
    if drafts and (deleted := _deleted_items(store, items)):  # finding those reads history
        items = [*items, *deleted]
        drafts, extended = _plan(groups, known, items)
    if drafts and (old := _older_than_clone(store, known.values())):
        # An item for an older group may have been deleted in a commit that this clone lacks.
        safe = _plan([ids for ids in groups if len(ids & old) < MIN_OCCASIONS], known, items)[0]
        if held := sum(draft not in safe for draft in drafts):
            store.note(
                f"Left out {counted(held, 'backlog draft')} that the team may have deleted before this "
                "shallow clone's history starts. Run `git fetch --unshallow`, or set fetch-depth: 0 in CI."
            )
        drafts = safe
    return drafts, extended


def _older_than_clone(store: Store, memories: Iterable[Record]) -> set[str]:
    """The ids of those that were there already where a shallow clone's history starts."""
    ids, ends = {memory.path: memory.id for memory in memories}, config.shallow_ends(store.repo)
    return {ids[path] for end in ends for path, blob in trees.blobs_at(store.repo, end, ids).items() if blob}


def _deleted_items(store: Store, items: Sequence[Record]) -> list[Record]:
    """The backlog items that were once here. They count as rejected, or they would be drafted again."""
    committed = (change.before for change in deletions(store.repo, paths=[FOLDERS["backlog"]]))
    present = {item.id for item in items}
    return [
        replace(item, status="rejected")
        for item in (*committed, *uncommitted_deletions(store.repo))
        if item and item.kind == "backlog" and item.id not in present
    ]


def _plan(
    groups: list[set[str]], known: Mapping[str, Record], items: Sequence[Record]
) -> tuple[list[Record], list[Record]]:
    owners = {id: item for item in sorted(items, key=lambda item: item.id) for id in evidence_of(item)}
    taken = {item.id for item in items}
    drafts: list[Record] = []
    extended: dict[str, Record] = {}
    room = MAX_DRAFTS - sum(item.status == "draft" and not item.archived for item in items)
    for ids, group in sorted(_recurring(groups, known), key=lambda each: (-occasions(each[1]), each[0])):
        owner = next((owners[id] for id in ids if id in owners), None)
        cited = group[:MAX_EVIDENCE]
        if owner is None:
            if len(drafts) < room and (draft := _draft(cited)).id not in taken:
                drafts.append(draft)
        elif owner.status not in CLOSED and (added := [each.id for each in cited if each.id not in owners]):
            extended[owner.id] = _extend(extended.get(owner.id, owner), added, known)
    return drafts, list(extended.values())


def _recurring(
    groups: Iterable[Iterable[str]], known: Mapping[str, Record]
) -> Iterator[tuple[list[str], list[Record]]]:
    """Each group's ids, and its reports of a trouble that isn't fixed, oldest first."""
    for ids in groups:
        reports = [each for each in unfixed(known[id] for id in ids if id in known) if is_trouble(each)]
        if occasions(reports) >= MIN_OCCASIONS:
            yield sorted(ids), sorted(reports, key=age)


def _draft(group: Sequence[Record]) -> Record:
    """The id, time and author come from the first memory, so every clone drafts the same file."""
    first = group[0]
    id, title = draft_id(first.id), f"Fix: {first.title}"
    return Record(
        id,
        new_path("backlog", title, id, first.created),
        title,
        f"{first.body}\n\nFirst noted in {first.id}.",
        kind="backlog",
        type="backlog",
        status="draft",
        tags=_first_few((memory.tags for memory in group), MAX_TAGS),
        created=first.created,
        author=first.author,
        files=_first_few((memory.files for memory in group), MAX_ANCHORS),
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
