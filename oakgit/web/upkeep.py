"""The pages for looking after the knowledge as a whole: inbox, backlog, stale, entities and reports."""

import sys

from oakgit.errors import OakError
from oakgit.evidence.stale import stale
from oakgit.index.store import Store
from oakgit.insights import reports, schedules
from oakgit.knowledge import backlog, inbox, waiting
from oakgit.knowledge.consolidation import consolidate
from oakgit.knowledge.entities import entities
from oakgit.knowledge.graph.nodes import TYPES
from oakgit.knowledge.status import commit
from oakgit.prose import counted
from oakgit.search.repeats import cached
from oakgit.web.drawing import draw
from oakgit.web.memories import changed, form_of
from oakgit.web.routing import TROUBLES, Asked, Done, View, action, page

_DRAWN = 12

_backlog, _entities = cached(backlog.backlog), cached(entities)


@page("/inbox")
def proposals(store: Store, asked: Asked) -> View:
    pending = inbox.pending(store)
    return View("inbox", {"rows": asked.cut(pending), "proposals": len(pending)})


@page("/inbox/{id}/edit")
def proposal(store: Store, asked: Asked) -> View:
    return View("form", {"form": form_of(inbox.show_proposal(store, asked["id"]))})


@action("/inbox/save")
def reword(store: Store, asked: Asked) -> View | Done:
    values = {name: asked[name] for name in ("text", "title", "type", "tags", "files")}
    try:
        inbox.edit_proposal(store, asked["id"], **values)
    except TROUBLES as error:
        return View("form", {"form": asked, "error": error}, 400)
    return Done("Saved. It stays private until you accept it.", then="/inbox")


@action("/inbox/accept")
def accept(store: Store, asked: Asked) -> Done:
    verdicts = inbox.accept(store, asked.ids).results
    return Done(f"Accepted {counted(len(verdicts), 'proposal')}.", verdicts[-1].commit)


@action("/inbox/dismiss")
def dismiss(store: Store, asked: Asked) -> Done:
    return Done(f"Dismissed {counted(len(inbox.dismiss(store, asked.ids).results), 'proposal')}.")


@page("/backlog")
def items(store: Store, asked: Asked) -> View:
    found = _backlog(store, status=asked["status"], limit=sys.maxsize).results
    return View("backlog", {"rows": asked.cut(found), "total": len(found)})


@action("/backlog/add")
def add(store: Store, asked: Asked) -> Done:
    item = backlog.add_item(store, asked["text"], priority=asked["priority"], tags=asked["tags"])
    return changed("Drafted", item)


@action("/backlog/move")
def move(store: Store, asked: Asked) -> Done:
    values = {name: asked[name] or None for name in ("assignee", "priority", "reason")}
    return changed("Updated", backlog.move_item(store, asked.ids, asked["status"], **values))


@action("/backlog/consolidate")
def draft(store: Store, asked: Asked) -> Done:
    done = consolidate(store)
    links = counted(len(done.grouped) + len(done.contradictions), "link")
    return Done(
        f"Made {links} between memories and drafted {counted(len(done.drafted), 'item')}.", done.commit
    )


@page("/stale")
def drifted(store: Store, asked: Asked) -> View:
    found = stale(store)
    return View(
        "stale", {"rows": asked.cut(found.results), "total": len(found.results), "checked": found.checked}
    )


@page("/entities")
def graph(store: Store, asked: Asked) -> View:
    overview = not (asked["q"] or asked["type"])
    found = _entities(
        store, query=asked["q"], entity_type="system" if overview else asked["type"], limit=_DRAWN
    )
    if overview and not found.results:
        found = _entities(store, limit=_DRAWN)
    return View("entities", {"graph": found, "drawing": draw(found), "types": TYPES})


@page("/reports")
def report_list(store: Store, asked: Asked) -> View:
    kinds, timed = reports.list_reports(store), schedules.list_schedules(store)
    return View("reports", {"kinds": kinds.results, "schedules": timed.results})


@page("/reports/{id}")
def report(store: Store, asked: Asked) -> View:
    """A report's name gives it as of now, and a saved one's file name as it was saved."""
    path = f"{reports.FOLDER}/{asked['id']}"
    if any(path in kind.files for kind in reports.list_reports(store).results):
        return View("report", {"path": path, "text": waiting.on_disk(store.repo.root, path)})
    return View("report", {"text": reports.make_report(store, asked["id"], since=asked["since"]).markdown})


@action("/reports/save")
def save(store: Store, asked: Asked) -> Done:
    made = reports.run_report(store, asked["id"], since=asked["since"])
    return Done(f"Saved as {made.path}.", made.commit, "/reports")


@action("/reports/schedule")
def schedule(store: Store, asked: Asked) -> Done:
    schedules.enable_schedule(store, asked["id"], enabled=bool(asked["on"]))
    return Done(f"The schedule is {'on' if asked['on'] else 'off'}.")


@action("/commit")
def commit_waiting(store: Store, asked: Asked) -> Done:
    done = commit(store)
    return Done(
        f"Still waiting: {done.waiting[0].reason}." if done.waiting else "Nothing waits now.", done.commit
    )


@page("/{id:path}")
def elsewhere(store: Store, asked: Asked) -> View:
    raise OakError("There is no page at this address.")
