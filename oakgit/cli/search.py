"""The options of `oak search`."""

from typing import Annotated

import typer

from oakgit.api import Filter
from oakgit.cli import searching
from oakgit.cli.filters import filtered
from oakgit.cli.options import At, Limit, NoWeight, Offset, Repo, example

app = typer.Typer()

_SCOPES = "knowledge, memory, plans, sessions, code, all, or a type of memory such as gotcha."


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
    no_weight: NoWeight = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show each signal's part in the score.")] = False,
    at: At = None,
    all_branches: Annotated[
        bool, typer.Option("--all-branches", help="Remote-tracking branches too.")
    ] = False,
    repo: Repo = None,
) -> None:
    """Find memories, plans, sessions or code, by their words and their meaning."""
    searching.answer(
        words,
        repo=repo,
        all_branches=all_branches,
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
