"""The ways in which a clause can change what another says.

Each finds the words that are the changed value, and then asks whether all the rest is about the same thing.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

from oakgit.supersession.judging import vocabulary as english
from oakgit.supersession.judging.additions import adds_up, serves_another_purpose
from oakgit.supersession.judging.clauses import Clause
from oakgit.supersession.judging.pair import Pair, keys, telling
from oakgit.supersession.judging.rivals import compete
from oakgit.supersession.judging.roles import Word

MAX_CLAUSE_WORDS = 16
"""Beyond this, the roles of a clause's words are guesswork."""


@dataclass(frozen=True)
class Change:
    reason: str
    replaces: bool = True
    """Whether the newer clause clearly takes the older one's place, and doesn't merely disagree."""


def find_change(pair: Pair) -> Change | None:
    old, new = pair.old, pair.new
    if max(len(old.words), len(new.words)) > MAX_CLAUSE_WORDS or old.unreal or new.unreal:
        return None
    # A report of how things once were changes nothing.
    if new.adding or (new.past and not pair.cued) or pair.newer.confined > pair.older.confined:
        return None
    if serves_another_purpose(pair):
        return None
    for find in (_retirement, _fix, _automation, _reversal, _new_amount, _new_choice):
        if change := find(pair):
            return change
    return None


def _retirement(pair: Pair) -> Change | None:
    """The newer memory names what the older one says, as a thing of the past."""
    old, new = pair.old, pair.new
    current = [word for word in new.words if not word.retired]
    past = new.keys - keys(current) - english.GENERIC
    named = [word for word in old.words if word.key in past and word.role != "scope"]
    # "Not `bun run lint`" leaves `bun test` alone.
    exact = past & keys(word for word in new.words if word.exact)
    if not named or not exact <= old.keys or old.negated or new.negated or past & pair.older.retired:
        return None
    # "Replaced as the job broker" says in which role, and the older memory may be about another.
    successor = [word for word in current if word.role == "object" and word.link != "as"]
    if not pair.same_thing([*named, *old.value(named[-1]), *successor], named=True):
        return None
    # With no topic in common, the older memory must be about the retired thing, or little else.
    rest = [word for word in telling(old.words) if word not in named and word.role != "verb"]
    about_it = named[0].role == "subject" and all(word.role != "subject" for word in rest)
    little_else = len(rest) < (4 if any(word.name for word in named) else 1)
    if keys(rest) & pair.mentioned or about_it or little_else:
        return Change(f"retires {' '.join(word.text for word in named[:4])}")
    return None


def _fix(pair: Pair) -> Change | None:
    """The older memory tells of a fault, and the newer one says that it is gone."""
    old, new = pair.old, pair.new
    if not new.fixing or old.fixing or not (old.negated or old.keys & english.FAULTS):
        return None
    values = [word for word in pair.words if word.key in english.FAULTS or word.role == "verb"]
    # The rest tells how, or in which version, it was fixed.
    values += [word for word in new.having("object") if word.link in english.MEANS or word.measure == ""]
    return Change("says that it is fixed") if pair.same_thing(values) else None


def _automation(pair: Pair) -> Change | None:
    """What was done by hand is done by something else, or the other way round."""
    old, new = pair.old, pair.new
    was, now = (
        [word for word in side.having("object") if word.key in english.MANNERS] for side in (old, new)
    )
    if not was or (now and now[0].denies == was[0].denies):
        return None
    if not now and was[0].denies and not new.negated and new.verb in (old.verb, english.GENERATE):
        now = [word for word in new.having("object") if word.link == "by" or (word.link and pair.cued)]
    # The details of either way go with it.
    details = [word for word in old.having("object") + new.having("object") if word.link or word.measure]
    verbs = pair.verbs if new.verb == english.GENERATE else []
    details += [word for word in pair.words if word.key == english.EVERY]
    return _changed(pair, was[0], now[0]) if now and pair.same_thing(was + now + details + verbs) else None


def _reversal(pair: Pair) -> Change | None:
    """One affirms what the other denies."""
    old, new = pair.old, pair.new
    if old.negated == new.negated or new.fixing or len(old.keys & new.keys) < 2:
        return None
    # With no cue, only the whole of a statement can be denied.
    if not pair.cued and keys(telling(old.words)) - english.MODALS - new.keys:
        return None
    values = [word for word in pair.words if word.key in english.MODALS or (word.key == "use" and pair.cued)]
    lost = [word for word in telling(old.having("object")) if word.key not in new.keys]
    gained = [word for word in new.having("object", "scope") if word.key not in old.keys]
    if pair.cued and old.verb in english.FAULTS and keys(telling(old.words)) - {old.verb} <= new.keys:
        # Whatever it does now, it no longer fails.
        values += pair.verbs + [word for word in gained if not word.link]
    elif old.negated and not lost and old.verb not in english.FAULTS:
        # One case to the contrary ends a flat denial.
        how = english.MEANS | {"to", "per"}
        values += [word for word in gained if pair.cued or word.link in how or word.before in old.keys]
    elif telling(word for word in gained if word not in values and word.link not in english.MEANS):
        return None
    elif pair.cued and not gained:
        # A flat denial ends every case.
        values += lost
    if keys(telling(word for word in old.having("verb") if word not in values)) - new.keys:
        return None
    values = [word for word in values if word.key not in english.SCOPES]
    return Change("says the opposite", pair.cued or _decided(pair)) if pair.same_thing(values) else None


