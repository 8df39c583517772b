"""Learnings, which are memories seen with their evidence, and the entities that they are about."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from oakgit.cli.common import (
    At,
    Json,
    Limit,
    Offset,
    Session,
    counted,
    emit,
    example,
    note,
    open_store,
    paint,
    paint_id,
    safe,
)

if TYPE_CHECKING:
    from oakgit.evidence.learnings import Learning
    from oakgit.knowledge.entities import Entity, Graph
    from oakgit.search.learnings import Learnings
    from oakgit.search.topics import Topic

app = typer.Typer()
group = typer.Typer(rich_markup_mode=None)
app.add_typer(group, name="learnings")

Category = Annotated[
    list[str] | None,
    typer.Option(help="architecture, bug_pattern, convention, domain_knowledge, pattern or decision."),
]
Least = Annotated[float, typer.Option(help="Only with this confidence or more, from 0 to 1.")]
_COLOURS = {"reinforced": "green", "contradicted": "red", "obsolete": "yellow"}
_BACKWARDS = {
    "depends_on": "needed by",
    "part_of": "holds",
    "applies_to": "subject of",
    "mentions": "named in",
}
_BACKWARDS |= {"authored": "written by", "knows": "known to", "contradicts": "contradicts"}
_LINKS_SHOWN = 6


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
    tags: Annotated[list[str] | None, typer.Option("--tag", "--tags", help="Only with this tag.")] = None,
    limit: Limit = 50,
    offset: Offset = 0,
    at: At = None,
    as_json: Json = False,
) -> None:
    """List memories with their confidence and evidence, the most trusted first."""
    from oakgit.search.learnings import learnings

    if context.invoked_subcommand is None:
        found = learnings(
            open_store().at(at),
            category=category,
            status=status,
            min_confidence=min_confidence,
            max_confidence=max_confidence,
            tags=tags,
            limit=limit,
            offset=offset,
        )
        _show(found, as_json, "No learning matches. Every memory is one: `oak observe` writes one.")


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
    as_json: Json = False,
) -> None:
    """The learnings on a topic, with what to do about each."""
    from oakgit.knowledge.observations import consult
    from oakgit.team.scope import of_repo

    store = open_store()
    found = consult(
        store,
        topic,
        file_patterns=file_patterns,
        limit=limit,
        min_confidence=min_confidence,
        source=of_repo(store, repo),
        session=session,
    )
    emit(found, as_json, partial(_rows, full=True))
    if not as_json:
        note(f"Matched by {found.strategy}." if found.results else "Nothing is known about this yet.")


@app.command(epilog=example("oak decisions --module src/billing --timeframe 30d"))
def decisions(
    module: Annotated[str | None, typer.Option(help="A tag, a path or a word of the title.")] = None,
    timeframe: Annotated[
        str | None,
        typer.Option("--timeframe", "--since", metavar="AGE", help="Only newer than 7d or a date."),
    ] = None,
    limit: Limit = 50,
    at: At = None,
    as_json: Json = False,
) -> None:
    """List the decisions in force, newest first."""
    from oakgit.search.learnings import decisions

    found = decisions(open_store().at(at), module=module, timeframe=timeframe, limit=limit)
    _show(found, as_json, "No decision matches. `oak decision` records one.")


@app.command(epilog=example("oak patterns --category bug_pattern"))
def patterns(category: Category = None, limit: Limit = 50, as_json: Json = False) -> None:
    """List what several independent sources agree on."""
    from oakgit.search.learnings import patterns

    found = patterns(open_store(), category=category, limit=limit)
    _show(
        found, as_json, "No pattern yet: one takes two sessions or people. `oak consolidate` finds repeats."
    )


@app.command(epilog=example('oak semantic-search "deliveries fail under load"'))
def semantic_search(
    query: Annotated[str, typer.Argument(help="In your own words.")],
    limit: Limit = 10,
    min_similarity: Annotated[float, typer.Option(help="From 0 to 1.")] = 0.4,
    as_json: Json = False,
) -> None:
    """Find learnings by meaning."""
    from oakgit.search.topics import semantic_search

    found = semantic_search(open_store(), query, limit=limit, min_similarity=min_similarity)
    emit(found, as_json, _rows)
    if not (found.results or as_json):
        note("No learning is that alike. Try a lower --min-similarity, or `oak search`.")


@app.command(
    epilog=example(
        'oak entities "what depends on auth?"',
        'oak entities "which conventions apply here?"',
        "oak entities billing --depth 2 --mermaid",
    )
)
def entities(
    words: Annotated[
        str | None, typer.Argument(metavar="[QUERY]", help="A name, a path or a question.")
    ] = None,
    entity_type: Annotated[
        str | None,
        typer.Option(
            "--type",
            "--entity-type",
            "-t",
            help="person, system, file, library, pattern, convention, decision or fact.",
        ),
    ] = None,
    query: Annotated[str | None, typer.Option(hidden=True)] = None,  # Oka's name for it
    limit: Limit = 20,
    depth: Annotated[int, typer.Option(help="How many relations to follow.")] = 1,
    as_mermaid: Annotated[bool, typer.Option("--mermaid", help="Print a Mermaid flowchart.")] = False,
    as_json: Json = False,
) -> None:
    """Show how people, systems, files and learnings relate."""
    from oakgit.knowledge.entities import entities, mermaid

    graph = entities(open_store(), query=words or query, entity_type=entity_type, limit=limit, depth=depth)
    if as_mermaid:
        emit(vars(graph) | {"mermaid": mermaid(graph)}, as_json, lambda _: [mermaid(graph)])
    else:
        emit(graph, as_json, _graph_lines)
    if not as_json and graph.total > len(graph.results):
        note(f"{len(graph.results)} of {graph.total:,}; -n shows more.")
    elif not (as_json or graph.results):
        note("Nothing found. `oak entities -t system` lists the systems that are known.")


def explanation_lines(learning: "Learning") -> Iterator[str]:
    """The sum behind a learning's confidence, for `oak show --explain`."""
    yield paint(f"Learning {learning.id}: {learning.category}, {learning.status}", bold=True)
    for term in learning.terms:
        yield f"  {term.value:+.2f}  {term.name.replace('_', ' '):13}  {safe(term.why)}"
    yield paint(f"  ={learning.confidence:.2f}  confidence", bold=True)
    if len(learning.evidence) > 1:
        yield f"  Evidence: {safe(', '.join(learning.evidence))}"
    yield from (f"  → {safe(action)}" for action in learning.suggested_actions)


