"""context, index and exclude."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from oakgit import api
from oakgit.cli.invocation import open_store
from oakgit.cli.options import NoWeight, Repo, example
from oakgit.cli.output import emit, safe
from oakgit.prose import counted

if TYPE_CHECKING:
    from oakgit.api import CodeIndexStatus, Exclusions

app = typer.Typer()


@app.command(epilog=example('oak context "make token refresh atomic" -f src/auth/refresh.py'))
def context(
    task: Annotated[str, typer.Argument(help="What you are about to do. With -f it may be left out.")] = "",
    files: Annotated[
        list[str] | None,
        typer.Option("--file", "-f", metavar="PATH", help="A file that you will touch, or PATH#SYMBOL."),
    ] = None,
    max_tokens: Annotated[int, typer.Option("--max-tokens", "-m", help="The most to print.")] = 2000,
    no_weight: NoWeight = False,
    repo: Repo = None,
) -> None:
    """Gather what to know before a task: memories, code and tests."""
    store = open_store()
    if repo:
        found = api.context_elsewhere(store, task, repo=repo, files=files or (), max_tokens=max_tokens)
    else:
        found = api.context(store, task, files=files or (), max_tokens=max_tokens, weight=not no_weight)
    emit(found, lambda found: [safe(found.markdown)])


@app.command(epilog=example("oak index", "oak index --force"))
def index(force: Annotated[bool, typer.Option("--force", "-f", help="Build it anew.")] = False) -> None:
    """Build the code index now, and show what it holds."""
    emit(api.index_code(open_store(), force=force), _index_lines)


def _index_lines(status: "CodeIndexStatus") -> Iterator[str]:
    yield f"The code index holds {counted(status.chunks, 'chunk')} of {counted(status.files, 'file')}."
    for label, counts in (("Indexed", status.languages), ("Skipped", status.skipped)):
        if counts:
            yield f"{label}: " + ", ".join(f"{count:,} {name}" for name, count in counts.items())
    if status.strategy == "keyword":
        yield "There is no embedding model, so it is searched by keyword only. `oak doctor` says why."


@app.command(epilog=example("oak exclude --add 'fixtures/**' --add '*.snap'", "oak exclude"))
def exclude(
    add: Annotated[
        list[str] | None,
        typer.Option("--add", "-a", metavar="GLOB", help="Leave out a path, folder or glob."),
    ] = None,
    remove: Annotated[
        list[str] | None, typer.Option("--remove", "-r", metavar="GLOB", help="Search it again.")
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Remove every pattern.")] = False,
    show: Annotated[bool, typer.Option("--show", "-s", help="List the patterns, as it does anyway.")] = False,
) -> None:
    """List or change what code search leaves out."""
    found = api.exclude(open_store(), add=add or (), remove=remove or (), reset=reset)
    emit(found, _exclusion_lines)


def _exclusion_lines(found: "Exclusions") -> Iterator[str]:
    yield from map(safe, found.results)
    if not found.results:
        yield "Nothing is excluded beyond ignored, binary, generated, vendored and secret-bearing files."
    if found.changed:
        yield "Saved in .oak/config.yaml. Commit that file to share it."
