"""init, deinit, reindex and doctor."""

import textwrap
from collections.abc import Iterator
from typing import Annotated, Literal

import typer

from oakgit import api
from oakgit.cli.invocation import open_store
from oakgit.cli.options import example
from oakgit.cli.output import emit, paint, safe
from oakgit.prose import counted, shorten

app = typer.Typer()

_EXAMPLE_LENGTH = 190
_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@app.command(epilog=example("oak init", "oak init --ci github"))
def init(
    ci: Annotated[
        Literal["github", "gitlab"] | None, typer.Option(help="Also check and review pull requests.")
    ] = None,
    ci_source: Annotated[
        str | None, typer.Option(metavar="REQUIREMENT", help="Where that workflow installs oakgit from.")
    ] = None,
) -> None:
    """Set this repository up. Safe to repeat."""
    emit(api.init(open_store(), ci=ci, ci_source=ci_source), _init_lines)


@app.command(epilog=example("oak deinit"))
def deinit() -> None:
    """Take oak's set-up away, and keep the knowledge."""
    emit(api.deinit(open_store()), _deinit_lines)


@app.command(epilog=example("oak reindex"))
def reindex() -> None:
    """Rebuild the index from the files. Rarely needed."""
    emit(
        api.reindex(open_store()),
        lambda done: [
            f"Indexed {counted(done.records, 'record')} for {done.strategy} search.",
            f"Model: {done.model}",
        ],
    )


@app.command(epilog=example("oak doctor", "oak doctor --fix"))
def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Fetch the model again and rebuild the index.")] = False,
) -> None:
    """Check git, the model, the index and the files."""
    store = open_store()
    diagnosis = api.doctor(store, fix=fix)
    emit(diagnosis, _doctor_lines)
    if not diagnosis.ok:
        raise typer.Exit(1)


def _init_lines(done: api.SetUp) -> Iterator[str]:
    lead = "Set up" if done.created else "Already set up:"
    records = f", with {counted(done.records, 'record')}" if done.records else ""
    yield f"{lead} {safe(done.root)}{records}."
    yield from (paint(f"  {path}", dim=True) for path in done.created)
    if done.commit:
        yield paint(f"  commit {done.commit[:7]} on {done.branch}", dim=True)
    yield f"Model: {safe(done.model)}"
    yield from map(safe, done.advice)
    if done.seeded.examples:
        yield "\nFrom this repository's history, oak can already tell an agent things like these:"
    for past in done.seeded.examples:
        yield f"  {paint('oak why ' + past.anchor, bold=True)}"
        yield f"    {past.short_id}  {safe(past.subject)}"
        yield textwrap.indent(textwrap.fill(safe(shorten(past.reason, _EXAMPLE_LENGTH)), 100), "    ")
    if not done.seeded.history_read:
        yield "Older commits are being read in the background."
    if offered := ", ".join(counted(count, kind) for kind, count in done.seeded.offered.items()):
        yield f"\nCandidates for first memories are in `oak inbox`: {offered}."
        yield 'Ask your agent to "work through the oak inbox", and review what it keeps as one change.'
    yield '\nNext: `oak remember "…"` writes a memory, and `oak agents install` connects your coding agent.'


def _deinit_lines(done: api.TakenAway) -> Iterator[str]:
    yield from (f"Removed {path}" for path in done.removed)
    yield from (f"Took oak out of {safe(path)}" for path in done.disconnected)
    yield from (f"Kept {safe(path)}" for path in done.kept)
    if done.disconnected:
        yield "Commit any of the agents' files that git tracks."


def _doctor_lines(diagnosis: api.Diagnosis) -> Iterator[str]:
    for check in diagnosis.checks:
        yield f"{paint(check.state.ljust(7), _COLOURS[check.state])}  {check.name:6}  {safe(check.detail)}"
        if check.remedy:
            yield f"{'':17}{safe(check.remedy)}"
