"""ui."""

from typing import Annotated

from typer import Option

from oakgit import api
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import invocation
from oakgit.cli.output import emit, hint, paint, progress, say

app = Commands()


@app.add("oak ui", "oak ui --port 8080 --no-open")
def ui(
    port: Annotated[
        int | None, Option(min=0, max=65535, help="By default 7625 if it is free; 0 takes any.")
    ] = None,
    browse: Annotated[bool, Option("--open/--no-open", help="Open the page in a browser.")] = True,
) -> None:
    """Browse and manage sessions, plans and memories in a browser."""
    from oakgit.web.routing import note
    from oakgit.web.server import serve

    store = api.Store(invocation.get().root, note=note, progress=progress, caller=api.Caller.PERSON)

    def announce(url: str) -> None:
        emit({"url": url})
        say(paint(url, "cyan"))
        hint(f"Serving {api.root_folder(store)}. Keep the link to yourself; Ctrl-C stops.")

    serve(store, port, announce, browse=browse)
