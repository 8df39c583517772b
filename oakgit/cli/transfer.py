"""Moving knowledge in and out: import, export and backup."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from oakgit import api
from oakgit.api import Filter
from oakgit.cli.filters import filtered
from oakgit.cli.invocation import open_store
from oakgit.cli.options import At, DryRun, Session, example
from oakgit.cli.output import abridged, emit, paint, paint_id, paint_status, safe, section, wants_json
from oakgit.prose import counted

if TYPE_CHECKING:
    from oakgit.api import Backup, Imported, ImportedRecord, Remark

app = typer.Typer()

_LISTED = 10


@app.command(
    "import", epilog=example("oak import docs/adr --dry-run", "oak import .mulch CLAUDE.md", "oak import .")
)
def import_(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="Files and folders. `.` takes this repository's sources."),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="KIND",
            help="Read as adr, oak, mulch, claude-memory, plans, rules, markdown, jsonl, csv or backup.",
        ),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Prefer the source's text to edits and deletions made here.")
    ] = False,
    dry_run: DryRun = False,
    session: Session = None,
) -> None:
    """Bring in decision records, notes, or another tool's memory."""
    done = api.import_from(
        open_store(), *paths or (), source=source, session=session, dry_run=dry_run, overwrite=overwrite
    )
    emit(done, _report)


@app.command(
    "restore-backup", epilog=example("oak restore-backup -i ~/oak-backup.jsonl", "oak ci restore --all")
)
def restore_backup(
    path: Annotated[
        str | None, typer.Option("--input", "-i", metavar="FILE", help="The backup or dump.")
    ] = None,
    _all: Annotated[
        bool, typer.Option("--all", "-a", help="Every machine's dump, as without --input.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Import OAK's dumps in oak/history and the newest backup, or the one named."""
    emit(api.restore_backup(open_store(), path, dry_run=dry_run), _report)


def _report(result: "Imported") -> Iterator[str]:
    would = "Would add" if result.dry_run else "Added"
    read = ", ".join(f"{counted(number, 'file')} as {name}" for name, number in result.sources.items())
    yield paint(f"Read {read}.", dim=True)
    for verb, records in (
        (would, result.added),
        ("Would update" if result.dry_run else "Updated", result.updated),
    ):
        heading = paint(f"{verb} {counted(len(records), 'record')}:", bold=True)
        yield from section(heading, abridged([_record_line(record) for record in records], _LISTED))
    private = [
        (result.inbox, "proposal", "`oak inbox`"),
        (result.plans, "plan", "`oak plans`"),
        (result.sessions, "session", "`oak sessions`"),
        (result.entries, "journal line", "`oak sessions`"),
    ]
    yield from (f"{would} {counted(n, f'private {noun}')}; see {where}." for n, noun, where in private if n)
    if result.unchanged:
        yield f"{counted(result.unchanged, 'record')} unchanged."
    yield from _remarks("Skipped", result.skipped, None)
    yield from _remarks("Note", result.warnings, "yellow")
    yield from _remarks("Not imported", result.failed, "red")
    if result.dry_run:
        if result.masked:
            yield f"Would mask what looks like a secret: {', '.join(result.masked)}."
        yield "This was a dry run: nothing was written."
    elif result.commit:
        yield f"Committed as {result.commit[:7]}."
    elif not (result.added or result.updated or any(number for number, _, _ in private)):
        yield "Nothing new."


def _remarks(heading: str, remarks: Sequence["Remark"], colour: str | None) -> Iterator[str]:
    by_reason = defaultdict(list)
    for remark in remarks:
        by_reason[remark.reason].append(safe(remark.path))
    for reason, paths in by_reason.items():
        yield from section(
            f"{paint(f'{heading}:', colour, bold=True)} {safe(reason)}", abridged(paths, _LISTED)
        )


def _record_line(record: "ImportedRecord") -> str:
    status = "" if record.status == "active" else f"  {paint_status(record.status)}"
    return f"{paint_id(record.id)}  {safe(record.title)}{status}"


@app.command(
    epilog=example(
        "oak export -o knowledge.jsonl", "oak export -f csv -t decision", "oak export -o AGENTS.md"
    )
)
@filtered(without=("include_resolved",), status="all", archived=None)
def export(
    where: Filter | None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write here, and not to standard output."),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            "--format", "-f", metavar="FORMAT", help="jsonl, csv or digest. By default as FILE's name says."
        ),
    ] = None,
    max_tokens: Annotated[int, typer.Option("--max-tokens", "-m", help="The digest's budget.")] = 1500,
    at: At = None,
) -> None:
    """Write the records as JSON lines, as CSV, or as a digest for AGENTS.md."""
    target = None if output == "-" else output
    result = api.export(open_store().at(at), target, format=format, where=where, max_tokens=max_tokens)
    if result.text is not None and not wants_json.get():
        typer.echo(result.text, nl=False, color=True)  # or echo would take escape codes out of the data
    else:
        emit(result, lambda _: [f"Wrote {counted(result.records, 'record')} to {safe(output)}."])


@app.command(epilog=example("oak backup ~/oak-backup.jsonl"))
def backup(
    file: Annotated[
        str | None, typer.Argument(help="Where to save it. By default under .git/oak/backups.")
    ] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="The same as FILE.")
    ] = None,
    activities: Annotated[
        bool,
        typer.Option(
            "--include-activities/--no-include-activities", "-a", help="Whether to save tool calls."
        ),
    ] = True,
    info: Annotated[
        bool, typer.Option("--info", "--dry-run", "-n", help="Only say what would be saved.")
    ] = False,
) -> None:
    """Save the private journal to a file, which `oak import` brings back."""

    def render(result: "Backup") -> Iterator[str]:
        what = f"{counted(result.sessions, 'session')}, {counted(result.entries, 'journal line')}"
        size = f"{result.bytes / 1e6:.1f} MB"
        yield f"{'Would save' if info else 'Saved'} {what} ({size}) to {safe(result.path)}"

    emit(api.backup(open_store(), file or output, activities=activities, dry_run=info), render)
