"""What a learning says that may point at something, read from it alone."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from oakgit.evidence.learnings import Learning
from oakgit.learnings.graph.nodes import TYPES
from oakgit.records.anchors import Anchor

_NOT_SYSTEMS = {
    *TYPES,
    "bug",
    "gotcha",
    "friction",
    "flaky",
    "workaround",
    "deviation",
    "architecture",
    "todo",
}
_VERB = re.compile(r" (depends on|relies on|talks to|reads from|writes to|calls|uses) (?:the |our )?")
_NAME = r"`?([A-Za-z][\w./-]*\w)`?( (?:service|module|system|component|package|gateway|worker|API)\b)?"
_SUBJECT, _OBJECT = re.compile(rf"{_NAME}(?: now| still| also)?$"), re.compile(_NAME)
_PLAIN_NAME = re.compile(r"(?!(?:it|this|that|which|the|an|and|each|every|no|not|never|whether)$)[\w-]+")

SURELY, IF_KNOWN, IF_CODE = range(3)
"""When a name in a sentence is taken for a system: always, if anything has that name, or if code has it."""


class Cues(NamedTuple):
    anchors: list[str]
    """The paths of its anchors, each of which is a file or a folder."""
    folders: list[str]
    """Where its globs start."""
    tags: list[str]
    paths: list[str]
    """The words of its text that look like a path or a file's name."""
    title: str
    dependencies: list[list[tuple[str, int]]]
    """For each sentence such as "billing depends on auth", its two names, and when each counts."""
    authors: list[str]


def cues_of(learning: Learning) -> Cues:
    anchors = [Anchor.parse(text) for text in learning.file_patterns]
    plain = (anchor.path.strip("/") for anchor in anchors if not anchor.is_glob)
    starts = (re.split(r"[*?{]", anchor.path.strip("/"))[0] for anchor in anchors if anchor.is_glob)
    words = (word.strip("`'\"()[],:;.") for word in learning.summary.split() if "." in word or "/" in word)
    return Cues(
        anchors=list(filter(None, plain)),
        folders=list(filter(None, map(posixpath.dirname, starts))),
        tags=[tag.strip("/") or tag for tag in map(str.casefold, learning.tags) if tag not in _NOT_SYSTEMS],
        paths=[word for word in words if "." in word or "/" in word],
        title=learning.title,
        dependencies=list(_dependencies(learning.summary)),
        authors=list(learning.authors),
    )


def _dependencies(text: str) -> Iterator[list[tuple[str, int]]]:
    for verb in _VERB.finditer(text):
        one = _SUBJECT.search(text, max(0, verb.start() - 80), verb.start())
        other = _OBJECT.match(text, verb.end())
        if one and other:
            yield [_party(one, verb[1]), _party(other, verb[1])]


def _party(match: re.Match[str], verb: str) -> tuple[str, int]:
    name, is_called_a_system = match[1].casefold(), bool(match[2])
    is_proper_noun = verb in ("depends on", "relies on") and match[1][0].isupper()
    if (is_called_a_system or is_proper_noun) and _PLAIN_NAME.fullmatch(name):
        return name, SURELY
    # "Uses" and "calls" are said of anything, so for those a mere tag is not enough.
    return name, IF_CODE if verb in ("calls", "uses") and not is_called_a_system else IF_KNOWN
