"""The things in the code that a text names: identifiers, flags, quoted values and numbers.

A record lists them by the file that had them, each in one of three spellings: `--force`,
`refresh(user, ttl)` for a function with its required parameters, and `ttl=30` for a value with its key.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Protocol

from oakgit.code.languages import language_of
from oakgit.code.selection import role, skipped_by_name
from oakgit.code.source import Source, is_compound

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
_IMPORT = re.compile(r"(?m)^\W*(?:import|from|use|mod|include|require\w*)\b.*")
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
            # In a document, the word before a number is no key.
            for value in filter(_is_value, wanted) if role(path) != "docs" else ():
                spelled[path] += _with_keys(source, value, words if path in near else names, value in names)
    return {path: names for path, names in spelled.items() if names}


def _modules(version: Version, source: Source, text: str) -> dict[str, bool]:
    """The plain words of a text that name a module which a file imports from its own folder."""
    # Not `source.imports()`, since parsing would slow every write and the first search.
    imported = set(re.findall(r"[\w-]+", " ".join(_IMPORT.findall(source.code))))
    folder, extension = posixpath.dirname(source.path), posixpath.splitext(source.path)[1]
    words = [word for word in _PLAIN.findall(text) if word in imported]
    return {word: False for word in words if version.source(posixpath.join(folder, word + extension))}


def mentions(text: str, name: str) -> bool:
    """Whether a text has a name that `find` could have taken from it."""
    return bare(name) in candidates(text) or name in _PLAIN.findall(text)


def is_code(path: str) -> bool:
    """Documents, logs and data go on mentioning a name long after the code has dropped it."""
    return not (skipped_by_name(path) or role(path) == "docs" or path.endswith(_DATA))


def best_holder(version: Version, name: str, paths: Sequence[str]) -> str | None:
    """Of some files, the one that declares a name or else has it, preferring source code to tests."""

    def rank(source: Source) -> tuple[bool, bool, bool, str]:
        declared = bare(name).isidentifier() and source.declares(bare(name))
        return role(source.path) == "test", source.language is None, not declared, source.path

    present = [source for source in map(version.source, paths) if source]
    return next((source.path for source in sorted(present, key=rank) if has(source, name)), None)


def bare(name: str) -> str:
    """The part that the text has: a function without its parameters, or a value without its key."""
    return name.partition("(")[0].rpartition("=")[2]


def has(source: Source, name: str) -> bool:
    """Whether a file has a name outside its comments, whatever its parameters."""
    word, key = bare(name), name.partition("(")[0].rpartition("=")[0]
    if _is_value(word):
        return any(not key or key in keys for keys in _keys(source, word))
    return bool(word) and word in source.code and re.search(_whole(word), source.code) is not None


def with_parameters(source: Source, name: str) -> str:
    """A name as a record lists it: with its parameters, if the file defines one function of that name."""
    if not (source.language and name.isidentifier() and source.declares(name)):
        return name
    functions = [each for each in source.definitions if each.name == name and each.kind == "function"]
    parameters = functions[0].parameters if len(functions) == 1 else None
    return name if parameters is None else f"{name}({', '.join(parameters)})"


def new_parameters(source: Source, name: str) -> str | None:
    """A listed function as the file has it now, if its parameters have changed."""
    now = with_parameters(source, bare(name)) if "(" in name else name
    return now if "(" in now and now != name else None


def _is_value(name: str) -> bool:
    return _VALUE.fullmatch(name) is not None


def _whole(word: str) -> str:
    # A lookbehind at the start of a pattern would stop the search from skipping ahead to the word.
    before = rf"(?<![\w$]{re.escape(word)})" if re.match(r"[\w$]", word) else ""
    after = r"(?![\w$-])" if word.startswith("--") else r"(?![\w$])" if re.match(r"\w", word[-1]) else ""
    return re.escape(word) + before + after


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
