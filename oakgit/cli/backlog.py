"""Consolidation, and the backlog that it drafts."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

import typer

from oakgit import api
from oakgit.api import Link, Page
from oakgit.cli.invocation import open_store
from oakgit.cli.options import DryRun, Limit, Reason, Session, WithTags, example
from oakgit.cli.output import abridged, emit, paint, paint_id, paint_status, safe, section
from oakgit.cli.transitions import report
from oakgit.prose import counted

app = typer.Typer()
group = typer.Typer(rich_markup_mode=None)
app.add_typer(group, name="backlog")

Ids = Annotated[list[str], typer.Argument(metavar="ID", help="Backlog items, by id or a unique start of it.")]
_LEVELS = "CRITICAL, HIGH, MEDIUM or LOW."
_COLOURS = {"CRITICAL": "red", "HIGH": "yellow"}


@app.command(epilog=example("oak consolidate --dry-run"))
def consolidate(
    dry_run: DryRun = False,
    max_events: Annotated[
        int | None, typer.Option(min=1, help="Read at most this much of the journal.")
    ] = None,
    session: Session = None,
) -> None:
    """Group repeats, link likely pairs and draft backlog items, in one commit."""
    done = api.consolidate(open_store(), dry_run=dry_run, max_events=max_events, session=session)
    emit(done, _consolidated)


def _consolidated(done: api.Consolidation) -> Iterator[str]:
    def listed(would: str, did: str, noun: str, rows: list[str]) -> list[str]:
        heading = f"{would if done.dry_run else did} {counted(len(rows), noun)}"
        return section(paint(heading, bold=True), rows if done.dry_run else abridged(rows))

    repeats = [_linked(link, "repeats") for link in done.grouped]
    conflicts = [_linked(link, f"{safe(link.reason)}:") for link in done.contradictions]
    yield from listed("Would group", "Grouped", "repeat", repeats)
    yield from listed("Would link", "Linked", "contradiction", conflicts)
    likely = [_linked(link, "resembles") for link in done.likely]
    yield from listed("Would link", "Linked", "likely pair", likely)
    yield from listed("Would draft", "Drafted", "backlog item", list(map(_row, done.drafted)))
    yield from listed("Would extend", "Extended", "backlog item", list(map(_row, done.extended)))
    if not (repeats or conflicts or likely or done.drafted or done.extended):
        yield f"Nothing to consolidate in {counted(done.examined, 'memory')}."
    if conflicts or likely:
        yield "Both memories of a pair stay visible. `oak inbox` asks which holds."
    if done.proposed:
        yield f"{counted(done.proposed, 'proposal')} from your journal for `oak inbox`."
    if done.commit:
        yield paint(f"  commit {done.commit[:7]}", dim=True)


def _linked(link: Link, verb: str) -> str:
    return f"{paint_id(link.id)}  {safe(link.title)}\n    {verb} {paint_id(link.to)}  {safe(link.to_title)}"


@group.command("list", hidden=True)
@group.callback(
    invoke_without_command=True, epilog=example("oak backlog --priority high", "oak backlog approve b-7k2q")
)
def backlog(
    context: typer.Context,
    status: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STATUS", help="draft, approved, assigned, in_progress, done, rejected, archived or all."
        ),
    ] = None,
    priority: Annotated[list[str] | None, typer.Option(metavar="LEVEL", help=_LEVELS)] = None,
    tags: WithTags = None,
    limit: Limit = 50,
) -> None:
    """List the open work that recurring trouble calls for, or move an item along."""
    if context.invoked_subcommand is None:
        found = api.backlog(open_store(), status=status, priority=priority, tags=tags, limit=limit)
        empty = "No backlog item matches." if status or priority or tags else "No backlog item is open."
        emit(found, partial(_listed, f"{empty} `oak consolidate` drafts them from recurring trouble."))


@app.command(epilog=example("oak suggest --tag auth"))
def suggest(tags: WithTags = None, limit: Limit = 10) -> None:
    """List what to work on next: untaken backlog items, best evidenced first."""
    found = api.suggest(open_store(), tags=tags, limit=limit)
    emit(found, partial(_listed, "Nothing to suggest. `oak consolidate` drafts backlog items."))


@app.command(epilog=example("oak priorities -n 3"))
def priorities(limit: Limit = 10) -> None:
    """List the approved backlog items of high confidence, the most urgent first."""
    emit(api.priorities(open_store(), limit=limit), partial(_listed, "No approved item has high confidence."))


def _listed(empty: str, found: Page[api.Item]) -> Iterator[str]:
    for item in found.results:
        yield _row(item)
        facts = [f"assigned to {item.assignee}"] if item.assignee else []
        if cited := [evidence.id for evidence in item.evidence]:
            more = f" and {len(cited) - 4} more" if len(cited) > 4 else ""
            facts.append(
                f"{counted(item.evidence_count, 'unresolved occasion')}: {', '.join(cited[:4])}{more}"
            )
        if facts:
            yield paint(f"    {'; '.join(facts)}", dim=True)
    if not found.results:
        yield empty


def _row(item: api.Item) -> str:
    priority = paint(item.priority.ljust(8), _COLOURS.get(item.priority))
    return f"{paint_id(item.id)}  {priority}  {paint_status(item.status)}  {safe(item.title)}"


@group.command(epilog=example('oak backlog add "Replace the CSV writer" --priority high --evidence m-7k2q'))
def add(
    text: Annotated[str, typer.Argument(help="What should be done.")],
    priority: Annotated[str, typer.Option(metavar="LEVEL", help=_LEVELS)] = "MEDIUM",
    tags: Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="A tag to give it.")] = None,
    evidence: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A memory that calls for it.")
    ] = None,
    session: Session = None,
) -> None:
    """Draft an item by hand."""
    added = api.add_item(open_store(), text, priority=priority, tags=tags, evidence=evidence, session=session)
    report("drafted", added)


@group.command(epilog=example('oak backlog assign b-7k2q "Ada Example"'))
def assign(
    id: Annotated[str, typer.Argument(help="The item, by id or a unique start of it.")],
    assignee: Annotated[str | None, typer.Argument(help="Who will do it. By default, you.")] = None,
    reason: Reason = None,
    session: Session = None,
) -> None:
    """Give an item to someone."""
    moved = api.move_item(open_store(), id, "assigned", assignee=assignee, reason=reason, session=session)
    report("assigned", moved)


def _add_transition(name: str, status: str, done: str, help: str) -> None:
    @group.command(name, help=help, epilog=example(f"oak backlog {name} b-7k2q"))
    def transition(
        ids: Ids,
        priority: Annotated[
            str | None, typer.Option(metavar="LEVEL", help=f"Also set its priority: {_LEVELS}")
        ] = None,
        reason: Reason = None,
        session: Session = None,
    ) -> None:
        moved = api.move_item(open_store(), ids, status, priority=priority, reason=reason, session=session)
        report(done, moved)


_add_transition("approve", "approved", "approved", "Agree that items are worth doing.")
_add_transition("start", "in_progress", "started", "Say that work on items has begun.")
_add_transition("done", "done", "finished", "Say that items are finished.")
_add_transition("reject", "rejected", "rejected", "Turn items down. They are not drafted again.")
