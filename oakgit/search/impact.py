"""What a change to some files may touch: definitions, users, tests, and files that change with them."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from oakgit.code.checkout import Checkout
from oakgit.code.definitions import Definition
from oakgit.code.languages import language_of
from oakgit.code.selection import holds_secrets, role, skipped_by_name
from oakgit.code.source import Source, declares, is_compound
from oakgit.evidence.history import CodeHistory
from oakgit.git.worktree import Line
from oakgit.index.exclusions import is_excluded
from oakgit.records.anchors import Anchor
from oakgit.search.coverage import terms
from oakgit.store.store import Store

RELATIONS = ("defines", "uses", "tests", "changes_with", "matches")
_MOST_FILES = 20
_MOST_TRACED = 8
"""Finding a file's users and what changes with it reads the whole repository and its history."""
_MOST_NAMES = 24
_MOST_EACH = 12
_MODULE_FILES = ("__init__", "index", "mod", "lib", "main")
_TEST_AFFIXES = re.compile(r"^test_?|[._-]?(tests?|spec)$", re.IGNORECASE)
_COMMENT = re.compile(r"\s*(#(?!include)|//|/?\*)")


@dataclass(frozen=True)
class Code:
    path: str
    relation: str
    """One of RELATIONS."""
    symbol: str | None = None
    lines: tuple[int, int] | None = None
    detail: str = ""
    """A definition's summary, the names that a file uses, how often it changes too, or a preview."""


def impact(store: Store, checkout: Checkout, task: str, targets: Sequence[Anchor]) -> list[Code]:
    """The code around some files, the most relevant of each relation first."""
    words = terms(task)
    found = []
    for place, (target, source) in enumerate(islice(_sources(store, checkout, targets), _MOST_FILES)):
        definitions = _ranked_definitions(source.masked(), target, words)
        found += [
            Code(source.path, "defines", each.symbol, (each.start, each.end), each.summary)
            for each in definitions[:_MOST_EACH]
        ] or [Code(source.path, "defines")]
        if place < _MOST_TRACED:
            others = [*_users(checkout, source, definitions), *_changed_together(checkout, source.path)]
            outside = (each for each in others if not any(own.matches(each.path) for own in targets))
            found += [each for each in outside if _is_shown(store, each.path)]
    unique = {(each.path, each.relation, each.symbol): each for each in found}
    return list(unique.values())


def _sources(store: Store, checkout: Checkout, targets: Sequence[Anchor]) -> Iterator[tuple[Anchor, Source]]:
    """The files that are named, and the source files in each folder or glob."""
    for target in targets:
        paths = [target.path]
        if not checkout.signature(target.path):
            paths = [path for path in checkout.paths if language_of(path) and target.matches(path)]
            paths = [path for path in paths if _is_shown(store, path)]
            if not paths and not checkout.first(target.path, target.matches):
                store.note(f"There is no file {target.path} yet.")
        sources = (checkout.source(path) for path in paths if not holds_secrets(path))
        yield from ((target, source) for source in sources if source)


def _is_shown(store: Store, path: str) -> bool:
    return not skipped_by_name(path) and not is_excluded(path, store.settings.exclude)


def _ranked_definitions(source: Source, target: Anchor, words: set[str]) -> list[Definition]:
    """A file's definitions: those that the task names, then the public ones from the outside in."""
    definitions = source.find(target.symbol) if target.symbol else source.definitions
    if target.lines:
        first, last = target.lines
        definitions = [each for each in definitions if each.start <= last and first <= each.end]

    def order(each: Definition) -> tuple[int, bool, bool, bool, int]:
        named, private = len(words & terms(each.name)), each.name.startswith("_")
        return -named, private, each.kind == "variable", each.is_signature, each.symbol.count(".")

    # One of each name: overloads and overrides would fill the list.
    by_name: dict[str, Definition] = {}
    for each in sorted(definitions, key=order):
        by_name.setdefault(each.name, each)
    return list(by_name.values())


def _users(checkout: Checkout, source: Source, definitions: list[Definition]) -> Iterator[Code]:
    """The files that use a file's names. A plain name such as `run` counts only beside the module's own."""
    folder, stem = posixpath.dirname(source.path), _stem(source.path)
    is_package = stem in _MODULE_FILES or source.path.endswith(".go")
    module = (posixpath.basename(folder) if is_package else "") or stem
    names, distinctive = _public_names(source, definitions)
    mentions = _mentions(checkout, [*names, module]) if source.language else {}
    own_tests = {path for path in checkout.paths if stem.lower() in path.lower() and _tests(path, stem)}
    ranked = []
    for path in {*mentions, *own_tests} - {source.path}:
        lines = mentions.get(path, {})
        near = module in lines or (path.endswith(".go") and posixpath.dirname(path) == folder)
        used = [name for name in names if name in lines and (near or name in distinctive)]
        if used or path in own_tests:
            ranked.append((path not in own_tests, not near, -len(used), path, used))
    counts: Counter[str] = Counter()
    for *_, path, used in sorted(ranked):
        relation = "tests" if role(path) == "test" else "uses"
        if counts[relation] == _MOST_EACH:
            continue
        used = [name for name in used if not _defines_its_own(checkout, name, mentions[path][name])]
        if used or path in own_tests:
            counts[relation] += 1
            number = mentions[path][used[0]].number if used else None
            yield Code(path, relation, None, (number, number) if number else None, ", ".join(used[:4]))


def _public_names(source: Source, definitions: list[Definition]) -> tuple[list[str], set[str]]:
    """The names to look for, and those of them that can only mean this file."""
    outermost = min((each.symbol.count(".") for each in source.definitions), default=0)
    public = [each for each in definitions if not each.name.startswith("__")]
    top = [each.name for each in public if each.symbol.count(".") == outermost]
    compound = [each.name for each in public if each.kind != "variable" and is_compound(each.name)]
    names = list(dict.fromkeys([*compound[:2], *top, *compound]))[:_MOST_NAMES]
    return names, set(filter(is_compound, top))


def _mentions(checkout: Checkout, names: list[str]) -> dict[str, dict[str, Line]]:
    """By source file and name, the first line of code that holds it."""
    pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b")
    mentions: dict[str, dict[str, Line]] = defaultdict(dict)
    for line in checkout.grep(names):
        if language_of(line.path) and not _COMMENT.match(line.text):
            for name in pattern.findall(line.text):
                mentions[line.path].setdefault(name, line)
    return mentions


def _defines_its_own(checkout: Checkout, name: str, first: Line) -> bool:
    """Whether a file's first mention of a name defines another thing of that name."""
    source = checkout.source(first.path) if declares(name, first.text) else None
    return source is not None and any(each.symbol == name for each in source.definitions)


def _tests(path: str, stem: str) -> bool:
    """Whether a file is a test that is named after a module."""
    subject = _TEST_AFFIXES.sub("", _stem(path)).lower()
    return role(path) == "test" and subject == stem.lower() and subject not in _MODULE_FILES


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _changed_together(checkout: Checkout, path: str) -> Iterator[Code]:
    commits, together = CodeHistory(checkout).changed_together(path)
    for other, count in together.most_common(_MOST_EACH // 2):
        if count >= max(2, commits / 5) and checkout.signature(other):
            yield Code(other, "changes_with", detail=f"{count} of {commits} commits")
