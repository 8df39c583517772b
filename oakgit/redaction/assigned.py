"""Values given directly to a secret's name: by `=` or `:`, by "is", or as a table's column.

The name says so much here that a plain word or a phrase can be a password.
"""

from __future__ import annotations

import re

from oakgit.redaction import values
from oakgit.redaction.names import PASSWORD, SECRET, VAGUE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from oakgit.redaction import Span
    from oakgit.redaction.names import Name

# After a name: its closing quote or emphasis, then perhaps a remark such as "(prod)", but not a type.
_CLOSE = r"""(?:\\{0,3}["'`]\]?|\*\*?)?"""
_REMARK = r"(?: ?\((?![^)\n]{0,40}(?i:str\b|string|bytes|optional))[\w ,./-]{1,40}+\)\*{0,2})?"
_WHOSE = r"(?: (?:for|of|to|on|in)(?: [\w.@'`-]{1,30}+){1,4}?)"
_STRING = r"""(?=[bfru@]?\\?["'])"""
# What joins a name to its value. The group's name says whether that is `code` or `prose`.
_JOIN = (
    rf"{_CLOSE}(?:(?P<code>"
    rf"(?:: ?[\w.\[\]|&? ]{{1,40}}?| string) ?= ?{_STRING}"  # a declaration with a type
    rf"|{_REMARK}[ \t]{{0,40}}+(?:: [|>][-+]?\r?\n|:=|=>|\??=(?!=)|:-(?=\w)|:(?!:))(?:\*\*? |_ )?"
    r"""(?:\r?\n[ \t]{1,80}+(?=[^\s"':-][^\s:]*+(?:\r?\n|$)))?"""  # YAML's value on the next line
    r"""|,?\s{0,40}+\\?["']?[vV]alue\\?["']? ?[:=]"""  # name: DB_PASSWORD, value:
    r"|>\s{0,80}+(?=[^<\n]{1,200}+\s{0,80}+</)"  # XML
    rf"|\)? ?(?:\|\||\?\?) ?{_STRING}"  # a fallback
    rf")|(?P<prose>(?:{_WHOSE}|{_REMARK})(?: (?:is|was)(?: now| still)?:?|:) "
    r")|(?P<space> ))"
)
_QUOTE = r"""[ \t]{0,40}+(?:\*\*(?=\w)|(?:[bfruBFRU@]{1,2}|r#)?("{3}|'{3}|\\?["']|`))?"""
# An unquoted value, which stops before the next field of a query or a connection string.
_BARE = r"""(?:[^\s"'`\\<&,;]|[&,;](?![\w ]{1,30}[=:])(?=[^\s"'`\\])|\\(?![nrt"'\\\s])|'\b|<\b(?!\w+/?>))*+"""
_LONGEST_JUDGED = 200
_LONGEST_ROW = 400

# A record's anchors have hashes or lines: `login.py#check_password: 3fa4b2c19d`, `bin/set_password:10-24`.
_ANCHOR = (
    r"""\w[/#][\w.-]++["']?: ["']?[a-f\d]{8,16}$"""
    r"|\w/[\w.-]++:\d{1,5}-\d{1,5}$"
)
# A name for a secret rather than a secret: db_password, "API key", config.apiToken, server.key.
_NAMING = r"[A-Za-z_.:> /-]*(?:\b|_|(?=[A-Z]))(?i:pass(?:word|wd)?|pwd|secret|token|key|pem|json|txt)s?"
# Unquoted code: a bracket, a pattern, a call, an attribute, a key's class, a Java object.
_CODE = (
    r"[\[{(]|/\^|[@*&!]*(?:[A-Za-z]+|[a-z\d]+|\w*[._:][\w.:]*)!?[(\[]|[@*&]?[A-Za-z_]+(?:\??\.|->|::)\D+$"
    r"|[\w.]*(?:Private|Secret)Key|\w+\.[\w.$]+@[a-f\d]+$|\w+\]\(|(?:password|token)\d$"
    r"|(?:self|this|args|opts|options|config|cfg|settings|env|process|form|req|request|os|var|data)\."
)
# A plural is more often given the names of secrets than a secret.
_PLURAL = r"(?i)(?:[^s]s|credential)$"
# Letters with digits or a sign among them, which no word of a description has.
_WORD_WITH_MORE = r"(?=(?:\d*[^\W\d_]){5})[^\W\d_]+(?:\d+[^\W\d_]*)+|[A-Za-z]+[!@#$%^&*]\w+"
# What follows a value that ends its statement.
_STATEMENT_END = r"""$|\.?\r?\n|\.$|\. |\\n| -| #| *\||["'`&]|;\w|</[\w:.-]*(?i:pass)"""
# Long English words that describe something nearly all end in a suffix.
_ADJECTIVE = (
    r"(?i).*(?:ed|ly|al|[ao]ry|ic|ing|ble|ive|ent|[^h]ant|ion|ous|ate|ete|ile|ful|lar|less|case|where|safe|text"
    r"|crypt|kill|proof|wide|only|free)"
)
# A phrase that a form or an error would show.
_MESSAGE = (
    r"(?i)\b(?:enter|please|must|should|required?|invalid|incorrect|wrong|match|your?|forgot|confirm|cannot"
    r"|characters|failed|error|missing|here|too (?:short|long|weak))\b"
)
_CAPTION = r"(?i)pass|pwd|[.:?]$|^(?:the|an?|optional) |^\S+ [^\s\d]+$|[^ -~]"


