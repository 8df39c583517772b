"""Cuts a memory into clauses, and notes what each one's wording signals."""

from __future__ import annotations

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache

from oakgit.supersession.judging import vocabulary as english
from oakgit.supersession.judging.phrasing import plain_wording
from oakgit.supersession.judging.purposes import read_purpose
from oakgit.supersession.judging.roles import Grammar, Role, Word

MAX_VALUE_WORDS = 5

_SENTENCE = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|\n\s*\n|\n(?=\s*(?:[-*#]|\d+\.)\s)")
_BRACKETS = re.compile(r"(?<!\S)\(([^()]*)\)")
_JOINT = re.compile(
    r"(;\s|\s[—–-]{1,2}\s|—|,? \b(?:because|since|so that|in order to|otherwise|but|whereas)\b"
    r"|, (?:so|which|as|after|following|per|and|to|while|with|making|causing|or(?= the| it| you))\b"
    r"| so (?=the|we|it|you)| following (?=the|an?\b)| and (?=(?:[\w-]+ ){1,3}(?:is|are|has|have|must)\b)"
    r"|, (?!(?:for|when|if|in|on|only|unless|except|during|instead|or)\b)(?=[^,]+ [^,]+ ))",
    re.I,
)
_STATING = {"", ";", "but", "and", "—", "–", "-", "--", "whereas", "while", "so"}
_EXPLAINING = re.compile(r"\s*(this|that|otherwise|see|reason|why|rationale)\b", re.I)
_CHANGED = re.compile(r"\b(now|again|instead|(?<=^the )new(?= \w+( \w+)? is)|previously)\b", re.I)
_UNSURE = re.compile(r"\b(maybe|probably|not sure|temporar\w+|for the moment)\b", re.I)
_UNREAL = re.compile(
    r"\b(consider(ing)?|propos\w+|plan(s|ned|ning)? to|going to|wants? to|would|could(?! not)|evaluating"
    r"|tried|trying|experiment\w*|prototyp\w+|todo|next (week|month|quarter|year|sprint)"
    r"|will(?! not| now)|eventually|^if|(decided|chose) (not|against)"
    r"|should (\w+ )?(move|switch|migrate|replace|upgrade|raise|increase|drop))\b",
    re.I,
)
_UNDONE = re.compile(r"\?|\bbut (we )?(rolled|reverted|abandoned|gave up|decided)", re.I)
_ADDING = re.compile(
    r"\b(also|as well|too(?=\W*$)|in addition|additional\w*|alongside|another|unlike|except)\b", re.I
)
_CONFINED = re.compile(
    r"\b(only (applies|affects|for|in|on|when)|applies (only )?to|(for|in|on)( \w+){1,3} only)\b", re.I
)
_KEEPING = re.compile(r"\b(still|unchanged|unaffected|stays?|remains?|keeps (its|the)|continues?)\b", re.I)
_OPTION = re.compile(
    r"\b(can|may|able to|(compatible|available|tested|used|known) (with|for|on|in|by|against))\b"
)
_PAST = re.compile(
    r"\b(was|were|had|took|lasted|reached|returned"
    r"|failed(?= (after|at|with|in|on)\b)|ran|saw|showed|measured|found)\b"
)


@dataclass(frozen=True, eq=False)
class Clause:
    """One statement within a memory."""

    text: str
    words: tuple[Word, ...]
    keys: frozenset[str]
    verb: str
    """The main verb's key: empty for "is" and "has", and "change" for any verb that reports one."""
    negated: bool
    changed: bool
    """It says that things used to be otherwise."""
    aside: bool
    """A reason or a remark, which states nothing of its own."""
    unsure: bool
    unreal: bool
    """A question, a plan or an attempt."""

    def having(self, *roles: Role) -> list[Word]:
        return [word for word in self.words if word.role in roles]

    def value(self, word: Word) -> list[Word]:
        """A word with those that describe it, as in "an httpOnly cookie"."""
        words = [other for other in self.words if (other.phrase, other.role) == (word.phrase, "object")]
        return words if word in words and len(words) <= MAX_VALUE_WORDS else [word]

    @cached_property
    def adding(self) -> bool:
        """It says that it holds besides something else."""
        return bool(_ADDING.search(self.text))

    @cached_property
    def keeping(self) -> bool:
        """It says that something stays as it was."""
        return bool(_KEEPING.search(self.text))

    @cached_property
    def past(self) -> bool:
        """It reports how something was on one occasion."""
        return bool(_PAST.search(self.text))

    @cached_property
    def one_of_many(self) -> bool:
        """It gives one of several things that hold side by side, such as what a library supports."""
        return self.verb in english.ADDITIVE | english.REMOVALS or bool(_OPTION.search(self.text))

    @cached_property
    def passive(self) -> bool:
        return bool(self.verb and re.search(r"\b(is|are|be|was|were|been|gets?)\b", self.text))

    @cached_property
    def has(self) -> bool:
        return bool(re.search(r"\b(has|have)\b", self.text))

    @cached_property
    def fixing(self) -> bool:
        return bool(re.search(r"(?<!not )\bfixed\b", self.text, re.I)) and self.changed


@dataclass(frozen=True)
class Statement:
    """All that one memory says."""

    clauses: tuple[Clause, ...]
    opening: tuple[Clause, ...]
    """The title, if it has one, and the first clause."""
    keys: frozenset[str]
    retired: frozenset[str]
    changed: bool
    confined: bool
    """It says that it holds only in some cases."""
    purpose: frozenset[str]
    """The words of what its first sentence is for: "to see the queries"."""

    @cached_property
    def words(self) -> list[Word]:
        return [word for clause in self.clauses for word in clause.words]

    def about(self, clause: Clause) -> list[Word]:
        """A clause's words, and those of the opening that say what the whole memory concerns."""
        opening = self.clauses[0]
        topic = [] if clause is opening else opening.having("subject", "scope")
        return [word for word in (*clause.words, *topic) if word.role != "aside"]


@lru_cache(maxsize=256)
def read_statement(text: str) -> Statement:
    sentences = _SENTENCE.split(text)
    # Clauses are told apart by identity, so each statement has its own.
    clauses = tuple(copy(clause) for sentence in sentences for clause in _read_sentence(sentence))
    real = [clause for clause in clauses if not clause.unreal]
    return Statement(
        clauses,
        opening=clauses[: 2 if "\n" in text.partition(". ")[0] else 1],
        keys=frozenset(word.key for clause in clauses for word in clause.words),
        retired=frozenset(word.key for clause in real for word in clause.words if word.retired),
        changed=any(clause.changed for clause in real),
        confined=bool(_CONFINED.search(text)),
        purpose=read_purpose(sentences[0]),
    )


@lru_cache(maxsize=2048)
def _read_sentence(sentence: str) -> tuple[Clause, ...]:
    """Kept, because the memories that get compared have many of their sentences in common."""
    return tuple(_clauses(plain_wording(sentence)))


def _clauses(sentence: str) -> Iterator[Clause]:
    unsure, undone = bool(_UNSURE.search(sentence)), bool(_UNDONE.search(sentence))
    for text, aside in _parts(sentence):
        cued = bool(_CHANGED.search(text))
        grammar = Grammar(text, cued=cued)
        words = grammar.words
        verb = "change" if grammar.changing else next((word.key for word in words if word.role == "verb"), "")
        keys = frozenset(word.key for word in words)
        unreal = undone or bool(_UNREAL.search(text))
        if words:
            yield Clause(
                text, words, keys, verb, grammar.negated, cued or grammar.changing, aside, unsure, unreal
            )


def _parts(sentence: str) -> Iterator[tuple[str, bool]]:
    """Each clause's text, and whether it is an aside."""
    remarks = []

    def lift(brackets: re.Match[str]) -> str:
        # One or two words in brackets say where the fact holds: "the timeout (staging) is 5 s".
        if re.fullmatch(r"[A-Za-z]+( [A-Za-z]+)?", brackets[1]):
            return f"for {brackets[1]}"
        remarks.append(brackets[1])
        return ""

    # In "when A and B is set", what follows the "and" is still the condition.
    sentence = re.sub(r"(\b(when|if) [^,;]*) and ", r"\1 & ", _BRACKETS.sub(lift, sentence))
    pieces = ["", *_JOINT.split(sentence)]
    # An opening such as "On Windows," is part of the clause after it.
    if (
        len(pieces) > 2
        and pieces[2].startswith(",")
        and pieces[1].lower().partition(" ")[0] in english.OPENINGS
    ):
        pieces[1:4] = ["".join(pieces[1:4])]
    for joint, part in zip(pieces[::2], pieces[1::2], strict=True):
        aside = joint.strip(", ").lower() not in _STATING or bool(_EXPLAINING.match(part))
        # A short label before a colon belongs to what follows it; a longer one is a statement.
        label, _, rest = part.partition(": ")
        for statement in (label, rest) if min(len(label.split()), len(rest.split())) > 3 else (part,):
            yield statement.strip(), aside
    yield from ((remark, True) for remark in remarks)
