"""show, memories and log."""

from dataclasses import replace
from typing import Annotated

from typer import BadParameter, Option

from oakgit import api
from oakgit.cli.commands import Commands
from oakgit.cli.filters import filtered
from oakgit.cli.invocation import open_store
from oakgit.cli.options import At, Id, Limit, Offset, Repo
from oakgit.cli.output import emit, hint, local_time, paint, paint_id, paint_status, safe, say, say_next_page
from oakgit.parsing import local_day

app = Commands()


@app.add("oak show m-7k2q", "oak show m-7k2q --at v1.2")
def show(
    id: Id,
    at: At = None,
    explain: Annotated[bool, Option("--explain", help="Also show how its confidence adds up.")] = False,
    repo: Repo = None,
) -> None:
    """Show one record in full."""
    if repo and at:
        raise BadParameter("Give --repo or --at, not both.")
    store = open_store().at(at)
    record = api.show(store, id, repo=repo)
    marks = {"pair": api.pair_mark(store, record), "stale": api.stale_mark(store, record)}
    shown = vars(record) | marks
    if not explain:
        emit(shown)
        _say_record(record, marks)
        return
    learning = api.explain(api.store_of_ids(store, record.id, writable=False), record.id)
    evidence = {"confidence": learning.confidence, "evidence_count": learning.evidence_count}
    emit(shown | evidence | {"learning": learning})
    _say_record(record, marks)
    say("", paint(f"Learning {learning.id}: {learning.category}, {learning.status}", bold=True))
    for term in learning.terms:
        say(f"  {term.value:+.2f}  {term.name.replace('_', ' '):13}  {safe(term.why)}")
    say(paint(f"  ={learning.confidence:.2f}  confidence", bold=True))
    if len(learning.evidence) > 1:
        say(f"  Evidence: {safe(', '.join(learning.evidence))}")
    say(*(f"  → {safe(action)}" for action in learning.suggested_actions))


def _say_record(record: "api.Record", marks: dict[str, str | None]) -> None:
    status = paint_status(record.status) + (", archived" if record.archived else "")
    # A title that is only the body's start is left out, so that the body can be read, and copied, whole.
    is_title_repeated = record.text == record.body != record.title
    say(paint_id(record.id) + ("" if is_title_repeated else f"  {paint(record.title, bold=True)}"))
    say(f"{record.type}, {status}, importance {record.importance}")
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
        "caveat": api.caveat(record),
        **marks,
        "tags": ", ".join(record.tags),
        "anchors": ", ".join(record.files),
        "context": record.context,
        "from": getattr(record, "origin", None),
        "file": record.path,
    }
    say(*(f"{paint(name.ljust(11), dim=True)} {safe(value)}" for name, value in facts.items() if value))
    if record.body != record.title:
        say(f"\n{safe(record.body)}")


@app.add("oak memories -t decision --since 30d", "oak memories --status all --file src/auth")
@filtered()
def memories(
    where: "api.Filter | None",
    limit: Limit = 20,
    offset: Offset = 0,
    no_summaries: Annotated[bool, Option("--exclude-sessions", "-x", help="No session summaries.")] = False,
    at: At = None,
    personal: Annotated[bool, Option("--personal", help="Your personal memories instead.")] = False,
) -> None:
    """List memories, newest first."""
    store = api.open_personal(open_store(or_personal=True)) if personal else open_store()
    where = replace(where or api.Filter(), without_types=("session_summary",) if no_summaries else ())
    page = emit(api.memories(store, where, limit=limit, offset=offset, at=at))
    width = max((len(record.type) for record in page.results), default=0)
    for record in page.results:
        marks = [] if record.status == "active" else [paint_status(record.status)]
        marks += [paint(f"#{tag}", dim=True) for tag in record.tags[:4]]
        day = paint(local_day(record.created).ljust(10), dim=True)
        say("  ".join([paint_id(record.id), day, record.type.ljust(width), safe(record.title), *marks]))
    say_next_page(page.total, offset + len(page.results))
    if not page.total:
        hint('No memories match. `oak remember "…"` writes one, and `--status all` shows closed ones too.')


@app.add("oak log m-7k2q")
def log(id: Id) -> None:
    """Show who changed a record, in which session, and why."""
    found = emit(api.log(open_store(), id))
    for entry in found.results:
        changes = [f"status → {entry.status}" if name == "status" else name for name in entry.changes]
        what = paint(", ".join(changes) or entry.subject, bold=True)
        say(f"{paint((entry.commit or 'waiting')[:7], 'yellow')}  {what}")
        say(f"         {safe(_who(entry.at, entry.by, entry.agent, entry.session))}")
        if entry.reason:
            say("         " + safe(entry.reason).replace("\n", "\n         "))
    if not found.results:
        say(f"{safe(found.path)} has never been committed.")


def _who(at: str | None, by: str | None, agent: str | None, session: str | None) -> str:
    parts = (
        at and local_time(at),
        by and f"by {by}",
        agent and f"with {agent}",
        session and f"in session {session}",
    )
    return " ".join(filter(None, parts))


def _step(step: "api.Transition | None") -> str:
    if step is None:
        return ""
    who = _who(step.at, step.by, step.agent, step.session)
    if step.commit:
        who += f", commit {step.commit[:7]}"
    return f"{who}: {step.reason}" if step.reason else who
