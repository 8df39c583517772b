"""The four ways in which a clause can change what another says."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

from oakgit.knowledge.judging import vocabulary as english
from oakgit.knowledge.judging.clauses import Clause
from oakgit.knowledge.judging.pair import Pair, keys, telling
from oakgit.knowledge.judging.rivals import Rivalry, rivalry
from oakgit.knowledge.judging.roles import Word

MAX_CLAUSE_WORDS = 16
"""Beyond this, the roles of a clause's words are guesswork."""


@dataclass(frozen=True)
class Change:
    reason: str
    replaces: bool
    """Whether the newer clause clearly takes the older one's place, and doesn't merely disagree."""


def find_change(pair: Pair) -> Change | None:
    old, new = pair.old, pair.new
    if max(len(old.words), len(new.words)) > MAX_CLAUSE_WORDS or old.unreal or new.unreal:
        return None
    if new.adding or (new.keeping and not new.changed) or pair.newer.confined > pair.older.confined:
        return None
    return _retirement(pair) or _reversal(pair) or _new_amount(pair) or _new_choice(pair)


def _retirement(pair: Pair) -> Change | None:
    """The newer memory names what the older one says, as a thing of the past."""
    old, new = pair.old, pair.new
    current = [word for word in new.words if not word.retired]
    past = new.keys - keys(current) - english.GENERIC
    named = [word for word in old.words if word.key in past and not word.retired]
    if not named or old.negated or new.negated or past & pair.older.retired:
        return None
    successor = [word for word in current if word.role == "object"]
    # "Not `bun run lint`" leaves `bun test` alone.
    exact = past & keys(word for word in new.words if word.exact)
    if not (exact or past) <= old.keys or (successor and keys(successor) <= pair.older.keys):
        return None
    if not pair.same_thing([*named, *old.value(named[-1]), *successor], named=True):
        return None
    # With no topic in common, the older memory must be about the retired thing, or little else.
    rest = [word for word in telling(old.words) if word not in named and word.role != "verb"]
    about_it = named[0].role == "subject" and all(word.role != "subject" for word in rest)
    little_else = len(rest) < (4 if any(word.name for word in named) else 1)
    if keys(rest) & pair.mentioned or about_it or little_else:
        return Change(f"retires {' '.join(word.text for word in named[:4])}", replaces=True)
    return None


def _reversal(pair: Pair) -> Change | None:
    """One affirms what the other denies, or the newer one says that a fault is gone."""
    old, new = pair.old, pair.new
    fixed = new.fixing and not old.fixing and bool(old.keys & english.FAULTS)
    if not fixed and (new.fixing or old.negated == new.negated):
        return None
    both = (*old.words, *new.words)
    values = [word for word in both if word.key in english.MODALS]
    if fixed:
        values += [word for word in both if word.key in english.FAULTS or word.key == "fix"]
        values += [word for word in new.words if word.link == "in" and word.measure == ""]
    elif (
        pair.cued
        and old.negated
        and old.verb in english.FAULTS
        and keys(telling(old.words)) - {old.verb} <= new.keys
    ):
        # Whatever it does now, it no longer fails.
        values += [word for word in both if word.role == "verb"]
        values += [word for word in new.words if word.role == "object" and not word.link]
    if any(
        word.role == "verb" and word not in values and word.key not in new.keys for word in telling(old.words)
    ):
        return None
    # A denial is about its object as much as about its subject, so only one side may add details.
    lost = [word for word in telling(old.words) if word.role == "object" and word.key not in new.keys]
    gained = [word for word in telling(new.words) if word.role == "object" and word.key not in old.keys]
    denial = pair.cued and old.negated and old.verb not in english.FAULTS
    if pair.cued and not gained:
        values += [word for word in lost if word.link and not word.name]
    elif any(word not in values and word.link not in english.MEANS for word in gained) and (
        lost or not denial
    ):
        return None
    if denial and not lost:
        # One case to the contrary ends a flat denial.
        values += [
            word for word in new.words if word.role in ("object", "scope") and word.key not in english.SCOPES
        ]
    if len((old.keys & new.keys) - english.GENERIC) < 2 or not pair.same_thing(values):
        return None
    return Change("says that it is fixed" if fixed else "says the opposite", pair.cued)


