"""review and check."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import typer

from oakgit import api
from oakgit.api import Change, Finding
from oakgit.cli.invocation import open_store
from oakgit.cli.options import example
from oakgit.cli.output import emit, paint, paint_id, safe
from oakgit.prose import counted

app = typer.Typer()


@app.command(epilog=example("oak review main", "oak review origin/main...feature --format markdown"))
def review(
    revisions: Annotated[
        str | None, typer.Argument(metavar="BASE[...HEAD]", help="By default, from the default branch.")
    ] = None,
    form: Annotated[
        Literal["text", "json", "markdown", "github"],
        typer.Option("--format", "-f", help="`markdown` is a pull-request comment, `github` annotations."),
    ] = "text",
) -> None:
    """Show the knowledge that a branch writes or affects."""
    found = api.review(open_store(), revisions)
    if form == "markdown":
        emit(found, lambda result: api.review_markdown(result).splitlines())
    else:
        emit(found, api.review_annotations if form == "github" else _review_lines, as_json=form == "json")


@app.command(epilog=example("oak check", "oak check --fix"))
def check(
    fix: Annotated[bool, typer.Option("--fix", help="Mend what is safe to mend.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    staged: Annotated[
        bool, typer.Option("--staged", help="Check what is staged, and the team's `enforcement`.")
    ] = False,
    form: Annotated[
        Literal["text", "json", "github"], typer.Option("--format", "-f", help="`github` gives annotations.")
    ] = "text",
) -> None:
    """Find broken records, dangling links and secrets."""
    checked = api.check(open_store(quiet=True), strict=strict, fix=fix, staged=staged)
    if form == "github":
        emit(checked, lambda result: map(api.annotation, (*result.problems, *result.warnings)))
    else:
        emit(checked, _check_lines, as_json=form == "json")
    if not checked.ok:
        raise typer.Exit(1)


def change_lines(changes: Sequence[Change]) -> Iterator[str]:
    for change in changes:
        colour = {"added": "green", "deleted": "red"}.get(change.action, "yellow")
        action = paint(change.action.ljust(10), colour)
        yield f"  {action} {paint_id(change.id)}  [{change.type}] {safe(change.title)}"
        if change.text:
            yield f"{'':13}{safe(change.text)}"
        if details := api.change_details(change):
            yield f"{'':13}{paint(details, dim=True)}"


def _review_lines(found: api.Review) -> Iterator[str]:
    sections = {
        "Worth a look": [f"  {_finding_line(each)}" for each in found.warnings],
        "Knowledge about the code that this changes": [
            line
            for each in found.affected
            for line in (
                f"  {paint(each.type.ljust(10), 'yellow')} {paint_id(each.id)}  {safe(each.title)}",
                *([f"{'':13}{safe(each.text)}"] if each.text else []),
                f"{'':13}{paint(api.change_effect(each), dim=True)}",
            )
        ],
        "History of the code that this changes": [
            line
            for past in found.history
            for line in (
                f"  {paint(past.kind.ljust(10), 'yellow')} {paint_id(past.short_id)}  {safe(past.text)}",
                f"{'':13}{paint(f'this changes {past.anchor}', dim=True)}",
            )
        ],
        "Knowledge in this change": list(change_lines((*found.added, *found.changed))),
        "Not committed yet, so not in this change (`oak commit` commits them)": [
            f"  {paint_id(each.id or each.paths[0])}  {safe(each.subject)}" for each in found.uncommitted
        ],
    }
    for number, (heading, lines) in enumerate(item for item in sections.items() if item[1]):
        yield "\n" * bool(number) + paint(heading, bold=True)
        yield from lines


def _finding_line(finding: Finding) -> str:
    severity = paint(f"{finding.severity}:", "red" if finding.severity == "error" else "yellow")
    return f"{safe(finding.path)}:{finding.line}: {severity} {safe(finding.message)}"


def _check_lines(checked: api.Checked) -> Iterator[str]:
    yield from (f"{paint('Mended', 'green')} {safe(each)}" for each in checked.fixed)
    if any(each.kind == "secret" for each in checked.fixed):
        yield "A secret that was ever committed is still in git's history, so replace it."
    if checked.fixed and not checked.commit:
        yield "The mended files are not committed yet."
    yield from map(_finding_line, (*checked.problems, *checked.warnings))
    counts = f"{counted(len(checked.problems), 'problem')}, {counted(len(checked.warnings), 'warning')}"
    yield f"Checked {counted(checked.records, 'record')}: {counts}."
