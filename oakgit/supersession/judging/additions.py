"""Statements that add up: a second one, alike in all but a number, leaves the first true.

A limit or a measurement has one value at a time. A port, a version or a ticket is a thing, and what is
said of one thing may be said of another. Wording such as "now" overrides all of this.
"""

import re

from oakgit.supersession.judging import vocabulary as english
from oakgit.supersession.judging.clauses import Clause
from oakgit.supersession.judging.pair import Pair, keys
from oakgit.supersession.judging.roles import Word

_STATUS = re.compile(r"[45]\d\d")
_ONE_MORE = re.compile(r"(?<=\w )an? [\w -]+ to\b")
# "Drop packets sent to port 25" is one rule among many, though its verb reads as a subject.
_FILTER = re.compile(
    r"(?i)(drop|log|block|allow|reject|deny|accept|ignore|filter|trace|watch) \w+s \w*\b ?to\b"
)
_TICKET = re.compile(r"[A-Z]+(-\d+)+|[A-Z]+\d{3,}|#\d+")


def adds_up(pair: Pair, old: Word, new: Word) -> bool:
    """Whether the newer clause's value joins the older one's."""
    return not pair.cued and (_one_of_many(old, pair.old) or _one_of_many(new, pair.new))


def serves_another_purpose(pair: Pair) -> bool:
    """Whether the two are instructions, each with an end of its own."""
    was, now = pair.older.purpose, pair.newer.purpose
    instructions = not (pair.old.having("subject") or pair.new.having("subject"))
    return instructions and not pair.cued and bool(was and now) and was != now


def _one_of_many(value: Word, clause: Clause) -> bool:
    if value.limit:
        return False
    # To forbid one thing, or to fail on it, says nothing of the next.
    if clause.negated or _is_source(value, clause):
        return True
    return _identifies(value, clause) and not _has_one_spot(clause, value)


def _is_source(word: Word, clause: Clause) -> bool:
    """Whether it says what is sent on, and not where to, as 80 does in "forward port 80 to 8080"."""
    if word.measure != "" or word.link not in ("", "to") or clause.verb not in english.ROUTING:
        return False
    onward = [other for other in clause.having("object") if other.phrase > word.phrase]
    return any(other.link in ("to", "through", "via") and (other.exact or other.common) for other in onward)


def _identifies(word: Word, clause: Clause) -> bool:
    """Whether it says which one, as in "port 25", and not how much, as in "25 ports" and "pool size 25"."""
    if word.measure != "":
        return bool(_TICKET.fullmatch(word.text))
    if word.after in english.CODED or (word.before in english.CODED and _STATUS.fullmatch(word.text)):
        return True
    if word.before:
        return False
    # In "ports 25 and 445", the second is what the first is.
    earlier = clause.words[: clause.words.index(word)]
    if earlier and earlier[-1].measure == "":
        return _identifies(earlier[-1], clause)
    return (
        word.after not in english.MEASURED
        if word.after
        else bool(_STATUS.fullmatch(word.text)) and not word.link
    )


def _has_one_spot(clause: Clause, thing: Word) -> bool:
    """Whether the clause says which one is in use. A verb that isn't known to say so may hold many."""
    objects = clause.having("object")
    if keys(objects) & english.FAULTS - {thing.after}:
        return False
    # "Send a probe to port 80" leaves room for another probe.
    if thing.link == "to" and _ONE_MORE.search(clause.text):
        return False
    if _FILTER.match(clause.text):
        return False
    if thing.link == "to" and clause.verb in english.DIRECTING:
        return True
    if not clause.verb:
        # "Is on Node 20", but not "is unusable on Node 20".
        return not clause.has and all(word.phrase >= thing.phrase for word in objects)
    if clause.verb in english.SELECTING | {"change"} or (clause.passive and thing.link in ("with", "using")):
        return True
    # "Listens on port 80", but not "handles status 429".
    return bool(thing.link) and clause.verb in english.EXCLUSIVE