def secrets(text: str, names: list[Name]) -> Iterator[Span]:
    names = [name for name in names if name.rank >= VAGUE]
    taken = range(0)
    for name, following in zip(names, [*names[1:], None], strict=False):
        if name.start in taken:
            continue
        for join, position in _positions(text, name):
            if following and following.start == position and text.startswith("=", following.end):
                continue  # in `auth=token=...` the value is the second name's
            start, quote, pattern = _opening(text, position)
            # Only a secret is read to its end, which keeps the time linear.
            value = _read(pattern, text, start, start + _LONGEST_JUDGED)
            after = text[start + len(value) : start + len(value) + 40]
            if (
                len(value) >= 4
                and _is_secret(name, join, quote, value, after)
                and not values.is_placeholder(value)
                and not re.search(_ANCHOR, text[max(0, start - 120) : start] + value)
            ):
                end = start + len(_read(pattern, text, start, len(text)))
                taken = taken if join == "cell" else range(start, end)
                yield start, end, name.kind


def _positions(text: str, name: Name) -> Iterator[tuple[str, int]]:
    """Where the name's values start, and the join of each: `=`, `code`, `prose` or `cell`."""
    if name.rank >= SECRET or name.text.lower().endswith(("token", "key")):
        yield from (("cell", position) for position in _column(text, name))
    if not (join := re.compile(_JOIN).match(text, name.end)):
        return
    word = name.word
    if join["code"]:
        if "\n" not in join[0] or name.text.strip(" -") == word:  # `if not password:` is no YAML key
            yield "=" if join["code"] == "=" else "code", join.end()
    elif join["prose"]:
        yield "code" if join[0].endswith(": ") and " is" not in join[0] else "prose", join.end()
    elif word.startswith("-") or (word == "PASSWORD" and text.startswith("'", join.end())):  # a flag, or SQL
        yield "code", join.end()
    elif name.rank == PASSWORD and text[join.end() : join.end() + 6].isdigit():
        yield "prose", join.end()


def _column(text: str, name: Name) -> Iterator[int]:
    """If the name heads a column of a table, where each cell below it starts."""
    following = text[name.end : name.end + 4].lstrip("*`")
    if not following.startswith(("|", " |", "\t", "  ", ",", ";", "\n", "\r")):
        return
    window = max(0, name.start - _LONGEST_ROW)
    top = text.rfind("\n", window, name.start) + 1
    end = text.find("\n", name.end, name.end + _LONGEST_ROW)
    if end < 0 or (window and not top):
        return
    header = text[top:end].rstrip()
    divider = next((mark for mark in ("|", "\t", ",", ";", "  ") if mark in header.strip()), "")
    if not divider or not re.fullmatch(r"[\w\s|,;*`()/-]+", header) or ", " in header:
        return
    cell = r"\S+(?: \S+)*" if divider == "  " else rf"[^{divider}]+"
    heads = [match.start() + top for match in re.finditer(cell, header)]
    above = text[max(0, top - _LONGEST_ROW) : max(0, top - 1)].rpartition("\n")[2]
    if len(re.findall(cell, above.rstrip())) == len(heads):
        return  # a row, not the header
    column = sum(start <= name.start for start in heads) - 1
    for row in re.compile(r"\n(.*)").finditer(text, end):
        cells = list(re.finditer(cell, row[1].rstrip()))
        if len(cells) != len(heads):
            return
        if len(cells[column][0].split()) == 1:
            yield row.start(1) + cells[column].start()


