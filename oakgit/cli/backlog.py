"""Consolidation, and the backlog that it drafts."""

from typing import Annotated, Unpack

from typer import Argument, Option

from oakgit import api
from oakgit.api import wording
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Credit, DryRun, Id, Limit, Session, Tags, Text, Texts, WithTags
from oakgit.cli.output import (
    abridged,
    emit,
    hint_more,
    paint,
    paint_id,
    paint_status,
    safe,
    say,
    say_commit,
    section,
)
from oakgit.cli.transitions import report
from oakgit.prose import counted

app = Commands()
group = app.group("backlog")

_LEVELS = f"{wording.PRIORITIES}."
_COLOURS = {"CRITICAL": "red", "HIGH": "yellow"}


@app.add("oak consolidate --dry-run")
def consolidate(
    dry_run: DryRun = False,
    max_events: Annotated[int | None, Option(min=1, help="Read at most this much of the journal.")] = None,
    session: Session = None,
) -> None:
    """Group repeats, link likely pairs and draft backlog items, in one commit."""
    done = emit(api.consolidate(open_store(), dry_run=dry_run, max_events=max_events, session=session))
    for heading, changes in wording.consolidated(done):
        rows = [_row(each) if isinstance(each, api.Item) else _linked(each) for each in changes]
        section(paint(heading, bold=True), rows if dry_run else abridged(rows))
    say(*wording.consolidation_notes(done))
    say_commit(done.commit)


def _linked(link: "api.Link") -> str:
    verbs = {"confirms": "repeats", "groups": "repeats", "resembles": "resembles"}
    verb = verbs.get(link.relation, f"{safe(link.reason)}:")
    return f"{paint_id(link.id)}  {safe(link.title)}\n    {verb} {paint_id(link.to)}  {safe(link.to_title)}"


@group.listing("oak backlog --priority high", "oak backlog approve b-7k2q")
def backlog(
    status: Annotated[
        Texts, Option("--status", metavar="STATUS", help=f"{wording.BACKLOG_STATUSES}.")
    ] = None,
    priority: Annotated[Texts, Option(metavar="LEVEL", help=_LEVELS)] = None,
    tags: WithTags = None,
    limit: Limit = 50,
) -> None:
    """List the open work that recurring trouble calls for, or move an item along."""
    found = api.backlog(open_store(), status=status, priority=priority, tags=tags, limit=limit)
    empty = "No backlog item matches." if status or priority or tags else "No backlog item is open."
    _list(found, f"{empty} `oak consolidate` drafts them from recurring trouble.")


@app.add("oak suggest --tag auth")
def suggest(tags: WithTags = None, limit: Limit = 10) -> None:
    """List what to work on next: untaken backlog items, best evidenced first."""
    found = api.suggest(open_store(), tags=tags, limit=limit)
    _list(found, "Nothing to suggest. `oak consolidate` drafts backlog items.")


@app.add("oak priorities -n 3")
def priorities(limit: Limit = 10) -> None:
    """List the approved backlog items of high confidence, the most urgent first."""
    _list(api.priorities(open_store(), limit=limit), "No approved item has high confidence.")


def _list(found: "api.Page[api.Item]", empty: str) -> None:
    for item in emit(found).results:
        say(_row(item))
        facts = [f"assigned to {item.assignee}"] if item.assignee else []
        if cited := [evidence.id for evidence in item.evidence]:
            more = f" and {len(cited) - 4} more" if len(cited) > 4 else ""
            facts.append(
                f"{counted(item.evidence_count, 'unresolved occasion')}: {', '.join(cited[:4])}{more}"
            )
        if facts:
            say(paint(f"    {'; '.join(facts)}", dim=True))
    if not found.total:
        say(empty)
    hint_more(len(found.results), found.total)


def _row(item: "api.Item") -> str:
    priority = paint(item.priority.ljust(8), _COLOURS.get(item.priority))
    return f"{paint_id(item.id)}  {priority}  {paint_status(item.status)}  {safe(item.title)}"


@group.add('oak backlog add "Replace the CSV writer" --priority high --evidence m-7k2q')
def add(
    text: Annotated[str, Argument(help="What should be done.")],
    priority: Annotated[str, Option(metavar="LEVEL", help=_LEVELS)] = "MEDIUM",
    tags: Tags = None,
    evidence: Annotated[Texts, Option(metavar="ID", help="A memory that calls for it.")] = None,
    session: Session = None,
) -> None:
    """Draft an item by hand."""
    added = api.add_item(open_store(), text, priority=priority, tags=tags, evidence=evidence, session=session)
    report("drafted", added)


@group.add('oak backlog assign b-7k2q "Ada Example"')
def assign(
    id: Id,
    assignee: Annotated[Text, Argument(help="Who will do it. By default, you.")] = None,
    **credit: Unpack[Credit],
) -> None:
    """Give an item to someone."""
    report("assigned", api.move_item(open_store(), id, "assigned", assignee=assignee, **credit))


def _add_transition(name: str, status: str, done: str, summary: str) -> None:
    @group.add(f"oak backlog {name} b-7k2q", name=name, help=summary)
    def transition(
        ids: Annotated[
            list[str], Argument(metavar="ID", help="Backlog items, by id or a unique start of it.")
        ],
        priority: Annotated[Text, Option(metavar="LEVEL", help=f"Also set its priority: {_LEVELS}")] = None,
        **credit: Unpack[Credit],
    ) -> None:
        report(done, api.move_item(open_store(), ids, status, priority=priority, **credit))


_add_transition("approve", "approved", "approved", "Agree that items are worth doing.")
_add_transition("start", "in_progress", "started", "Say that work on items has begun.")
_add_transition("done", "done", "finished", "Say that items are finished.")
_add_transition("reject", "rejected", "rejected", "Turn items down. They are not drafted again.")
