"""How a newer memory bears on an older one.

Hiding a true memory is the worst outcome, so every doubt resolves to leaving both visible.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from itertools import product
from typing import TYPE_CHECKING

from oakgit.records.anchors import Anchor
from oakgit.records.model import Record

if TYPE_CHECKING:
    from oakgit.supersession.judging.clauses import Clause, Statement
    from oakgit.supersession.judging.pair import Pair

MAX_CHARACTERS = 2000
"""A longer text is a document of many facts, which no one clause replaces."""
MIN_OVERLAP = 0.15
SIMILAR_OVERLAP = 0.4
REPEAT_OVERLAP = 0.6
SHORT_WORDS = 24
MAX_WORDS_HIDDEN = 14


class Relation(StrEnum):
    SUPERSEDES = "supersedes"
    CONFIRMS = "confirms"
    CONTRADICTS = "contradicts"
    SIMILAR = "similar"
    UNRELATED = "unrelated"


@dataclass(frozen=True)
class Verdict:
    relation: Relation
    score: float
    """The share of their words that the two have in common, from 0 to 1."""
    reason: str = ""


def judge(older: Record, newer: Record) -> Verdict:
    """What `newer` does to `older`. It depends on the two records alone, so every clone agrees."""
    from oakgit.supersession.judging.changes import find_change
    from oakgit.supersession.judging.clauses import read_statement
    from oakgit.supersession.judging.pair import Pair

    texts = claim(older), claim(newer)
    old, new = read_statement(texts[0]), read_statement(texts[1])
    score = round(2 * len(old.keys & new.keys) / (len(old.keys) + len(new.keys) or 1), 3)
    undecided = Verdict(Relation.SIMILAR if score >= SIMILAR_OVERLAP else Relation.UNRELATED, score)
    distinct = older.id in newer.distinct or newer.id in older.distinct
    if distinct or "session_summary" in (older.type, newer.type) or _apart(older, newer, new):
        return undecided
    if older.text.lower().split() == newer.text.lower().split():
        return Verdict(Relation.CONFIRMS, 1.0, "says the same")
    if score < MIN_OVERLAP or max(map(len, texts)) == MAX_CHARACTERS:
        return undecided

    pairs = [
        Pair(a, b, old, new) for a, b in product(_stated(old), _stated(new)) if _comparable(a, b, old, new)
    ]
    repeated = {clause for pair in pairs if pair.agrees() for clause in (pair.old, pair.new)}
    changes = [(pair, change) for pair in pairs if pair.old not in repeated and (change := find_change(pair))]
    outdated = {pair.old for pair, _ in changes}
    if changes and old.clauses[0] not in outdated and _open_differently(old, new):
        return undecided
    for pair, change in changes:
        if change.replaces and not pair.new.unsure and not _says_more(pair, outdated):
            return Verdict(Relation.SUPERSEDES, score, change.reason)
    for pair, change in changes:
        if len(pair.old.keys ^ pair.new.keys) <= 4:
            return Verdict(Relation.CONTRADICTS, score, change.reason)
    if score < REPEAT_OVERLAP or changes or _titled_differently(older, newer) or _count_differently(old, new):
        return undecided
    if (stated := _stated(old)) and (restated := _stated(new)):
        adds_news = any(clause.changed for clause in restated if clause not in repeated)
        contained = repeated >= set(stated) or repeated >= set(restated)
        if (contained and not adds_news) or Pair(stated[0], restated[0], old, new).rewords():
            return Verdict(Relation.CONFIRMS, score, "says the same")
    return undecided


def claim(record: Record) -> str:
    """The part of a memory that is judged: a decision's rationale and alternatives only explain it."""
    text = record.body if record.title.endswith("…") else record.text
    return text[:MAX_CHARACTERS].partition("\n## Rationale")[0].partition("\n## Alternatives")[0]


def _stated(statement: Statement) -> list[Clause]:
    return [clause for clause in statement.clauses if not clause.aside]


def _comparable(old: Clause, new: Clause, older: Statement, newer: Statement) -> bool:
    """In a long memory a word or two recur by chance, so its clauses must have more in common."""
    if max(len(older.keys), len(newer.keys)) <= SHORT_WORDS:
        return bool(old.keys & newer.keys)
    return len(old.keys & new.keys) >= max(2, min(len(old.keys), len(new.keys)) / 2)


def _open_differently(old: Statement, new: Statement) -> bool:
    """Whether each opens on something that the other never mentions, so that what follows is about that."""
    from oakgit.supersession.judging.pair import keys, telling

    return all(keys(telling(one.clauses[0].words)) - other.keys for one, other in ((old, new), (new, old)))


def _count_differently(old: Statement, new: Statement) -> bool:
    """Whether each has a number that the other lacks, even if only in an aside."""
    was, now = ({word.key for word in each.words if word.measure is not None} for each in (old, new))
    return bool(was - now and now - was)


def _titled_differently(older: Record, newer: Record) -> bool:
    """Whether their titles name different cases, as those of two reports that share a text may."""
    from oakgit.supersession.judging.clauses import read_statement
    from oakgit.supersession.judging.pair import telling
    from oakgit.supersession.judging.vocabulary import SCOPES

    if all(record.text == record.body for record in (older, newer)):  # neither has a title of its own
        return False
    old, new = read_statement(older.title), read_statement(newer.title)
    lost = telling(word for word in old.words if word.key not in new.keys)
    gained = telling(word for word in new.words if word.key not in old.keys)
    marks_a_case = any(word.exact or word.role == "scope" or word.key in SCOPES for word in lost + gained)
    return bool(lost and gained) and marks_a_case


def _says_more(pair: Pair, outdated: set[Clause]) -> bool:
    """Whether the older memory holds other facts, which would be hidden with the outdated one."""
    old, new = pair.older, pair.newer
    others = [c for c in _stated(old) if c not in outdated and 2 * len(c.keys & new.keys) < len(c.keys)]
    hidden = old.keys - new.keys - pair.old.keys
    if any(word.measure and word.key in hidden for clause in others for word in clause.words):
        return True
    # An opening statement, perhaps under a title, is what a memory is about; what follows explains it.
    if pair.old not in old.opening or not (pair.new in new.opening or new.changed):
        return len(hidden) > len(old.keys) / 5
    return old.clauses[0] in others or len(hidden) > max(MAX_WORDS_HIDDEN, len(old.keys) / 5)


def _apart(older: Record, newer: Record, new: Statement) -> bool:
    """Whether their anchors, contexts or tags put the two in different places."""
    from oakgit.supersession.judging.vocabulary import SCOPES, meaning

    scopes = [{meaning(tag.lower())[0] for tag in record.tags} & SCOPES for record in (older, newer)]
    if all(scopes) and not scopes[0] & scopes[1]:
        return True
    if older.context and newer.context and older.context != newer.context:
        return True
    anchors = list(product(_places(older), _places(newer)))
    # A move from one tool or file to another takes the anchor with it.
    moved = any(key in path.lower() for key in new.retired for path in older.files if len(key) > 2)
    return bool(anchors) and not moved and not any(_overlap(*pair) for pair in anchors)


def _places(record: Record) -> list[Anchor]:
    """Its anchors, but for those that its text names: there they may be the very thing that changed."""
    anchors = map(Anchor.parse, record.files)
    return [anchor for anchor in anchors if anchor.path.rpartition("/")[2] not in record.text]


def _overlap(first: Anchor, second: Anchor) -> bool:
    if first.symbol and second.symbol and first.symbol != second.symbol:
        return False
    return first.matches(second.path) or second.matches(first.path)
