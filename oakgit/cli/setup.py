"""init, deinit, reindex and doctor."""

from typing import Annotated, Literal

from typer import Exit, Option

from oakgit import api
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Text
from oakgit.cli.output import emit, paint, paragraph, safe, say, say_commit
from oakgit.prose import counted, shorten

app = Commands()

_EXAMPLE_LENGTH = 190
_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@app.add("oak init", "oak init --ci github")
def init(
    ci: Annotated[
        Literal["github", "gitlab"] | None, Option(help="Also check and review pull requests.")
    ] = None,
    ci_source: Annotated[
        Text, Option(metavar="REQUIREMENT", help="Where that workflow installs oakgit from.")
    ] = None,
) -> None:
    """Set this repository up. Safe to repeat."""
    done = emit(api.init(open_store(), ci=ci, ci_source=ci_source))
    records = f", with {counted(done.records, 'record')}" if done.records else ""
    say(f"{'Set up' if done.created else 'Already set up:'} {safe(done.root)}{records}.")
    say(*(paint(f"  {path}", dim=True) for path in done.created))
    say_commit(done.commit, done.branch)
    say(f"Model: {safe(done.model)}", *map(safe, done.advice))
    if done.seeded.examples:
        say("\nFrom this repository's history, oak can already tell an agent things like these:")
    for past in done.seeded.examples:
        say(f"  {paint('oak why ' + past.anchor, bold=True)}")
        say(f"    {past.short_id}  {safe(past.subject)}")
        say(paragraph(shorten(past.reason, _EXAMPLE_LENGTH), "    "))
    if not done.seeded.history_read:
        say("Older commits are being read in the background.")
    if offered := ", ".join(counted(count, kind) for kind, count in done.seeded.offered.items()):
        say(f"\nCandidates for first memories are in `oak inbox`: {offered}.")
        say('Ask your agent to "work through the oak inbox", and review what it keeps as one change.')
    say('\nNext: `oak remember "…"` writes a memory, and `oak agents install` connects your coding agent.')


@app.add("oak deinit")
def deinit() -> None:
    """Take oak's set-up away, and keep the knowledge."""
    done = emit(api.deinit(open_store()))
    say(*(f"Removed {path}" for path in done.removed))
    say(*(f"Took oak out of {safe(path)}" for path in done.disconnected))
    say(*(f"Kept {safe(path)}" for path in done.kept))
    if done.disconnected:
        say("Commit any of the agents' files that git tracks.")


@app.add("oak reindex")
def reindex() -> None:
    """Rebuild the index from the files. Rarely needed."""
    done = emit(api.reindex(open_store()))
    say(f"Indexed {counted(done.records, 'record')} for {done.strategy} search.", f"Model: {done.model}")


@app.add("oak doctor", "oak doctor --fix")
def doctor(
    fix: Annotated[bool, Option("--fix", help="Fetch the model again and rebuild the index.")] = False,
) -> None:
    """Check git, the model, the index and the files."""
    diagnosis = emit(api.doctor(open_store(), fix=fix))
    for check in diagnosis.checks:
        say(f"{paint(check.state.ljust(7), _COLOURS[check.state])}  {check.name:6}  {safe(check.detail)}")
        if check.remedy:
            say(f"{'':17}{safe(check.remedy)}")
    if not diagnosis.ok:
        raise Exit(1)
