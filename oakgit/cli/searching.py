"""Answering `oak search`. Typer is a fifth of its time, so a plain command line gets here without it."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from oakgit import api
from oakgit.api import Hit, Results
from oakgit.cli.invocation import open_store
from oakgit.cli.output import emit, hint, paint, paint_id, paint_status, safe, wants_json
from oakgit.prose import after_title

_FILTERS = {"--tag": "tags"} | {f"--{name}": name for name in ("status", "author", "since", "before")}
_RELEVANCE_COLOURS = {"high": "green", "medium": "yellow"}


def plain_options(arguments: list[str]) -> dict[str, Any] | None:
    """The arguments of `answer` for words and the commonest options. Anything else is left to typer."""
    words: list[str] = []
    options: dict[str, Any] = {"words": words}
    filters: dict[str, Any] = {}
    while arguments:
        match arguments:
            case ["--json", *arguments]:
                wants_json.set(True)
            case ["--relevant" | "--explain" as flag, *arguments]:
                options[flag[2:]] = True
            case ["--include-resolved", *arguments]:
                filters["include_resolved"] = True
            case ["-t" | "--type", scope, *arguments]:
                options["scope"] = scope
            case ["-n" | "--limit", count, *arguments] if count.isdecimal() and len(count) < 10:
                options["limit"] = int(count)
            case [name, value, *arguments] if (
                name in _FILTERS and _FILTERS[name] not in filters and api.words(value)
            ):
                filters[_FILTERS[name]] = value
            case [word, *arguments] if not word.startswith("-"):
                words.append(word)
            case _:
                return None
    return options | {"where": api.Filter.of(**filters) if filters else None} if words else None


def answer(words: list[str], **options: Any) -> None:
    query = " ".join(words)
    found = api.search(open_store(), query, **options)
    emit(found, partial(_result_lines, query))
    if options.get("offset"):
        return
    if not found.results:
        advice = ["Nothing matches."]
        if query.count('"') > 1:
            advice.append("Words in quotation marks must be there exactly.")
        where = options.get("where")
        if options.get("scope") != "code" and (where is None or where.statuses):
            advice.append("--include-resolved searches closed records too.")
        hint(" ".join(advice))
    elif all(hit.relevance == "low" for hit in found.results):
        hint("Nothing matches well; these are the nearest.")


def _result_lines(query: str, found: Results) -> Iterator[str]:
    marked = re.compile(rf"(?:{api.word_pattern(query).pattern})[a-z]*", re.IGNORECASE)
    for place, hit in enumerate(found.results):
        if place:
            yield ""
        yield from _hit_lines(hit, marked)


def _hit_lines(hit: Hit, marked: re.Pattern[str]) -> Iterator[str]:
    title = "" if hit.title == hit.path else hit.title + (f" › {hit.section}" if hit.section else "")
    facts = [paint(hit.relevance, _RELEVANCE_COLOURS.get(hit.relevance), dim=hit.relevance == "low")]
    facts += [] if hit.kind == "code" else [paint(hit.type, dim=True)]
    facts += [paint_status(hit.status)] if hit.status != "active" else []
    facts += [paint(f"code {hit.drift}", "red")] if hit.drift else []
    facts += [paint(f"from {hit.origin}", "magenta")] if hit.origin else []
    facts += [paint(f"said {hit.repeats + 1} times", dim=True)] if hit.repeats else []
    facts += [paint(mark, "yellow") for mark in (hit.caveat, hit.pair) if mark]
    yield f"{paint_id(hit.id)}  {paint(title, bold=True)}{'  ' * bool(title)}({', '.join(facts)})"
    for line in (hit.snippet if hit.kind == "code" else after_title(hit.title, hit.snippet)).splitlines():
        yield "  " + marked.sub(lambda word: paint(word[0], bold=True), safe(line))
    places = [hit.path] if hit.kind == "source" else hit.files[:3]
    if details := [*places, *(f"#{tag}" for tag in hit.tags)]:
        yield paint(f"  {'  '.join(details)}", dim=True)
    if hit.signals:
        shares = " + ".join(f"{name} {value:.3f}" for name, value in hit.signals.items() if value)
        yield paint(f"  score {hit.score:.3f} = {shares}; relevance {hit.similarity:.2f}", dim=True)