def _decided(pair: Pair) -> bool:
    """Whether a reversal with no cue reads as something that was changed, and not as a dispute."""
    old, new = pair.old, pair.new
    if any(word.denies and word.key in english.FAULTS for word in pair.words):
        return False
    switched = any(
        a.key == b.key in english.SWITCHES and (a.denies != b.denies or a.role == "verb")
        for a, b in product(old.words, new.words)
    )
    gains_ability = old.negated and old.keys <= new.keys and bool(old.verb or new.keys - old.keys)
    explained = new.negated and bool(old.verb) and len(pair.newer.clauses) > 1
    return switched or gains_ability or explained


def _new_amount(pair: Pair) -> Change | None:
    """A number has changed, and it isn't one that tells things apart, as in "shard 2"."""
    if pair.old.negated != pair.new.negated:
        return None
    was = [word for word in _amounts(pair.old, pair) if word.key not in pair.new.keys]
    now = [word for word in _amounts(pair.new, pair) if word.key not in pair.old.keys]
    changes = [
        (old, new)
        for old, new in product(was, now)
        if _same_quantity(pair, old, new) and not adds_up(pair, old, new)
    ]
    values = [word for change in changes for word in change]
    values += [word for word in pair.new.words if word.retired and word.measure is not None]
    # An attribute that is named at length needs no verb to tell it from another.
    if not pair.old.verb and len(pair.old.keys & pair.new.keys) > 3:
        values += pair.verbs
    return _changed(pair, *changes[0]) if changes and pair.same_thing(values) else None


def _same_quantity(pair: Pair, old: Word, new: Word) -> bool:
    # "40 tables" and "version 16" count different things, and so do "from 80" and "to 8080".
    unlike = old.before and old.before not in pair.new.keys and new.after and new.after not in pair.old.keys
    if pair.new.verb != "change" and (unlike or {old.link, new.link} == {"from", "to"}):
        return False
    return old.measure == new.measure or old.after == new.after == english.EVERY


def _amounts(clause: Clause, pair: Pair) -> list[Word]:
    """The numbers that are values."""
    amounts: list[Word] = []
    for word in clause.words:
        # A number after the value says where the value holds: "10 minutes on 2 cores".
        setting = amounts and word.link in ("on", "in", "at", "under") and word.measure != "clock"
        if word.measure is not None and not (word.retired or setting or _is_label(word, clause, pair)):
            amounts.append(word)
    return amounts


def _is_label(number: Word, clause: Clause, pair: Pair) -> bool:
    cued = pair.cued
    if number.measure:
        bound = number.link in ("for", "until") or number.after in english.BOUNDS
        return number.role != "object" and not (cued or bound)
    if number.role != "object" or number.after in english.NUMBERED:
        return True
    if number.after and number.before:
        return "." in number.key and not cued
    # A library may support, and a test may pass on, several versions of something.
    anywhere = number.link in ("on", "against") and clause.verb not in english.EXCLUSIVE | {"", "change"}
    listed = bool(number.after) and clause.one_of_many and "instead" not in pair.new.text
    return listed or (anywhere and not cued)


def _new_choice(pair: Pair) -> Change | None:
    """Another tool, place or name has taken a spot that holds only one."""
    old, new = pair.old, pair.new
    # Further down, "Branch: x" is a detail of one occasion.
    prominent = old in pair.older.clauses[: 1 if ":" in old.text else 2]
    if old.negated or new.negated or old.one_of_many or new.one_of_many or not (pair.cued or prominent):
        return None
    kept = new.keys.union(*(clause.keys for clause in pair.newer.clauses if clause.keeping))
    # A value takes its details with it: "served by nginx from the container".
    dropped = (english.MEANS | {"from", "and"}) - {word.link for word in new.words}
    details = [
        word for word in old.having("object") if word.link in dropped and word.key not in english.SCOPES
    ]
    for was, now in product(old.words, new.words):
        if was.key in kept or now.key in old.keys or not compete(pair, was, now) or adds_up(pair, was, now):
            continue
        values = [*old.value(was), *new.value(now)]
        # "2 workers" and "3 retries" count two things, as "the high queue" and "the low queue" may.
        if not (pair.cued or was.name or now.name) and any(word.measure is not None for word in values):
            return None
        verbs = pair.verbs if {old.verb, new.verb} & {"change", "use"} else []
        if pair.same_thing(values + details + verbs):
            return _changed(pair, was, now)
    return None


def _changed(pair: Pair, old: Word, new: Word) -> Change:
    """Unless it is worded as a change, a value that the older memory retired is just out of date."""
    return Change(f"changes {old.text} to {new.text}", pair.cued or new.key not in pair.older.retired)
