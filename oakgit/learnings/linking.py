"""Finding the likely pairs among memories that came by merge, import or hand, which nobody has compared."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from oakgit.records.model import LINKS, Record
from oakgit.store.derived import Derived
from oakgit.store.links import linked_pairs, read_links
from oakgit.store.store import Store
from oakgit.supersession.relations import JUDGED, Match, Relation, age, shortlist

_EVER_JUDGED = replace(JUDGED, statuses=(), archived=None)
_FEW = 50

Pair = tuple[str, str, str, str]
"""The newer id, the older one, their relation and its reason."""


@dataclass(frozen=True)
class Link:
    """From a newer memory to an older one."""

    id: str
    title: str
    to: str
    to_title: str
    reason: str
    relation: Relation


def missing_links(store: Store, *, exact: bool = True) -> list[Link]:
    """The likely pairs of active memories that no header mentions yet.

    Unless `exact`, a few new memories are looked up by search. That is quicker, but clones may disagree.
    """
    catalog, pairs = store.catalog(), _pairs(store, exact)
    linked = {frozenset(pair) for link in LINKS for pair in linked_pairs(catalog, link)}
    unfinished = {pair[0] for pair in pairs if frozenset(pair[:2]) not in linked}
    pairs = [pair for pair in pairs if pair[0] in unfinished]
    known = catalog.by_id({id for pair in pairs for id in pair[:2]})
    found: dict[str, list[Match]] = defaultdict(list)
    for new, old, relation, reason in pairs:
        if new in known and old in known and known[new].is_live and known[old].is_live:
            found[new].append(Match(known[old], Relation(relation), reason=reason))
    groups = read_links(catalog).groups
    return [
        Link(id, known[id].title, match.record.id, match.record.title, match.reason, match.relation)
        for id, matches in found.items()
        for match in shortlist(matches)
        if match.record.id not in groups.get(id, ()) and frozenset((id, match.record.id)) not in linked
    ]


def _pairs(store: Store, exact: bool) -> list[Pair]:
    """Comparing is slow, so it covers closed memories too and is kept until a text or a type changes."""
    catalog, texts = store.catalog(), store.catalog().text_keys()
    troubles = set(catalog.numbers(replace(_EVER_JUDGED, types=("gotcha", "bug_fix"))))
    keys = {texts[number] + (number in troubles): number for number in catalog.numbers(_EVER_JUDGED)}
    cache = Derived(catalog, "pairs", version=6)
    compared, pairs, was_exact = cache.get({"": ""}).get("", ([], [], False))
    unseen = [keys[key] for key in keys.keys() - set(compared)]
    if not unseen and (not exact or (was_exact and len(compared) == len(keys))):
        return list(pairs)
    exact = exact or not compared or len(unseen) > _FEW
    pairs = list(_compare_all(store) if exact else _with_searched(store, pairs, unseen))
    cache.put({"": ("", (list(keys), pairs, exact))})
    return list(pairs)


def _with_searched(store: Store, known: list[Pair], numbers: list[int]) -> Iterator[Pair]:
    """The known pairs, with those of a few records replaced by what a search finds."""
    from oakgit.supersession.candidates import relate

    fresh = {memory.id: memory for memory in store.catalog().by_number(numbers).values()}
    yield from (pair for pair in known if fresh.keys().isdisjoint(pair[:2]))
    for memory in fresh.values():
        for match in relate(store, memory, links_only=True):
            if age(match.record) < age(memory):
                yield from _pair(memory, match)
            elif match.record.id not in fresh:
                yield from _pair(match.record, replace(match, record=memory))


def _compare_all(store: Store) -> Iterator[Pair]:
    from oakgit.supersession.candidates import compare
    from oakgit.supersession.likeness import Likeness, earlier_neighbours

    memories = sorted(store.catalog().select(_EVER_JUDGED), key=age)
    likeness = Likeness.among(memories)
    neighbours = earlier_neighbours(memories, likeness)
    for memory, older in zip(store.progress(memories, "Comparing", len(memories)), neighbours, strict=True):
        for match in compare(memory, older, likeness):
            yield from _pair(memory, match)


def _pair(newer: Record, match: Match) -> Iterator[Pair]:
    if match.relation.links:
        # No writer is here to see a supersession and undo it, so an update is only marked.
        relation = Relation.CONTRADICTS if match.relation == Relation.SUPERSEDES else match.relation
        yield newer.id, match.record.id, relation, match.reason
