"""Words that look like secrets, judged by what stands near them. The more random, the less it takes.

| Shape      | Masked when                                                                       |
|------------|-----------------------------------------------------------------------------------|
| `RANDOM`   | it is long enough to be a token; or a secret's name is near                       |
| `MIXED`    | a name or a login is near; it follows an option or a user; or it stands in prose  |
| `ID`       | a secret's name introduces it: in its sentence, or in the block below             |
| `NUMBERED` | likewise; or it is the second half of a login's `user / password`                 |

A word that is labelled as something public, such as a commit or an id, always stays.
"""

from __future__ import annotations

import re
from functools import lru_cache

from oakgit.redaction import values
from oakgit.redaction.names import LOGIN, PUBLIC_KINDS, SECRET, VAGUE, WORD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from oakgit.redaction import Span
    from oakgit.redaction.names import Name

_DIVIDERS = b"\t\n\r\x1b\"'`<>()[]{},;|=:\\?"
# An escaped line end, a terminal colour, an encoded `=`, a query's next field, a shell's default.
_LONG_DIVIDER = r"\\[nrt]|\x1b\[[\d;]{0,20}m|%3[AD]|&(?=[\w-]{1,40}[=;])|:-"
_SPACED = bytes.maketrans(_DIVIDERS, b" " * len(_DIVIDERS))

_SIGNS = frozenset("!#$%^&*")
_TOKEN_LENGTHS = range(30, 200)
"""Ids that services hand out are shorter, and encoded data is longer."""
_NEAR_BEFORE, _NEAR_AFTER, _LONGEST_BLOCK = 160, 50, 1500

# These are matched against the lower-case words before a value.
_PUBLIC = (
    r"\b(?:u?u?ids?|ulid|sid|kid|commits?|rev|revision|sha|md|h|hash|hashes|digest|checksum|integrity|etag"
    r"|nonce|fingerprint|thumbprint|serial|ssh (?:rsa|ed)|version|build|tag|branch|trace|request|session"
    rf"|cursor|example|cid|address|(?:{PUBLIC_KINDS}) (?:key|token))(?: (?:is|was|of|now|value|number))*$"
)
_NOT_A_PASSWORD = (
    r"\b(?:user(?:name)?|login|host(?:name)?|server|name[ds]?|called|region|db|database)(?: is)?$"
)
_PUBLIC_PREFIX = (
    r"(?i:sha\d+|md5|pk|pub|phc)[_-]|_*Z[NL]\w*\d|\w*0x[\da-f]{8,16}$"  # or a C++ symbol, an address
)
_FILE_OR_CODE = (
    r"^/(?:.*/.*/|[a-f\d]+$)|^(?:%\w\w)+$"
    r"|\.(?:[a-z]{3,}\.|[A-Z]?[a-z]{3,}[A-Z][a-z]{3})|(?i:[a-f\d]{8}-[a-f\d]{4}-)"
)
_NAMED_AFTERWARDS = r"""["'`*]* (?:as|is|was|for) (?:the|its|their|y?our|an?) """
# These are matched against the text before a value, without its opening quote.
_INTRODUCED = (
    r"(?:[:=>|/,(\[{→—–]|\?\?|\s-|(?:^|\n)[\s*\d.-]*|\b(?:is|was|are|be|now|or|use|type|enter|ist|est?)"
    r"|(?:set|chang|rotat|updat|switch|default)\w*(?: [\w'`*-]+){0,4} to)$"
)
_WORD_START = r"""(?:^|\s)[(`"'*]{0,3}$"""
_WORD_END = r"""[)`"'*]{0,3}(?:[.,;]?\s|\.?$)"""
_PAIR = r"""[\w@.-]["'`*]{0,2}(?: / |[/:])["'`*]{0,2}$"""
_OPTION = r"""(?:^|\s)(?:-[pPwWakN][ =]?|/p:)["']?$"""
_USER_OPTION = r"(?:^|\s)(?:-[uU]|--user|/u:)"
_OPTION_WITH_A_PAIR = r"""(?:^|\s)(?:-[auU]|--user|--auth)[ =]["']?[\w@.-]+:$"""
# A name that another noun follows is not the subject: "password reset", "token bucket".
_MODIFIES = r" (?!(?:from|with|over|that|which|here|below|value|string|should|will|\w+ed)\b)[a-z]{4,} "
_REST_OF_SENTENCE = r"(?:[^\n.;]|[.;](?!\s))*+"


