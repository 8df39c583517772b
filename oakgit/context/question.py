"""The one question: given a task, the code being read or changed and an error, which memories matter most?"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from oakgit.context import naming, touches
from oakgit.context.touches import Touch
from oakgit.elsewhere.combined import ALL, HERE, Combined, is_outside, origin_of
from oakgit.errors import UsageError
from oakgit.evidence.drift import Drift, drift_of
from oakgit.records.adoption import unadopted
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.store.filters import Filter
from oakgit.store.links import open_pairs
from oakgit.store.store import Store

if TYPE_CHECKING:
    from oakgit.context.task import Candidate
    from oakgit.context.touches import Shortlist

KNOWLEDGE = Filter(kinds=("memory", "source", "plan"), without_types=("session_summary",))
CLOSED_DECISIONS = Filter(kinds=("memory", "source"), types=("decision", "source"), statuses=("resolved",))
_MOST_NAMED = 4  # for the files and symbols that a long task names
_MOST_ASKED = 20
_MOST_NAMES = 24


@dataclass(frozen=True)
class Chosen:
    record: Record
    why: str
    """`task`, `cited` (by a memory that fits the task), `anchor`, `code` (it fits the task, and
    names the file or its code) or `error`."""
    file: str | None = None
    """The file that brought it."""
    anchor: str | None = None
    excerpt: str | None = None
    """The place that matched, in a long record or a document."""
    drift: Drift | None = None
    pair: str | None = None
    """What to say of a memory that may replace another, or be replaced."""


@dataclass(frozen=True)
class Answer:
    found: list[Chosen] = field(default_factory=list)
    """The most important first."""
    shortlist: Shortlist = field(default_factory=dict)
    """What a later question about the same task needs, in place of the task."""


def ask(
    store: Store,
    *,
    task: str = "",
    touched: Sequence[Touch] = (),
    error: str = "",
    shortlist: Shortlist | None = None,
    told: Collection[str] = (),
    explicit: bool = False,
    repo: str | None = None,
    wait: bool = True,
) -> Answer:
    """The memories that matter now, apart from those that were `told` already.

    `explicit` means that someone asked: then even one word is a topic, and a file gives more of its memories.
    `repo` is as for search. Without `wait`, an index that isn't ready raises IndexBusy.
    """
    for_error: list[Chosen] = []
    for_task: list[Chosen] = []
    shortlist = shortlist or {}
    if error or task.strip():
        from oakgit.context.task import Searcher  # loads numpy and the index, which files don't need

        searcher = Searcher(store, repo, wait=wait)
        for_error = _chosen(searcher.for_error(error), error) if error else []
        if task.strip():
            candidates, is_long = searcher.for_task(task, explicit=explicit, is_prompt=not explicit)
            shortlist, for_task = _shortlist(candidates), _chosen(candidates, task)
            places = naming.places(store, task, strict=is_long and not for_task) if _is_here(repo) else []
            named = _for_files(store, places, shortlist, _ids(for_task) if is_long else (), False)
            # A short task is about what it names. A long one names much in passing.
            for_task = [*for_task, *named[:_MOST_NAMED]] if is_long else [*named, *for_task]
    for_files = _for_files(
        store, touched, shortlist, told if explicit else {*told, *_ids(for_task)}, explicit
    )
    gotchas = [each for each in for_files if each.record.type == "gotcha" and each.anchor]
    anchored = {each.record.id: each for each in for_files if each.anchor}
    for_task = [anchored.get(each.record.id, each) for each in for_task]
    return Answer(_finished(store, [*for_error, *gotchas, *for_task, *for_files], told), shortlist)


def _is_here(repo: str | None) -> bool:
    return repo in (None, HERE, ALL)


def _ids(found: list[Chosen]) -> set[str]:
    return {each.record.id for each in found}


def _chosen(candidates: list[Candidate], asked: str) -> list[Chosen]:
    return [Chosen(each.record, each.why, excerpt=each.excerpt(asked)) for each in candidates if each.why]


def _shortlist(candidates: list[Candidate]) -> Shortlist:
    shortlist: Shortlist = {}
    for each in candidates:
        if not is_outside(each.number):  # this checkout's code says nothing about another's memories
            text = each.record.text[:2000]
            paths = {*(Anchor.parse(anchor).path for anchor in each.record.files), *naming.file_names(text)}
            shortlist[each.record.id] = (
                round(each.score, 3),
                naming.identifiers(text)[:_MOST_NAMES],
                sorted(paths),
            )
    return shortlist


def _for_files(
    store: Store, touched: Sequence[Touch], shortlist: Shortlist, told: Collection[str], explicit: bool
) -> list[Chosen]:
    found: list[Chosen] = []
    for touch in touched:
        found += _for_file(store, touch, shortlist, {*told, *_ids(found)}, explicit)
    return found


def _for_file(
    store: Store, touch: Touch, shortlist: Shortlist, told: Collection[str], explicit: bool
) -> list[Chosen]:
    from oakgit.evidence.anchored import anchored, anchored_on_branches

    root = store.repo.root
    try:
        on_it = anchored(
            store, [Anchor(touch.path, touch.symbol, touch.lines)], where=KNOWLEDGE, follow=explicit
        )
    except UsageError:  # the symbol is gone, so its memories are found through the file
        on_it = anchored(store, [Anchor(touch.path)], where=KNOWLEDGE, follow=explicit)
    anchorings, anchors = [], {}
    for each in on_it:
        record, anchor = each.record, Anchor.parse(each.anchor)
        reach = touches.PART if anchor.symbol or anchor.lines else touches.reach(root, anchor.path)
        anchorings.append((record.id, record.type, reach, f"{record.importance:02}{record.created or ''}"))
        # Its writer's anchors come before those that oak took from its text.
        given = next((text for text in record.files if Anchor.parse(text).matches(anchor.path)), each.anchor)
        anchors[record.id] = each.anchor if Anchor.parse(given).path != given else given
    unmerged = {}
    for each in anchored_on_branches(store, Anchor(touch.path), KNOWLEDGE):
        unmerged[each.record.id], anchors[each.record.id] = each.record, each.anchor
        reach = touches.reach(root, Anchor.parse(each.anchor).path)
        anchorings.append((each.record.id, each.record.type, reach, ""))  # which sorts after every local one
    ids = touches.choose(root, touch, anchorings, shortlist, told, _MOST_ASKED if explicit else None)
    records = unmerged | store.catalog().by_id(ids)
    return [
        Chosen(records[id], "anchor" if id in anchors else "code", touch.path, anchors.get(id))
        for id in ids
        if id in records and (records[id].is_live or unadopted(records[id]))
    ]


def _finished(store: Store, found: list[Chosen], told: Collection[str]) -> list[Chosen]:
    """Each fact once, with its warnings, and after any newer memory that may replace it."""
    catalog = store.catalog()
    by_id = {each.record.id: each for each in reversed(found)}
    ids, pairs = list(dict.fromkeys(each.record.id for each in found)), open_pairs(catalog)
    newer = {new: id for id in ids for new in pairs.newer.get(id, ())[:1] if new not in by_id}
    for id, record in catalog.by_id(newer).items():
        by_id[id] = replace(by_id[newer[id]], record=record, anchor=None, excerpt=None)
    ids = [*told, *pairs.newer_first([*ids, *newer])]
    groups = Combined(catalog, {}).repeat_groups
    numbers = catalog.ids(among=ids) if groups else {}
    first: dict[object, str] = {}
    for id in ids:
        first.setdefault(groups.get(numbers.get(id.lower(), -1), id), id)
    news = [by_id[id] for id in first.values() if id in by_id and id not in told]
    drifts = drift_of(store, [each.record for each in news if not origin_of(each.record)])
    return [replace(each, drift=drifts.get(each.record.id), pair=pairs.mark(each.record.id)) for each in news]
