"""Oka's ways of writing: observe, decision, learning, feedback, and the private notes on work."""

from functools import partial
from typing import Annotated

import typer

from oakgit.cli.invocation import open_store
from oakgit.cli.options import Files, Json, Reason, Session, Tags, example
from oakgit.cli.output import emit, paint_id, safe
from oakgit.cli.records import saved_lines
from oakgit.errors import UsageError
from oakgit.knowledge import observations

app = typer.Typer()
work = typer.Typer(
    rich_markup_mode=None,
    no_args_is_help=True,
    help="Note privately what you explored, changed course on or finished.",
    epilog=example('oak work deviation "Pinned urllib3" --reason "2.0 breaks the proxy"'),
)
app.add_typer(work, name="work")

Confidence = Annotated[float | None, typer.Option(help="How sure you are, from 0 to 1.")]


@app.command(
    epilog=example('oak observe "The export job times out above 10,000 rows" --category performance')
)
def observe(
    content: Annotated[str, typer.Argument(help="A fact, or friction that you met.")],
    category: Annotated[
        str | None,
        typer.Option(
            help="architecture, bug, convention, performance, security, workflow, dependency or code_quality."
        ),
    ] = None,
    tags: Tags = None,
    files: Files = None,
    session: Session = None,
    as_json: Json = False,
) -> None:
    """Record a fact or some friction as a memory."""
    saved = observations.observe(
        open_store(), content, category=category, tags=tags, files=files, session=session
    )
    emit(saved, as_json, partial(saved_lines, "Observed"))


@app.command(
    epilog=example('oak decision "Queue in Postgres" --rationale "One less service" --alternative Redis')
)
def decision(
    content: Annotated[str, typer.Argument(metavar="DECISION", help="What was chosen.")],
    rationale: Annotated[str, typer.Option(help="Why.")],
    alternatives: Annotated[
        list[str] | None,
        typer.Option("--alternative", "--alternatives", help="What was turned down; repeat it."),
    ] = None,
    confidence: Confidence = None,
    tags: Tags = None,
    files: Files = None,
    session: Session = None,
    as_json: Json = False,
) -> None:
    """Record a choice with its reasons."""
    saved = observations.decision(
        open_store(),
        content,
        rationale,
        alternatives=alternatives,
        confidence=confidence,
        tags=tags,
        files=files,
        session=session,
    )
    emit(saved, as_json, partial(saved_lines, "Decided"))


@app.command(epilog=example('oak learning "Webhook handlers must be idempotent" --category convention'))
def learning(
    content: Annotated[str, typer.Argument(help="What you learnt.")],
    category: Annotated[
        str | None,
        typer.Option(help="architecture, bug_pattern, convention, domain_knowledge, pattern or decision."),
    ] = None,
    confidence: Confidence = None,
    tags: Tags = None,
    files: Files = None,
    session: Session = None,
    as_json: Json = False,
) -> None:
    """Record an insight that should outlast the session."""
    saved = observations.learning(
        open_store(),
        content,
        category=category,
        confidence=confidence,
        tags=tags,
        files=files,
        session=session,
    )
    emit(saved, as_json, partial(saved_lines, "Learnt"))


@app.command(
    epilog=example("oak feedback m-7k2q --useful", 'oak feedback m-7k2q --not-useful -r "Only true on v1"')
)
def feedback(
    id: Annotated[str, typer.Argument(help="The learning, by id or a unique start of it.")],
    useful: Annotated[bool | None, typer.Option("--useful/--not-useful", help="Whether it helped.")] = None,
    reason: Reason = None,
    session: Session = None,
    as_json: Json = False,
) -> None:
    """Rate a learning, which moves its confidence and its rank for everyone."""
    from oakgit.knowledge.feedback import feedback

    if useful is None:
        raise UsageError("Say --useful or --not-useful.")
    rated = feedback(open_store(), id, useful, reason=reason, session=session)
    lines = [
        f"{'Rated' if rated.changed else 'Already rated'} {paint_id(rated.learning_id)} "
        f"{'useful' if useful else 'not useful'}  {safe(rated.title)}",
    ]
    if rated.changed:
        lines.append(f"  confidence {rated.confidence_before:.2f} → {rated.confidence:.2f}")
    emit(rated, as_json, lambda _: lines)


@app.command(epilog=example('oak explore "How retries work" --findings "The client retries 5xx twice"'))
@work.command(epilog=example('oak work explore "How retries work"'))
def explore(
    content: Annotated[str, typer.Argument(help="What you looked into or tried.")],
    findings: Annotated[str | None, typer.Option(help="What you found.")] = None,
    tags: Tags = None,
    files: Files = None,
    session: Session = None,
    as_json: Json = False,
) -> None:
    """Note an investigation."""
    noted = observations.explore(
        open_store(), content, findings=findings, tags=tags, files=files, session=session
    )
    _noted(noted, as_json)


@app.command(epilog=example('oak deviation "Pinned urllib3" --reason "2.0 breaks the proxy"'))
@work.command(epilog=example('oak work deviation "Pinned urllib3"'))
def deviation(
    content: Annotated[str, typer.Argument(help="What you did instead.")],
    reason: Annotated[str | None, typer.Option("--reason", "-r", help="Why.")] = None,
    tags: Tags = None,
    files: Files = None,
    session: Session = None,
    as_json: Json = False,
) -> None:
    """Note a departure from the plan, or a workaround."""
    noted = observations.deviation(
        open_store(), content, reason=reason, tags=tags, files=files, session=session
    )
    _noted(noted, as_json)


@work.command(epilog=example('oak work done "Move exports to a queue" --outcome "Shipped; CSV only"'))
def done(
    task: Annotated[str, typer.Argument(help="What is finished.")],
    outcome: Annotated[str | None, typer.Option(help="What came of it.")] = None,
    notes: Annotated[str | None, typer.Option(help="Anything about its quality.")] = None,
    tags: Tags = None,
    files: Files = None,
    session: Session = None,
    as_json: Json = False,
) -> None:
    """Note a finished task."""
    noted = observations.done(
        open_store(), task, outcome=outcome, notes=notes, tags=tags, files=files, session=session
    )
    _noted(noted, as_json)


def _noted(noted: observations.Noted, as_json: bool) -> None:
    emit(
        noted, as_json, lambda _: ["Noted in your private journal. `oak inbox` offers what is worth sharing."]
    )
