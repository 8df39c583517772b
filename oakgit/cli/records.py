"""show, memories and log."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from oakgit import api
from oakgit.api import Filter
from oakgit.cli.filters import filtered
from oakgit.cli.invocation import open_store
from oakgit.cli.options import At, Limit, Offset, Repo, example
from oakgit.cli.output import emit, hint, local_time, next_page, paint, paint_id, paint_status, safe
from oakgit.parsing import local_day

if TYPE_CHECKING:
    from oakgit.api import Log, Page, Record, Transition

app = typer.Typer()

Id = Annotated[str, typer.Argument(help="An id, a unique start of one, or a path.")]


@app.command(epilog=example("oak show m-7k2q", "oak show m-7k2q --at v1.2"))
def show(
    id: Id,
    at: At = None,
    explain: Annotated[bool, typer.Option("--explain", help="Also show how its confidence adds up.")] = False,
    repo: Repo = None,
) -> None:
    """Show one record in full."""
    if repo and at:
        raise typer.BadParameter("Give --repo or --at, not both.")
    store = open_store().at(at)
    record = api.show(store, id, repo=repo)
    pair = api.pair_mark(store, record)
    shown, lines = vars(record) | {"pair": pair}, list(_record_lines(record, pair))
    if not explain:
        emit(shown, lambda _: lines)
        return
    from oakgit.cli.learnings import explanation_lines

    learning = api.explain(api.store_of_ids(store, record.id, writable=False), record.id)
    evidence = {
        "confidence": learning.confidence,
        "evidence_count": learning.evidence_count,
        "learning": learning,
    }
    emit(shown | evidence, lambda _: [*lines, "", *explanation_lines(learning)])


@app.command(
    epilog=example("oak memories -t decision --since 30d", "oak memories --status all --file src/auth")
)
@filtered()
def memories(
    where: Filter | None,
    limit: Limit = 20,
    offset: Offset = 0,
    exclude_sessions: Annotated[
        bool, typer.Option("--exclude-sessions", "-x", help="No session summaries.")
    ] = False,
    at: At = None,
    personal: Annotated[bool, typer.Option("--personal", help="Your personal memories instead.")] = False,
) -> None:
    """List memories, newest first."""
    where = replace(where or Filter(), without_types=("session_summary",) if exclude_sessions else ())
    page = api.memories(
        api.open_personal(open_store(or_personal=True)) if personal else open_store(),
        where,
        limit=limit,
        offset=offset,
        at=at,
    )
    emit(page, _page_lines)
    if not page.total:
        hint('No memories match. `oak remember "…"` writes one, and `--status all` shows closed ones too.')


@app.command(epilog=example("oak log m-7k2q"))
def log(id: Id) -> None:
    """Show who changed a record, in which session, and why."""
    emit(api.log(open_store(), id), _log_lines)


def _record_lines(record: "Record", pair: str | None) -> Iterator[str]:
    standing = paint_status(record.status) + (", archived" if record.archived else "")
    # A title that is only the body's start is left out, so that the body can be read, and copied, whole.
    is_title_repeated = record.text == record.body != record.title
    yield paint_id(record.id) + ("" if is_title_repeated else f"  {paint(record.title, bold=True)}")
    yield f"{record.type}, {standing}, importance {record.importance}"
    facts = {
        "written": _who(record.created, record.author, record.agent, record.session),
        record.status: _step(record.resolved or record.moved),
        "reopened": _step(record.reopened),
        "confirmed": _step(record.confirmed),
        "successor": record.superseded_by,
        "supersedes": ", ".join(record.supersedes),
        "confirms": ", ".join(record.confirms),
        "contradicts": ", ".join(record.contradicts),
        "resembles": ", ".join(record.resembles),
        "pair": pair,
        "tags": ", ".join(record.tags),
        "anchors": ", ".join(record.files),
        "context": record.context,
        "from": getattr(record, "origin", None),
        "file": record.path,
    }
    yield from (f"{paint(name.ljust(11), dim=True)} {safe(value)}" for name, value in facts.items() if value)
    if record.body != record.title:
        yield f"\n{safe(record.body)}"


def _page_lines(page: "Page[Record]") -> Iterator[str]:
    width = max((len(record.type) for record in page.results), default=0)
    for record in page.results:
        marks = [] if record.status == "active" else [paint_status(record.status)]
        marks += [paint(f"#{tag}", dim=True) for tag in record.tags[:4]]
        day = paint(local_day(record.created).ljust(10), dim=True)
        yield "  ".join([paint_id(record.id), day, record.type.ljust(width), safe(record.title), *marks])
    yield from next_page(page.total, page.offset + len(page.results))


def _log_lines(log: "Log") -> Iterator[str]:
    for entry in log.results:
        changes = [f"status → {entry.status}" if name == "status" else name for name in entry.changes]
        what = paint(", ".join(changes) or entry.subject, bold=True)
        yield f"{paint((entry.commit or 'waiting')[:7], 'yellow')}  {what}"
        yield f"         {safe(_who(entry.at, entry.by, entry.agent, entry.session))}"
        if entry.reason:
            yield "         " + safe(entry.reason).replace("\n", "\n         ")
    if not log.results:
        yield f"{safe(log.path)} has never been committed."


def _who(at: str | None, by: str | None, agent: str | None, session: str | None) -> str:
    parts = (
        at and local_time(at),
        by and f"by {by}",
        agent and f"with {agent}",
        session and f"in session {session}",
    )
    return " ".join(filter(None, parts))


def _step(step: "Transition | None") -> str:
    if step is None:
        return ""
    who = _who(step.at, step.by, step.agent, step.session)
    if step.commit:
        who += f", commit {step.commit[:7]}"
    return f"{who}: {step.reason}" if step.reason else who
