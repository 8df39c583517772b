"""The pages of what waits for a person: the inbox, the backlog, stale memories and uncommitted writes."""

import sys
from collections.abc import Sequence

from oakgit import api
from oakgit.api import Store, wording
from oakgit.web.memories import changed, form_of
from oakgit.web.routing import MOST_NAMED, PAGE_SIZE, TROUBLES, Asked, Done, View, action, named, page


@page("/inbox")
def proposals(store: Store, asked: Asked) -> View:
    shown = api.open_questions(store, kind=asked["kind"], limit=PAGE_SIZE, offset=asked.offset)
    waiting = api.open_questions(store, limit=0).total if asked["kind"] else shown.total
    return View("inbox", {"rows": shown.results, "total": shown.total, "proposals": waiting})


@page("/inbox/{id}/edit")
def proposal(store: Store, asked: Asked) -> View:
    return View("form", {"form": form_of(api.show_proposal(store, asked["id"]))})


@action("/inbox/save")
def reword(store: Store, asked: Asked) -> View | Done:
    values = {name: asked[name] for name in ("text", "title", "type", "tags", "files")}
    try:
        api.edit_proposal(store, asked["id"], **values)
    except TROUBLES as error:
        return View("form", {"form": asked, "error": error}, 400)
    return Done("Saved. It stays private until you accept it.", then="/inbox")


@action("/inbox/accept")
def accept(store: Store, asked: Asked) -> Done:
    return _answered(api.accept(store, asked.ids).results)


@action("/inbox/answer")
def answer(store: Store, asked: Asked) -> Done:
    return _answered(api.answer(store, asked["id"], asked["answer"], reason=asked["reason"] or None).results)


def _answered(verdicts: Sequence[api.Verdict]) -> Done:
    said = " ".join(f"{verdict.summary}." for verdict in verdicts[:MOST_NAMED])
    rest = f" And {len(verdicts) - MOST_NAMED} more." if verdicts[MOST_NAMED:] else ""
    return Done(said + rest or wording.NOTHING_ANSWERED, verdicts[-1].commit if verdicts else None)


@action("/inbox/dismiss")
def dismiss(store: Store, asked: Asked) -> Done:
    return Done(f"Dismissed {named(api.dismiss(store, asked.ids).results)}.")


@page("/backlog")
def items(store: Store, asked: Asked) -> View:
    found = api.backlog(store, status=asked["status"], tags=asked["tag"], limit=sys.maxsize).results
    return View("backlog", {"rows": asked.cut(found), "total": len(found)})


@action("/backlog/add")
def add(store: Store, asked: Asked) -> Done:
    item = api.add_item(store, asked["text"], priority=asked["priority"], tags=asked["tags"])
    return changed("Drafted", item)


@action("/backlog/move")
def move(store: Store, asked: Asked) -> Done:
    values = {name: asked[name] or None for name in ("status", "assignee", "priority", "reason")}
    return changed("Updated", api.move_item(store, asked.ids, **values))


@action("/backlog/consolidate")
def draft(store: Store, asked: Asked) -> Done:
    done = api.consolidate(store)
    said = [f"{heading}: {named(changes)}." for heading, changes in wording.consolidated(done)]
    return Done(" ".join(said) or "Nothing needed consolidating.", done.commit)


@page("/stale")
def drifted(store: Store, asked: Asked) -> View:
    found = api.stale(store)
    rows = found.results
    return View("stale", {"rows": asked.cut(rows), "total": len(rows), "checked": found.checked})


@action("/commit")
def commit_waiting(store: Store, asked: Asked) -> Done:
    done = api.commit(store)
    said = f"Still waiting: {done.waiting[0].reason}." if done.waiting else "Nothing waits now."
    return Done(said, done.commit)
