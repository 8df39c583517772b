"""Which commits are worth telling: reverts, and small fixes whose message explains the code they change."""

import re
from collections import Counter
from os.path import splitext

from oakgit.code.languages import language_of
from oakgit.code.selection import role, skipped_by_name
from oakgit.git.patches import Hunk
from oakgit.index.analysis import STOP_WORDS, analyse, stems
from oakgit.mining.checksums import CodeLines, code_of

CAME_ALONG, EXPLAINED, SUBTLE, SUBTLE_FIX = range(4)
"""A hunk's weight. From `SUBTLE` on, it is worth telling to an edit that doesn't undo it.

`SUBTLE_FIX` is for a commit that calls itself a fix.
"""

_FEWEST_WORDS = {"fix": 10, "revert": 4}
_MOST_FILES = {"fix": 3, "revert": 30}
_MOST_FIX_LINES = 40
_MOST_HUNK_LINES = 300
_MOST_EXPLAINED = 3
_TERMS_OF_A_FULL_REASON = 13
_TERMS_A_LINE = 2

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
_CUT = "\0"
"""Stands where a message had something other than prose."""
_LEAD_IN = re.compile(rf"(?:^|(?<=[.!?{_CUT}] ))[^.!?{_CUT}]{{1,70}}: (?={_CUT})")
"""A short sentence that only introduces what was cut, such as "To reproduce:"."""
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
    why = "" if _NO_FIX.match(subject) else reason("fix", message)
    return "fix" if why and (_says_fix(message) or len(terms(why)) >= _TERMS_OF_A_FULL_REASON) else None


def _says_fix(message: str) -> bool:
    subject, _, body = message.partition("\n")
    return bool(_FIX.search(subject) or _FIXES.search(_LIST_ITEM.sub("", body)))


def reason(kind: str, message: str) -> str:
    """The prose of a message's body, without trailers and pasted output. Empty if it is too short."""
    body = message[:_LONGEST_MESSAGE].replace("\r\n", "\n").partition("\n")[2]
    kept = [""]
    for line in _LIST_ITEM.sub(_CUT, _PASTED.sub(_CUT, body)).split("\n"):
        is_cut = line.strip() and (_NOT_PROSE.match(line) or _only_refers(line, kept[-1]))
        kept.append(_CUT if is_cut else line)
    words = _LEAD_IN.sub("", " ".join(" ".join(kept).split())).replace(_CUT, " ").split()
    return " ".join(words) if len(words) >= _FEWEST_WORDS[kind] else ""


def _only_refers(line: str, above: str) -> bool:
    """As `Closes #12` and `Follow-up to 1a2b3c4` do, unless they end a wrapped sentence."""
    if len(above) > _FULL_LINE and above[-1].isalnum() and line[:1].islower():
        return False
    rest, references = _REFERENCE.subn("", line)
    return references > 0 and len(re.findall(r"\w+", rest)) <= 3


def chosen(kind: str, message: str, hunks: list[Hunk]) -> list[tuple[Hunk, int]]:
    """The hunks to keep, each with its weight. A revert keeps all that change code."""
    paths = {each.path for each in hunks}
    tested = {splitext(path)[1] for path in paths if role(path) == "test"}
    paths = {path for path in paths if _is_code(path, kind, tested)}
    code = [each for each in hunks if each.path in paths]
    if len(paths) > _MOST_FILES[kind]:
        return []
    code = [each for each in code if _tokens(each.only(" -")) != _tokens(each.only(" +"))]
    size = sum(map(_changed_lines, code))
    if kind == "fix" and size > _MOST_FIX_LINES:
        return []
    code = [each for each in code if not any(_VERSION.search(code_of(line)) for line in each.only("+"))]
    subject, why = message.partition("\n")[0], terms(reason(kind, message))
    explained = _explained(kind, subject, why, code)
    if kind == "revert":
        named = [each for each in code if why and len(terms(subject) & terms(" ".join(each.only("-")))) > 1]
        told = SUBTLE if len(why) >= _FEWEST_WORDS[kind] else EXPLAINED
        kept = (each for each in code if len(each.lines) <= _MOST_HUNK_LINES)
        return [(each, told if each in explained + named else CAME_ALONG) for each in kept]
    is_fix = _FIX.search(subject) or (_says_fix(message) and len(why) >= _TERMS_OF_A_FULL_REASON)
    removed = Counter(token for each in code for token in _tokens(each.only("-")))

    def weight(hunk: Hunk) -> int:
        """A reader would miss the point of a few new lines that took many words, or a comment, to explain."""
        if len(code) > _MOST_EXPLAINED or not Counter(_tokens(hunk.only("+"))) - removed:
            return EXPLAINED
        has_comment = any(line.strip() and not code_of(line) for line in hunk.only("+"))
        if len(why) < size * (1 if has_comment else _TERMS_A_LINE):
            return EXPLAINED
        return SUBTLE_FIX if _says_fix(message) else SUBTLE

    return [(each, weight(each)) for each in explained if is_fix or weight(each) >= SUBTLE]


def _changed_lines(hunk: Hunk) -> int:
    old, new = (Counter(CodeLines(hunk.only(sign)).keys) for sign in "-+")
    return ((old - new) + (new - old)).total()


def _is_code(path: str, kind: str, tested: set[str]) -> bool:
    """Whether a file is part of the program. For a revert, settings count too, unless they are hidden."""
    extension = splitext(path)[1]
    if skipped_by_name(path) or role(path) not in (("source", "config") if kind == "revert" else ("source",)):
        return False
    if language_of(path) or not extension or path.startswith("."):
        return language_of(path) is not None
    # Where oak has no grammar, only a test in the same language tells code from a build file.
    return kind == "revert" or extension in tested


def _explained(kind: str, subject: str, why: set[str], hunks: list[Hunk]) -> list[Hunk]:
    """The hunks that share most words with the message. The others only came along."""
    said = why | terms(subject)
    if kind == "fix":  # a short body may only be thanks, or how it was tested
        spoken = said if len(why) >= _TERMS_OF_A_FULL_REASON else why
        hunks = [each for each in hunks if spoken & terms(" ".join([each.heading, *each.lines]))]
    shared = [(len(said & terms(" ".join([each.heading, *each.only("+-")]))), each) for each in hunks]
    best = sorted(shared, key=lambda pair: -pair[0])[:_MOST_EXPLAINED]
    return [each for count, each in best if why and 3 * count >= 2 * best[0][0]]


def _tokens(lines: list[str]) -> list[str]:
    """What is left of code without its layout, comments and prose."""
    code = _DOCSTRING_LINE.sub("", "\n".join(map(code_of, lines)))
    return re.findall(r"""\w+|[^\w\s,;(){}\\'"]""", code)


def terms(text: str) -> set[str]:
    return set(stems({word for word, _ in analyse(text) if len(word) > 2} - STOP_WORDS))
