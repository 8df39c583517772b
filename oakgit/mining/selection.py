"""Which commits are worth telling: reverts, and small changes whose message explains the code they change.

Only formats are recognised: git's, Conventional Commits' and the hosts'. The rest is judged by its shape.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from os.path import splitext

from oakgit.code.languages import language_of
from oakgit.code.selection import role, skipped_by_name
from oakgit.git.patches import Hunk
from oakgit.index.analysis import STOP_WORDS, analyse, stems
from oakgit.mining.checksums import CodeLines, code_of

CAME_ALONG, EXPLAINED, SUBTLE = range(3)
"""A hunk's weight. One that is `SUBTLE` is worth telling to an edit that doesn't undo it."""

_FEWEST_WORDS = {"fix": 10, "revert": 4}
_MOST_FILES = {"fix": 3, "revert": 30}
_MOST_FIX_LINES = 40
_MOST_HUNK_LINES = 300
_MOST_EXPLAINED = 3
_ENOUGH_SIGNS = 3
_SHARED_TERMS = 3
"""How many of a message's words a comment or some code must have, to be what the message is about."""

_REVERT = re.compile(r"(?i)(?:\S+[:;] |\[.*?\] )?revert")
_REVERTS_COMMIT = re.compile(r"(?m)^This reverts commit [0-9a-f]{7}")
_REAPPLY = re.compile(r'(?i)reapply|.*?revert "revert')
_OTHER_TYPE = re.compile(r"(?i)(?:feat|docs?|style|refactor|test|chore|build|ci)\b\S*:")
"""Conventional Commits' types for what is no fix."""
_DECLARED_FIX = re.compile(
    r"""(?imx) \A fix (?:\(.*?\))? !? :                              # Conventional Commits' type
      | \b (?:fix(?:e[sd])?|resolve[sd]?) :? \ (?:\S*\#\d|https?://)  # "Closes" also closes pull requests
      | ^ (?:fixes|bug|reported-by) :                                 # trailers
      | (?<![\w/=-]) (?=[a-f]*\d) (?=\d*[a-f]) [0-9a-f]{7,40} \b       # the commit that it corrects"""
)
_CHERRY_PICKED = re.compile(r"(?m)^\(cherry picked from commit \w+\)$")

