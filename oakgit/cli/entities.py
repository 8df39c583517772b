"""The graph of people, systems, files and learnings."""

from typing import Annotated

from typer import Argument, Option

from oakgit import api
from oakgit.api import wording
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Limit, Text
from oakgit.cli.output import emit, hint, hint_more, paint, paint_id, safe, say

app = Commands()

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


@app.add(
    'oak entities "what depends on auth?"',
    'oak entities "which conventions apply here?"',
    "oak entities billing --depth 2 --mermaid",
)
def entities(
    words: Annotated[Text, Argument(metavar="QUERY", help="A name, a path or a question.")] = None,
    type: Annotated[Text, Option("--type", "--entity-type", "-t", help=f"{wording.ENTITY_TYPES}.")] = None,
    query: Annotated[Text, Option(hidden=True)] = None,  # Oka's name for it
    limit: Limit = 20,
    depth: Annotated[int, Option(help="How many relations to follow.")] = 1,
    as_mermaid: Annotated[bool, Option("--mermaid", help="Print a Mermaid flowchart.")] = False,
) -> None:
    """Show how people, systems, files and learnings relate."""
    graph = api.entities(open_store(), query=words or query, entity_type=type, limit=limit, depth=depth)
    if as_mermaid:
        emit(vars(graph) | {"mermaid": api.mermaid(graph)})
        say(api.mermaid(graph))
    else:
        _say_tree(emit(graph))
    hint_more(len(graph.results), graph.total)
    if not graph.total:
        hint("Nothing found. `oak entities -t system` lists the systems that are known.")


def _say_tree(graph: "api.Graph") -> None:
    """Under each result its relations, and under those what a greater depth reached."""
    known = {entity.id: entity for entity in (*graph.results, *graph.related)}
    links: dict[str, list[tuple[str, api.Entity, int]]] = {id: [] for id in known}
    for each in graph.relations:
        links[each.source].append((each.type.replace("_", " "), known[each.target], each.count))
        links[each.target].append((_BACKWARDS[each.type], known[each.source], each.count))
    opened = {entity.id for entity in graph.results}
    most = _LINKS_SHOWN if len(graph.results) > _LINKS_SHOWN else None

    def label(entity: api.Entity) -> str:
        learnt = "" if entity.confidence is None else f"{paint_id(entity.id)} "
        return f"{paint(entity.type, dim=True)} {learnt}{safe(entity.name)}"

    def say_branches(entity: api.Entity, level: int) -> None:
        onward = [link for link in links[entity.id] if level == 1 or link[1].distance > entity.distance]
        for verb, other, count in sorted(onward, key=lambda link: (link[0], -link[2]))[:most]:
            say(f"{'    ' * level}{verb} {label(other)}" + (f" ({count})" if count > 1 else ""))
            if other.id not in opened and other.distance:
                opened.add(other.id)
                say_branches(other, level + 1)
        if most and len(onward) > most:
            say(paint(f"{'    ' * level}and {len(onward) - most} more", dim=True))

    for entity in graph.results:
        say(label(entity))
        say_branches(entity, 1)
