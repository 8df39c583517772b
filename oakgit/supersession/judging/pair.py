"""Whether two clauses are about one and the same thing."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from oakgit.supersession.judging import vocabulary as english
from oakgit.supersession.judging.clauses import Clause, Statement
from oakgit.supersession.judging.roles import Word


@dataclass(frozen=True)
class Pair:
    """A clause of the older memory and one of the newer, each with the memory around it."""

    old: Clause
    new: Clause
    older: Statement
    newer: Statement

    @property
    def cued(self) -> bool:
        """Whether the newer clause is worded as a change."""
        return self.new.changed or (self.newer.changed and self.new in self.newer.opening)

    @property
    def words(self) -> tuple[Word, ...]:
        return self.old.words + self.new.words

    @property
    def verbs(self) -> list[Word]:
        return [word for word in self.words if word.role == "verb"]

    @cached_property
    def mentioned(self) -> frozenset[str]:
        """The words of the newer clause, its neighbours and the opening."""
        clauses, at = self.newer.clauses, self.newer.clauses.index(self.new)
        # "Billing is unchanged" names billing only to say that the news is about something else.
        near = [clause for clause in (clauses[0], *clauses[max(at - 1, 0) : at + 2]) if not clause.keeping]
        return self.new.keys.union(*(clause.keys for clause in near))

    def same_thing(self, values: Collection[Word], *, named: bool = False) -> bool:
        """Whether the two differ in nothing that matters but `values`.

        The surer the change, the more the wording may differ: most when the newer memory has `named`
        the old value as past, and least when nothing says that anything changed.
        """
        lost, gained = self._unmatched(values)
        if self._swapped() or any(_same_spot(*words) for words in product(lost, gained)):
            return False
        lost, gained = telling(lost), telling(gained)
        if any(word.key in english.SCOPES for word in lost + gained):
            return False
        shared = {word.key for word in telling(self.older.about(self.old)) if word not in values}
        shared &= self.mentioned
        if named:
            return self._same_topic(lost, gained, shared)
        if not shared and self.new.verb != "change":
            return False
        if not all(self._harmless(word, values, lost) for word in gained):
            return False
        for word in lost:
            if word.role != "object" and (word.name or word.role == "scope" or word.link == "for"):
                return False
        # "The request takes 2 s" says nothing of the request's timeout.
        another_verb = self.new.verb not in ("", "change", self.old.verb)
        if another_verb and any(
            word.role == "verb" or (word.role == "subject" and word.after) for word in lost
        ):
            return False
        return len(lost) <= (len(shared) if self.cued else len(shared) // 3)

    def _same_topic(self, lost: list[Word], gained: list[Word], shared: set[str]) -> bool:
        """Whether a value was retired for this very thing: "search left Redis" says nothing of billing."""
        familiar = {word.phrase for word in self.new.words if word.key in shared}
        topic = [
            word for word in gained if word.role in ("subject", "scope") or word.retired or word.link == "as"
        ]
        if any(word.phrase not in familiar or word.exact for word in topic):
            return False
        subject = keys(word for word in self.new.having("subject") if not word.retired)
        if subject - self.older.keys and any(word.role == "subject" for word in lost):
            return False
        return not (topic and lost)

    def agrees(self) -> bool:
        """Whether the two say the same."""
        old, new = self.old, self.new
        lost, gained = self._unmatched(())
        if self.opposed() or self._displaced() or any(_same_spot(*words) for words in product(lost, gained)):
            return False
        if old.keys & self.newer.retired - self.older.retired:
            return False
        extra = telling(lost + gained)
        if extra and new.changed != old.changed:
            return False
        if any(word.exact or word.key in english.SCOPES for word in extra):
            return False
        if any(word.role != "object" for word in extra) or (telling(lost) and telling(gained)):
            return False
        return len(old.keys & new.keys) >= max(2, 3 * len(extra))

    def rewords(self) -> bool:
        """Whether the two memories, which these clauses open, say the same in other words."""
        older, newer = self.older, self.newer
        if (
            len((older.keys & newer.keys) - english.GENERIC) < 4
            or (older.keys ^ newer.keys) & english.CHANGES
        ):
            return False
        if newer.changed > older.changed or newer.confined != older.confined or self._displaced():
            return False
        lost = telling(word for word in older.words if word.key not in newer.keys)
        gained = telling(word for word in newer.words if word.key not in older.keys)
        odd = {*lost, *gained}
        if keys(odd) & english.SCOPES or all(any(word.exact for word in side) for side in (lost, gained)):
            return False
        for word in odd.intersection(self.words):
            if word.role == "scope" or (word.role == "subject" and (word.before or word.name)):
                return False
        for old, new in product(older.clauses, newer.clauses):
            if 2 * len(old.keys & new.keys) > min(len(old.keys), len(new.keys)):
                swaps = product(odd.intersection(old.words), odd.intersection(new.words))
                if Pair(old, new, older, newer).opposed() or any(
                    _same_spot(a, b) or (a.role, a.link) == (b.role, b.link) for a, b in swaps
                ):
                    return False
        return True

    def opposed(self) -> bool:
        """Whether the two put the same words to different ends."""
        old, new = self.old, self.new
        reverses = any(a.key == b.key and _reversed(a, b) for a, b in product(old.words, new.words))
        return reverses or (old.negated, old.unreal) != (new.negated, new.unreal) or self._swapped()

    def _unmatched(self, values: Collection[Word]) -> tuple[list[Word], list[Word]]:
        """The words that only the older clause has, and those that only the newer has."""
        known = self.old.keys | self.older.clauses[0].keys
        lost = [word for word in self.older.about(self.old) if word.key not in self.mentioned]
        gained = [word for word in self.newer.about(self.new) if word.key not in known]
        return [word for word in lost if word not in values], [word for word in gained if word not in values]

    def _harmless(self, word: Word, values: Collection[Word], lost: list[Word]) -> bool:
        """Whether a new word is a detail of the new value, and doesn't narrow where it holds."""
        if word.role != "object" or word.key == english.EVERY or any(w.role != "subject" for w in lost):
            return False
        # "Takes 3 minutes with the cache" is a measurement under other conditions.
        how = word.link in ("and", "as", "using") or (word.link == "with" and self.old.verb != "take")
        beside = any(word.phrase == value.phrase for value in values if value in self.new.words)
        return how or (self.cued and (beside or word.link in english.MEANS))

    def _displaced(self) -> bool:
        """Whether one preposition leads to different words in the two, whatever other clauses mention."""
        was = {word.link for word in self.old.words if word.key not in self.new.keys}
        now = {word.link for word in self.new.words if word.key not in self.older.keys}
        return bool(was & now - {""})

    def _swapped(self) -> bool:
        """Whether the same parties have changed places, as in "A calls B" and "B calls A"."""

        def only(clause: Clause, role: str) -> frozenset[str]:
            others = keys(word for word in clause.words if word.role != role)
            return clause.keys - others

        crossed = only(self.old, "subject") & only(self.new, "object")
        back = only(self.old, "object") & only(self.new, "subject")
        passive = self.old.passive != self.new.passive
        return bool(crossed and back and self.old.verb == self.new.verb != "") and not passive


def keys(words: Iterable[Word]) -> set[str]:
    return {word.key for word in words}


def telling(words: Iterable[Word]) -> list[Word]:
    """The words that tell one thing from another."""
    return [word for word in words if word.name or word.key not in english.GENERIC]


def _same_spot(lost: Word, gained: Word) -> bool:
    """Whether one word stands where the other stood, as in "read timeout" and "connect timeout"."""
    if lost.before and lost.before == gained.before:
        return True
    return bool(lost.after and lost.after == gained.after and telling([lost, gained]))


def _reversed(first: Word, second: Word) -> bool:
    return first.retired != second.retired or {first.link, second.link} == {"from", "to"}