def _show(found: "Learnings", as_json: bool, empty: str) -> None:
    emit(found, as_json, _rows)
    if not as_json and (not found.total or found.total > len(found.results)):
        note(f"{len(found.results)} of {found.total:,}; -n shows more." if found.total else empty)


def _rows(found: "Learnings | Topic", *, full: bool = False) -> Iterator[str]:
    for each in found.results:
        yield f"{paint_id(each.id)}  {each.confidence:.2f}  {paint(each.title, bold=full)}"
        facts = [each.category, counted(each.evidence_count, "source"), (each.created or "")[:10]]
        facts += [f"code {each.drift}"] if each.drift else []
        standing = "" if each.status == "active" else f"{paint(each.status, _COLOURS[each.status])}, "
        yield f"    {standing}{paint(', '.join(filter(None, facts)), dim=True)}"
        if full:
            told = each.summary.removeprefix(each.title).lstrip(".: \n")
            yield from (f"    {safe(line)}" for line in told.splitlines() if line)
            yield from (f"    → {safe(action)}" for action in each.suggested_actions)


def _graph_lines(graph: "Graph") -> Iterator[str]:
    """A tree: under each result its relations, and under those what a greater depth reached."""
    known = {entity.id: entity for entity in (*graph.results, *graph.related)}
    links: dict[str, list[tuple[str, Entity, int]]] = {id: [] for id in known}
    for each in graph.relations:
        links[each.source].append((each.type.replace("_", " "), known[each.target], each.count))
        links[each.target].append((_BACKWARDS[each.type], known[each.source], each.count))
    opened = {entity.id for entity in graph.results}

    def label(entity: "Entity") -> str:
        learnt = "" if entity.confidence is None else f"{paint_id(entity.id)} "
        return f"{paint(entity.type, dim=True)} {learnt}{safe(entity.name)}"

    def branches(entity: "Entity", level: int) -> Iterator[str]:
        onward = [link for link in links[entity.id] if level == 1 or link[1].distance > entity.distance]
        most = _LINKS_SHOWN if len(graph.results) > _LINKS_SHOWN else None
        for verb, other, count in sorted(onward, key=lambda link: (link[0], -link[2]))[:most]:
            yield f"{'    ' * level}{verb} {label(other)}{f' ({count})' * (count > 1)}"
            if other.id not in opened and other.distance:
                opened.add(other.id)
                yield from branches(other, level + 1)
        if most and len(onward) > most:
            yield paint(f"{'    ' * level}and {len(onward) - most} more", dim=True)

    for entity in graph.results:
        yield label(entity)
        yield from branches(entity, 1)
