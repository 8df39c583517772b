"""The identifiers and files that a text names."""

import os
import re
from collections.abc import Iterator

from oakgit.context import touches
from oakgit.context.touches import Touch
from oakgit.records.anchors import Anchor
from oakgit.store.store import Store

_MOST_PLACES = 6
_MOST_READ = 300  # anchored files, in search of a symbol's definition
_FEW_SYMBOLS = 3
_FILE = re.compile(
    r"(?<![\w./@-])(?:\./)?([\w@./\[\]-]*\w\.[A-Za-z]\w{0,7})(#[\w.]*\w|:\d+(?:-\d+)?)?(?![\w/(])"
)


def identifiers(text: str) -> list[str]:
    """The words that can't be prose, such as `refresh_token`, `_parse` and `TokenStore`."""
    words = (word for word in dict.fromkeys(re.findall(r"\w{4,}", text)) if not word[0].isdigit())
    return [word for word in words if "_" in word or word[1:] not in (word[1:].lower(), word[1:].upper())]


def file_names(text: str) -> list[str]:
    """The paths and file names, whether or not there are such files."""
    return list(
        dict.fromkeys(found[1] for word in text.split() if "." in word for found in _FILE.finditer(word))
    )


def places(store: Store, task: str, *, strict: bool) -> list[Touch]:
    """The files and symbols that a task names, of those that memories may be anchored to.

    A task from another project may name a README.md or a src/index.ts too. So with `strict`, files count
    only by their whole path, and only if most of the paths in the task are files here.
    """
    mentions = [Anchor.parse("".join(found)) for word in task.split() for found in _FILE.findall(word)]
    marked = [called or quoted for called, quoted in re.findall(r"(\w+)\(|`(?:\w+\.)*(\w+)`", task)]
    symbols = list(dict.fromkeys([*identifiers(task), *(() if strict else marked)]))
    if not (mentions or symbols):
        return []
    root, anchors = store.repo.root, store.catalog().anchors()
    paths = list(dict.fromkeys(path for path, _ in anchors))
    if strict:
        mentions = [each for each in mentions if "/" in each.path]
        here = [each for each in mentions if os.path.isfile(os.path.join(root, each.path))]
        if 2 * len(here) <= len(mentions) + 1:
            return []
    found = [*_files(root, mentions, paths), *_symbols(root, symbols, anchors, paths)]
    unique = list(dict.fromkeys(found))[:_MOST_PLACES]
    return [Touch(each.path, changed=False, lines=each.lines, symbol=each.symbol) for each in unique]


def _files(root: str, mentions: list[Anchor], anchored: list[str]) -> Iterator[Anchor]:
    """Each file that is named by its path, or by an end of it that only one anchored file has."""
    for each in mentions:
        path = each.path.removeprefix(f"{root}/")
        if os.path.isabs(path) or ".." in path.split("/"):
            continue
        exists = os.path.isfile(os.path.join(root, path))
        matching = [path] if exists else [known for known in anchored if f"/{known}".endswith(f"/{path}")]
        if len(matching) == 1:
            yield Anchor(matching[0], each.symbol, each.lines)


def _symbols(
    root: str, symbols: list[str], anchors: list[tuple[str, str]], paths: list[str]
) -> Iterator[Anchor]:
    """Each symbol that a memory is anchored to or, if they are few, that one anchored file defines."""
    wanted, unknown = set(symbols), dict.fromkeys(symbols)
    for path, anchor in anchors:
        symbol = anchor[len(path) + 1 :] if anchor.startswith(f"{path}#") else ""
        if (name := symbol.rpartition(".")[2]) in wanted:
            unknown.pop(name, None)
            yield Anchor(path, symbol)
    if not unknown or len(symbols) > _FEW_SYMBOLS or len(paths) > _MOST_READ:
        return
    texts = {path: touches.read(root, path) for path in paths}
    for name in unknown:
        if holding := {path: data for path, data in texts.items() if name.encode() in data}:
            from oakgit.code.source import Source

            defining = [path for path, data in holding.items() if Source(path, data).find(name)]
            if len(defining) == 1:
                yield Anchor(defining[0], name)
