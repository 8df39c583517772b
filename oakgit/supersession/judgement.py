"""What the wording of two memories shows beyond doubt. Everything else is left to a reader.

Hiding a true memory is the worst outcome, so these rules need the two texts to agree word for word outside
the one value that changes.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from oakgit.index.analysis import stems
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.supersession.relations import FOLDER

MAX_CHARACTERS = 2000
COPIED_SHARE = 0.6

_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|\w+(?:[-./']\w+)*[+#]*|[^\w\s`*\"“”]")
_UNIT = re.compile(r"[mnµ]?s|[mhd]|sec|second|min|minut|hour|day|week|month|year|time|%|byte|[kmgt]i?b")
_DENIAL = re.compile(r"not?|never|cannot|\w+n't")
_CONDITIONS = {"if", "when", "unless", "until", "while", "where", "whose", "that", "which"}
"""Before a number, these make it one case among several: "retry if the status is 429"."""
_FILLER = {"the", "now"}
_GLUE = {"a", "an", "is", "are", "was", "were", "has", "have", "been", "we", "use", "to", "for", ",", "."}
_PAST = re.compile(
    r"(?<!\bis )(?<!\bare )\b(?:chang|switch|migrat|renam|rais|lower|increas|reduc|bump|upgrad) "
    r"from (?P<past>\S+(?: \S+)?) to "
    r"|(?:instead of|, not|\( was|(?:[,(] )previous) (?P<also>\S+(?: \S+)??)(?: \)|$)"
)
"""Ways of naming a value as past, in stems."""


class Difference(NamedTuple):
    lost: list[str]
    gained: list[str]
    start: int
    """Where the lost words began in the older text."""


def claim(record: Record) -> str:
    """What a memory states: a decision's rationale and alternatives only explain it."""
    return _text(record)[:MAX_CHARACTERS].partition("\n## Rationale")[0].partition("\n## Alternatives")[0]


def says_the_same(older: Record, newer: Record) -> bool:
    return _tokens(claim(older)) == _tokens(claim(newer))


def update(older: Record, newer: Record) -> str | None:
    """What `newer` changes, if it restates `older` with another amount or names the old value as past."""
    if _scope(older) != _scope(newer) or max(len(older.text), len(newer.text)) > MAX_CHARACTERS:
        return None
    old, new = _tokens(_text(older)), _tokens(_text(newer))
    match _differences(old, new):
        case [Difference([was], [now], at)] if _is_number(was) and _is_number(now):
            words = _words(older.text)
            marked = "now" in _words(newer.text) and "now" not in words
            certain = _is_one_quantity(old, at, now, definite=words[0] == "the", marked=marked)
            return f"changes {was} to {now}" if certain else None
        case [Difference([], ["no", "longer"])]:
            return "says that it no longer holds"
    return next(_replaced_values(old, new), None)


def conflict(older: Record, newer: Record) -> str | None:
    """How two texts disagree, if they differ only in a number or a denial. Both may still be true."""
    match _differences(_tokens(claim(older)), _tokens(claim(newer))):
        case [Difference([was], [now])] if _is_number(was) and _is_number(now):
            return f"has {now} for {was}"
        case [Difference(lost, gained)] if len(lost + gained) <= 3 and _denies(lost) != _denies(gained):
            return "denies it"
    return None


def look_alike(older: Record, newer: Record) -> bool:
    """Whether one follows the other's wording, but denies it or names something else: iOS for Android."""
    old, new = (_TOKEN.findall(claim(record)) for record in (older, newer))
    lost, gained = _lacking(old, new), _lacking(new, old)
    if 1 - len(lost + gained) / len(old + new) < COPIED_SHARE:
        return False
    names = [any(not word.islower() and word[0].isalnum() for word in words) for words in (lost, gained)]
    return all(names) or _denies(lost) != _denies(gained)


def apart(older: Record, newer: Record) -> bool:
    """Whether their headers put the two in different places."""
    places = [(older.context, newer.context), (older.extra.get(FOLDER), newer.extra.get(FOLDER))]
    if any(one and other and one != other for one, other in places):
        return True
    anchors = [(Anchor.parse(one), Anchor.parse(other)) for one in older.files for other in newer.files]
    return bool(anchors) and not any(a.matches(b.path) or b.matches(a.path) for a, b in anchors)


def _scope(record: Record) -> object:
    """Its anchors count unless the text names them: there they may be the value that changes."""
    anchors = {file for file in record.files if file.rpartition("/")[2] not in record.text}
    return anchors, {tag.casefold() for tag in record.tags}, record.context, record.extra.get(FOLDER)


def _is_one_quantity(tokens: list[str], at: int, now: str, *, definite: bool, marked: bool) -> bool:
    """Whether the number at a position gives a quantity that has one value at a time.

    "The X is N" says that there is one X, and `marked` that the newer text says "now". Without either, both
    numbers may hold: reminders can go out "after 3 days" and also "after 7 days".
    """
    unit, *rest = tokens[at + 1 :] or [""]
    has_unit = bool(_UNIT.fullmatch(unit))
    defines = definite and tokens[at - 1 : at] == ["is"] and _CONDITIONS.isdisjoint(tokens[:at])
    if marked:
        return has_unit or defines
    is_amount = has_unit or (_is_round(tokens[at]) and _is_round(now))
    return defines and is_amount and (unit == "." or rest[:1] in ([], ["."], ["per"]))


def _is_round(number: str) -> bool:
    """People choose amounts such as 3, 16, 25 and 2,500. An id, a port or a count is seldom so plain."""
    digits = number.replace(",", "")
    if not digits.isdecimal() or len(digits.strip("0")) > 2:
        return False
    value = int(digits)
    return value < 10 or value % 5 == 0 or value.bit_count() == 1


def _replaced_values(old: list[str], new: list[str]) -> Iterator[str]:
    """Where `new` names a value as past, and without that phrase is `old` with another value in its place."""
    text = " ".join(new)
    for phrase in _PAST.finditer(text):
        past = (phrase["past"] or phrase["also"]).split()
        if " ".join(past) not in " ".join(old):  # "instead of npm locally" narrows it
            continue
        rest = f"{text[: phrase.start()]} {text[phrase.end() :]}".split()
        match _differences(*([word for word in words if word not in _GLUE] for words in (old, rest))):
            case [Difference(lost, gained)] if (
                lost and past[: len(lost)] == lost and len(gained) == len(lost)
            ):
                yield "names the old value as past"


def _differences(old: list[str], new: list[str]) -> list[Difference]:
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [Difference(old[a:b], new[c:d], a) for step, a, b, c, d in steps if step != "equal"]


def _text(record: Record) -> str:
    return record.body if record.title.endswith("…") else record.text


def _words(text: str) -> list[str]:
    return _TOKEN.findall(text.casefold().replace("’", "'"))


def _tokens(text: str) -> list[str]:
    return stems(word for word in _words(text.rstrip(". \n")) if word not in _FILLER)


def _lacking(words: list[str], others: list[str]) -> list[str]:
    known = {*_FILLER, *map(str.casefold, others)}
    return [word for word in words if word.casefold() not in known]


def _is_number(token: str) -> bool:
    return bool(_NUMBER.fullmatch(token))


def _denies(words: list[str]) -> bool:
    return any(_DENIAL.fullmatch(word.casefold()) for word in words)
