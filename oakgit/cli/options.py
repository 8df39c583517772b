"""The options that many commands share, and the examples in their help."""

from typing import Annotated, TypedDict

from typer import Argument, Option

Text = str | None
Texts = list[str] | None
"""An option that may be repeated, or any number of arguments."""

Id = Annotated[str, Argument(help="An id, a unique start of one, or a path.")]
DryRun = Annotated[bool, Option("--dry-run", "-n", help="Say what would change, and change nothing.")]
Session = Annotated[Text, Option("--session", "-s", metavar="ID", help="The session to credit.")]
Reason = Annotated[Text, Option("--reason", "-r", help="Why, for the file and the commit.")]
At = Annotated[Text, Option("--at", metavar="REV", help="As it was at a commit, tag or branch.")]
Limit = Annotated[int, Option("--limit", "-n", min=0, help="How many to show.")]
Offset = Annotated[int, Option("--offset", "-o", min=0, help="How many to skip first.")]
Tags = Annotated[Texts, Option("--tag", "--tags", metavar="TAG", help="A tag; repeat, or use commas.")]
Files = Annotated[
    Texts,
    Option(
        "--file", "-f", metavar="ANCHOR", help="Code it is about: a path, glob, path#symbol or path:10-24."
    ),
]
WithTags = Annotated[Texts, Option("--tag", "--tags", metavar="TAG", help="Only with this tag.")]
Repo = Annotated[
    Text,
    Option(
        "--repo", metavar="NAME", help="Only a followed repository, `personal`, or `.` for this checkout."
    ),
]
NoWeight = Annotated[bool, Option("--no-weight", "-w", help="Rank tests, docs and config like source.")]


class Credit(TypedDict):
    """What a change records about itself."""

    reason: Reason
    session: Session


def example(*commands: str) -> str:
    """The epilog of a command's help."""
    heading = "Examples:" if len(commands) > 1 else "Example:"
    return "\n  ".join((f"\b\n{heading}", *commands))  # \b keeps the lines from being rewrapped
