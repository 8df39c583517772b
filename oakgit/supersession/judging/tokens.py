"""Tells words, names and amounts apart, and gives each the form that it is compared by."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from oakgit.supersession.judging import vocabulary as english

_TOKEN = re.compile(
    r"(?P<amount>\d+(?:,\d{3})*(?:\.\d+)?)[ -]?(?P<unit>(?a:"
    + "|".join(english.UNITS)
    + r"))s?(?![\w%]|[-./]\w)"
    r"|\d\d?(?::\d\d)? ?[ap]m\b|\d+(?:,\d{3})+"
    r"|`[^`]+`|(?:[~.]*/|--?|[.#@$])?\w(?:[\w/.:@+-]*[\w+/])?|[,:=<>]",
    re.I,
)
_NUMBER = re.compile(r"[v$]?\d+(,\d{3})*(\.(\d+|x))*\+?|\d+(st|nd|rd|th|x\d*|/\d+|(\.\d+)?e-?\d+)")
_NUMERAL = re.compile(rf"\b(?ai:{'|'.join(english.NUMERALS)})\b(?!-)")
_ADDRESS = re.compile(r"\d+(\.\d+){3}")
_CLOCK = re.compile(r"\d\d?(:\d\d)? ?[ap]m|\d\d?:\d\d")
_CODE = re.compile(r"[_/.#@$\d]|^-|.[A-Z]")
_HYPHENATED = re.compile(r"([A-Za-z][a-z]*|\d+)(-[a-z]+)+")
SMALL = english.AUXILIARIES | english.NEGATIONS | english.DETERMINERS | english.PRONOUNS | english.FILLERS
SMALL |= (english.LINKS | {",", ":", "="}) - {"without", "unless", "except"}


@dataclass(frozen=True)
class Token:
    text: str
    lower: str
    key: str
    """A stem, or an amount in a standard unit."""
    denies: bool = False
    name: bool = False
    """A proper name or a piece of code."""
    measure: str | None = None
    """For a number, what it measures: "time", "size" and so on, or "" when it has no unit."""

    @cached_property
    def small(self) -> bool:
        """Whether it only holds the sentence together."""
        return self.lower in SMALL and not self.name

    @cached_property
    def plain(self) -> bool:
        """Whether it is an ordinary word, which might be a verb."""
        return bool(self.key) and not (self.small or self.name) and self.measure is None

    @cached_property
    def participle(self) -> bool:
        doing = self.lower.endswith("ing") and self.key in english.VERBS
        return doing or self.lower.endswith("ed") or self.lower in english.PARTICIPLES


def read_tokens(text: str) -> list[Token]:
    text = _NUMERAL.sub(lambda word: english.NUMERALS[word[0].lower()], text)
    tokens: list[Token] = []
    for match in _TOKEN.finditer(text):
        piece = match[0]
        if match["unit"]:
            measure, factor = english.UNITS[match["unit"].lower()]
            amount = float(match["amount"].replace(",", "")) * factor
            tokens.append(Token(piece, piece, f"{amount:.12g} {measure}".strip(), measure=measure))
        elif piece.startswith("`"):
            tokens += [_token(part, named=True) for part in piece.strip("`").split()]
        elif _HYPHENATED.fullmatch(piece) and piece.lower() not in english.COMPOUNDS:
            tokens += [_token(part, named=False) for part in piece.split("-") if part not in english.LINKS]
        else:
            capital = bool(tokens) and tokens[-1].text != ":" and piece[0].isupper()
            capital &= piece.lower() not in SMALL or piece in ("A", "US")
            tokens.append(
                _token(piece, named=capital or (piece.lower() not in SMALL and bool(_CODE.search(piece))))
            )
    return tokens


@lru_cache(maxsize=4096)
def _token(text: str, *, named: bool) -> Token:
    lower = text.lower().removesuffix("()") or text
    if _CLOCK.fullmatch(lower):
        return Token(text, lower, lower.lstrip("0").replace(" ", ""), measure="clock")
    if lower.removesuffix("s") in english.WEEKDAYS:
        return Token(text, lower, lower.removesuffix("s"), measure="weekday")
    if _NUMBER.fullmatch(lower) and not _ADDRESS.fullmatch(lower):
        return Token(text, lower, re.sub(r"[v$,+]", "", lower), measure="")
    key, denies = english.meaning(lower)
    return Token(text, lower, key, denies, named or key in english.RIVALS)