def _new_amount(pair: Pair) -> Change | None:
    """A number has changed, and it isn't one that tells things apart, as in "shard 2"."""
    if pair.old.negated != pair.new.negated or (pair.new.past and not pair.cued):
        return None
    was = [word for word in _amounts(pair.old, pair.cued) if word.key not in pair.new.keys]
    now = [word for word in _amounts(pair.new, pair.cued) if word.key not in pair.old.keys]
    changes = [(old, new) for old, new in product(was, now) if _same_quantity(pair, old, new)]
    values = [word for change in changes for word in change]
    values += [word for word in pair.new.words if word.retired and word.measure is not None]
    if not changes or not pair.same_thing(values):
        return None
    return _changed(pair, *changes[0])


def _same_quantity(pair: Pair, old: Word, new: Word) -> bool:
    if pair.new.verb == "change":
        return old.measure == new.measure
    # "40 tables" and "version 16" count different things, and so do "from 80" and "to 8080".
    unlike = old.before and old.before not in pair.new.keys and new.after and new.after not in pair.old.keys
    return old.measure == new.measure and not unlike and {old.link, new.link} != {"from", "to"}


def _amounts(clause: Clause, cued: bool) -> list[Word]:
    """The numbers that are values."""
    amounts: list[Word] = []
    for word in clause.words:
        # A number after the value says where the value holds: "10 minutes on 2 cores".
        setting = amounts and word.link in ("on", "in", "at", "under") and word.phrase != amounts[-1].phrase
        if word.measure is not None and not (word.retired or setting or _is_label(word, clause, cued)):
            amounts.append(word)
    return amounts


def _is_label(number: Word, clause: Clause, cued: bool) -> bool:
    if number.measure:
        return number.role != "object" and not (cued or number.link in ("for", "until"))
    if number.role != "object" or number.after in english.NUMBERED:
        return True
    if number.after and number.before:
        return "." in number.key and not cued
    # A library may support, and a test may pass on, several versions of something.
    anywhere = number.link in ("on", "with") and clause.verb not in english.EXCLUSIVE | {"", "change"}
    return bool(number.after) and (clause.one_of_many or (anywhere and not cued))


def _new_choice(pair: Pair) -> Change | None:
    """Another tool, place or name has taken a spot that holds only one."""
    if pair.old.negated or pair.new.negated or pair.old.one_of_many or pair.new.one_of_many:
        return None
    kept = pair.new.keys.union(*(clause.keys for clause in pair.newer.clauses if clause.keeping))
    was = [word for word in pair.old.words if word.key not in kept]
    now = [word for word in pair.new.words if word.key not in pair.old.keys]
    # Further down, "Branch: x" is a detail of one occasion.
    prominent = pair.old in pair.older.clauses[: 1 if ":" in pair.old.text else 2]
    needed = Rivalry.IF_CUED if pair.cued else Rivalry.PLAIN
    for old, new in product(was, now) if pair.cued or prominent else ():
        if rivalry(pair, old, new) >= needed:
            values = [*pair.old.value(old), *pair.new.value(new)]
            if pair.new.verb in ("change", "use") or pair.old.verb == "use":
                values += [word for word in (*pair.old.words, *pair.new.words) if word.role == "verb"]
            if pair.same_thing(values):
                return _changed(pair, old, new)
    return None


def _changed(pair: Pair, old: Word, new: Word) -> Change:
    """Unless it is worded as a change, a value that the older memory retired is just out of date."""
    return Change(f"changes {old.text} to {new.text}", pair.cued or new.key not in pair.older.retired)
