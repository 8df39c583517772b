"""Plans: captured privately from sessions, and tracked in `oak/plans/` once someone shares them."""

import os
import sqlite3
from contextlib import suppress
from dataclasses import dataclass, replace

from oakgit.errors import FileError, UsageError
from oakgit.journal import events, labels
from oakgit.records import read
from oakgit.records.model import Record, expand_id
from oakgit.records.titles import one_line
from oakgit.search.sessions import shared_plan_ids
from oakgit.sessions.database.opening import opened, recovering
from oakgit.store.filters import EVERYTHING, Filter
from oakgit.store.pages import Page, paged
from oakgit.store.store import Store


@dataclass(frozen=True)
class Plan:
    id: str
    title: str
    status: str
    shared: bool
    path: str | None
    """Its tracked file, once it is shared."""
    source: str | None
    """The file that it was read from, and can be refreshed from."""
    session: str | None
    created: str | None
    body: str


def list_plans(
    store: Store,
    where: Filter | None = None,
    *,
    status: str | None = None,
    limit: int = 20,
    offset: int = 0,
    wait: bool = True,
) -> Page[Plan]:
    """Shared and private plans together, the newest first; by default of any status."""
    where = where or Filter(statuses=())
    if status:
        where = replace(where, statuses=Filter.of(status=status).statuses)
    return paged(matching_plans(store, where, wait), limit, offset)


def show_plan(store: Store, id: str) -> Plan:
    """The plan with that id, or with the only id that begins so."""
    everything = {plan.id: plan for plan in matching_plans(store, EVERYTHING)}
    return everything[expand_id(id, everything, "plan", "oak plans")]


@recovering
def captured_plans(store: Store, wait: bool = True) -> dict[str, Plan]:
    with opened(store, records=False, wait=wait) as db:
        return {row["id"]: _private(row) for row in db.execute("SELECT * FROM captured_plans")}


def _private(row: sqlite3.Row) -> Plan:
    session = None if row["session_id"] == events.LOOSE_PLANS else row["session_id"]
    id, title, status, source = (row[name] for name in ("id", "title", "status", "path"))
    return Plan(id, title, status, False, None, source, session, row["created_at"], row["content"])


def _shared(record: Record, captured: Plan | None) -> Plan:
    source = captured.source if captured else str(record.extra.get("source") or "") or None
    facts = (record.path, source, record.session, record.created, _with_todos(record))
    return Plan(record.id, record.title, record.status, True, *facts)


def matching_plans(store: Store, where: Filter, wait: bool = True) -> list[Plan]:
    """The plans that pass a filter, the newest first. Its `session` may be the start of an id."""
    private, catalog = captured_plans(store, wait), store.catalog(wait=wait)
    shared = shared_plan_ids(catalog)
    me = (store.repo.author() or "") if where.author else ""
    found = [
        _readable(plan) for plan in private.values() if plan.id not in shared and _passes(plan, where, me)
    ]
    for record in catalog.select(replace(where, kinds=("plan",), session=None)):
        found.append(_shared(record, private.get(record.id)))
    found.sort(key=lambda plan: (plan.created or "", plan.id), reverse=True)
    return [plan for plan in found if (plan.session or "").startswith(where.session or "")]


def _passes(private: Plan, where: Filter, author: str) -> bool:
    """A private plan has no type, tags or anchors, and is never archived."""
    created = private.created or ""
    return (
        not (where.types or where.tags or where.files or where.archived)
        and (not where.statuses or private.status in where.statuses)
        and (where.author or "").casefold() in author.casefold()
        and (where.since or "") <= created
        and (not where.before or created < where.before)
    )


def parse_plan(id: str, text: str, source: str) -> Record:
    """A plan's markdown as a record, with its heading as the title and any header of its own kept."""
    if not text.strip():
        raise UsageError(f"{source} is empty.")
    record = read.parse(f"oak/plans/{os.path.basename(source)}", text.encode())
    untitled = record.body.strip() == text.strip() or "name" in record.extra
    title = labels.plan_title(text, source) if untitled else record.title
    extra = {key: value for key, value in record.extra.items() if key not in ("overview", "todos")}
    return replace(record, id=id, title=title, body=_with_todos(record), extra=extra)


def _with_todos(record: Record) -> str:
    """A plan's text, with the overview and the to-dos that Cursor keeps in its header."""
    todos = record.extra.get("todos")
    lines = [
        f"- [{'x' if todo.get('status') == 'completed' else ' '}] {one_line(str(todo.get('content') or ''))}"
        if isinstance(todo, dict)
        else f"- [ ] {one_line(str(todo))}"
        for todo in (todos if isinstance(todos, list) else [todos] if todos else [])
    ]
    parts = (record.extra.get("overview"), record.body, lines and "## To-dos\n\n" + "\n".join(lines))
    return "\n\n".join(str(part) for part in parts if part)


def _readable(private: Plan) -> Plan:
    """A captured plan as it would read once shared, if it has a header."""
    if private.body.lstrip().startswith("---"):
        with suppress(FileError):
            return replace(
                private, body=parse_plan(private.id, private.body, private.source or "plan.md").body
            )
    return private
