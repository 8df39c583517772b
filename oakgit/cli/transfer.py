"""Moving knowledge in and out: import, export and backup."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated

from typer import Argument, Option, echo

from oakgit import api
from oakgit.cli.commands import Commands
from oakgit.cli.filters import filtered
from oakgit.cli.invocation import open_store
from oakgit.cli.options import At, DryRun, Session, Text, Texts
from oakgit.cli.output import abridged, emit, paint, paint_id, paint_status, safe, say, section, wants_json
from oakgit.prose import counted

app = Commands()

_LISTED = 10
_KINDS = "adr, oak, mulch, claude-memory, plans, rules, markdown, jsonl, csv or backup"


@app.add("oak import docs/adr --dry-run", "oak import .mulch CLAUDE.md", "oak import .", name="import")
def import_(
    paths: Annotated[
        Texts, Argument(metavar="PATH", help="Files and folders. `.` takes this repository's sources.")
    ] = None,
    source: Annotated[Text, Option("--from", metavar="KIND", help=f"Read as {_KINDS}.")] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Prefer the source's text to edits and deletions made here.")
    ] = False,
    dry_run: DryRun = False,
    session: Session = None,
) -> None:
    """Bring in decision records, notes, or another tool's memory."""
    done = api.import_from(
        open_store(), *paths or (), source=source, session=session, dry_run=dry_run, overwrite=overwrite
    )
    _report(done)


@app.add("oak restore-backup -i ~/oak-backup.jsonl", "oak ci restore --all")
def restore_backup(
    path: Annotated[Text, Option("--input", "-i", metavar="FILE", help="The backup or dump.")] = None,
    _all: Annotated[bool, Option("--all", "-a", help="Every machine's dump, as without --input.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Import OAK's dumps in oak/history and the newest backup, or the one named."""
    _report(api.restore_backup(open_store(), path, dry_run=dry_run))


def _report(result: "api.Imported") -> None:
    emit(result)
    added, updated = ("Would add", "Would update") if result.dry_run else ("Added", "Updated")
    read = ", ".join(f"{counted(number, 'file')} as {name}" for name, number in result.sources.items())
    say(paint(f"Read {read}.", dim=True))
    for verb, records in ((added, result.added), (updated, result.updated)):
        rows = [
            f"{paint_id(each.id)}  {safe(each.title)}"
            + ("" if each.status == "active" else f"  {paint_status(each.status)}")
            for each in records
        ]
        section(paint(f"{verb} {counted(len(records), 'record')}:", bold=True), abridged(rows, _LISTED))
    private = [
        (result.inbox, "proposal", "`oak inbox`"),
        (result.plans, "plan", "`oak plans`"),
        (result.sessions, "session", "`oak sessions`"),
        (result.entries, "journal line", "`oak sessions`"),
    ]
    say(*(f"{added} {counted(n, f'private {noun}')}; see {where}." for n, noun, where in private if n))
    if result.unchanged:
        say(f"{counted(result.unchanged, 'record')} unchanged.")
    _say_remarks("Skipped", result.skipped, None)
    _say_remarks("Note", result.warnings, "yellow")
    _say_remarks("Not imported", result.failed, "red")
    if result.dry_run:
        if result.masked:
            say(f"Would mask what looks like a secret: {', '.join(result.masked)}.")
        say("This was a dry run: nothing was written.")
    elif result.commit:
        say(f"Committed as {result.commit[:7]}.")
    elif not (result.added or result.updated or any(number for number, _, _ in private)):
        say("Nothing new.")


def _say_remarks(heading: str, remarks: "Iterable[api.Remark]", colour: str | None) -> None:
    by_reason = defaultdict(list)
    for remark in remarks:
        by_reason[remark.reason].append(safe(remark.path))
    for reason, paths in by_reason.items():
        section(f"{paint(f'{heading}:', colour, bold=True)} {safe(reason)}", abridged(paths, _LISTED))


@app.add("oak export -o knowledge.jsonl", "oak export -f csv -t decision", "oak export -o AGENTS.md")
@filtered(without=("include_resolved",), status="all", archived=None)
def export(
    where: "api.Filter | None",
    output: Annotated[
        Text, Option("--output", "-o", metavar="FILE", help="Write here, and not to standard output.")
    ] = None,
    format: Annotated[
        Text,
        Option(
            "--format", "-f", metavar="FORMAT", help="jsonl, csv or digest. By default as FILE's name says."
        ),
    ] = None,
    max_tokens: Annotated[int, Option("--max-tokens", "-m", help="The digest's budget.")] = 1500,
    at: At = None,
) -> None:
    """Write the records as JSON lines, as CSV, or as a digest for AGENTS.md."""
    target = None if output == "-" else output
    result = emit(api.export(open_store().at(at), target, format=format, where=where, max_tokens=max_tokens))
    if result.text is None:
        say(f"Wrote {counted(result.records, 'record')} to {safe(output)}.")
    elif not wants_json.get():
        echo(result.text, nl=False, color=True)  # or echo would take escape codes out of the data


@app.add("oak backup ~/oak-backup.jsonl")
def backup(
    file: Annotated[Text, Argument(help="Where to save it. By default under .git/oak/backups.")] = None,
    output: Annotated[Text, Option("--output", "-o", metavar="FILE", help="The same as FILE.")] = None,
    activities: Annotated[
        bool, Option("--include-activities/--no-include-activities", "-a", help="Whether to save tool calls.")
    ] = True,
    info: Annotated[bool, Option("--info", "--dry-run", "-n", help="Only say what would be saved.")] = False,
) -> None:
    """Save the private journal to a file, which `oak import` brings back."""
    result = emit(api.backup(open_store(), file or output, activities=activities, dry_run=info))
    what = f"{counted(result.sessions, 'session')}, {counted(result.entries, 'journal line')}"
    say(f"{'Would save' if info else 'Saved'} {what} ({result.bytes / 1e6:.1f} MB) to {safe(result.path)}")
