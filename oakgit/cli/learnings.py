"""Learnings, which are memories seen with their evidence."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from oakgit import api
from oakgit.api import Learning, Page
from oakgit.cli.invocation import open_store
from oakgit.cli.options import At, Limit, Offset, Reason, Session, WithTags, example
from oakgit.cli.output import emit, hint, paint, paint_id, safe
from oakgit.errors import UsageError
from oakgit.parsing import local_day
from oakgit.prose import after_title, counted

if TYPE_CHECKING:
    from oakgit.api import Rated, Topic

app = typer.Typer()
group = typer.Typer(rich_markup_mode=None)
app.add_typer(group, name="learnings")

Category = Annotated[
    list[str] | None,
    typer.Option(help="architecture, bug_pattern, convention, domain_knowledge, pattern or decision."),
]
Least = Annotated[float, typer.Option(help="Only with this confidence or more, from 0 to 1.")]
_COLOURS = {"reinforced": "green", "contradicted": "red", "obsolete": "yellow"}


@group.command("list", hidden=True)
@group.callback(
    invoke_without_command=True,
    epilog=example(
        "oak learnings --category convention --min-confidence 0.7", 'oak learnings context "webhooks"'
    ),
)
def learnings(
    context: typer.Context,
    category: Category = None,
    status: Annotated[
        list[str] | None, typer.Option(help="active, reinforced, contradicted, obsolete or all.")
    ] = None,
    min_confidence: Least = 0,
    max_confidence: Annotated[float, typer.Option(help="Only with this confidence or less.")] = 1,
    tags: WithTags = None,
    limit: Limit = 50,
    offset: Offset = 0,
    at: At = None,
) -> None:
    """List memories with their confidence and evidence, the most trusted first."""
    if context.invoked_subcommand is None:
        found = api.learnings(
            open_store().at(at),
            category=category,
            status=status,
            min_confidence=min_confidence,
            max_confidence=max_confidence,
            tags=tags,
            limit=limit,
            offset=offset,
        )
        _show(found, "No learning matches. Every memory is one: `oak observe` writes one.")


@group.command(epilog=example("oak learnings context \"token refresh\" --file-patterns 'src/auth/**'"))
def context(
    topic: Annotated[str, typer.Argument(help="What you need to know about.")],
    repo: Annotated[str | None, typer.Option(metavar="NAME", help="Ask a followed repository.")] = None,
    file_patterns: Annotated[
        list[str] | None, typer.Option("--file-patterns", "--file", "-f", help="Favour these paths or globs.")
    ] = None,
    limit: Limit = 10,
    min_confidence: Least = 0.3,
    session: Session = None,
) -> None:
    """Show the learnings on a topic, with what to do about each."""
    store = open_store()
    found = api.consult(
        store,
        topic,
        file_patterns=file_patterns,
        limit=limit,
        min_confidence=min_confidence,
        source=api.store_of_repo(store, repo),
        session=session,
    )
    emit(found, partial(_rows, full=True))
    hint(f"Matched by {found.strategy}." if found.results else "Nothing is known about this yet.")


@app.command(epilog=example("oak decisions --module src/billing --timeframe 30d"))
def decisions(
    module: Annotated[str | None, typer.Option(help="A tag, a path or a word of the title.")] = None,
    timeframe: Annotated[
        str | None,
        typer.Option("--timeframe", "--since", metavar="AGE", help="Only newer than 7d or a date."),
    ] = None,
    limit: Limit = 50,
    at: At = None,
) -> None:
    """List the decisions in force, newest first."""
    found = api.decisions(open_store().at(at), module=module, timeframe=timeframe, limit=limit)
    _show(found, "No decision matches. `oak decision` records one.")


@app.command(epilog=example("oak patterns --category bug_pattern"))
def patterns(category: Category = None, limit: Limit = 50) -> None:
    """List what several independent sources agree on."""
    found = api.patterns(open_store(), category=category, limit=limit)
    _show(found, "No pattern yet: one takes two sessions or people. `oak consolidate` finds repeats.")


@app.command(epilog=example('oak semantic-search "deliveries fail under load"'))
def semantic_search(
    query: Annotated[str, typer.Argument(help="In your own words.")],
    limit: Limit = 10,
    min_similarity: Annotated[float, typer.Option(help="From 0 to 1.")] = 0.4,
) -> None:
    """Find learnings by meaning."""
    found = api.semantic_search(open_store(), query, limit=limit, min_similarity=min_similarity)
    emit(found, _rows)
    if not found.results:
        hint("No learning is that alike. Try a lower --min-similarity, or `oak search`.")


@app.command(
    epilog=example("oak feedback m-7k2q --useful", 'oak feedback m-7k2q --not-useful -r "Only true on v1"')
)
def feedback(
    id: Annotated[str, typer.Argument(help="The learning, by id or a unique start of it.")],
    useful: Annotated[bool | None, typer.Option("--useful/--not-useful", help="Whether it helped.")] = None,
    reason: Reason = None,
    session: Session = None,
) -> None:
    """Rate a learning, which moves its confidence and its rank for everyone."""
    if useful is None:
        raise UsageError("Say --useful or --not-useful.")
    rated = api.feedback(open_store(), id, useful, reason=reason, session=session)
    emit(rated, _rating_lines)


def _rating_lines(rated: "Rated") -> Iterator[str]:
    verb, verdict = "Rated" if rated.changed else "Already rated", "useful" if rated.useful else "not useful"
    yield f"{verb} {paint_id(rated.learning_id)} {verdict}  {safe(rated.title)}"
    if rated.changed:
        yield f"  confidence {rated.confidence_before:.2f} → {rated.confidence:.2f}"


def explanation_lines(learning: Learning) -> Iterator[str]:
    """The sum behind a learning's confidence, for `oak show --explain`."""
    yield paint(f"Learning {learning.id}: {learning.category}, {learning.status}", bold=True)
    for term in learning.terms:
        yield f"  {term.value:+.2f}  {term.name.replace('_', ' '):13}  {safe(term.why)}"
    yield paint(f"  ={learning.confidence:.2f}  confidence", bold=True)
    if len(learning.evidence) > 1:
        yield f"  Evidence: {safe(', '.join(learning.evidence))}"
    yield from (f"  → {safe(action)}" for action in learning.suggested_actions)


def _show(found: Page[Learning], empty: str) -> None:
    emit(found, _rows)
    if not found.total or found.total > len(found.results):
        hint(f"{len(found.results)} of {found.total:,}; -n shows more." if found.total else empty)


def _rows(found: "Page[Learning] | Topic", *, full: bool = False) -> Iterator[str]:
    for each in found.results:
        yield f"{paint_id(each.id)}  {each.confidence:.2f}  {paint(each.title, bold=full)}"
        facts = [each.category, counted(each.evidence_count, "source"), local_day(each.created)]
        facts += [f"code {each.drift}"] if each.drift else []
        facts += [f"from {origin}"] if (origin := getattr(each, "origin", None)) else []
        standing = "" if each.status == "active" else f"{paint(each.status, _COLOURS[each.status])}, "
        yield f"    {standing}{paint(', '.join(filter(None, facts)), dim=True)}"
        if full:
            told = after_title(each.title, each.summary)
            yield from (f"    {safe(line)}" for line in told.splitlines() if line)
            yield from (f"    → {safe(action)}" for action in each.suggested_actions)
