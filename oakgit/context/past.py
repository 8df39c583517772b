"""The reverts and fixes behind the code that a task is about."""

from oakgit.mining.lookup import PastChange, once_each
from oakgit.mining.reading import read_history
from oakgit.mining.selection import terms
from oakgit.records.anchors import Anchor
from oakgit.store.store import Store

_MOST = 3
_MOST_PLACES = 20


def past_changes(store: Store, task: str, named: list[Anchor], matching: list[Anchor]) -> list[PastChange]:
    """All of a `named` symbol's. Of a whole file or of `matching` code, those that the task speaks of."""
    if not (named or matching):
        return []
    history, asked = read_history(store, wait=False), terms(task)

    def shared(past: PastChange) -> int:
        return 2 * len(asked & terms((past.symbol or "").rpartition(".")[2])) + len(asked & terms(past.text))

    found = []
    for place in [*named, *matching][:_MOST_PLACES]:
        is_exact = place in named and bool(place.symbol or place.lines or not asked)
        found += [each for each in history.behind(place) if is_exact or shared(each) >= 2]
    for path in dict.fromkeys(each.path for each in matching):  # the task may name what was tried nearby
        found += [each for each in history.behind(Anchor(path)) if len(asked & terms(each.subject)) >= 3]
    return once_each(sorted(found, key=shared, reverse=True))[:_MOST]
