"""The places where a file uses a text's words: the code that a memory describes.

A record lists them among its names as one entry, `~retries.4f1 upload.09c`. Each usage is a word with a
digest of the words around it, so that punctuation, line breaks, comments and imports don't count.
"""

import math
import re
import zlib
from collections.abc import Iterable, Sequence

from oakgit.code.source import Source, is_compound

_FEWEST, _MOST, _WIDTH = 8, 20, 4
_REWRITTEN = 0.5
"""The share of its usages that a file must lose. Ordinary edits take a few."""
_LISTED = re.compile(r"~\w+\.[0-9a-f]{3}(?: \w+\.[0-9a-f]{3})*")


def is_usages(name: str) -> bool:
    return _LISTED.fullmatch(name) is not None


def find(sources: Iterable[Source], text: str) -> dict[str, str]:
    """The entry for the one file that matches a text best, by its path, if it has enough usages."""
    wanted = set(re.findall(r"(?<!\w)[A-Za-z_]\w{3,}", text))
    found = {source.path: _weighted(source, wanted) for source in sources}
    best = sorted(found, key=lambda path: -sum(found[path].values()))[:1]
    return {path: "~" + " ".join(found[path]) for path in best if len(found[path]) >= _FEWEST}


def _weighted(source: Source, wanted: set[str]) -> dict[str, float]:
    """For each word, its usage beside the most of the others. Words that are rare in the file weigh more."""
    positions = {word: source.word_positions[word] for word in wanted if word in source.word_positions}
    rarity = {word: math.log(len(source.words) / _WIDTH / len(each)) for word, each in positions.items()}
    weights = {
        position: math.fsum(rarity.get(word, 0) for word in set(_around(source, position)))
        for each in positions.values()
        for position in each
    }
    chosen: dict[str, int] = {}
    for position in sorted(weights, key=lambda each: (-weights[each], each)):
        # Usages don't overlap, or one edit would take several.
        if len(chosen) < _MOST and all(abs(position - other) >= _WIDTH for other in chosen.values()):
            chosen.setdefault(source.words[position], position)
    return {_usage(source, position): weights[position] for position in chosen.values()}


def listed(name: str) -> list[str]:
    return name[1:].split()


def words(usages: Iterable[str]) -> list[str]:
    """Identifiers come first, then longer words, since those say the most."""
    found = dict.fromkeys(each.partition(".")[0] for each in usages)
    return sorted(found, key=lambda word: (not is_compound(word), -len(word)))


def missing(source: Source | None, usages: Sequence[str]) -> list[str]:
    """Those of some usages that a file doesn't have."""
    if source is None:
        return list(usages)
    places = (each for word in words(usages) for each in source.word_positions.get(word, ()))
    present = {_usage(source, position) for position in places}
    return [each for each in usages if each not in present]


def is_rewritten(name: str, lost: Sequence[str]) -> bool:
    return len(lost) >= _REWRITTEN * len(listed(name))


def _around(source: Source, position: int) -> list[str]:
    return source.words[max(position - 1, 0) : position + _WIDTH - 1]


def _usage(source: Source, position: int) -> str:
    digest = zlib.crc32(" ".join(_around(source, position)).encode())
    return f"{source.words[position]}.{digest & 0xFFF:03x}"
