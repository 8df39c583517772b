"""The memory pages: the list, one memory, its form, and the transitions."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from oakgit import api
from oakgit.api import Changed, Filter, Store, wording
from oakgit.errors import OakError
from oakgit.web.routing import PAGE_SIZE, USER_ERRORS, Notice, Params, View, action, named, page

_TRANSITIONS: dict[str, tuple[str, Callable[..., Changed]]] = {
    "resolve": ("Resolved", api.resolve),
    "reopen": ("Reopened", api.reopen),
    "archive": ("Archived", api.archive),
    "unarchive": ("Unarchived", api.unarchive),
    "delete": ("Deleted", api.delete),
}


@page("/memories")
def memories(store: Store, params: Params) -> View:
    archived = {"archived": True, "all": None}.get(params["status"], False)
    where = Filter.of(
        kinds=("memory", "source"),
        types=params["type"],
        status="all" if archived else params["status"],
        archived=archived,
        tags=params.getlist("tag"),
        files=params["file"],
    )
    found: dict[str, Any]
    if params["q"].strip():
        hits = api.search(
            store, params["q"], where=where, repo=".", limit=PAGE_SIZE + 1, offset=params.offset
        )
        rows, more = hits.results[:PAGE_SIZE], len(hits.results) > PAGE_SIZE
        found = {"rows": rows, "more": more, "strategy": hits.strategy}
    else:
        listed = api.memories(store, where, limit=PAGE_SIZE, offset=params.offset)
        found = {"rows": listed.results, "total": listed.total, "drifts": api.drift_of(store, listed.results)}
    found |= {"where": where, "tags": api.tags(store), "uncommitted": api.uncommitted(store)}
    return View("memories", found)


@page("/memories/new")
def new(store: Store, params: Params) -> View:
    return View("form", {"form": {"type": "discovery", "importance": 5}})


@page("/memories/{id:path}/edit")
def edit(store: Store, params: Params) -> View:
    # The version first, so that a change between the two reads is refused rather than overwritten.
    version = api.file(store, params["id"]).version
    record = api.reread(store, params["id"])
    return View("form", {"form": form_of(record) | {"version": version, "old_title": record.title}})


@page("/memories/{id:path}")
@page("/backlog/{id:path}")
def memory(store: Store, params: Params) -> View:
    found = api.record_details(store, params["id"])
    drift = api.drift_of(store, [found.record]).get(found.record.id)
    marks = {"drift": drift, "caveat": api.caveat(found.record), "uncommitted": api.uncommitted(store)}
    return View("memory", vars(found) | marks)


@action("/memories/save")
def save(store: Store, params: Params) -> View | Notice:
    id = params["id"]
    values = {name: params[name] for name in ("text", "tags", "files", "context")}
    values |= {name: params[name] for name in ("type", "importance") if params[name]}
    if params["title"] != params["old_title"]:  # or a title made from the text would stop following it
        values["title"] = params["title"]
    try:
        if id:
            saved = api.edit(store, id, version=params["version"], reason=params["reason"] or None, **values)
        else:
            saved = api.remember(store, extra=None, **values)
    except USER_ERRORS as error:
        refusal = {"form": params, "error": error}
        with suppress(OakError):  # the record may have been deleted
            if id and (now := api.file(store, id)).version != params["version"]:
                return View("form", refusal | {"theirs": replace(now, text=api.mask(now.text)[0])}, 409)
        return View("form", refusal, 400)
    others = "".join(f" It {other.relation} “{other.title}”." for other in saved.linked)
    others += "".join(f" It resembles “{other.title}”." for other in saved.similar[:1])
    said = f"Saved.{others}" if saved.changed else "Nothing changed."
    return Notice(said, saved.commit, f"/memories/{quote(saved.id)}")


@action("/memories/tag")
def tag(store: Store, params: Params) -> Notice:
    return changed("Tagged", api.tag(store, params.ids, add=params["add"], remove=params["remove"]))


@action("/memories/confirm")
def confirm(store: Store, params: Params) -> Notice:
    done = api.confirm(store, params.ids)
    gone = "".join(f" {old} is gone, and stays an anchor." for each in done.results for old in each.gone)
    return Notice(f"Confirmed {named(done.results)}.{gone}", done.commit)


@action("/memories/rate")
def rate(store: Store, params: Params) -> Notice:
    rating = api.feedback(store, params["id"], params["useful"] == "yes")
    return Notice(wording.rated(rating), rating.commit)


@action("/memories/{verb}")
def transition(store: Store, params: Params) -> Notice:
    if params["verb"] not in _TRANSITIONS:
        raise OakError("There is no such action.")
    past, operation = _TRANSITIONS[params["verb"]]
    return changed(past, operation(store, params.ids, reason=params["reason"] or None), params["then"])


def changed(past: str, result: Changed, then: str = "") -> Notice:
    records = [touched for touched in result.results if touched.changed]
    said = f"{past} {named(records)}." if records else "Nothing needed changing."
    return Notice(said, result.commit, then if then in ("/memories", "/backlog") else None)


def form_of(note: Any) -> dict[str, Any]:
    """A record or a proposal, as the form's fields hold it."""
    return {**vars(note), "text": note.body, "tags": ", ".join(note.tags), "files": "\n".join(note.files)}
