"""Tells the "to" of a purpose, as in "to see the queries", from that of a value, as in "to port 8080"."""

import re

from oakgit.supersession.judging import vocabulary as english
from oakgit.supersession.judging.tokens import Token, read_tokens

_TO = re.compile(r"\b(?:[Tt]o|so that) (?=[a-z])")
_END = re.compile("[,;]")
_BEFORE_VALUES = english.DETERMINERS | english.LINKS | {"every"}


def read_purpose(sentence: str) -> frozenset[str]:
    """The words of what a sentence is for, if it says."""
    for to in _TO.finditer(sentence):
        lead = read_tokens(sentence[: to.start()])
        if lead and lead[-1].key in english.BEFORE_INFINITIVES:
            continue
        phrase = read_tokens(_END.split(sentence[to.end() :])[0])
        phrase = [token for token in phrase if token.lower not in english.FILLERS]
        if phrase and not _gives_value(lead, phrase):
            return frozenset(token.key for token in phrase if not token.small)
    return frozenset()


def _gives_value(lead: list[Token], phrase: list[Token]) -> bool:
    """Whether the phrase after a "to" is a place or a value. In doubt it is a purpose."""
    first = phrase[0]
    # "To the queue", "to thirty seconds", "to at most 100", "to every hour".
    if first.measure is not None or first.lower in _BEFORE_VALUES:
        return True
    # "To debug" and "to debug in staging", unless a value came first: "use port 5433 to read".
    if len(phrase) == 1 or phrase[1].lower in english.LINKS:
        return not _has_number(lead)
    return first.name or (phrase[1].measure is not None and _labels_number(lead, *phrase))


def _labels_number(lead: list[Token], word: Token, number: Token, *rest: Token) -> bool:
    """Whether the word before a number is no verb: "to port 8080", but not "to silence 404"."""
    counting = bool(rest) and rest[0].plain
    if word.key in english.VERBS:
        # "Move it to release 2.1", but not "use Node 20 to release 2.1".
        return word.key in english.CODED and not (counting or _has_number(lead))
    if word.key in english.CODED or word.lower in english.LIMITING:
        return True
    # "To ubuntu 24.04", "upgrade to node 22".
    version = "." in number.key or any(token.key in english.PINNING for token in lead)
    return version and number.measure == "" and not counting


def _has_number(tokens: list[Token]) -> bool:
    return any(token.measure is not None for token in tokens)
