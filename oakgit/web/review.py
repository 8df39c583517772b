"""The pages of what waits for a person: the inbox, the backlog, stale memories and uncommitted writes."""

import sys
from collections.abc import Sequence

from oakgit import api
from oakgit.api import Store, wording
from oakgit.web.memories import changed, form_of
from oakgit.web.routing import MOST_NAMED, PAGE_SIZE, USER_ERRORS, Notice, Params, View, action, named, page


@page("/inbox")
def inbox(store: Store, params: Params) -> View:
    shown = api.open_questions(store, kind=params["kind"], limit=PAGE_SIZE, offset=params.offset)
    waiting = api.open_questions(store, limit=0).total if params["kind"] else shown.total
    records = api.records_by_id(store, [each.id for row in shown.results for each in row.memories])
    return View(
        "inbox", {"rows": shown.results, "records": records, "total": shown.total, "inbox_size": waiting}
    )


@page("/inbox/{id}/edit")
def edit_proposal(store: Store, params: Params) -> View:
    return View("form", {"form": form_of(api.show_proposal(store, params["id"]))})


@action("/inbox/save")
def save_proposal(store: Store, params: Params) -> View | Notice:
    values = {name: params[name] for name in ("text", "title", "type", "tags", "files")}
    try:
        api.edit_proposal(store, params["id"], **values)
    except USER_ERRORS as error:
        return View("form", {"form": params, "error": error}, 400)
    return Notice("Saved. It stays private until you accept it.", then="/inbox")


@action("/inbox/accept")
def accept(store: Store, params: Params) -> Notice:
    return _answered(api.accept(store, params.ids).results)


@action("/inbox/answer")
def answer(store: Store, params: Params) -> Notice:
    return _answered(
        api.answer(store, params["id"], params["answer"], reason=params["reason"] or None).results
    )


def _answered(verdicts: Sequence[api.Verdict]) -> Notice:
    said = " ".join(f"{verdict.summary}." for verdict in verdicts[:MOST_NAMED])
    rest = f" And {len(verdicts) - MOST_NAMED} more." if verdicts[MOST_NAMED:] else ""
    return Notice(said + rest or wording.NOTHING_ANSWERED, verdicts[-1].commit if verdicts else None)


@action("/inbox/dismiss")
def dismiss(store: Store, params: Params) -> Notice:
    return Notice(f"Dismissed {named(api.dismiss(store, params.ids).results)}.")


@page("/backlog")
def backlog(store: Store, params: Params) -> View:
    found = api.backlog(store, status=params["status"], tags=params["tag"], limit=sys.maxsize).results
    return View("backlog", {"rows": params.page_of(found), "total": len(found)})


@action("/backlog/add")
def add(store: Store, params: Params) -> Notice:
    item = api.add_item(store, params["text"], priority=params["priority"], tags=params["tags"])
    return changed("Drafted", item)


@action("/backlog/move")
def move(store: Store, params: Params) -> Notice:
    values = {name: params[name] or None for name in ("status", "assignee", "priority", "reason")}
    return changed("Updated", api.move_item(store, params.ids, **values))


@action("/backlog/consolidate")
def consolidate(store: Store, params: Params) -> Notice:
    done = api.consolidate(store)
    said = [f"{heading}: {named(changes)}." for heading, changes in wording.consolidated(done)]
    return Notice(" ".join(said) or "Nothing needed consolidating.", done.commit)


@page("/stale")
def stale(store: Store, params: Params) -> View:
    found = api.stale(store)
    rows = found.results
    return View("stale", {"rows": params.page_of(rows), "total": len(rows), "checked": found.checked})


@action("/commit")
def commit_waiting(store: Store, params: Params) -> Notice:
    done = api.commit(store)
    said = f"Still waiting: {done.waiting[0].reason}." if done.waiting else "Nothing waits now."
    return Notice(said, done.commit)
