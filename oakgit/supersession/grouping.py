"""Which memories report the same trouble in different words."""

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from oakgit.records.model import Record
from oakgit.supersession import judgement
from oakgit.supersession.likeness import Likeness, terms
from oakgit.supersession.relations import is_trouble

# The mean likeness that each member must have to the others, and how many times its likeness to any
# outsider that must be. Two reports are more often alike by accident than three.
PAIR = 0.22, 1.7
GROUP = 0.11, 1.4
WEAKEST_LINK = 0.08
SHARED_TERMS = 3
"""Between each member and the rest. Short reports of different troubles often share a word or two."""
LARGEST = 5


def same_trouble(record: Record, neighbours: Sequence[Record], likeness: Likeness) -> list[Record]:
    """The nearest of `neighbours`, if they and `record` are clearly more like each other than the rest.

    That is asked of every member, so a report that is nearer to another trouble can't chain two together.
    """
    troubles = list(filter(is_trouble, neighbours))[: LARGEST - 1] if is_trouble(record) else []
    for count in range(len(troubles), 0, -1):
        if _stands_apart([record, *troubles[:count]], neighbours, likeness):
            return troubles[:count]
    return []


def may_group(one: Record, other: Record) -> bool:
    """Reports of one trouble agree or add to one another. Other memories that are alike may disagree."""
    if not (is_trouble(one) and is_trouble(other)):
        return False
    # Reports of different troubles may share a template or a log, which their titles don't.
    titles_meet = all(terms(a.title) & terms(judgement.claim(b)) for a, b in ((one, other), (other, one)))
    return titles_meet and not judgement.look_alike(one, other)


def _stands_apart(members: Sequence[Record], neighbours: Sequence[Record], likeness: Likeness) -> bool:
    ids = {member.id for member in members}
    outsiders = [each for each in neighbours if each.id not in ids]
    least, ratio = PAIR if len(members) == 2 else GROUP
    for member in members:
        rest = [other for other in members if other is not member]
        inside = [likeness.between(member, other) for other in rest]
        if min(inside) < WEAKEST_LINK or fmean(inside) < least:
            return False
        if any(fmean(inside) < ratio * likeness.between(member, other) for other in outsiders):
            return False
        if len({term for other in rest for term in likeness.shared(member, other)}) < SHARED_TERMS:
            return False
    return all(may_group(*pair) for pair in combinations(members, 2))
