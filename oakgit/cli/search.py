"""search."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from oakgit.cli.filters import filtered
from oakgit.cli.invocation import open_store
from oakgit.cli.options import At, Json, Limit, Offset, example
from oakgit.cli.output import emit, note, paint, paint_id, paint_status, safe
from oakgit.index.filters import Filter

if TYPE_CHECKING:
    from oakgit.search.hits import Hit, Results

app = typer.Typer()

_SCOPES = "knowledge, memory, plans, sessions, code, all, or a type of memory such as gotcha."
_RELEVANCE_COLOURS = {"high": "green", "medium": "yellow"}


@app.command(
    epilog=example(
        'oak search "why do users get logged out"',
        "oak search '\"connection reset by peer\"' -t gotcha --since 90d",
        'oak search "retry with backoff" -t code',
        'oak search "queue" --at v1.0',
    )
)
@filtered(without=("types",))
def search(
    words: Annotated[list[str], typer.Argument(metavar="QUERY", help='Words, an id or path, or a "phrase".')],
    where: Filter | None,
    scope: Annotated[str, typer.Option("--type", "-t", metavar="WHAT", help=_SCOPES)] = "knowledge",
    limit: Limit = 10,
    offset: Offset = 0,
    mode: Annotated[str, typer.Option(metavar="HOW", help="hybrid, keyword, semantic or rrf.")] = "hybrid",
    near: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="A file you are working on; its memories come first."),
    ] = None,
    relevant: Annotated[bool, typer.Option("--relevant", help="Leave out hits of low relevance.")] = False,
    no_weight: Annotated[
        bool, typer.Option("--no-weight", "-w", help="Rank tests and docs like source.")
    ] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show each signal's part in the score.")] = False,
    at: At = None,
    all_branches: Annotated[bool, typer.Option("--all-branches", help="Unmerged branches too.")] = False,
    repo: Annotated[str | None, typer.Option(metavar="NAME", help="A followed repository, or `all`.")] = None,
    as_json: Json = False,
) -> None:
    """Find memories, plans, sessions or code, by their words and their meaning."""
    from oakgit.search.find import search

    operation: Callable[..., Results] = search
    if repo or all_branches:
        from oakgit.team.elsewhere import search_elsewhere

        operation = partial(search_elsewhere, repo=repo, all_branches=all_branches)
    query = " ".join(words)
    found = operation(
        open_store(),
        query,
        scope=scope,
        where=where,
        limit=limit,
        offset=offset,
        mode=mode,
        files=near or (),
        explain=explain,
        relevant=relevant,
        weight=not no_weight,
        at=at,
    )
    emit(found, as_json, partial(result_lines, query))
    if as_json or offset:
        return
    if not found.results:
        advice = ["Nothing matches."]
        if query.count('"') > 1:
            advice.append("Words in quotation marks must be there exactly.")
        if scope != "code" and (where is None or where.statuses):
            advice.append("--include-resolved searches closed records too.")
        note(" ".join(advice))
    elif all(hit.relevance == "low" for hit in found.results):
        note("Nothing matches well; these are the nearest.")


def result_lines(query: str, found: "Results") -> Iterator[str]:
    from oakgit.search.hits import word_pattern

    marked = re.compile(rf"(?:{word_pattern(query).pattern})[a-z]*", re.IGNORECASE)
    for place, hit in enumerate(found.results):
        if place:
            yield ""
        yield from _hit_lines(hit, marked)


def _hit_lines(hit: "Hit", marked: re.Pattern[str]) -> Iterator[str]:
    title = "" if hit.title == hit.path else hit.title + (f" › {hit.section}" if hit.section else "")
    facts = [paint(hit.relevance, _RELEVANCE_COLOURS.get(hit.relevance), dim=hit.relevance == "low")]
    facts += [] if hit.kind == "code" else [paint(hit.type, dim=True)]
    facts += [paint_status(hit.status)] if hit.status != "active" else []
    facts += [paint(f"code {hit.drift}", "red")] if hit.drift else []
    facts += [paint(f"in {hit.repo}", "magenta")] if hit.repo else []
    facts += [paint(f"on {hit.branch}", "magenta")] if hit.branch else []
    yield f"{paint_id(hit.id)}  {paint(title, bold=True)}{'  ' * bool(title)}({', '.join(facts)})"
    for line in hit.snippet.splitlines() if hit.snippet.rstrip(".") != hit.title.rstrip(".") else ():
        yield "  " + marked.sub(lambda word: paint(word[0], bold=True), safe(line))
    places = [hit.path] if hit.kind == "source" else hit.files[:3]
    if details := [*places, *(f"#{tag}" for tag in hit.tags)]:
        yield paint(f"  {'  '.join(details)}", dim=True)
    if hit.signals:
        shares = " + ".join(f"{name} {value:.3f}" for name, value in hit.signals.items() if value)
        yield paint(f"  score {hit.score:.3f} = {shares}; relevance {hit.similarity:.2f}", dim=True)
