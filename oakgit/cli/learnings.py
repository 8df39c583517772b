"""Learnings, which are memories seen with their evidence."""

from collections.abc import Iterable
from typing import Annotated, Unpack

from typer import Argument, Option

from oakgit import api
from oakgit.api import wording
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import open_store
from oakgit.cli.options import At, Credit, Id, Limit, Offset, Session, Text, Texts, WithTags
from oakgit.cli.output import emit, hint, hint_more, paint, paint_id, safe, say
from oakgit.errors import UsageError
from oakgit.parsing import local_day
from oakgit.prose import after_title, counted

app = Commands()
group = app.group("learnings")

Category = Annotated[Texts, Option(help=f"{wording.CATEGORIES}.")]
Least = Annotated[float, Option(help="Only with this confidence or more, from 0 to 1.")]
_COLOURS = {"reinforced": "green", "contradicted": "red", "obsolete": "yellow"}


@group.listing("oak learnings --category convention --min-confidence 0.7", 'oak learnings context "webhooks"')
def learnings(
    category: Category = None,
    status: Annotated[Texts, Option(help=f"{wording.LEARNING_STATUSES}.")] = None,
    min_confidence: Least = 0,
    max_confidence: Annotated[float, Option(help="Only with this confidence or less.")] = 1,
    tags: WithTags = None,
    limit: Limit = 50,
    offset: Offset = 0,
    at: At = None,
) -> None:
    """List memories with their confidence and evidence, the most trusted first."""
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
    _list(found, "No learning matches. Every memory is one: `oak observe` writes one.")


@group.add("oak learnings context \"token refresh\" --file-patterns 'src/auth/**'")
def context(
    topic: Annotated[str, Argument(help="What you need to know about.")],
    repo: Annotated[Text, Option(metavar="NAME", help="Ask a followed repository.")] = None,
    file_patterns: Annotated[
        Texts, Option("--file-patterns", "--file", "-f", help="Favour these paths or globs.")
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
    _say_rows(emit(found).results, full=True)
    hint(f"Matched by {found.strategy}." if found.results else wording.NOTHING_KNOWN)


@app.add("oak decisions --module src/billing --timeframe 30d")
def decisions(
    module: Annotated[Text, Option(help="A tag, a path or a word of the title.")] = None,
    timeframe: Annotated[
        Text, Option("--timeframe", "--since", metavar="AGE", help="Only newer than 7d or a date.")
    ] = None,
    limit: Limit = 50,
    at: At = None,
) -> None:
    """List the decisions in force, newest first."""
    found = api.decisions(open_store().at(at), module=module, timeframe=timeframe, limit=limit)
    _list(found, "No decision matches. `oak decision` records one.")


@app.add("oak patterns --category bug_pattern")
def patterns(category: Category = None, limit: Limit = 50) -> None:
    """List what several independent sources agree on."""
    found = api.patterns(open_store(), category=category, limit=limit)
    _list(found, "No pattern yet: one takes two sessions or people. `oak consolidate` finds repeats.")


@app.add('oak semantic-search "deliveries fail under load"')
def semantic_search(
    query: Annotated[str, Argument(help="In your own words.")],
    limit: Limit = 10,
    min_similarity: Annotated[float, Option(help="From 0 to 1.")] = 0.4,
) -> None:
    """Find learnings by meaning."""
    found = emit(api.semantic_search(open_store(), query, limit=limit, min_similarity=min_similarity))
    _say_rows(found.results)
    if not found.results:
        hint("No learning is that alike. Try a lower --min-similarity, or `oak search`.")


@app.add("oak feedback m-7k2q --useful", 'oak feedback m-7k2q --not-useful -r "Only true on v1"')
def feedback(
    id: Id,
    useful: Annotated[bool | None, Option("--useful/--not-useful", help="Whether it helped.")] = None,
    **credit: Unpack[Credit],
) -> None:
    """Rate a learning, which moves its confidence and its rank for everyone."""
    if useful is None:
        raise UsageError("Say --useful or --not-useful.")
    rating = emit(api.feedback(open_store(), id, useful, **credit))
    say(safe(wording.rated(rating)), paint(f"  {rating.title}", dim=True))


def _list(found: "api.Page[api.Learning]", empty: str) -> None:
    _say_rows(emit(found).results)
    hint_more(len(found.results), found.total)
    if not found.total:
        hint(empty)


def _say_rows(found: "Iterable[api.Learning]", *, full: bool = False) -> None:
    for each in found:
        say(f"{paint_id(each.id)}  {each.confidence:.2f}  {paint(each.title, bold=full)}")
        facts = [each.category, counted(each.evidence_count, "source"), local_day(each.created)]
        facts += [f"code {each.drift}"] if each.drift else []
        facts += [f"from {origin}"] if (origin := getattr(each, "origin", None)) else []
        status = "" if each.status == "active" else f"{paint(each.status, _COLOURS[each.status])}, "
        say(f"    {status}{paint(', '.join(filter(None, facts)), dim=True)}")
        if full:
            say(*(f"    {safe(line)}" for line in after_title(each.title, each.summary).splitlines() if line))
            say(*(f"    → {safe(action)}" for action in each.suggested_actions))
