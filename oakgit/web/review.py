"""The pages of what waits for a person: the inbox, the backlog, stale memories and uncommitted writes."""

import sys

from oakgit.evidence.stale import stale
from oakgit.learnings import backlog
from oakgit.learnings.consolidation import consolidate
from oakgit.learnings.inbox import triage
from oakgit.prose import counted
from oakgit.store.store import Store
from oakgit.web.memories import changed, form_of
from oakgit.web.routing import TROUBLES, Asked, Done, View, action, page
from oakgit.writes.status import commit


@page("/inbox")
def proposals(store: Store, asked: Asked) -> View:
    pending = triage.pending(store)
    return View("inbox", {"rows": asked.cut(pending), "total": len(pending), "proposals": len(pending)})


@page("/inbox/{id}/edit")
def proposal(store: Store, asked: Asked) -> View:
    return View("form", {"form": form_of(triage.show_proposal(store, asked["id"]))})


@action("/inbox/save")
def reword(store: Store, asked: Asked) -> View | Done:
    values = {name: asked[name] for name in ("text", "title", "type", "tags", "files")}
    try:
        triage.edit_proposal(store, asked["id"], **values)
    except TROUBLES as error:
        return View("form", {"form": asked, "error": error}, 400)
    return Done("Saved. It stays private until you accept it.", then="/inbox")


@action("/inbox/accept")
def accept(store: Store, asked: Asked) -> Done:
    verdicts = triage.accept(store, asked.ids).results
    return Done(f"Accepted {counted(len(verdicts), 'proposal')}.", verdicts[-1].commit)


@action("/inbox/dismiss")
def dismiss(store: Store, asked: Asked) -> Done:
    return Done(f"Dismissed {counted(len(triage.dismiss(store, asked.ids).results), 'proposal')}.")


@page("/backlog")
def items(store: Store, asked: Asked) -> View:
    found = backlog.backlog(store, status=asked["status"], limit=sys.maxsize).results
    return View("backlog", {"rows": asked.cut(found), "total": len(found)})


@action("/backlog/add")
def add(store: Store, asked: Asked) -> Done:
    item = backlog.add_item(store, asked["text"], priority=asked["priority"], tags=asked["tags"])
    return changed("Drafted", item)


@action("/backlog/move")
def move(store: Store, asked: Asked) -> Done:
    values = {name: asked[name] or None for name in ("status", "assignee", "priority", "reason")}
    return changed("Updated", backlog.move_item(store, asked.ids, **values))


@action("/backlog/consolidate")
def draft(store: Store, asked: Asked) -> Done:
    done = consolidate(store)
    links = counted(len(done.grouped) + len(done.contradictions), "link")
    items = counted(len(done.drafted), "item")
    return Done(f"Made {links} between memories and drafted {items}.", done.commit)


@page("/stale")
def drifted(store: Store, asked: Asked) -> View:
    found = stale(store)
    rows = found.results
    return View("stale", {"rows": asked.cut(rows), "total": len(rows), "checked": found.checked})


@action("/commit")
def commit_waiting(store: Store, asked: Asked) -> Done:
    done = commit(store)
    said = f"Still waiting: {done.waiting[0].reason}." if done.waiting else "Nothing waits now."
    return Done(said, done.commit)
