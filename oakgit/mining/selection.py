"""Which commits are worth telling: reverts, and small fixes whose message explains the code they change."""

import re

from oakgit.code.selection import role, skipped_by_name
from oakgit.git.patches import Hunk
from oakgit.index.analysis import STOP_WORDS, analyse, stems
from oakgit.mining.matching import code_of

_FEWEST_WORDS = {"fix": 12, "revert": 4}
_MOST_FILES = {"fix": 3, "revert": 30}
_MOST_FIX_LINES = 40
_MOST_HUNK_LINES = 300
_MOST_EXPLAINED = 3

_REVERT = re.compile(r"(?im)\A(?:\S+: )?revert|^This reverts commit [0-9a-f]{7}")
_REAPPLY = re.compile(r'(?i)reapply|revert "revert')
_FIX = re.compile(r"(?i)\b(?:(?:bug|hot)?fix(?:e[sd])?|bug|regression)\b")
_NO_FIX = re.compile(r"(?i)(?:feat|docs?|style|refactor|test|chore|build|ci)\b\S*:|.*\b(?:typo|warning)s?\b")
"""A subject with another of Conventional Commits' types, or about a typo or a compiler's warning."""
_CAUSE = re.compile(
    r"(?i)\b(?:because|since|otherwise|so|when|if|before|previously|was|were|would|could|not|caus\w+)\b|n't"
)
"""The grammar of a cause or of how things were, which a list of what a commit does lacks."""

_REFERENCE = re.compile(r"\b\w{2,9}://\S+|<\S{1,80}>|#\d+|\b(?=[a-f]*\d)[0-9a-f]{7,}\b")
_PASTED = re.compile(r"(?ms)^```.*?(?:^```|\Z)|<!--.*?(?:-->|\Z)")
_NOT_PROSE = re.compile(r"\w+(?:-\w+)+: |[|>$#]+ |\S+:\d+[:,]|\W*$| {4}|\t|This reverts commit \w+[.,]?$")
_SQUASHED = re.compile(r"(?m)^\* .*$(?!\n  \S)")
_LONGEST_MESSAGE = 5_000

_SENTENCE = r""""[^"\n]*\w \w[^"\n]*"|'[^'\n]*\w \w[^'\n]*'|^\W*(?:[\w'`.,-]+ ){5}[^=(\n]*$"""
_NO_BEHAVIOUR = re.compile(rf"(?m){_SENTENCE}|\d+\.\d+\.\d+")
"""A message for people, a line of a docstring, or a version number."""


def kind_of(message: str) -> str | None:
    """`revert` or `fix`, if the message leaves the commit's diff worth reading."""
    if _REVERT.search(message):
        return None if _REAPPLY.match(message) else "revert"
    return "fix" if _FIX.search(message) and not _NO_FIX.match(message) and reason("fix", message) else None


def reason(kind: str, message: str) -> str:
    """The prose of a message's body, without trailers and pasted output. Empty if that explains nothing."""
    body = message[:_LONGEST_MESSAGE].replace("\r\n", "\n").partition("\n\n")[2]
    lines = _SQUASHED.sub("", _PASTED.sub("", body)).split("\n")
    words = " ".join(line for line in lines if not (_NOT_PROSE.match(line) or _only_refers(line))).split()
    text = " ".join(words)
    return text if len(words) >= _FEWEST_WORDS[kind] and (kind == "revert" or _CAUSE.search(text)) else ""


def _only_refers(line: str) -> bool:
    """As `Closes #12` and `Follow-up to 1a2b3c4` do."""
    rest, references = _REFERENCE.subn("", line)
    return references > 0 and len(re.findall(r"\w+", rest)) <= 3


def chosen(kind: str, message: str, hunks: list[Hunk]) -> list[tuple[Hunk, bool]]:
    """The hunks to keep, each with whether the message explains it. A revert keeps all that change code."""
    roles = ("source", "config") if kind == "revert" else ("source",)
    code = [each for each in hunks if role(each.path) in roles and not skipped_by_name(each.path)]
    if len({each.path for each in code}) > _MOST_FILES[kind]:
        return []
    code = [each for each in code if _tokens(each.only(" -")) != _tokens(each.only(" +"))]
    if (
        kind == "fix"
        and sum(bool(_tokens([line])) for each in code for line in each.only("+-")) > _MOST_FIX_LINES
    ):
        return []
    code = [each for each in code if len(each.lines) <= _MOST_HUNK_LINES]
    why = reason(kind, message)
    said = terms(message.partition("\n")[0] + " " + why)
    shared = [len(said & terms(" ".join([each.heading, *each.only("+-")]))) for each in code]
    # The message is about the hunks that share most of its words. The others only came along.
    ranked = sorted(shared, reverse=True)[:_MOST_EXPLAINED]
    bar = max(ranked[-1], ranked[0] * 2 / 3, kind == "fix") if ranked else 0
    marked = [(each, bool(why) and count >= bar) for each, count in zip(code, shared, strict=True)]
    return [(each, explains) for each, explains in marked if explains or kind == "revert"]


def _tokens(lines: list[str]) -> list[str]:
    """What is left of code without its layout, comments and prose."""
    code = _NO_BEHAVIOUR.sub("", "\n".join(code_of(line[:500]) for line in lines))
    return re.findall(r"""\w+|[^\w\s,;(){}\\'"]""", code)


def terms(text: str) -> set[str]:
    return set(stems({word for word, _ in analyse(text) if len(word) > 2} - STOP_WORDS))