def unusual_words(text: str) -> list[str]:
    """The distinct words that could be secrets: all but short ones and those of plain letters."""
    words = set(_spaced(text).split(" "))
    return [word for word in words if len(word) >= 6 and not (word.isalpha() and word[1:].islower())]


def _spaced(text: str) -> str:
    """The text with a space for each character that divides words."""
    if "\\" in text or "\x1b" in text or "%3" in text or "&" in text or ":-" in text:
        text = re.sub(_LONG_DIVIDER, lambda match: " " * len(match[0]), text)
    return text.encode("latin-1", "replace").translate(_SPACED).decode("latin-1")


def secrets(text: str, words: list[str], names: list[Name]) -> Iterator[Span]:
    if not (names or " / " in text or any(f" -{option}" in text for option in "pPwWakNuU")):
        words = [word for word in words if len(word) >= _TOKEN_LENGTHS.start or not _SIGNS.isdisjoint(word)]
    shaped = {word: found for word in words if (found := _value_in(word))}
    spaced, position, passed = f" {_spaced(text)} " if shaped else "", 0, 0
    for word in filter(shaped.__contains__, spaced.split(" ")):
        offset, value, shape = shaped[word]
        position = spaced.find(f" {word} ", position)  # with the space in front, this is its place in `text`
        start, end = position + offset, position + offset + len(value)
        while passed < len(names) and names[passed].end <= start:
            passed += 1
        before = names[max(0, passed - 6) : passed]
        after = [name for name in names[passed : passed + 3] if end <= name.start < end + _NEAR_AFTER]
        if kind := _Candidate(text, start, value, shape, before, after).kind():
            padding = text[end : end + 2] if shape == values.RANDOM else ""
            yield start, end + len(padding) - len(padding.lstrip("=")), kind
        position += len(word)


@lru_cache(16_384)  # the files of one project repeat their identifiers
def _value_in(word: str) -> tuple[int, str, int] | None:
    """The offset, text and shape of the part of a word that may be a secret."""
    value = word.rstrip(".*+").lstrip("*")
    if _is_ordinary(value):
        return None
    if value.startswith(("-p", "-P")):
        value = value[2:]
    user, slash, password = value.partition("/")
    if slash and "/" not in password and (user.islower() or "@" in user):
        value = password
    if (shape := values.shape(value)) and not values.is_placeholder(value):
        return word.rindex(value), value, shape
    return None


def _is_ordinary(word: str) -> bool:
    """Whether it is plainly a name, a number or a path. This spares most hooks from compiling any pattern."""
    letters = word.replace("_", "").replace("-", "").replace(".", "").replace("/", "")
    if letters.isdigit() or not word.isprintable() or word.startswith(("//", "./", "../", "~/", "--")):
        return True
    if letters.isalpha():
        return letters.isupper() or sum(map(str.isupper, letters)) * 4 < len(letters)
    if not letters.isalnum():
        return False
    stem, _, suffix = word.rpartition(".")
    is_file = stem and len(suffix) <= 5 and suffix.isalpha() and suffix.islower()
    is_path = sum(part.isalpha() and part.islower() for part in word.split("/") if len(part) > 2) > 1
    return bool(is_file or is_path or (len(word) < 16 and (stem or not word.strip("0123456789abcdef"))))


