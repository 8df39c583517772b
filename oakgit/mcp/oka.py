"""The tools that have Oka's names, parameters and defaults."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, TypedDict, Unpack

from pydantic import Field

from oakgit import api
from oakgit.api import Learning, Noted, Page, Saved, Store, wording
from oakgit.errors import UsageError
from oakgit.mcp.oak import Anchors, saved_lines
from oakgit.mcp.tools import Reply, Strings, structured, tool

Share = Annotated[float, Field(ge=0, le=1)]
Limit = Annotated[int, Field(ge=1)]
Remote = Annotated[str | None, Field(description="a followed repository; by default this one")]
Category = Annotated[str | None, Field(description=wording.CATEGORIES)]


@tool("reads")
def context(
    store: Store,
    topic: str,
    repo: Remote = None,
    file_patterns: Annotated[
        Strings | None, Field(description="globs to favour, such as src/auth/**")
    ] = None,
    limit: Limit = 10,
    min_confidence: Share = 0.3,
    session_id: str | None = None,
) -> Reply:
    """The team's learnings on a topic, ranked, with confidence and suggested actions."""
    found = api.consult(
        store,
        topic,
        file_patterns=file_patterns,
        limit=limit,
        min_confidence=min_confidence,
        source=api.store_of_repo(store, repo),
        session=session_id,
    )
    lines = [f"Matched by {found.strategy}.", *_learning_lines(found.results, advice=True)]
    return Reply(_brief(found), lines if found.results else [wording.NOTHING_KNOWN])


@tool("reads")
def learnings(
    store: Store,
    category: Category = None,
    status: Annotated[str | None, Field(description=wording.LEARNING_STATUSES)] = None,
    min_confidence: Share = 0,
    max_confidence: Share = 1,
    tags: Strings | None = None,
    limit: Limit = 50,
) -> Reply:
    """Browse learnings by category, status, confidence and tags, the most trusted first."""
    return _learnings(
        api.learnings(
            store,
            category=category,
            status=status,
            min_confidence=min_confidence,
            max_confidence=max_confidence,
            tags=tags,
            limit=limit,
        )
    )


@tool("reads")
def decisions(
    store: Store,
    module: Annotated[str | None, Field(description="a tag, path or word")] = None,
    timeframe: Annotated[str | None, Field(description="7d, 30d or an ISO timestamp")] = None,
    limit: Limit = 50,
) -> Reply:
    """The decisions in force, newest first. Check them before making one."""
    return _learnings(api.decisions(store, module=module, timeframe=timeframe, limit=limit))


@tool("reads")
def patterns(store: Store, category: Category = None, limit: Limit = 50) -> Reply:
    """What recurs: learnings of high confidence from several independent sources."""
    return _learnings(api.patterns(store, category=category, limit=limit))


@tool("reads")
def semantic_search(store: Store, query: str, limit: Limit = 10, min_similarity: Share = 0.4) -> Reply:
    """Find learnings by meaning, when their words may differ from yours."""
    return _learnings(api.semantic_search(store, query, limit=limit, min_similarity=min_similarity))


@tool("reads")
def suggest(store: Store, tags: Strings | None = None, limit: Limit = 10) -> Reply:
    """What to work on next: untaken backlog items, best evidenced first."""
    return _items(api.suggest(store, tags=tags, limit=limit))


@tool("reads")
def backlog(
    store: Store,
    status: Annotated[str | None, Field(description=wording.BACKLOG_STATUSES)] = None,
    priority: Annotated[str | None, Field(description=wording.PRIORITIES)] = None,
    tags: Strings | None = None,
    limit: Limit = 50,
) -> Reply:
    """The backlog drafted from recurring friction; by default its open items."""
    return _items(api.backlog(store, status=status, priority=priority, tags=tags, limit=limit))


@tool("reads")
def priorities(store: Store, limit: Limit = 10) -> Reply:
    """The approved backlog items of high confidence, the most urgent first."""
    return _items(api.priorities(store, limit=limit), "No approved item has high confidence.")


@tool("changes")
def consolidate(
    store: Store, repo: Remote = None, max_events: Limit | None = None, dry_run: bool = False
) -> Reply:
    """Group repeats, link contradictions and draft backlog items in one commit; fill the private inbox."""
    done = api.consolidate(api.store_of_repo(store, repo), dry_run=dry_run, max_events=max_events)
    changes = [f"{heading}." for heading, _ in wording.consolidated(done)]
    return Reply(done, [*changes, *wording.consolidation_notes(done)])