_REFERENCE = re.compile(r"\b\w{2,9}://\S+|<\S{1,80}>|#\d+|\b(?=[a-f]*\d)[0-9a-f]{7,}\b")
_PASTED = re.compile(r"(?ms)^```.*?(?:^```|\Z)|<!--.*?(?:-->|\Z)|^\W*Squashed commit of the following:.*")
_TRAILERS = re.compile(r"(?m)^[\w-]+: .*<\S+@.*(?:\n.+)*")
"""A paragraph from the first line that names people, which may be wrapped."""
_NOT_PROSE = re.compile(
    r"\w+(?:-\w+)+: |[|>$#]+ |\S+:\d+[:,]|\W*$| {4}|\t|This reverts commit \w+(?:\.|, reversing)?$"
    r"|[\w-]+:(?: [A-Z][\w.'-]*,?)+$"  # a trailer that names people without their addresses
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
_CONDITION = re.compile(r"\bif\b|&&|\|\|")
_VERSION = re.compile(r"(?<![\d.])\d+(?:\.\d+){2,3}(?![\d.])")


def kind_of(message: str) -> str | None:
    """`revert` or `fix`, if the message leaves the commit's diff worth reading."""
    subject, _, body = message.partition("\n")
    # A squash lists its commits, and a revert among them never reached this branch.
    if _REVERT.match(subject) or (_REVERTS_COMMIT.search(body) and not _LIST_ITEM.search(body)):
        return None if _REAPPLY.match(subject) else "revert"
    return "fix" if not _OTHER_TYPE.match(subject) and reason("fix", message) else None


def reason(kind: str, message: str) -> str:
    """The prose of a message's body, without trailers and pasted output. Empty if it is too short."""
    body = message[:_LONGEST_MESSAGE].replace("\r\n", "\n").partition("\n")[2]
    for pattern in (_PASTED, _LIST_ITEM, _TRAILERS, _CHERRY_PICKED):
        body = pattern.sub(_CUT, body)
    kept = [""]
    for line in body.split("\n"):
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


def code_files(kind: str, paths: Collection[str]) -> set[str]:
    """Those of a commit's files that are part of the program, unless they are too many."""
    tested = {splitext(path)[1] for path in paths if role(path) == "test"}
    code = {path for path in paths if _is_code(path, kind, tested)}
    return code if len(code) <= _MOST_FILES[kind] else set()


def chosen(kind: str, message: str, hunks: list[Hunk], paths: Iterable[str]) -> list[tuple[Hunk, int]]:
    """The hunks of code to keep, each with its weight. `paths` are all that the commit changes."""
    code, size = [], 0
    for hunk in (each for each in hunks if _tokens(each.only(" -")) != _tokens(each.only(" +"))):
        size += _changed_lines(hunk)
        if kind == "fix" and size > _MOST_FIX_LINES:
            return []
        if len(hunk.lines) <= _MOST_HUNK_LINES and not _count(_VERSION, hunk.only("+")):
            code.append(hunk)
    subject, why = terms(message.partition("\n")[0]), terms(_REFERENCE.sub("", reason(kind, message)))
    shared = [len((subject | why) & terms(" ".join([each.heading, *each.only("+-")]))) for each in code]
    best = sorted(zip(shared, code, strict=True), key=lambda pair: -pair[0])[:_MOST_EXPLAINED]
    # The hunks that share fewer words with the message only came along.
    explained = [(count, each) for count, each in best if why and count and 3 * count >= 2 * best[0][0]]
    if kind == "revert":  # any of its hunks may come back
        named = [each for each in code if why and len(subject & terms(" ".join(each.only("-")))) > 1]
        named += [each for _, each in explained]
        told = SUBTLE if len(why) >= _FEWEST_WORDS[kind] and len(code) <= _MOST_EXPLAINED else EXPLAINED
        return [(each, told if each in named else CAME_ALONG) for each in code]
    confirmed = declares_fix(message) + any(role(path) == "test" for path in paths)
    is_long, is_alone, kept = len(why) >= 2 * size, len(code) == 1, []
    for count, hunk in [] if _only_respells(code) else explained:
        old, new = hunk.only("-"), hunk.only("+")
        comments = terms(" ".join(line for line in set(new) - set(old) if not code_of(line)))
        has_comment = len(comments & (subject | why)) >= _SHARED_TERMS
        # Some projects explain every clean-up at length, so a long message is not one of these signs.
        signs = confirmed + has_comment + (_count(_CONDITION, new) > _count(_CONDITION, old))
        is_named = len(code) <= _MOST_EXPLAINED and count >= min(size, _SHARED_TERMS)
        # A clean-up of one line replaces a name. A fix more often changes a value, or adds an argument.
        was, now = set(_tokens(old)), set(_tokens(new))
        is_value = size == 2 and was and len(now - was) <= 3 and not any(map(str.isidentifier, was - now))
        if is_named and (signs >= _ENOUGH_SIGNS or (is_value and is_long and is_alone)):
            kept.append((hunk, SUBTLE))
        elif len(why) >= size and signs + is_long + is_alone > 1:
            kept.append((hunk, EXPLAINED))
    return kept


def declares_fix(message: str) -> bool:
    return bool(_DECLARED_FIX.search(_CHERRY_PICKED.sub("", _LIST_ITEM.sub("", message[:_LONGEST_MESSAGE]))))


def _only_respells(hunks: list[Hunk]) -> bool:
    """Whether each token that goes comes back in another spelling, as when a typo is corrected."""
    old, new = (Counter(token for each in hunks for token in _tokens(each.only(sign))) for sign in "-+")
    gone, come = old - new, new - old
    return 0 < gone.total() == come.total() and all(is_respelled(each, come) for each in gone)


def is_respelled(token: str, others: Iterable[str]) -> bool:
    """Whether one of the `others` has nearly the same letters, and no prefix such as that of `rsplit`."""
    alike = get_close_matches(token.lower(), [each.lower() for each in others], cutoff=0.85)
    return any(each[0] == token[0].lower() for each in alike)


def _count(pattern: re.Pattern[str], lines: list[str]) -> int:
    return sum(len(pattern.findall(code_of(line))) for line in lines)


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


def _tokens(lines: list[str]) -> list[str]:
    """What is left of code without its layout, comments and prose."""
    code = _DOCSTRING_LINE.sub("", "\n".join(map(code_of, lines)))
    return re.findall(r"""\w+|[^\w\s,;(){}\\'"]""", code)


def terms(text: str) -> set[str]:
    return set(stems({word for word, _ in analyse(text) if len(word) > 2} - STOP_WORDS))
