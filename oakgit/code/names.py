"""The things in the code that a text names: identifiers, flags, quoted values and numbers.

A record lists them by the file that had them, each in one of these spellings: `--force`,
`refresh(user, ttl)` for a function with its required parameters, `Status(open | paid)` for a type or a
constant with its members, and `ttl=30` for a value with its key. `usages` adds one more.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, islice
from typing import Protocol

from oakgit.code import usages
from oakgit.code.definitions import MEMBER, Definition
from oakgit.code.languages import language_of
from oakgit.code.selection import holds_secrets, role, skipped_by_name
from oakgit.code.source import IMPORT, Source, is_compound

Names = dict[str, list[str]]
"""By file."""

_MOST_NAMES = 40
MOST_HOLDERS = 12
"""A name in more files than this is too widely used to be worth tracking."""

_URL = re.compile(r"\b\w{2,10}://\S+")
_IDENTIFIER = re.compile(r"(?<![\w$])[A-Za-z_$][\w$]*", re.ASCII)
_DOTTED = re.compile(r"(?<![\w./-])[A-Za-z_]\w+(?:\.[A-Za-z_]\w+)+(?![\w/-])", re.ASCII)
_FLAG_OR_ROUTE = re.compile(r"(?<![\w-])--[a-z][\w-]*\w|(?<![\w./<*)}~])/[a-z][\w/:.-]*\w", re.ASCII)
_QUOTED = re.compile(r"""(?<!\w)(['"`])(?!\s)([^'"`\n()=]{2,60})(?<!\s)\1(?!\w)""")
_VALUE = re.compile(
    r"(?<![\w.#/-])(?:\d+(?:,\d{3}\b|_\d+|\.\d+)*+(?!-|[a-z]+\d)|(?i:true|false)\b)", re.ASCII
)
_PLAIN = re.compile(r"(?<![\w./-])[A-Za-z][a-z-]{3,}(?![\w/-]|\.\w)")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_DATA = (".jsonl", ".ndjson", ".csv", ".tsv", ".log", ".snap")


class Version(Protocol):
    """The files of a working tree or of a commit."""

    def source(self, path: str) -> Source | None: ...

    def holders(self, words: Collection[str]) -> Mapping[str, Sequence[str]]:
        """For each of some words or phrases, the files that contain it."""


def candidates(text: str) -> dict[str, bool]:
    """What may be a name in the code, and whether it is distinctive enough to look for in every file."""
    text = _URL.sub(" ", text)
    found = {word: True for word in _IDENTIFIER.findall(text) if is_compound(word)}
    found |= {word: True for word in _DOTTED.findall(text) if not language_of(word)}
    found |= dict.fromkeys(_FLAG_OR_ROUTE.findall(text), True)
    for _, quoted in _QUOTED.findall(text):
        if re.search("[A-Za-z]{2}", quoted) and quoted.isprintable() and not language_of(quoted):
            found.setdefault(quoted, not quoted.isalpha())
    for called in re.findall(r"(?<![\w$])([A-Za-z_]\w+)\(", text):
        found.setdefault(called, False)
    found = dict(list(found.items())[:_MOST_NAMES])
    values = [re.sub("[,_]", "", value).lower() for value in _VALUE.findall(text)[:_MOST_NAMES]]
    return found | {value: len(value) > 3 and not value.isalpha() for value in values}


def find(version: Version, text: str, near: Sequence[str], *, everywhere: bool) -> Names:
    """What a text names in the `near` files and, if it is distinctive and they lack it, in one other file."""
    wanted = candidates(text)
    # A log or a data file, such as a tracker's export, quotes the code and is rewritten all the time.
    near = [path for path in near if not (skipped_by_name(path) or path.endswith(_DATA))]
    found = {
        source.path: [name for name in wanted | _modules(version, source, text) if has(source, name)]
        for source in filter(None, map(version.source, near))
    }
    further = [name for name in wanted if wanted[name] and not any(name in each for each in found.values())]
    for name, paths in version.holders(further).items() if everywhere else ():
        paths = list(islice(filter(is_code, paths), MOST_HOLDERS + 1))
        if len(paths) <= MOST_HOLDERS and (home := best_holder(version, name, paths)):
            found.setdefault(home, []).append(name)
    words = {word.lower() for word in _WORD.findall(text)}
    spelled: Names = {}
    for path, names in found.items():
        if source := version.source(path):
            spelled[path] = [with_parameters(source, name) for name in names if not _is_value(name)]
            spelled[path] += _enumerated(source, text) if role(path) != "test" else []
            # In a document, the word before a number is no key.
            for value in filter(_is_value, wanted) if role(path) != "docs" else ():
                spelled[path] += _with_keys(source, value, words if path in near else names, value in names)
    described = (version.source(path) for path in near if is_code(path) and not holds_secrets(path))
    for path, entry in usages.find(filter(None, described), text).items():
        spelled[path].append(entry)
    return {path: names for path, names in spelled.items() if names}


def _enumerated(source: Source, text: str) -> list[str]:
    """The types and constants whose members a text lists in full. For just two, it must have the name."""
    words = _member_words(text)
    return [
        _with_members(each)
        for each in source.definitions
        if len(each.members) >= (2 if each.name.lower() in words else 3)
        and words.issuperset(map(str.lower, each.members))
    ]


def _member_words(text: str) -> set[str]:
    return {*MEMBER.findall(text.lower()), *_IDENTIFIER.findall(text.lower())}


def _with_members(definition: Definition) -> str:
    return f"{definition.name}({' | '.join(definition.members)})"


def members(name: str) -> list[str]:
    """Those that a record lists for a type or a constant. Empty for any other name."""
    return name.partition("(")[2].removesuffix(")").split(" | ") if "(" in name and " | " in name else []


def is_quoted(name: str) -> bool:
    """Whether the text itself has a name, unlike its usages and a type that it only describes."""
    return not (usages.is_usages(name) or members(name))


def _modules(version: Version, source: Source, text: str) -> dict[str, bool]:
    """The plain words of a text that name a module which a file imports from its own folder."""
    # Not `source.imports()`, since parsing would slow every write and the first search.
    imported = set(re.findall(r"[\w-]+", " ".join(IMPORT.findall(source.code))))
    folder, extension = posixpath.dirname(source.path), posixpath.splitext(source.path)[1]
    words = [word for word in _PLAIN.findall(text) if word in imported]
    return {word: False for word in words if version.source(posixpath.join(folder, word + extension))}


def mentions(text: str, name: str) -> bool:
    """Whether a text has a name that `find` could have taken from it."""
    if usages.is_usages(name):
        return all(word in text for word in usages.words(usages.listed(name)))
    if members(name):
        return _member_words(text).issuperset(map(str.lower, members(name)))
    return bare(name) in candidates(text) or name in _PLAIN.findall(text)


@lru_cache(maxsize=8192)
def is_code(path: str) -> bool:
    """Documents, logs and data go on mentioning a name long after the code has dropped it."""
    return not (skipped_by_name(path) or role(path) == "docs" or path.endswith(_DATA))


def best_holder(version: Version, name: str, paths: Sequence[str]) -> str | None:
    """Of some files, the one that declares a name or else has it, preferring source code to tests."""

    def rank(path: str) -> tuple[bool, bool]:
        return role(path) == "test", language_of(path) is None

    word = bare(name)
    for _, group in groupby(sorted(sorted(paths), key=rank), rank):
        first = None
        for source in filter(None, map(version.source, group)):
            if word.isidentifier() and source.declares(word) and has(source, name):
                return source.path
            first = first or (source.path if has(source, name) else None)
        if first:
            return first
    return None


def bare(name: str) -> str:
    """The part that the text has: a function without its parameters, or a value without its key."""
    return name.partition("(")[0].rpartition("=")[2]


def has(source: Source, name: str) -> bool:
    """Whether a file has a name outside its comments, whatever its parameters."""
    if usages.is_usages(name):
        return not usages.is_rewritten(name, usages.missing(source, usages.listed(name)))
    word, key = bare(name), name.partition("(")[0].rpartition("=")[0]
    if _is_value(word):
        return any(not key or key in keys for keys in _keys(source, word))
    return bool(word) and word in source.code and _whole(word).search(source.code) is not None


def with_parameters(source: Source, name: str) -> str:
    """A name as a record lists it: with its parameters, if the file defines one function of that name."""
    if not (source.language and name.isidentifier() and source.declares(name)):
        return name
    functions = [each for each in source.definitions if each.name == name and each.kind == "function"]
    parameters = functions[0].parameters if len(functions) == 1 else None
    return name if parameters is None else f"{name}({', '.join(parameters)})"


def redefined(source: Source, name: str) -> str | None:
    """A listed function or type as the file has it now, if its parameters or members have changed."""
    if members(name):
        found = [each for each in source.definitions if each.name == bare(name) and each.members]
        return _with_members(found[0]) if found and name not in map(_with_members, found) else None
    now = with_parameters(source, bare(name)) if "(" in name else name
    return now if "(" in now and now != name else None


def _is_value(name: str) -> bool:
    return _VALUE.fullmatch(name) is not None


@lru_cache(maxsize=8192)
def _whole(word: str) -> re.Pattern[str]:
    # A lookbehind at the start of a pattern would stop the search from skipping ahead to the word.
    before = rf"(?<![\w$]{re.escape(word)})" if re.match(r"[\w$]", word) else ""
    after = r"(?![\w$-])" if word.startswith("--") else r"(?![\w$])" if re.match(r"\w", word[-1]) else ""
    return re.compile(re.escape(word) + before + after)


def _keys(source: Source, value: str) -> Iterator[list[str]]:
    """For each place that has a value, the identifiers before it on its line."""
    digits = "_?".join(map(re.escape, value)) if value[0].isdigit() else f"(?i:{value})"
    for place in re.finditer(rf"{digits}(?![\d_]|\.\d)", source.code):
        start = place.start()
        if not re.match(r"[\w.]", source.code[start - 1 : start]):
            line = source.code[max(start - 200, 0) : start].rstrip().rpartition("\n")[2]
            yield _IDENTIFIER.findall(line)


def _with_keys(source: Source, value: str, words: Collection[str], is_listed: bool) -> list[str]:
    """A value with the keys that the text mentions, such as `MAX_RETRIES=3` for "retries 3 times".

    Without such a key, a single digit or a boolean could be anything.
    """

    def is_mentioned(key: str) -> bool:
        return key in words or any(word.lower() in words for word in _WORD.findall(key))

    places = list(_keys(source, value))
    # The last but one identifier is the key when a type stands between them, as in `TTL: int = 30`.
    keys = {key for before in places for key in list(filter(is_mentioned, before[-2:]))[-1:]}
    if len(keys) == 1:
        return [f"{keys.pop()}={value}"]
    if not is_listed or len(value) < 2 or value.isalpha():
        return []
    return [f"{places[0][-1]}={value}" if len(places) == 1 and places[0] else value]
