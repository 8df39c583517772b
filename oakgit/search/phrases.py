"""Quoted phrases, which a passage must hold exactly."""

import re

import numpy as np

from oakgit.index import keywords
from oakgit.index.analysis import analyse, fold_accents, stems
from oakgit.index.engine import SearchIndex
from oakgit.index.words import Array
from oakgit.search.query import Query

_QUOTED = re.compile(r'(?<![\w=(\[{])["“]([^"“”]+)["”](?![\w)\]}])')


def quoted(text: str) -> list[str]:
    """What stands in quotation marks, leaving out the strings of pasted code such as `get("name")`."""
    return [phrase for phrase in _QUOTED.findall(text) if phrase.strip()]


def narrow(index: SearchIndex, query: Query, phrases: list[str], mask: Array, count: int) -> Array:
    """Narrow the mask to the best `count` rows that hold every phrase, but for case, accents and spacing."""
    passages = index.passages
    words = []
    for chunk in " ".join(phrases).split():
        # An identifier's parts depend on its letter case, and a file's name on what stands around it.
        found = [(word, is_whole) for word, is_whole in analyse(chunk) if "." not in word]
        words += [word for word, is_whole in found if is_whole] or [word for word, _ in found]
    rows = keywords.rows_with(passages, stems(words)) if words else np.flatnonzero(mask)
    rows = rows[mask[rows]]
    rows = keywords.top(passages, rows, 1 + keywords.scores(passages, query.terms, rows), len(rows) or 1)
    patterns = [_pattern(phrase) for phrase in phrases]
    kept = np.zeros_like(mask)
    for start in range(0, len(rows), 200):
        block = rows[start : start + 200]
        texts: dict[int, list[str]] = {}
        for one in index.corpus.read(sorted(set(passages.rows["number"][block].tolist()))):
            texts.setdefault(one.number, []).append(fold_accents(f"{one.title}\n{one.body}\n{one.extra}"))
        for row, (number, part) in zip(block, passages.rows[["number", "part"]][block].tolist(), strict=True):
            text = "".join(texts.get(number, [])[part : part + 1])
            kept[row] = all(pattern.search(text) for pattern in patterns)
        if np.count_nonzero(kept) >= count:
            break
    return kept


def _pattern(phrase: str) -> re.Pattern[str]:
    words = fold_accents(phrase).split()
    before, after = (edge.isascii() and edge.isalnum() for edge in (words[0][0], words[-1][-1]))
    body = r"\s+".join(map(re.escape, words))
    return re.compile("(?<![a-z0-9])" * before + body + "(?![a-z0-9])" * after, re.IGNORECASE)