class _Candidate:
    """A word that has a secret's shape, with what stands around it."""

    def __init__(
        self, text: str, start: int, value: str, shape: int, before: list[Name], after: list[Name]
    ) -> None:
        self.text, self.start, self.value, self.shape, self.after = text, start, value, shape, after
        self.lead = text[max(0, start - 60) : start]
        self.rest = text[start + len(value) : start + len(value) + _NEAR_AFTER]
        self.label = " ".join(re.findall(WORD, self.lead.rpartition("\n")[2])).lower()
        self.introducing = [name for name in before if start < _block_end(text, name, start)]
        """The names in whose sentence or block it stands."""
        self.near = [name for name in before if start - name.end < _NEAR_BEFORE] + self.introducing
        if shape == values.MIXED or re.match(_NAMED_AFTERWARDS, self.rest):
            self.near += after

    def kind(self) -> str | None:
        """What kind of secret it is, if it is one."""
        if re.search(_PUBLIC, self.label) or re.match(_PUBLIC_PREFIX, self.value):
            return None
        if self.rest.startswith(("(", "...", "…")):  # a call, or a sample that was cut short
            return None
        if re.search(r"[?&][\w-]+=$|\w\\+$", self.lead):  # a query's field has its own name; a Windows path
            return None
        if self.shape == values.RANDOM:
            return self._as_random()
        return self._as_mixed() if self.shape == values.MIXED else self._as_introduced()

    def _as_random(self) -> str | None:
        value = self.value
        if re.search(_FILE_OR_CODE, value):
            return None
        if names := [name for name in self.near if name.rank >= VAGUE or name in self.introducing]:
            return max(names, key=lambda name: name.rank).kind
        if re.search(_OPTION, self.lead) or self.lead.endswith(" / "):
            return "password"
        is_long = values.random_length(value) in _TOKEN_LENGTHS and len(value) in _TOKEN_LENGTHS
        is_data = (
            re.search(r"[\w+/=]{40}\s*$|base64,$|://\S*$|boundary=$", self.lead)
            or "/" in value
            or "+" in value
        )
        # In one case only, it could as well be a hash in base 32, unless it has a prefix.
        has_form = not (value.isupper() or value.islower()) or re.match(r"[a-z_]+_[a-z\d]{30}", value)
        return "access token" if is_long and has_form and not is_data else None

    def _as_mixed(self) -> str | None:
        if names := [name for name in self.near if name.rank >= SECRET]:
            return max(names, key=lambda name: name.rank).kind
        if re.search(_OPTION, self.lead) or self.lead.endswith(" / "):
            return "password"
        # Without a sign it could be an identifier. With one, it could only be part of an expression.
        stands_alone = re.search(_WORD_START, self.lead) and re.match(_WORD_END, self.rest)
        has_sign = not _SIGNS.isdisjoint(self.value) or (bool(self.near) and "@" in self.value)
        if has_sign and (self.near or (stands_alone and len(self.value) >= 8 and not self.value.islower())):
            return "password"
        return self._as_introduced()

    def _as_introduced(self) -> str | None:
        if re.match(r"""["'`*]{0,2}(?: / |[=:]\S|: )|\]\(""", self.rest):
            return None  # a user's name, a map's key or a link
        if self.shape != values.ID:
            if re.search(_OPTION_WITH_A_PAIR, self.lead):
                return "password"
            if re.search(_NOT_A_PASSWORD, self.label) and not re.search(r"/ ?$", self.lead):
                return None
            if re.search(_OPTION, self.lead) and re.search(_USER_OPTION, self.lead):
                return "password"
        for name in reversed(self.introducing):
            if self._is_introduced_by(name):
                return name.kind
        if self.after and self.after[0].rank >= SECRET and re.match(_NAMED_AFTERWARDS, self.rest):
            return self.after[0].kind
        return None

    def _is_introduced_by(self, name: Name) -> bool:
        if name.rank == LOGIN or (name.word.lower() == "auth" and self.shape != values.ID):
            is_pair = re.search(_PAIR, self.lead) and "//" not in self.lead[-30:]
            is_given = self.shape == values.MIXED and re.search(r"""(?:["'`:=]|with) ?$""", self.lead)
            return self.shape != values.ID and bool(is_pair or is_given)
        if re.compile(_MODIFIES).match(self.text, name.end):
            return False
        if name.rank == VAGUE and (self.shape == values.NUMBERED or not name.may_hold(self.value)):
            return False
        opening = re.sub(r"""(?:<!\[CDATA\[|(?:\b[br]#?|@)?["'`]|[ *\\])*$""", "", self.lead)
        return bool(re.search(_INTRODUCED, opening)) or not self.text[name.end : self.start].strip("\"'`* ")


def _block_end(text: str, name: Name, limit: int) -> int:
    """Where the text that a name introduces ends: its sentence, and a fence, list or map that follows."""
    if limit - name.end > _LONGEST_BLOCK:
        return name.end
    sentence = re.compile(_REST_OF_SENTENCE).match(text, name.end, limit + 1)
    end = sentence.end() if sentence else name.end
    if end > limit or (name.rank == LOGIN and text[end - 1] != ":"):
        return end
    line = text[max(0, name.start - 200) : end].rpartition("\n")[2]
    indent = len(line) - len(line.lstrip())
    opens = re.search(r"[:=>(\[{|]\**\s*(?:#.*)?$|^#|['\"]{3}$", line[-200:])
    fence = r"[.:]?\s*(?:```|~~~)(?:[^`~]|[`~](?![`~]{2}))*+"
    lines = rf"\s*+.*+(?:\n(?:[ \t]{{{indent + 1}}}|[ \t]*[-*#] |[ \t]*\d\. ).*+)*+"
    block = re.compile(f"{fence}|{lines}" if opens else fence).match(text, end, limit + 1)
    return block.end() if block else end
