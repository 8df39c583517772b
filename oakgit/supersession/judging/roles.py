"""Finds the part that each word plays in a clause, from word order and small words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from oakgit.supersession.judging import vocabulary as english
from oakgit.supersession.judging.tokens import Token, read_tokens

Role = Literal["subject", "verb", "object", "scope", "aside"]

_COPULAS = {"is", "are", "was", "were", "be", "been", "being", "has", "have", "had"}
_BETWEEN_VERBS = english.AUXILIARIES | english.NEGATIONS | english.FILLERS
_STATES = {"deprecated", "retired", "gone", "fixed", "superseded", "replaced", "renamed"}
_SUBORDINATE = {"when", "whenever", "if", "unless", "until", "while", "where", "that"}
_ORDERS = {"use", "keep", "ask", "enable", "disable"}
_BEFORE_NOUNS = english.DETERMINERS | english.LINKS
_BEFORE_VERBS = english.PRONOUNS | english.NEGATIONS | {"now", "always", "still", "also"}
_OPENINGS = english.LINKS | english.OPENINGS
_PHRASE_ENDS = (english.LINKS | {",", "now"}) - {"of", "per"}
_NO_TOKEN = Token("", "", "")
_REPLACING = {"replac", "renam", "supersed", "swap"}


@dataclass(frozen=True, eq=False)
class Word:
    """A word that carries meaning."""

    text: str
    key: str
    name: bool
    measure: str | None
    role: Role
    link: str
    """The preposition that leads its phrase."""
    phrase: int
    before: str
    """The key of the next word in its phrase."""
    after: str
    """The key of the previous word in its phrase."""
    denies: bool
    """It is the negative one of a pair, as "disabled" is."""
    common: bool
    """An article leads it, so it is no name."""
    retired: bool
    """The clause says that this no longer holds, as with Jest in "from Jest to Vitest"."""
    limit: bool
    """It is a number that marks where something starts or ends: "more than 4", "past Node 20", "3 times"."""

    @property
    def exact(self) -> bool:
        """Whether it is a name or a number, which no other word can stand for."""
        return self.name or self.measure is not None


class Grammar:
    """One clause, taken apart."""

    def __init__(self, text: str, *, cued: bool) -> None:
        self._tokens = read_tokens(text)
        self._lowers = [token.lower for token in self._tokens]
        self._start = self._after_opening()
        self._verb = self._find_verb()
        self.changing = self._reports_change()
        self.negated = False
        self.words = tuple(self._read_words(cued or self.changing))

    def _at(self, position: int) -> Token:
        return self._tokens[position] if 0 <= position < len(self._tokens) else _NO_TOKEN

    def _after_opening(self) -> int:
        """Where the subject starts: after an opening such as "On Windows," or "In staging"."""
        if self._at(0).lower not in _OPENINGS:
            return 0
        if "," in self._lowers:
            return self._lowers.index(",") + 1
        openers = english.DETERMINERS | english.PRONOUNS | {"use", "run", "set"}
        return next((at for at, lower in enumerate(self._lowers) if at > 2 and lower in openers), 2)

    def _find_verb(self) -> int:
        """The position of the main verb, or of what stands for one, such as a colon."""
        lowers, start = self._lowers, self._start
        end = next((at for at in range(start + 1, len(lowers)) if lowers[at] in _SUBORDINATE), len(lowers))
        if self._at(start).lower == "fixed":
            return start
        for at in range(start, end):
            if lowers[at] in english.AUXILIARIES:
                main = next((after for after in range(at, end) if lowers[after] not in _BETWEEN_VERBS), at)
                copula = bool(_COPULAS.intersection(lowers[at:main]))
                return main if self._at(main).plain and (self._at(main).participle or not copula) else at
        likelihood = {at: self._verb_likelihood(at) for at in range(start, end)}
        if any(likelihood.values()):
            best = max(likelihood, key=likelihood.__getitem__)
            # In "the Go builds use", the first candidate is a noun.
            tied = best > start and likelihood.get(best + 1) == likelihood[best]
            return best + 1 if tied else best
        marks = [at for at in range(start, len(lowers)) if lowers[at] in (":", "=")]
        amounts = [at - 1 for at in range(start + 1, len(lowers)) if self._at(at).measure]
        # In "workers acknowledge messages", an unknown verb follows the plural.
        plurals = [at + 1 for at in range(start, end) if lowers[at].endswith("s") and self._at(at + 1).plain]
        return next(iter(marks[-1:] + amounts + plurals), len(lowers))

    def _adjective(self, at: int) -> bool:
        """As in "failed charges"."""
        return self._at(at).lower.endswith("ed") and self._at(at + 1).plain

    def _is_limit(self, at: int) -> bool:
        # One word may name the number, as in "past Node 20".
        lead = self._at(at - 1), self._at(at - 2)
        led = any(token.lower in english.LIMITING for token in lead)
        lasting = lead[0].lower == "for" and self._at(at).measure == "time"
        return self._at(at).measure is not None and (led or lasting or self._at(at + 1).lower == "times")

    def _verb_likelihood(self, at: int) -> int:
        token, following = self._at(at), self._at(at + 1)
        before = self._at(at - 1).lower if at > self._start else ""
        if not token.plain or token.lower.endswith(("ing", "ly")) or before in _BEFORE_NOUNS:
            return 0
        known = token.key in english.VERBS or token.lower.endswith("ed")
        if before in _BEFORE_VERBS:
            return 4
        if not before:
            # An order, or a report such as "Moved the tests", unless it is a noun as in "Deploys run".
            sure = token.lower in _ORDERS or (token.participle and token.key in english.CHANGES)
            if token.lower.endswith("s"):
                return 0
            return 5 if sure or following.lower in english.DETERMINERS else 2 * known
        # "Backups run" and "the job runs" agree in number, where "the test run" is a noun.
        if not (token.lower.endswith(("s", "ed", "went")) or before.endswith("s") or token.lower == "go"):
            return 0
        if following.lower in ("", ":", "=", "of"):
            return int(known)
        return 3 if known else int(not following.plain)

    def _reports_change(self) -> bool:
        """ "Was moved" reports a change, where "moves" and "is moved after a week" describe a routine."""
        verb, before, after = self._at(self._verb), self._lowers[: self._verb], self._lowers[self._verb + 1 :]
        if verb.lower in ("cut", "went"):
            return "to" in after
        if verb.key not in english.CHANGES and verb.lower not in ("gone", "rewrote", "rewritten", "fixed"):
            return False
        if verb.lower.endswith("ing"):
            return "we" in before
        if not verb.participle:
            return verb.key in ("replac", "supersed") or (not before and "from" in after and "to" in after)
        if {"is", "are", "be"}.intersection(before):
            return "be" not in before and (verb.lower in _STATES or english.FILLERS.issuperset(after))
        return True

    def _retired(self) -> set[int]:
        """The positions of the words that the clause puts in the past."""
        lowers, verb = self._lowers, self._at(self._verb)

        def phrase_from(first: int) -> range:
            return range(
                first,
                next((at for at in range(first + 1, len(lowers)) if lowers[at] in _PHRASE_ENDS), len(lowers)),
            )

        retired: set[int] = set()
        for at, lower in enumerate(lowers):
            if lowers[at : at + 2] == ["instead", "of"]:
                retired.update(phrase_from(at + 2))
            elif lower in ("from", "off") and self.changing and at > self._verb:
                retired.update(phrase_from(at + 1))
            elif lower == "previously":
                retired.update(range(at + 1, len(lowers)))
        # "Dropped to 5%" and "dropped from 9 to 5" remove nothing.
        falling = any(self._at(self._verb + gap).measure is not None for gap in (2, 3)) and "to" in lowers
        removing = (verb.key in english.REMOVALS and not falling) or verb.lower == "gone"
        if self.changing and (removing or verb.key in _REPLACING):
            passive = self._at(self._verb + 1).lower in english.LINKS | english.FILLERS | {""}
            if removing:
                retired = {at for at in retired if "instead" in lowers[:at]}
            if not (passive and retired):
                retired.update(range(self._start, self._verb) if passive else phrase_from(self._verb + 1))
        return retired

    def _roles(self, cued: bool) -> list[Role]:
        verb, lowers = self._verb, self._lowers
        removing = self._at(verb).key in english.REMOVALS and "to" not in lowers
        acting = self._at(verb).key in english.CHANGES
        has_subject = any(not token.small for token in self._tokens[self._start : verb])
        # In "Priya owns billing", "Kafka replaces it" and "Postgres is the store", the subject is the value.
        inverted = self._at(verb).lower in ("owns", "own", "maintains", "maintain", "replaces", "supersedes")
        inverted |= (
            verb <= self._start + 2
            and lowers[:1] != ["the"]
            and self._at(verb).lower == "is"
            and bool({"the", "our"} & set(lowers[verb : verb + 3]))
        )
        roles: list[Role] = ["scope"] * self._start
        first: Role = "object" if inverted else "subject"
        roles += [first] * (verb - self._start)
        roles.append("verb")
        role: Role = "subject" if inverted or (self.changing and not has_subject) else "object"
        for at in range(verb + 1, len(lowers)):
            valued = cued or any(token.name or token.measure is not None for token in self._tokens[verb:at])
            if role == "aside" or (
                lowers[at] in ("after", "during")[: 1 + self.changing]
                and valued
                and at > verb + 1
                and self._at(at + 1).measure is None
            ):
                role = "aside"
            elif (
                lowers[at] in english.CONDITIONS
                or (lowers[at] == "from" and removing)
                or (
                    acting
                    and lowers[at] in ("in", "on")
                    and (removing or {"to", "with", "by"} & set(lowers[verb:at]))
                )
            ):
                role = "scope"
            elif self.changing and lowers[at] in ("to", "with", "by", "from", "off", "and"):
                role = "object"
            roles.append(role)
        return roles

    def _read_words(self, cued: bool) -> list[Word]:
        roles, retired = self._roles(cued), self._retired()
        counted = any(token.measure is not None for token in self._tokens)
        words, link, phrase = [], "", 0
        denials: set[bool] = set()

        def neighbour(at: int, role: Role) -> str:
            token = self._at(at)
            return token.key if token.key and not token.small and roles[at] == role else ""

        for at, (token, role) in enumerate(zip(self._tokens, roles, strict=False)):
            # "After" denies "before", except in "after 5 minutes".
            if token.lower == "after" and (counted or role == "aside"):
                continue
            denies, gone = token.denies or token.lower in english.NEGATIONS, at in retired
            # "Manual review" and "when it is not set" name a case, and deny nothing.
            kind = role == "subject" and token.denies and token.key not in english.FAULTS
            case = denies and (role == "scope" or kind)
            if (
                denies
                and not (case or gone or role == "aside")
                and (role == "verb" or not self._adjective(at))
            ):
                denials.add(token.denies)
            if at in (self._start, self._verb):
                link, phrase = "", phrase + 1
            if token.lower in english.LINKS or token.lower in (",", ":", "="):
                link, phrase = link if token.lower == "of" else token.lower, phrase + (token.lower != "of")
            if case or not token.small:
                key = f"not {token.key}" if case else token.key
                around = neighbour(at + 1, role), neighbour(at - 1, role)
                # A capital says nothing at the start of a sentence, unless the value comes first.
                name = token.name or (at == 0 and role == "object" and token.text[0].isupper())
                marks = denies, self._at(at - 1).lower in english.DETERMINERS, gone, self._is_limit(at)
                words.append(Word(token.text, key, name, token.measure, role, link, phrase, *around, *marks))
        # "Not" and a negative word cancel out, as in "is not disabled".
        self.negated = len(denials) == 1
        return words
