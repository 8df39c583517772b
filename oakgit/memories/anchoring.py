"""Tying a memory to code: the anchors that are given, those that its text names, and their fingerprints."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from oakgit.code import names
from oakgit.code.checkout import KNOWLEDGE, LARGEST_SEARCHED, Checkout
from oakgit.code.definitions import dotted
from oakgit.code.fingerprints import by_symbol, fingerprint
from oakgit.code.languages import language_of
from oakgit.code.selection import holds_secrets, skipped_by_name
from oakgit.code.source import is_compound
from oakgit.evidence.drift import CHOSEN, INFERRED, full_text
from oakgit.git import worktree
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.store.path_arguments import target
from oakgit.store.store import Store

MOST_NAMED = 8
"""A text that names more than this, such as a stack trace, is anchored to the first of them."""
_MOST_LOOKED_UP = 24
_MOST_DECLARING = 6

_URL = re.compile(r"\b\w{2,10}://\S+")
_PATH = re.compile(r"(?<![\w./@-])[\w./@\[\]+-]{0,300}\w(?:#[\w.]*\w|::[\w:]*\w|:\d+(?:-\d+)?)?")
_FILE_NAME = re.compile(r"/\w|\w\w\.[a-z]\w{0,7}$|^(?:Make|Docker|Gem|Rake)file$")
_NAME = re.compile(
    r"(?<![\w./$-])(`?)((?!\d)[\w$]++(?:(?:\.|::|#)(?!\d)[\w$]++)*+)(?!/|-\w)([`(]?)", re.ASCII
)


def anchor(store: Store, given: Sequence[str], text: str) -> tuple[tuple[str, ...], dict[str, str]]:
    """A new memory's `files` and `fingerprints`: those given, then what the text names unambiguously."""
    checkout = Checkout(store.repo)
    anchors = [target(store, each) for each in given if each.strip()]
    for each in anchors:
        if problem := missing(checkout, each):
            store.note(f"{problem} The anchor is kept as it is.")
    folder = os.path.relpath(store.folder, store.repo.root)
    every = [*anchors, *named_anchors(checkout, [(anchors, text)], folder)[0]]
    return tuple(dict.fromkeys(map(str, every))), fingerprints(checkout, every, anchors)


def named_anchors(
    checkout: Checkout, memories: Sequence[tuple[list[Anchor], str]], folder: str = "."
) -> list[list[Anchor]]:
    """For each memory's anchors and text, the further anchors that the text names unambiguously.

    A symbol must have one definition in the files at hand, or else one in the whole repository, which is
    searched once for all of the memories. A path is looked for in `folder` first.
    """
    near, further = [], set()
    for given, written in memories:
        text = _URL.sub(" ", written)
        paths, symbols = list(_named_paths(checkout, text, folder)), _named_symbols(text)
        found = {
            symbol: _defining(checkout, symbol, [each.path for each in (*given, *paths)])
            for symbol in symbols
        }
        found = {symbol: places for symbol, places in found.items() if places or symbols[symbol]}
        further |= {symbol for symbol, places in found.items() if not places}
        near.append((given, paths, found))
    anywhere = {
        symbol: _defining(checkout, symbol, paths) if len(paths) <= _MOST_DECLARING else []
        for symbol, paths in _declaring(checkout, sorted(further)).items()
    }
    results = []
    for given, paths, found in near:
        defined = [places[0] for symbol in found if len(places := found[symbol] or anywhere[symbol]) == 1]
        exact = {each.path for each in (*given, *defined)}
        named = [*(each for each in paths if each.symbol or each.lines or each.path not in exact), *defined]
        results.append([each for each in dict.fromkeys(named) if not _repeats(each, given)][:MOST_NAMED])
    return results


def fingerprints(checkout: Checkout, anchors: Iterable[Anchor], chosen: Collection[Anchor]) -> dict[str, str]:
    found = {}
    for each in anchors:
        # A digest of a short secret can be guessed back.
        source = None if holds_secrets(each.path) else checkout.source(each.path)
        if source and (digest := fingerprint(source, each.symbol, each.lines)):
            mark = CHOSEN if each in chosen else INFERRED
            found[str(each)] = digest + (mark if each.symbol or each.lines else "")
    return found


def names_in_code(store: Store, record: Record) -> names.Names:
    """A memory's `names`: what its text names in the code as it is now."""
    checkout, text = Checkout(store.repo), full_text(record)
    if record.kind != "memory":
        return {}
    near = list(dict.fromkeys(Anchor.parse(each).path for each in record.files))
    is_naming = bool(names.candidates(text))
    everywhere = is_naming and len(checkout.indexed) <= LARGEST_SEARCHED
    found = names.find(checkout, text, near, everywhere=everywhere)
    # Without the key, the names would be looked up in a commit, which lacks the writer's uncommitted edits.
    return found or ({".": []} if is_naming else {})


