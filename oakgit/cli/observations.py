"""Oka's ways of writing: observe, decision, learning, and the private notes on work."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated, TypeVar, Unpack

import typer

from oakgit import api
from oakgit.api import Labels, Noted, Saved
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Alternatives, Files, Session, Tags, example
from oakgit.cli.output import emit
from oakgit.cli.writing import saved_lines
from oakgit.signatures import extending

app = typer.Typer()
work = typer.Typer(
    rich_markup_mode=None,
    no_args_is_help=True,
    help="Note privately what you explored, changed course on or finished.",
    epilog=example('oak work deviation "Pinned urllib3" --reason "2.0 breaks the proxy"'),
)
app.add_typer(work, name="work")

Confidence = Annotated[float | None, typer.Option(help="How sure you are, from 0 to 1.")]
Result = TypeVar("Result")


def _writes(
    render: Callable[[Result], Iterable[str]],
) -> Callable[[Callable[..., Result]], Callable[..., None]]:
    """Give a way of writing the options that all of them share, and print its result."""

    def decorate(command: Callable[..., Result]) -> Callable[..., None]:
        def write(tags: Tags = None, files: Files = None, session: Session = None, **own: object) -> None:
            emit(command(tags=tags, files=files, session=session, **own), render)

        return extending(command, write)

    return decorate


def _noted(noted: Noted) -> list[str]:
    return ["Noted in your private journal. `oak inbox` offers what is worth sharing."]


@app.command(
    epilog=example('oak observe "The export job times out above 10,000 rows" --category performance')
)
@_writes(partial(saved_lines, "Observed"))
def observe(
    content: Annotated[str, typer.Argument(help="A fact, or friction that you met.")],
    category: Annotated[
        str | None,
        typer.Option(
            help="architecture, bug, convention, performance, security, workflow, dependency or code_quality."
        ),
    ] = None,
    **labels: Unpack[Labels],
) -> Saved:
    """Record a fact or some friction as a memory."""
    return api.observe(open_store(), content, category=category, **labels)


@app.command(
    epilog=example('oak decision "Queue in Postgres" --rationale "One less service" --alternative Redis')
)
@_writes(partial(saved_lines, "Decided"))
def decision(
    content: Annotated[str, typer.Argument(metavar="DECISION", help="What was chosen.")],
    rationale: Annotated[str, typer.Option(help="Why.")],
    alternatives: Alternatives = None,
    confidence: Confidence = None,
    **labels: Unpack[Labels],
) -> Saved:
    """Record a choice with its reasons."""
    return api.decision(
        open_store(), content, rationale, alternatives=alternatives, confidence=confidence, **labels
    )


@app.command(epilog=example('oak learning "Webhook handlers must be idempotent" --category convention'))
@_writes(partial(saved_lines, "Learnt"))
def learning(
    content: Annotated[str, typer.Argument(help="What you learnt.")],
    category: Annotated[
        str | None,
        typer.Option(help="architecture, bug_pattern, convention, domain_knowledge, pattern or decision."),
    ] = None,
    confidence: Confidence = None,
    **labels: Unpack[Labels],
) -> Saved:
    """Record an insight that should outlast the session."""
    return api.learning(open_store(), content, category=category, confidence=confidence, **labels)


@app.command(epilog=example('oak explore "How retries work" --findings "The client retries 5xx twice"'))
@work.command(epilog=example('oak work explore "How retries work"'))
@_writes(_noted)
def explore(
    content: Annotated[str, typer.Argument(help="What you looked into or tried.")],
    findings: Annotated[str | None, typer.Option(help="What you found.")] = None,
    **labels: Unpack[Labels],
) -> Noted:
    """Note privately what you investigated, and what you found."""
    return api.explore(open_store(), content, findings=findings, **labels)


@app.command(epilog=example('oak deviation "Pinned urllib3" --reason "2.0 breaks the proxy"'))
@work.command(epilog=example('oak work deviation "Pinned urllib3"'))
@_writes(_noted)
def deviation(
    content: Annotated[str, typer.Argument(help="What you did instead.")],
    reason: Annotated[str | None, typer.Option("--reason", "-r", help="Why.")] = None,
    **labels: Unpack[Labels],
) -> Noted:
    """Note privately a departure from the plan, or a workaround."""
    return api.deviation(open_store(), content, reason=reason, **labels)


@work.command(epilog=example('oak work done "Move exports to a queue" --outcome "Shipped; CSV only"'))
@_writes(_noted)
def done(
    task: Annotated[str, typer.Argument(help="What is finished.")],
    outcome: Annotated[str | None, typer.Option(help="What came of it.")] = None,
    notes: Annotated[str | None, typer.Option(help="Anything about its quality.")] = None,
    **labels: Unpack[Labels],
) -> Noted:
    """Note privately that a task is finished."""
    return api.done(open_store(), task, outcome=outcome, notes=notes, **labels)
