"""ui."""

from typing import Annotated

import typer

from oakgit.cli.invocation import open_store
from oakgit.cli.options import example
from oakgit.cli.output import emit, hint, paint

app = typer.Typer()


@app.command(epilog=example("oak ui", "oak ui --port 8080 --no-open"))
def ui(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 7625 if it is free; 0 takes any.")
    ] = None,
    browse: Annotated[bool, typer.Option("--open/--no-open", help="Open the page in a browser.")] = True,
) -> None:
    """Browse and manage sessions, plans and memories in a browser."""
    from oakgit.web.server import serve

    store = open_store(lasting=True)

    def announce(url: str) -> None:
        emit({"url": url}, lambda _: [paint(url, "cyan")])
        hint(f"Serving {store.repo.root}. Keep the link to yourself; Ctrl-C stops.")

    serve(store, port, announce, browse=browse)
