"""mcp."""

from typing import Annotated, Literal

import typer

from oakgit.cli.invocation import invocation
from oakgit.cli.options import example

app = typer.Typer()


@app.command(epilog=example("oak mcp", "oak mcp --tools core"))
def mcp(
    tools: Annotated[
        Literal["all", "core"], typer.Option(help="core is search, context, remember, resolve and fetch.")
    ] = "all",
) -> None:
    """Serve the tools to a coding agent, over stdio."""
    from oakgit.mcp.server import serve

    serve(invocation.get().root, core=tools == "core")
