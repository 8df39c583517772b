"""ui."""

from typing import Annotated

import typer

from oakgit import api
from oakgit.cli.invocation import invocation
from oakgit.cli.options import example
from oakgit.cli.output import emit, hint, paint, progress

app = typer.Typer()


@app.command(epilog=example("oak ui", "oak ui --port 8080 --no-open"))
def ui(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 7625 if it is free; 0 takes any.")
    ] = None,
    browse: Annotated[bool, typer.Option("--open/--no-open", help="Open the page in a browser.")] = True,
) -> None:
    """Browse and manage sessions, plans and memories in a browser."""
    from oakgit.web.routing import note
    from oakgit.web.server import serve

    store = api.Store(invocation.get().root, note=note, progress=progress, caller=api.Caller.PERSON)

    def announce(url: str) -> None:
        emit({"url": url}, lambda _: [paint(url, "cyan")])
        hint(f"Serving {api.root_folder(store)}. Keep the link to yourself; Ctrl-C stops.")

    serve(store, port, announce, browse=browse)
