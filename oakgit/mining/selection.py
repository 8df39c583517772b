"""Which commits are worth telling: reverts, and small fixes whose message explains the code they change."""

import re
from itertools import pairwise
from os.path import splitext

from oakgit.code.languages import language_of
from oakgit.code.selection import role, skipped_by_name
from oakgit.git.patches import Hunk
from oakgit.index.analysis import STOP_WORDS, analyse, stems
from oakgit.mining.checksums import code_of

_FEWEST_WORDS = {"fix": 10, "revert": 4}
_MOST_FILES = {"fix": 3, "revert": 30}
_MOST_FIX_LINES = 40
_MOST_HUNK_LINES = 300
_MOST_EXPLAINED = 3
_TERMS_OF_A_FULL_REASON = 13

_REVERT = re.compile(r"(?i)(?:\S+: |\[.*?\] )?revert")
_REAPPLY = re.compile(r'(?i)reapply|.*?revert "revert')
_FIX = re.compile(r"(?i)\b(?:(?:bug|hot)?fix(?:e[sd])?|bug|regression)\b")
_FIXES = re.compile(r"(?i)\b(?:fixes|bug|regression|fix(?:ed)?:? #\d+)\b")
"""In a body, a bare "fix" is mostly about something done in passing."""
_NO_FIX = re.compile(r"(?i)(?:feat|docs?|style|refactor|test|chore|build|ci)\b\S*:|.*\b(?:typo|warning)s?\b")
"""A subject with another of Conventional Commits' types, or about a typo or a compiler's warning."""

_REFERENCE = re.compile(r"\b\w{2,9}://\S+|<\S{1,80}>|#\d+|\b(?=[a-f]*\d)[0-9a-f]{7,}\b")
_PASTED = re.compile(r"(?ms)^```.*?(?:^```|\Z)|<!--.*?(?:-->|\Z)|^\W*Squashed commit of the following:.*")
_NOT_PROSE = re.compile(
    r"\w+(?:-\w+)+: |[|>$#]+ |\S+:\d+[:,]|\W*$| {4}|\t|This reverts commit \w+(?:\.|, reversing)?$"
)
_LIST_ITEM = re.compile(r"(?m)^ ?(?:[-*] |-[a-z]{3}).*(?:\n {2,}\S.*)*")
"""A list says what a commit does, or which commits were squashed into it, and not why."""
_LONGEST_MESSAGE = 5_000
_FULL_LINE = 55

_DOCSTRING_LINE = re.compile(r"(?m)^\W*(?:[\w'`.,-]+ ){5}[^=(\n]*$")
_VERSION = re.compile(r"(?<![\d.])\d+\.\d+\.\d+(?![\d.])")


def kind_of(message: str) -> str | None:
    """`revert` or `fix`, if the message leaves the commit's diff worth reading."""
    subject, _, body = message.partition("\n")
    # A squash lists its commits, and a revert among them never reached this branch.
    if _REVERT.match(subject) or ("This reverts commit" in body and not _LIST_ITEM.search(body)):
        return None if _REAPPLY.match(subject) else "revert"
    says_fix = _FIX.search(subject) or _FIXES.search(_LIST_ITEM.sub("", body))
    return "fix" if says_fix and not _NO_FIX.match(subject) and reason("fix", message) else None


def reason(kind: str, message: str) -> str:
    """The prose of a message's body, without trailers and pasted output. Empty if it is too short."""
    body = _PASTED.sub("", message[:_LONGEST_MESSAGE].replace("\r\n", "\n").partition("\n")[2])
    lines = _LIST_ITEM.sub("", body).split("\n")
    prose = (
        line
        for above, line in pairwise(["", *lines])
        if not (_NOT_PROSE.match(line) or _only_refers(line, above))
    )
    words = " ".join(prose).split()
    return " ".join(words) if len(words) >= _FEWEST_WORDS[kind] else ""


def _only_refers(line: str, above: str) -> bool:
    """As `Closes #12` and `Follow-up to 1a2b3c4` do, unless they end a wrapped sentence."""
    if len(above) > _FULL_LINE and above[-1].isalnum() and line[:1].islower():
        return False
    rest, references = _REFERENCE.subn("", line)
    return references > 0 and len(re.findall(r"\w+", rest)) <= 3


def chosen(kind: str, message: str, hunks: list[Hunk]) -> list[tuple[Hunk, bool]]:
    """The hunks to keep, each with whether the message explains it. A revert keeps all that change code."""
    if kind == "fix" and not _is_surely_a_fix(message, hunks):
        return []
    code = [each for each in hunks if _is_code(each.path, kind, hunks)]
    if len({each.path for each in code}) > _MOST_FILES[kind]:
        return []
    code = [each for each in code if _tokens(each.only(" -")) != _tokens(each.only(" +"))]
    size = sum(bool(code_of(line).strip()) for each in code for line in each.only("+-"))
    if kind == "fix" and size > _MOST_FIX_LINES:
        return []
    code = [each for each in code if not any(_VERSION.search(code_of(line)) for line in each.only("+"))]
    explained = _explained(kind, message, code)
    kept = code if kind == "revert" else explained
    return [(each, each in explained) for each in kept if len(each.lines) <= _MOST_HUNK_LINES]


def _is_surely_a_fix(message: str, hunks: list[Hunk]) -> bool:
    """A refactoring may mention a bug in passing, but then it cites no report and brings no test."""
    cites = any(_FIXES.search(line) and _REFERENCE.search(line) for line in message.split("\n"))
    return bool(
        cites or _FIX.search(message.partition("\n")[0]) or any(role(each.path) == "test" for each in hunks)
    )


def _is_code(path: str, kind: str, hunks: list[Hunk]) -> bool:
    """Whether a file is part of the program. For a revert, settings count too, unless they are hidden."""
    extension = splitext(path)[1]
    if skipped_by_name(path) or role(path) not in (("source", "config") if kind == "revert" else ("source",)):
        return False
    if language_of(path) or not extension or path.startswith("."):
        return language_of(path) is not None
    # Where oak has no grammar, only a test in the same language tells code from a build file.
    return kind == "revert" or any(
        role(each.path) == "test" and each.path.endswith(extension) for each in hunks
    )


def _explained(kind: str, message: str, hunks: list[Hunk]) -> list[Hunk]:
    """The hunks that share most words with the message. The others only came along."""
    subject, why = message.partition("\n")[0], terms(reason(kind, message))
    said = why | terms(subject)
    is_full = len(why) >= _TERMS_OF_A_FULL_REASON
    if kind == "fix" and _FIX.search(subject):
        spoken = said if is_full else why  # a short body may only be thanks, or how it was tested
        hunks = [each for each in hunks if spoken & terms(" ".join([each.heading, *each.lines]))]
    elif kind == "fix":  # a feature may close an issue too, but seldom gives a full reason for its code
        hunks = [each for each in hunks if is_full and len(why & terms(" ".join(each.only("+-")))) >= 2]
    shared = [(len(said & terms(" ".join([each.heading, *each.only("+-")]))), each) for each in hunks]
    best = sorted(shared, key=lambda pair: -pair[0])[:_MOST_EXPLAINED]
    return [each for count, each in best if why and 3 * count >= 2 * best[0][0]]


def _tokens(lines: list[str]) -> list[str]:
    """What is left of code without its layout, comments and prose."""
    code = _DOCSTRING_LINE.sub("", "\n".join(map(code_of, lines)))
    return re.findall(r"""\w+|[^\w\s,;(){}\\'"]""", code)


def terms(text: str) -> set[str]:
    return set(stems({word for word, _ in analyse(text) if len(word) > 2} - STOP_WORDS))