def missing(checkout: Checkout, anchor: Anchor) -> str | None:
    """Why an anchor points at nothing, if it does."""
    source = checkout.source(anchor.path)
    if source is None:
        exists = os.path.lexists(f"{checkout.repo.root}/{anchor.path}") or anchor.is_glob
        return None if exists else f"There is no file {anchor.path}."
    if anchor.symbol and not source.find(anchor.symbol):
        return f"{anchor.path} defines no {anchor.symbol}."
    if anchor.lines and anchor.lines[0] > len(source.lines):
        return f"{anchor.path} ends at line {len(source.lines)}."
    return None


def _repeats(named: Anchor, given: list[Anchor]) -> bool:
    symbols = [dotted(each.symbol) for each in given if each.path == named.path and each.symbol]
    return named in given or any(f".{named.symbol}".endswith(f".{symbol}") for symbol in symbols)


def _named_paths(checkout: Checkout, text: str, folder: str) -> Iterator[Anchor]:
    """Whole paths, and file names or ends of paths that only one file has."""
    spelled = (
        word.replace("::", "#", 1).removeprefix(f"{checkout.repo.root}/") for word in _PATH.findall(text)
    )
    mentions = [each for each in map(Anchor.parse, dict.fromkeys(spelled)) if _FILE_NAME.search(each.path)]
    for mention in mentions[:_MOST_LOOKED_UP]:
        here = os.path.normpath(os.path.join(folder, mention.path)).replace(os.sep, "/")
        path = _only_file(checkout, here if here in checkout.indexed else mention.path)
        source = checkout.source(path) if path and not holds_secrets(path) else None
        if path and source:
            has_part = (mention.symbol or mention.lines) and fingerprint(
                source, mention.symbol, mention.lines
            )
            yield Anchor(path, mention.symbol, mention.lines) if has_part else Anchor(path)


def _only_file(checkout: Checkout, path: str) -> str | None:
    if path.startswith(KNOWLEDGE):
        return None
    if checkout.signature(path):
        return path if path in checkout.indexed or not worktree.ignored(checkout.repo, [path]) else None
    if "." not in path:  # and/or
        return None
    ending = f"/{path}"
    found = [each for each in checkout.indexed if each.endswith(ending) and not skipped_by_name(each)]
    return found[0] if len(found) == 1 else None


def _named_symbols(text: str) -> dict[str, bool]:
    """What may be symbols, each with whether it is distinctive enough to look for everywhere."""
    distinctive: dict[str, bool] = {}
    for before, name, after in _NAME.findall(text):
        symbol, quoted = re.sub(r"^(self|this|cls)\.", "", dotted(name)), bool(before and after)
        # `main` or `status` in backticks is as likely a branch or a key, unless it is in a file at hand.
        marked = is_compound(symbol) or after == "(" or (quoted and not symbol.islower())
        if (marked or quoted or "." in symbol) and not language_of(name) and len(symbol) > 3:
            distinctive[symbol] = distinctive.get(symbol, False) or marked or "." in symbol
    return dict(list(distinctive.items())[:_MOST_LOOKED_UP])


def _declaring(checkout: Checkout, symbols: list[str]) -> dict[str, list[str]]:
    """The source files that may define each symbol. In a large repository, only those named after it."""
    if not symbols:
        return {}
    parts = {symbol: symbol.split(".") for symbol in symbols}
    if len(checkout.indexed) <= LARGEST_SEARCHED:
        declaring = checkout.declaring({name for own in parts.values() for name in own[-2:]})
        # Of `Session.close`, the class is by far the rarer name.
        candidates = {symbol: declaring[own[-2:][0]] or declaring[own[-1]] for symbol, own in parts.items()}
    else:
        listing = "\n".join(checkout.indexed)
        candidates = {symbol: _named_after(listing, own) for symbol, own in parts.items()}
    return {
        symbol: [path for path in paths if language_of(path) and not skipped_by_name(path)]
        for symbol, paths in candidates.items()
    }


def _named_after(listing: str, parts: list[str]) -> list[str]:
    """`TokenStore` belongs in TokenStore.java, token_store.py or token-store.ts."""
    snakes = [re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower() for name in parts]
    stems = {*parts, *snakes, *(snake.replace("_", "-") for snake in snakes)}
    ends = [
        found.end() for stem in stems for found in re.finditer(rf"/{re.escape(stem)}\.\w+$", listing, re.M)
    ]
    return [listing[listing.rfind("\n", 0, end) + 1 : end] for end in ends]


def _defining(checkout: Checkout, symbol: str, paths: list[str]) -> list[Anchor]:
    found = []
    for source in filter(None, map(checkout.source, dict.fromkeys(paths))):
        # `auth.refresh` may be the function `refresh` in auth.py.
        module, _, rest = symbol.partition(".")
        spellings = [symbol, rest] if rest and f"/{module}." in f"/{source.path}" else [symbol]
        for name in spellings if source.language else ():
            groups = by_symbol(source.find(name, everywhere=True))
            # A constructor has the name of its class.
            own = [each for each in groups if each.rpartition(".")[0] not in groups]
            found += [Anchor(source.path, each) for each in own]
    return list(dict.fromkeys(found))
