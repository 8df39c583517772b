"""ui."""

from typing import Annotated

import typer

from oakgit.cli.invocation import open_store
from oakgit.cli.options import Json, example
from oakgit.cli.output import paint, safe

app = typer.Typer()


@app.command(epilog=example("oak ui", "oak ui --port 8080 --no-open"))
def ui(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 7625 if it is free; 0 takes any.")
    ] = None,
    browse: Annotated[bool, typer.Option("--open/--no-open", help="Open the page in a browser.")] = True,
    as_json: Json = False,
) -> None:
    """Browse and manage sessions, plans and memories in a browser."""
    import json

    from oakgit.web.server import serve

    store = open_store(lasting=True)

    def announce(url: str) -> None:
        typer.echo(json.dumps({"url": url}) if as_json else paint(url, "cyan"))
        if not as_json:
            typer.echo(f"Serving {safe(store.repo.root)}. Keep the link to yourself; Ctrl-C stops.", err=True)

    serve(store, port, announce, browse=browse)
