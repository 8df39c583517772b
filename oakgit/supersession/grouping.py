"""Which memories report the same trouble in different words."""

from collections.abc import Sequence
from itertools import combinations, takewhile
from statistics import fmean

from oakgit.records.model import Record
from oakgit.supersession import judgement
from oakgit.supersession.likeness import Likeness, terms
from oakgit.supersession.relations import is_trouble

# The least mean likeness of a group, and by what factor each member must be more like the others than like
# any outsider. Two reports are more often alike by accident than three.
PAIR = 0.22, 1.7
GROUP = 0.16, 1.4
WEAKEST_LINK = 0.08
SHARED_TERMS = 3
"""Between each member and the rest. Short reports of different troubles often share a word or two."""
LARGEST = 5


def same_trouble(record: Record, neighbours: Sequence[Record], likeness: Likeness) -> list[Record]:
    """The nearest of `neighbours`, if they and `record` are clearly more like each other than the rest.

    That is asked of every member, so a report that is nearer to another trouble can't chain two together.
    """
    troubles = list(filter(is_trouble, neighbours)) if is_trouble(record) else []
    # The smallest group comes first, since a larger one may hold two troubles. A pair is the last resort.
    for count in (*range(2, LARGEST), 1):
        if count <= len(troubles) and _stands_apart([record, *troubles[:count]], neighbours, likeness):
            return troubles[:count]
    return []


def may_pair(one: Record, other: Record) -> bool:
    """Whether two memories that are alike can be one trouble, with no third to bear that out."""
    return _may_group(one, other) and not _share_only_a_subject(one, other)


def _stands_apart(members: Sequence[Record], neighbours: Sequence[Record], likeness: Likeness) -> bool:
    (least, factor), fits = (PAIR, may_pair) if len(members) == 2 else (GROUP, _may_group)
    pairs = list(combinations(members, 2))
    links = [likeness.between(*pair) for pair in pairs]
    if min(links) < WEAKEST_LINK or fmean(links) < least:
        return False
    ids = {member.id for member in members}
    outsiders = [each for each in neighbours if each.id not in ids]
    for member in members:
        rest = [other for other in members if other is not member]
        inside = fmean(likeness.between(member, other) for other in rest)
        if any(inside < factor * likeness.between(member, other) for other in outsiders):
            return False
        if len({term for other in rest for term in likeness.shared(member, other)}) < SHARED_TERMS:
            return False
    return all(fits(*pair) for pair in pairs)


def _may_group(one: Record, other: Record) -> bool:
    """Reports of one trouble agree or add to one another. Other memories that are alike may disagree."""
    if not (is_trouble(one) and is_trouble(other)):
        return False
    # Reports of different troubles may share a template or a log, which their titles don't.
    titles_meet = all(terms(a.title) & terms(judgement.claim(b)) for a, b in ((one, other), (other, one)))
    return titles_meet and not judgement.look_alike(one, other)


def _share_only_a_subject(one: Record, other: Record) -> bool:
    """Whether the titles begin alike and then have nothing in common, as two troubles of one tool do."""
    words = zip(one.title.casefold().split(), other.title.casefold().split(), strict=False)
    subject = terms(" ".join(word for word, _ in takewhile(lambda pair: pair[0] == pair[1], words)))
    return bool(subject) and terms(one.title) & terms(other.title) <= subject
