"""The words of a learning that may name a file or a system."""

import re

Party = tuple[str, bool]
"""A name in lower case, and whether the sentence calls it a system, as "the billing service" does."""

_VERB = re.compile(r" (?:depends on|relies on|talks to|reads from|writes to) (?:the |our )?")
_NAME = r"`?([A-Za-z][\w./-]*\w)`?( (?:service|module|system|component|package|gateway|worker|API)\b)?"
_SUBJECT, _OBJECT = re.compile(rf"{_NAME}(?: now| still| also)?$"), re.compile(_NAME)
_PLAIN_NAME = re.compile(r"(?!(?:it|this|that|which|the|an|and|each|every|no|not|never|whether)$)[\w-]+")


def names(title: str, text: str) -> str:
    """In lower case, the title's words and the text's words that look like a path. Spaces divide them."""
    words = (word.strip("`'\"()[],:;.") for word in text.split() if "." in word or "/" in word)
    paths = [word for word in words if "." in word or "/" in word]
    return " ".join([*re.findall(r"[\w-]+", title), *paths]).casefold()


def dependencies(text: str) -> list[list[Party]]:
    """The two parties of each sentence such as "billing depends on auth"."""
    found = []
    for verb in _VERB.finditer(text):
        one = _SUBJECT.search(text, max(0, verb.start() - 80), verb.start())
        other = _OBJECT.match(text, verb.end())
        if one and other:
            found.append([_party(one), _party(other)])
    return found


def _party(match: re.Match[str]) -> Party:
    name = match[1].casefold()
    return name, bool(match[2] and _PLAIN_NAME.fullmatch(name))
