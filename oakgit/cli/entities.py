"""The graph of people, systems, files and learnings."""

from collections.abc import Iterator
from typing import Annotated

import typer

from oakgit import api
from oakgit.api import Entity, Graph
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Limit, example
from oakgit.cli.output import emit, hint, paint, paint_id, safe

app = typer.Typer()

_BACKWARDS = {
    "depends_on": "needed by",
    "part_of": "holds",
    "applies_to": "subject of",
    "mentions": "named in",
    "authored": "written by",
    "knows": "known to",
    "contradicts": "contradicts",
}
_LINKS_SHOWN = 6


@app.command(
    epilog=example(
        'oak entities "what depends on auth?"',
        'oak entities "which conventions apply here?"',
        "oak entities billing --depth 2 --mermaid",
    )
)
def entities(
    words: Annotated[
        str | None, typer.Argument(metavar="QUERY", help="A name, a path or a question.")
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
) -> None:
    """Show how people, systems, files and learnings relate."""
    graph = api.entities(
        open_store(), query=words or query, entity_type=entity_type, limit=limit, depth=depth
    )
    if as_mermaid:
        emit(vars(graph) | {"mermaid": api.mermaid(graph)}, lambda _: [api.mermaid(graph)])
    else:
        emit(graph, _graph_lines)
    if graph.total > len(graph.results):
        hint(f"{len(graph.results)} of {graph.total:,}; -n shows more.")
    elif not graph.results:
        hint("Nothing found. `oak entities -t system` lists the systems that are known.")


def _graph_lines(graph: Graph) -> Iterator[str]:
    """A tree: under each result its relations, and under those what a greater depth reached."""
    known = {entity.id: entity for entity in (*graph.results, *graph.related)}
    links: dict[str, list[tuple[str, Entity, int]]] = {id: [] for id in known}
    for each in graph.relations:
        links[each.source].append((each.type.replace("_", " "), known[each.target], each.count))
        links[each.target].append((_BACKWARDS[each.type], known[each.source], each.count))
    opened = {entity.id for entity in graph.results}

    def label(entity: Entity) -> str:
        learnt = "" if entity.confidence is None else f"{paint_id(entity.id)} "
        return f"{paint(entity.type, dim=True)} {learnt}{safe(entity.name)}"

    def branches(entity: Entity, level: int) -> Iterator[str]:
        onward = [link for link in links[entity.id] if level == 1 or link[1].distance > entity.distance]
        most = _LINKS_SHOWN if len(graph.results) > _LINKS_SHOWN else None
        for verb, other, count in sorted(onward, key=lambda link: (link[0], -link[2]))[:most]:
            yield f"{'    ' * level}{verb} {label(other)}" + (f" ({count})" if count > 1 else "")
            if other.id not in opened and other.distance:
                opened.add(other.id)
                yield from branches(other, level + 1)
        if most and len(onward) > most:
            yield paint(f"{'    ' * level}and {len(onward) - most} more", dim=True)

    for entity in graph.results:
        yield label(entity)
        yield from branches(entity, 1)
