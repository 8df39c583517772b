"""The options that many commands share, and the examples in their help."""

from typing import Annotated

import typer

DryRun = Annotated[bool, typer.Option("--dry-run", "-n", help="Say what would change, and change nothing.")]
Session = Annotated[str | None, typer.Option("--session", "-s", metavar="ID", help="The session to credit.")]
Reason = Annotated[
    str | None, typer.Option("--reason", "-r", metavar="TEXT", help="Why, for the file and the commit.")
]
At = Annotated[str | None, typer.Option("--at", metavar="REV", help="As it was at a commit, tag or branch.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=0, help="How many to show.")]
Offset = Annotated[int, typer.Option("--offset", "-o", min=0, help="How many to pass over first.")]
Title = Annotated[str | None, typer.Option(help="By default, the first sentence.")]
Tags = Annotated[
    list[str] | None, typer.Option("--tag", "--tags", metavar="TAG", help="A tag; repeat, or use commas.")
]
Files = Annotated[
    list[str] | None,
    typer.Option(
        "--file", "-f", metavar="ANCHOR", help="Code it is about: a path, glob, path#symbol or path:10-24."
    ),
]
Text = Annotated[str | None, typer.Option("--text", "--body", help="The new text, or - for standard input.")]
WithTags = Annotated[
    list[str] | None, typer.Option("--tag", "--tags", metavar="TAG", help="Only with this tag.")
]
Repo = Annotated[
    str | None,
    typer.Option(
        "--repo", metavar="NAME", help="Only a followed repository, `personal`, or `.` for this checkout."
    ),
]
NoWeight = Annotated[bool, typer.Option("--no-weight", "-w", help="Rank tests, docs and config like source.")]
Alternatives = Annotated[
    list[str] | None, typer.Option("--alternative", "--alternatives", help="What was turned down; repeat it.")
]


def example(*commands: str) -> str:
    """The epilog of a command's help."""
    heading = "Examples:" if len(commands) > 1 else "Example:"
    return "\n  ".join((f"\b\n{heading}", *commands))  # \b keeps the lines from being rewrapped
