"""review and check."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from oakgit import api
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Text
from oakgit.cli.output import emit, paint, paint_id, safe, say
from oakgit.prose import counted

app = Commands()


@app.add("oak review main", "oak review origin/main...feature --format markdown")
def review(
    revisions: Annotated[
        Text, Argument(metavar="BASE[...HEAD]", help="By default, from the default branch.")
    ] = None,
    form: Annotated[
        Literal["text", "json", "markdown", "github"],
        Option("--format", "-f", help="`markdown` is a pull-request comment, `github` annotations."),
    ] = "text",
) -> None:
    """Show the knowledge that a branch writes or affects."""
    found = emit(api.review(open_store(), revisions), as_json=form == "json")
    if form == "markdown":
        say(*api.review_markdown(found).splitlines())
    elif form == "github":
        say(*api.review_annotations(found))
    else:
        _say_review(found)


def _say_review(found: "api.Review") -> None:
    sections = {
        "Worth a look": [f"  {_finding(each)}" for each in found.warnings],
        "Knowledge about the code that this changes": [
            _entry(each.type, each.id, each.title, each.text, api.change_effect(each))
            for each in found.affected
        ],
        "History of the code that this changes": [
            _entry(past.kind, past.short_id, past.text, None, f"this changes {past.anchor}")
            for past in found.history
        ],
        "Knowledge in this change": list(change_entries((*found.added, *found.changed))),
        "Not committed yet, so not in this change (`oak commit` commits them)": [
            f"  {paint_id(each.id or each.paths[0])}  {safe(each.subject)}" for each in found.uncommitted
        ],
    }
    for number, (heading, lines) in enumerate(item for item in sections.items() if item[1]):
        say("\n" * bool(number) + paint(heading, bold=True), *lines)


def change_entries(changes: "Iterable[api.Change]") -> Iterator[str]:
    for each in changes:
        yield _entry(each.action, each.id, f"[{each.type}] {each.title}", each.text, api.change_details(each))


def _entry(label: str, id: str, title: str, text: str | None, details: str) -> str:
    colour = {"added": "green", "deleted": "red"}.get(label, "yellow")
    heading = f"  {paint(label.ljust(10), colour)} {paint_id(id)}  {safe(title)}"
    return f"\n{'':13}".join(
        filter(None, [heading, text and safe(text), details and paint(details, dim=True)])
    )


@app.add("oak check", "oak check --fix")
def check(
    fix: Annotated[bool, Option("--fix", help="Mend what is safe to mend.")] = False,
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    staged: Annotated[
        bool, Option("--staged", help="Check what is staged, and the team's `enforcement`.")
    ] = False,
    form: Annotated[
        Literal["text", "json", "github"], Option("--format", "-f", help="`github` gives annotations.")
    ] = "text",
) -> None:
    """Find broken records, dangling links and secrets."""
    checked = api.check(open_store(quiet=True), strict=strict, fix=fix, staged=staged)
    emit(checked, as_json=form == "json")
    if form == "github":
        say(*map(api.annotation, (*checked.problems, *checked.warnings)))
    else:
        _say_checked(checked)
    if not checked.ok:
        raise Exit(1)


def _say_checked(checked: "api.Checked") -> None:
    say(*(f"{paint('Mended', 'green')} {safe(each)}" for each in checked.fixed))
    if any(each.kind == "secret" for each in checked.fixed):
        say("A secret that was ever committed is still in git's history, so replace it.")
    if checked.fixed and not checked.commit:
        say("The mended files are not committed yet.")
    say(*map(_finding, (*checked.problems, *checked.warnings)))
    counts = f"{counted(len(checked.problems), 'problem')}, {counted(len(checked.warnings), 'warning')}"
    say(f"Checked {counted(checked.records, 'record')}: {counts}.")


def _finding(finding: "api.Finding") -> str:
    severity = paint(f"{finding.severity}:", "red" if finding.severity == "error" else "yellow")
    return f"{safe(finding.path)}:{finding.line}: {severity} {safe(finding.message)}"
