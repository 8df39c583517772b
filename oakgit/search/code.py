"""Code search: definitions and windows of lines, with source above tests, docs and configuration."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from oakgit.code.checkout import Checkout
from oakgit.code.chunks import Chunk
from oakgit.code.definitions import dotted
from oakgit.code.selection import role
from oakgit.code.source import is_compound
from oakgit.index.code import CodeFiles
from oakgit.records.anchors import Anchor
from oakgit.search.hits import Hit, Results, hit
from oakgit.search.ranking import CODE, Ranked, rank
from oakgit.store.path_arguments import require_checkout
from oakgit.store.store import Store

ROLE_WEIGHTS = {"source": 1.0, "test": 0.8, "docs": 0.75, "config": 0.7, "i18n": 0.3}
PREVIEW_LINES = 6
_PREVIEW_WIDTH = 160
_SYMBOL = re.compile(r"[\w$.]+")
_SYMBOL_CANDIDATES = 30
# Names that are also words or identifiers, such as `go` and `shell`, stay in the query.
_LANGUAGE = re.compile(
    r"(?<!\S)(?:(?:in|with|using) )?"
    r"(?:python ?[23]?|javascript|typescript|golang|java|rust|ruby|c\+\+|c#)(?!\S)",
    re.IGNORECASE,
)


def search_code(
    store: Store,
    query: str,
    *,
    limit: int = 10,
    mode: str = "hybrid",
    weight: bool = True,
    files: Sequence[str] = (),
    wait: bool = True,
    checkout: Checkout | None = None,
) -> Results:
    """The best chunks of the working tree, or of those of its paths, folders and globs that `files` names."""
    require_checkout(store)
    found = CodeFiles(store, checkout)
    index = found.index(wait=wait)
    scopes = [Anchor.parse(text) for text in files]
    allowed = None
    if scopes:
        allowed = [number for number, path in found.paths.items() if any(one.matches(path) for one in scopes)]

    def by_role(numbers: list[int]) -> dict[int, float]:
        return {number: ROLE_WEIGHTS[role(found.paths[number])] for number in numbers}

    asked = _without_language(query)
    boost = by_role if weight else None
    symbol = dotted(query.strip())
    is_symbol = bool(_SYMBOL.fullmatch(symbol)) and ("." in symbol or is_compound(symbol))
    count = max(limit, _SYMBOL_CANDIDATES) if is_symbol else limit
    matches = rank(
        index, asked, allowed=allowed, limit=count, mode=mode, parts=True, boost=boost, weights=CODE
    )
    chunks = {number: found.chunks(number) for number in {match.number for match in matches}}
    hits = []
    for match in matches:
        # A file may have been cut short since the index was checked.
        for chunk in chunks[match.number][match.part : match.part + 1]:
            each = _hit(match, found.paths[match.number], chunk, asked)
            if is_symbol and chunk.kind != "lines" and f".{chunk.symbol}".endswith(f".{symbol}"):
                each = _ranked_first(each, matches[0].score)
            hits.append(each)
    return Results(index.strategy, tuple(sorted(hits, key=lambda each: -each.score)[:limit]))


def _hit(match: Ranked, path: str, chunk: Chunk, query: str) -> Hit:
    lines = (chunk.start, chunk.end)
    return hit(
        match,
        id=str(Anchor(path, lines=lines)),
        path=path,
        title=chunk.symbol or path,
        type="code",
        kind="code",
        status="active",
        symbol=chunk.symbol or None,
        lines=lines,
        snippet=preview(chunk, query),
    )


def _ranked_first(definition: Hit, best: float) -> Hit:
    """The definition of the very symbol that was asked for comes before all that only use it."""
    signals = definition.signals | {"definition": best}
    return replace(
        definition, score=definition.score + best, relevance="high", similarity=1.0, signals=signals
    )


def _without_language(query: str) -> str:
    """Code seldom names its own language, so in "sort a list in python" the name only misleads."""
    shorter = _LANGUAGE.sub("", query)
    return shorter if len(shorter.split()) > 1 and '"' not in query else query


def preview(chunk: Chunk, query: str) -> str:
    """A few lines: a definition's head, and the place where most of the query's words stand."""
    lines = [line.rstrip() for line in chunk.text.split("\n") if line.strip()]
    words = set(re.findall(r"\w{3,}", query.lower()))
    name = chunk.symbol.rpartition(".")[2]
    declares = re.compile(rf"(?!\s*[#/*@]).*?{re.escape(name)}")
    head = next((at for at, line in enumerate(lines) if declares.match(line)), 0)
    counts = [sum(word in line.lower() for word in words) for line in lines]
    best = max(range(head, len(lines)), key=counts.__getitem__)
    if best < head + PREVIEW_LINES:
        shown = lines[head : head + PREVIEW_LINES]
    elif chunk.kind == "lines":
        shown = lines[best - 1 : best + PREVIEW_LINES - 1]
    else:
        indent = lines[best][: -len(lines[best].lstrip())]
        shown = [*lines[head : head + 2], f"{indent}…", *lines[best - 1 : best + 2]]
    return "\n".join(line[:_PREVIEW_WIDTH] for line in textwrap.dedent("\n".join(shown)).split("\n"))
