"""Oka's ways of writing: observe, decision, learning, and the private notes on work."""

from typing import Annotated, TypedDict, Unpack

from typer import Argument, Option

from oakgit import api
from oakgit.api import wording
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Files, Session, Tags, Text
from oakgit.cli.output import emit, say
from oakgit.cli.writing import Alternatives, report_saved

app = Commands()
work = app.group(
    "work",
    "Note privately what you explored, changed course on or finished.",
    'oak work deviation "Pinned urllib3" --reason "2.0 breaks the proxy"',
)

Confidence = Annotated[float | None, Option(help="How sure you are, from 0 to 1.")]


class Labels(TypedDict):
    tags: Tags
    files: Files
    session: Session


@app.add('oak observe "The export job times out above 10,000 rows" --category performance')
def observe(
    content: Annotated[str, Argument(help="A fact, or friction that you met.")],
    category: Annotated[Text, Option(help=f"{wording.OBSERVED}.")] = None,
    **labels: Unpack[Labels],
) -> None:
    """Record a fact or some friction as a memory."""
    report_saved("Observed", api.observe(open_store(), content, category=category, **labels))


@app.add('oak decision "Queue in Postgres" --rationale "One less service" --alternative Redis')
def decision(
    content: Annotated[str, Argument(metavar="DECISION", help="What was chosen.")],
    rationale: Annotated[str, Option(help="Why.")],
    alternatives: Alternatives = None,
    confidence: Confidence = None,
    **labels: Unpack[Labels],
) -> None:
    """Record a choice with its reasons."""
    store = open_store()
    saved = api.decision(
        store, content, rationale, alternatives=alternatives, confidence=confidence, **labels
    )
    report_saved("Decided", saved)


@app.add('oak learning "Webhook handlers must be idempotent" --category convention')
def learning(
    content: Annotated[str, Argument(help="What you learnt.")],
    category: Annotated[Text, Option(help=f"{wording.CATEGORIES}.")] = None,
    confidence: Confidence = None,
    **labels: Unpack[Labels],
) -> None:
    """Record an insight that should outlast the session."""
    saved = api.learning(open_store(), content, category=category, confidence=confidence, **labels)
    report_saved("Learnt", saved)


@app.add('oak explore "How retries work" --findings "The client retries 5xx twice"')
@work.add('oak work explore "How retries work"')
def explore(
    content: Annotated[str, Argument(help="What you looked into or tried.")],
    findings: Annotated[Text, Option(help="What you found.")] = None,
    **labels: Unpack[Labels],
) -> None:
    """Note privately what you investigated, and what you found."""
    emit(api.explore(open_store(), content, findings=findings, **labels))
    say(wording.NOTED)


@app.add('oak deviation "Pinned urllib3" --reason "2.0 breaks the proxy"')
@work.add('oak work deviation "Pinned urllib3"')
def deviation(
    content: Annotated[str, Argument(help="What you did instead.")],
    reason: Annotated[Text, Option("--reason", "-r", help="Why.")] = None,
    **labels: Unpack[Labels],
) -> None:
    """Note privately a departure from the plan, or a workaround."""
    emit(api.deviation(open_store(), content, reason=reason, **labels))
    say(wording.NOTED)


@work.add('oak work done "Move exports to a queue" --outcome "Shipped; CSV only"')
def done(
    task: Annotated[str, Argument(help="What is finished.")],
    outcome: Annotated[Text, Option(help="What came of it.")] = None,
    notes: Annotated[Text, Option(help="Anything about its quality.")] = None,
    **labels: Unpack[Labels],
) -> None:
    """Note privately that a task is finished."""
    emit(api.done(open_store(), task, outcome=outcome, notes=notes, **labels))
    say(wording.NOTED)
