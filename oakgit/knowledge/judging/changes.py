"""The four ways in which a clause can change what another says."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from itertools import product

from oakgit.knowledge.judging import vocabulary as english
from oakgit.knowledge.judging.clauses import Clause
from oakgit.knowledge.judging.pair import Pair, keys, telling
from oakgit.knowledge.judging.roles import Word

MAX_CLAUSE_WORDS = 16
"""Beyond this, the roles of a clause's words are guesswork."""
MAX_VALUE_WORDS = 4

_WAYS = dict.fromkeys(english.MEANS, "with") | dict.fromkeys(english.PLACES - {"as"}, "in")


class Rivalry(IntEnum):
    NONE = 0
    """Both can hold at once."""
    IF_CUED = 1
    """They compete if the newer clause is worded as a change."""
    PLAIN = 2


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
    if not pair.same_thing([*named, *_phrase(old, named[-1]), *successor], named=True):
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
    elif pair.cued and old.negated and old.verb in english.FAULTS:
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
    was = [word for word in _amounts(pair.old, pair.cued) if word.key not in pair.new.keys]
    now = [word for word in _amounts(pair.new, pair.cued) if word.key not in pair.old.keys]
    changes = [(old, new) for old, new in product(was, now) if old.measure == new.measure]
    if not changes or pair.old.negated != pair.new.negated or (pair.new.past and not pair.cued):
        return None
    values = [word for change in changes for word in change]
    values += [word for word in pair.new.words if word.retired and word.measure is not None]
    if not pair.same_thing(values):
        return None
    old, new = changes[0]
    return Change(f"changes {old.text} to {new.text}", pair.cued or new.key not in pair.older.retired)


def _amounts(clause: Clause, cued: bool) -> list[Word]:
    def is_label(word: Word) -> bool:
        if word.after in english.NUMBERED and not word.measure:
            return True
        if word.measure and (cued or word.link == "for"):
            return False
        # A library may support, and a test may pass on, several versions of something.
        version = not word.measure and word.after and not word.before
        anywhere = word.link in ("on", "with") and clause.verb not in english.EXCLUSIVE | {"", "change"}
        return word.role != "object" or bool(version and (clause.one_of_many or (anywhere and not cued)))

    return [
        word for word in clause.words if word.measure is not None and not word.retired and not is_label(word)
    ]


def _new_choice(pair: Pair) -> Change | None:
    """Another tool, place or name has taken a spot that holds only one."""
    if pair.old.negated or pair.new.negated or pair.old.one_of_many or pair.new.one_of_many:
        return None
    kept = pair.new.keys.union(*(clause.keys for clause in pair.newer.clauses if clause.keeping))
    was = [word for word in pair.old.words if word.key not in kept]
    now = [word for word in pair.new.words if word.key not in pair.old.keys]
    for old, new in product(was, now):
        if rivalry := _rivalry(pair, old, new):
            values = [*_phrase(pair.old, old), *_phrase(pair.new, new)]
            if pair.new.verb in ("change", "use") or pair.old.verb == "use":
                values += [word for word in (*pair.old.words, *pair.new.words) if word.role == "verb"]
            # Further down, "Branch: x" is a detail of one occasion.
            plain = (
                rivalry == Rivalry.PLAIN
                and pair.old in pair.older.clauses[: 1 if ":" in pair.old.text else 2]
            )
            if (pair.cued or plain) and pair.same_thing(values):
                return Change(
                    f"changes {old.text} to {new.text}", pair.cued or new.key not in pair.older.retired
                )
    return None


def _rivalry(pair: Pair, old: Word, new: Word) -> Rivalry:
    """Whether two words, one from each clause, compete for one spot."""
    if any(word.measure is not None or word.retired or word.role in ("verb", "scope") for word in (old, new)):
        return Rivalry.NONE
    if {old.key, new.key} & english.SCOPES - {"local"}:
        return Rivalry.NONE
    objects = old.role == new.role == "object"
    kinds = english.RIVALS.get(old.key), english.RIVALS.get(new.key)
    if None not in kinds:
        if kinds[0] != kinds[1] or old.role == new.role == "subject":
            return Rivalry.NONE
        return Rivalry.PLAIN if objects else Rivalry.IF_CUED
    verb, moved, links = pair.old.verb, pair.new.verb == "change", {old.link, new.link}
    rambling = len(_phrase(pair.old, old)) == 1 and (old.before or old.after)
    if not objects or rambling or not telling([old, new]) or links & {"and", "or"}:
        return Rivalry.NONE
    # How a thing is stored, what is stored and where it is stored are three different spots.
    if not moved and len({_WAYS.get(link, link) for link in links - {""}}) > 1:
        return Rivalry.NONE
    if (_has_place(pair.old) and not old.link) or (_has_place(pair.new) and not new.link):
        return Rivalry.NONE

    names = old.name and new.name
    setting = any(word.key in english.SETTINGS for word in pair.old.words if word.role != "object")
    same_head = bool(old.before) and old.before == new.before
    if verb == "":
        if pair.old.has or (pair.new.has and not moved):
            return Rivalry.NONE
        plain, cued = setting or (names and links == {""}), old.name or new.name or same_head
    elif verb == "use":
        purpose = same_head or any(
            word.role == "scope" or word.link in ("to", "as") for word in pair.old.words
        )
        plain, cued = purpose and names, purpose or names
    else:
        plain = verb in english.EXCLUSIVE - {"run", "go"} and (names or setting) and len(links) == 1
        cued = verb in english.EXCLUSIVE or old.link in english.MEANS | {"from", "as", "in", "at", "per"}
    return Rivalry.PLAIN if plain else Rivalry.IF_CUED if cued or moved else Rivalry.NONE


def _has_place(clause: Clause) -> bool:
    return clause.verb not in ("", "use") and any(
        word.role == "object" and word.link for word in clause.words
    )


def _phrase(clause: Clause, word: Word) -> list[Word]:
    """A value with the words that describe it, as in "an httpOnly cookie"."""
    words = [other for other in clause.words if (other.phrase, other.role) == (word.phrase, "object")]
    return words if word in words and len(words) <= MAX_VALUE_WORDS else [word]