def _opening(text: str, position: int) -> tuple[int, str, str]:
    """Where the value at a position starts, its quote, and the pattern that reads it."""
    match = re.compile(_QUOTE).match(text, position)
    if not match or not (quote := match[1]):
        return match.end() if match else position, "", _BARE
    if len(quote) < 3:
        return match.end(), quote, rf"(?:[^\n\\{quote[-1]}]|(?!{re.escape(quote)})\\.)*+"
    # Triple quotes may as well close a docstring, so a further line counts only if it is one word.
    line = rf"""\s{{1,80}}+(?=[^\s"':\]]++\s{{0,80}}?(?:\n|{quote}))"""
    blank = re.compile(line).match(text, match.end())
    return (blank or match).end(), quote, rf"(?:(?!{quote})[^\r\n]|{line})*+"


def _read(pattern: str, text: str, start: int, end: int) -> str:
    match = re.compile(pattern).match(text, start, end)
    value = match[0] if match else ""
    return value.rstrip(".,:)]}*?|") if pattern is _BARE else value


def _is_secret(name: Name, join: str, quote: str, value: str, after: str) -> bool:
    """The less that the name and the join say, the more the value must look like a secret."""
    is_setting = name.word.isupper() and (name.rank > VAGUE or name.is_token)
    is_variable = is_setting and join == "="
    is_option = name.word.startswith("-") and name.rank == PASSWORD
    is_string = quote not in ("", "`")
    if _is_code(value, quote) and not ((is_variable or is_option) and value[0].isupper()):
        return False
    if re.fullmatch(_NAMING, value) or (name.word == "PASS" and not is_variable):
        return False
    if " " in value:
        is_phrase = is_string or bool(quote and re.fullmatch(r"[a-z]+(?: [a-z]+){3,}", value))
        return is_phrase and (name.rank == PASSWORD or is_variable) and not _is_message(value, is_setting)
    shape = values.shape(value)
    if shape >= values.ID:
        return shape > values.ID or name.may_hold(value)
    if name.rank == VAGUE and not is_variable:
        is_key_setting = name.word.isupper() and "_" in name.word
        return shape == values.NUMBERED and join != "prose" and (name.is_token or is_key_setting)
    if values.is_term(value) or re.search(_PLURAL, name.word):
        return False
    if shape == values.NUMBERED or re.fullmatch(_WORD_WITH_MORE, value):
        return True
    if is_variable or (is_string and (join in ("=", "code") or value.count("-") > 1)):
        is_constant = re.fullmatch(r"[A-Z_]+_[A-Z]+", value)
        return not is_constant and (name.rank == PASSWORD or len(value) >= 8)
    return name.rank == PASSWORD and _is_plain_password(name, join, quote, value, after)


def _is_code(value: str, quote: str) -> bool:
    if quote == "`":  # markdown's, so it may hold a password with brackets in it
        return bool(re.match(r"\s|\w+\.\D+$", value) or (re.match(_CODE, value) and not value[-1].isalnum()))
    # A quote before a space or an operator closes a string, as in "password=" + value.
    return bool(re.match(r"[\s+,;)]|\.\W" if quote else _CODE, value))


def _is_plain_password(name: Name, join: str, quote: str, value: str, after: str) -> bool:
    """Whether a word or a number is the password itself, and not something said about it."""
    in_prose = join in ("prose", "cell")
    if value.isdigit():
        return len(value) >= (4 if name.word.endswith("PIN") else 6)
    with_digit = r"\S*[-_]\d+" if join == "prose" else r"\S*\d\S*"
    if not re.fullmatch(rf"[A-Za-z][a-z-]{{5,}}|{with_digit}", value):
        return False
    if value.count("-") > 2:
        return True
    if re.fullmatch(_ADJECTIVE, value):
        return False
    # In a sentence, short words and compounds such as single-use or out-of-date describe too.
    describes = len(value) < 8 or re.fullmatch(r"[A-Za-z]+-[a-z]+|[a-z]+-[a-z]{1,4}-[a-z]+", value)
    if in_prose and describes and not quote:
        return False
    return bool(re.match(_STATEMENT_END, after) or (in_prose and after.startswith(",")))


def _is_message(phrase: str, is_setting: bool) -> bool:
    """Whether it is a label or an error rather than a passphrase."""
    if not (is_setting or re.match(r"[A-Z][a-z]* ", phrase)):
        return False
    return bool(re.search(_MESSAGE, phrase) or (not is_setting and re.search(_CAPTION, phrase)))
