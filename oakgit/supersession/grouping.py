"""Which memories report the same trouble in different words."""

from collections.abc import Sequence
from itertools import combinations, groupby, takewhile
from math import fsum, sqrt
from statistics import fmean

from oakgit.records.model import Record
from oakgit.supersession import judgement
from oakgit.supersession.likeness import Likeness, Terms, terms
from oakgit.supersession.relations import is_trouble

LARGEST = 5
LEAD = 1.2
"""The factor by which each member must be more like the others than like any outsider."""
SHARED_TERMS, SHARED_PHRASES = 3, 2
"""Different troubles of one tool share its name, which may be several words, and little else."""
SHARES, SHORT, MOST_SHARE = {2: 0.16, 3: 0.18}, 18, 0.21
"""How much of a report the others must have, by the number of reports, if it has at most SHORT terms.

A longer report also describes its surroundings, which other troubles share, and two others have more of
that than one. So the share grows with both, up to MOST_SHARE times the number of reports.
"""


def same_trouble(record: Record, neighbours: Sequence[Record], likeness: Likeness) -> list[Record]:
    """The nearest of `neighbours`, if they agree with `record` and are more like each other than the rest."""
    nearest, others = [record], list(filter(is_trouble, neighbours))
    if not (others and is_trouble(record)):
        return []
    while others and len(nearest) < LARGEST:
        closeness = [fsum(likeness.between(member, other) for member in nearest) for other in others]
        nearest.append(others.pop(closeness.index(max(closeness))))
    # The smallest group comes first, since a larger one may hold two troubles. A pair is the last resort.
    for size in (*range(3, len(nearest) + 1), 2):
        members = nearest[:size]
        # More members have more of any report by chance, so they are compared three at a time.
        agree = all(_agree(some, likeness) for some in combinations(members, min(size, 3)))
        if agree and _stand_apart(members, neighbours, likeness):
            return members[1:]
    return []


def may_group(reports: Sequence[Record], likeness: Likeness) -> bool:
    """Whether some reports have more in common than a subject, and none denies or imitates another."""
    pairs, common = list(combinations(reports, 2)), _common(reports, likeness)
    close = [pair for pair in pairs if len(likeness.shared(*pair)) >= SHARED_TERMS]
    return (
        all(map(is_trouble, reports))
        and all(likeness.shared(*pair) for pair in pairs)
        # Each needs a close partner, or a chance word or two with each of the others would join it to them.
        and len({each.id for pair in close for each in pair}) == len(reports)
        # Reports of different troubles may share a template or a log, which their titles don't.
        and all(common & terms(report.title) for report in reports)
        and fmean(_phrases(report, common) for report in reports) >= SHARED_PHRASES
        and not all(_share_only_a_subject(*pair) for pair in pairs)
        and not any(judgement.look_alike(*pair) for pair in pairs)
    )


def _agree(reports: Sequence[Record], likeness: Likeness) -> bool:
    common, count = _common(reports, likeness), len(reports)
    for own in map(likeness.terms, reports):
        needed = min(SHARES[count] * sqrt(max(1, len(own) / SHORT)) ** (count - 1), MOST_SHARE * count)
        if likeness.weigh(own & common) < needed * likeness.weigh(own):
            return False
    return may_group(reports, likeness)


def _stand_apart(members: Sequence[Record], neighbours: Sequence[Record], likeness: Likeness) -> bool:
    """This is asked of every member, so a report that is nearer to another trouble can't chain two."""
    ids = {member.id for member in members}
    outsiders = [each for each in neighbours if each.id not in ids]
    for member in members:
        inside = fmean(likeness.between(member, other) for other in members if other is not member)
        if any(inside < LEAD * likeness.between(member, other) for other in outsiders):
            return False
    return True


def _common(reports: Sequence[Record], likeness: Likeness) -> Terms:
    """The terms that two or more of the reports have."""
    return Terms().union(*(likeness.shared(*pair) for pair in combinations(reports, 2)))


def _phrases(report: Record, common: Terms) -> int:
    """In how many separate places a report first uses some terms."""
    unused, is_first_use = set(common), []
    for found in map(terms, judgement.claim(report).split()):
        is_first_use.append(not unused.isdisjoint(found))
        unused -= found
    return sum(uses for uses, _ in groupby(is_first_use))


def _share_only_a_subject(one: Record, other: Record) -> bool:
    """Whether the titles begin alike and then have nothing in common, as two troubles of one tool do."""
    words = zip(one.title.casefold().split(), other.title.casefold().split(), strict=False)
    subject = terms(" ".join(word for word, _ in takewhile(lambda pair: pair[0] == pair[1], words)))
    return bool(subject) and terms(one.title) & terms(other.title) <= subject
