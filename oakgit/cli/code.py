"""context, index and exclude."""

from typing import Annotated

from typer import Argument, Option

from oakgit import api
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import open_store
from oakgit.cli.options import NoWeight, Repo, Texts
from oakgit.cli.output import emit, safe, say, tally
from oakgit.prose import counted

app = Commands()


@app.add('oak context "make token refresh atomic" -f src/auth/refresh.py')
def context(
    task: Annotated[str, Argument(help="What you are about to do. With -f it may be left out.")] = "",
    files: Annotated[
        Texts, Option("--file", "-f", metavar="PATH", help="A file that you will touch, or PATH#SYMBOL.")
    ] = None,
    max_tokens: Annotated[int, Option("--max-tokens", "-m", help="The most to print.")] = 2000,
    no_weight: NoWeight = False,
    repo: Repo = None,
) -> None:
    """Gather what to know before a task: memories, code and tests."""
    found = api.context(
        open_store(), task, files=files or (), max_tokens=max_tokens, weight=not no_weight, repo=repo or None
    )
    say(safe(emit(found).markdown))


@app.add("oak index", "oak index --force")
def index(force: Annotated[bool, Option("--force", "-f", help="Build it anew.")] = False) -> None:
    """Build the code index now, and show what it holds."""
    status = emit(api.index_code(open_store(), force=force))
    say(f"The code index holds {counted(status.chunks, 'chunk')} of {counted(status.files, 'file')}.")
    for label, counts in (("Indexed", status.languages), ("Skipped", status.skipped)):
        if counts:
            say(f"{label}: {tally(counts)}")
    if status.strategy == "keyword":
        say("There is no embedding model, so it is searched by keyword only. `oak doctor` says why.")


@app.add("oak exclude --add 'fixtures/**' --add '*.snap'", "oak exclude")
def exclude(
    add: Annotated[
        Texts, Option("--add", "-a", metavar="GLOB", help="Leave out a path, folder or glob.")
    ] = None,
    remove: Annotated[Texts, Option("--remove", "-r", metavar="GLOB", help="Search it again.")] = None,
    reset: Annotated[bool, Option("--reset", help="Remove every pattern.")] = False,
    show: Annotated[bool, Option("--show", "-s", help="List the patterns, as it does anyway.")] = False,
) -> None:
    """List or change what code search leaves out."""
    found = emit(api.exclude(open_store(), add=add or (), remove=remove or (), reset=reset))
    say(*map(safe, found.results))
    if not found.results:
        say("Nothing is excluded beyond ignored, binary, generated, vendored and secret-bearing files.")
    if found.changed:
        say("Saved in .oak/config.yaml. Commit that file to share it.")