@tool("reads")
def entities(
    store: Store,
    entity_type: Annotated[str | None, Field(description=wording.ENTITY_TYPES)] = None,
    query: Annotated[str | None, Field(description="a name, a path, or 'what depends on auth?'")] = None,
    limit: Limit = 20,
    depth: int = 1,
    mermaid: bool = False,
) -> Reply:
    """People, systems, files and learnings, with how they relate."""
    graph = api.entities(store, query=query, entity_type=entity_type, limit=limit, depth=depth)
    if mermaid:
        chart = api.mermaid(graph)
        return Reply(structured(graph) | {"mermaid": chart}, [chart])
    lines = list(map(_entity_line, graph.results))
    if graph.relations:
        lines += ["Related:", *(_entity_line(each) for each in graph.related if each.confidence is not None)]
        lines += [f"{each.source} {each.type} {each.target}" for each in graph.relations]
    return Reply(graph, lines or ["Nothing found."])


class Labels(TypedDict):
    """What every way of writing takes."""

    tags: Strings | None
    files: Anchors
    workspace: str | None
    session_id: str | None


def _write(operation: Callable[..., Saved | Noted], store: Store, *texts: str, **options: Any) -> Reply:
    there, session = api.store_of_workspace(store, options.pop("workspace")), options.pop("session_id")
    wrote = operation(there, *texts, session=session, **options)
    return Reply(wrote, saved_lines(wrote) if isinstance(wrote, Saved) else [wording.NOTED])


@tool("adds")
def observe(
    store: Store,
    content: str,
    category: Annotated[str | None, Field(description=wording.OBSERVED)] = None,
    **labels: Unpack[Labels],
) -> Reply:
    """Record a fact or some friction for the team. It goes into your next commit."""
    return _write(api.observe, store, content, category=category, **labels)


@tool("adds")
def decision(
    store: Store,
    rationale: str,
    decision: Annotated[str | None, Field(description="what was chosen (required)")] = None,
    content: Annotated[str | None, Field(description="another name for decision")] = None,
    alternatives: str | list[str] | None = None,
    confidence: Share | None = None,
    **labels: Unpack[Labels],
) -> Reply:
    """Record a choice and its reasons for the team. It goes into your next commit."""
    if not (text := "\n\n".join(dict.fromkeys(filter(None, (decision, content))))):
        raise UsageError("decision: say what was chosen.")
    return _write(
        api.decision, store, text, rationale, alternatives=alternatives, confidence=confidence, **labels
    )


@tool("adds")
def learning(
    store: Store,
    content: str,
    category: Category = None,
    confidence: Share | None = None,
    **labels: Unpack[Labels],
) -> Reply:
    """Record an insight that should outlast this session. It goes into your next commit."""
    return _write(api.learning, store, content, category=category, confidence=confidence, **labels)


@tool("adds")
def explore(store: Store, content: str, findings: str | None = None, **labels: Unpack[Labels]) -> Reply:
    """Note privately what you investigated or tried, and what you found."""
    return _write(api.explore, store, content, findings=findings, **labels)


@tool("adds")
def deviation(store: Store, content: str, reason: str | None = None, **labels: Unpack[Labels]) -> Reply:
    """Note privately that the work left its plan or took a workaround, and why."""
    return _write(api.deviation, store, content, reason=reason, **labels)


@tool("adds")
def done(
    store: Store, task: str, outcome: str | None = None, notes: str | None = None, **labels: Unpack[Labels]
) -> Reply:
    """Note privately that a task is finished, and how it went."""
    return _write(api.done, store, task, outcome=outcome, notes=notes, **labels)


@tool("changes")
def feedback(
    store: Store, learning_id: str, useful: bool, reason: str | None = None, session_id: str | None = None
) -> Reply:
    """Rate a learning that you were given. It moves the ranking for the whole team."""
    rated = api.feedback(store, learning_id, useful, reason=reason, session=session_id)
    return Reply(rated, [wording.rated(rated)])


def _learnings(found: Page[Learning] | api.Topic) -> Reply:
    return Reply(_brief(found), list(_learning_lines(found.results)) or ["Nothing found."])


def _brief(found: Page[Learning] | api.Topic) -> object:
    """Without the sum behind each confidence, which would double the length."""
    content = structured(found)
    for each in content["results"]:
        each.pop("terms", None)
    return content


def _learning_lines(found: Sequence[Learning], *, advice: bool = False) -> Iterator[str]:
    for each in found:
        marks = (
            f"{each.category}, {each.status}, confidence {each.confidence}, evidence {each.evidence_count}"
        )
        if origin := getattr(each, "origin", None):
            marks += f", from {origin}"
        yield f"{each.id} [{marks}] {' '.join(each.summary.split())}"
        if advice:
            yield f"  {' '.join(each.suggested_actions)}"


def _entity_line(entity: api.Entity) -> str:
    """Only a learning's id doesn't say what it is."""
    return entity.id if entity.confidence is None else f"{entity.id} [{entity.type}] {entity.name}"


def _items(
    found: Page[api.Item], empty: str = "No backlog item matches. `consolidate` drafts them."
) -> Reply:
    lines = [
        f"{i.id} [{i.priority}, {i.status}, evidence {i.evidence_count}] {i.title}" for i in found.results
    ]
    return Reply(found, lines or [empty])
