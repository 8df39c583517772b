"""The four ways in which a clause can change what another says."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

from oakgit.knowledge.judging import vocabulary as english
from oakgit.knowledge.judging.clauses import Clause
from oakgit.knowledge.judging.pair import Pair
from oakgit.knowledge.judging.roles import Word

MAX_CLAUSE_WORDS = 16
"""Beyond this, the roles of a clause's words are guesswork."""
MAX_VALUE_WORDS = 4


@dataclass(frozen=True)
class Change:
    reason: str
    replaces: bool
    """Whether the newer clause clearly takes the older one's place, and doesn't merely disagree."""


def find_change(pair: Pair) -> Change | None:
    if max(len(pair.old.words), len(pair.new.words)) > MAX_CLAUSE_WORDS:
        return None
    if (
        pair.old.unreal
        or pair.new.unreal
        or pair.new.adding
        or (pair.new.keeping and not pair.new.changed)
        or pair.newer.confined > pair.older.confined
    ):
        return None
    return _retirement(pair) or _reversal(pair) or _new_amount(pair) or _new_choice(pair)


def _retirement(pair: Pair) -> Change | None:
    """The newer memory names what the older one says, as a thing of the past."""
    old, new = pair.old, pair.new
    past = (
        {word.key for word in new.words if word.retired}
        - {word.key for word in new.words if not word.retired}
        - english.GENERIC
    )
    named = [word for word in old.words if word.key in past and not word.retired]
    if not named or old.negated or new.negated:
        return None
    successor = [word for word in new.words if word.role == "object" and not word.retired]
    if past & pair.older.retired or (successor and {word.key for word in successor} <= pair.older.keys):
        return None
    # "Not `bun run lint`" leaves `bun test` alone.
    exact = {word.key for word in new.words if word.key in past and (word.name or word.measure is not None)}
    if not (exact or past) <= old.keys:
        return None
    if not pair.same_thing([*named, *_phrase(old, named[-1]), *successor], named=True):
        return None
    # With no topic in common, the older memory must be about the retired thing, or little else.
    rest = {word.key for word in old.words if word not in named and word.role != "verb"} - english.GENERIC
    whole = all(word in named or word.key in english.GENERIC for word in old.words if word.role == "subject")
    if not (
        rest & pair.mentioned or (whole and named[0].role == "subject") or (named[-1].name and len(rest) < 4)
    ):
        return None
    return Change(f"retires {' '.join(word.text for word in named[:4])}", replaces=True)


def _reversal(pair: Pair) -> Change | None:
    """One affirms what the other denies, or the newer one says that a fault is gone."""
    old, new = pair.old, pair.new
    if new.fixing:
        if old.fixing or not old.keys & english.FAULTS:
            return None
    elif old.negated == new.negated:
        return None
    values = [word for word in (*old.words, *new.words) if word.key in english.MODALS]
    if new.fixing:
        values += [
            word for word in (*old.words, *new.words) if word.key in english.FAULTS or word.link == "fix"
        ]
        values += [
            word for word in new.words if word.role == "verb" or (word.link == "in" and word.measure == "")
        ]
    elif pair.cued and old.negated and old.verb in english.FAULTS:
        # Whatever it does now, it no longer fails.
        values += [word for word in (*old.words, *new.words) if word.role == "verb"]
        values += [word for word in new.words if word.role == "object" and not word.link]
    shared = (old.keys & new.keys) - english.GENERIC
    # A denial is about its object as much as about its subject.
    gained = [
        word for word in new.words if word.role == "object" and word.key not in old.keys | english.GENERIC
    ]
    if len(shared) < 2 or any(word not in values and word.link not in english.MEANS for word in gained):
        return None
    if pair.cued and not gained:
        values += [word for word in old.words if word.role == "object" and word.link and not word.name]
    if not pair.same_thing(values):
        return None
    return Change("says that it is fixed" if new.fixing else "says the opposite", pair.cued)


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
        versioned = not word.measure and word.after and not word.before and clause.one_of_many
        return word.role != "object" or bool(versioned)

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
            plain = rivalry > 1 and pair.old in pair.older.clauses[: 1 if ":" in pair.old.text else 2]
            if (pair.cued or plain) and pair.same_thing(values):
                return Change(
                    f"changes {old.text} to {new.text}", pair.cued or new.key not in pair.older.retired
                )
    return None


def _rivalry(pair: Pair, old: Word, new: Word) -> int:
    """0 if both words can hold at once, 1 if a cue would settle it, and 2 if they plainly compete."""
    if any(word.measure is not None or word.retired or word.role in ("verb", "scope") for word in (old, new)):
        return 0
    if {old.key, new.key} & english.SCOPES - {"local"}:
        return 0
    kinds = english.RIVALS.get(old.key), english.RIVALS.get(new.key)
    if None not in kinds:
        return (
            0
            if kinds[0] != kinds[1]
            else 2
            if old.role == new.role == "object"
            else int(old.role != new.role)
        )
    verb, moved, links = pair.old.verb, pair.new.verb == "change", {old.link, new.link}
    if len(_phrase(pair.old, old)) == 1 and (old.before or old.after) and old.role == "object":
        return 0
    if "subject" in (old.role, new.role) or {old.key, new.key} <= english.GENERIC or links & {"and", "or"}:
        return 0
    if not moved and links & english.MEANS and links & english.PLACES:
        return 0
    # The thing stored is no rival to the place that it is stored in.
    if any(
        _has_place(clause) and not word.link
        for clause, word in ((pair.old, old), (pair.new, new))
        if clause.verb
    ):
        return 0
    names = old.name and new.name
    setting = any(word.key in english.SETTINGS for word in pair.old.words if word.role != "object")
    if verb == "":
        has = pair.old.has or (pair.new.has and not moved)
        return 0 if has else 2 if setting or (names and links == {""}) else int(old.name or new.name or moved)
    if verb == "use":
        purpose = any(word.role == "scope" or word.link in ("to", "as") for word in pair.old.words)
        same_head = bool(old.before and old.before == new.before)
        return 1 + names if purpose or same_head else int(names or moved)
    if verb in english.EXCLUSIVE or old.link in english.MEANS | {"from", "as"} or moved:
        return (
            2
            if (names or setting) and old.link == new.link and verb in english.EXCLUSIVE - {"run", "go"}
            else 1
        )
    return 0


def _has_place(clause: Clause) -> bool:
    return clause.verb != "use" and any(word.role == "object" and word.link for word in clause.words)


def _phrase(clause: Clause, word: Word) -> list[Word]:
    """A value with the words that describe it, as in "an httpOnly cookie"."""
    words = [other for other in clause.words if (other.phrase, other.role) == (word.phrase, "object")]
    return words if word in words and len(words) <= MAX_VALUE_WORDS else [word]
