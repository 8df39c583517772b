"""The memory pages: the list, one memory, its form, and the transitions."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from oakgit import api
from oakgit.api import Changed, Filter, Store, wording
from oakgit.errors import OakError
from oakgit.web.routing import PAGE_SIZE, TROUBLES, Asked, Done, View, action, named, page

_TRANSITIONS: dict[str, tuple[str, Callable[..., Changed]]] = {
    "resolve": ("Resolved", api.resolve),
    "reopen": ("Reopened", api.reopen),
    "archive": ("Archived", api.archive),
    "unarchive": ("Unarchived", api.unarchive),
    "delete": ("Deleted", api.delete),
}


@page("/memories")
def memories(store: Store, asked: Asked) -> View:
    archived = {"archived": True, "all": None}.get(asked["status"], False)
    where = Filter.of(
        kinds=("memory", "source"),
        types=asked["type"],
        status="all" if archived else asked["status"],
        archived=archived,
        tags=asked.getlist("tag"),
        files=asked["file"],
    )
    found: dict[str, Any]
    if asked["q"].strip():
        hits = api.search(store, asked["q"], where=where, repo=".", limit=PAGE_SIZE + 1, offset=asked.offset)
        rows, more = hits.results[:PAGE_SIZE], len(hits.results) > PAGE_SIZE
        found = {"rows": rows, "more": more, "strategy": hits.strategy}
    else:
        listed = api.memories(store, where, limit=PAGE_SIZE, offset=asked.offset)
        found = {"rows": listed.results, "total": listed.total, "drifts": api.drift_of(store, listed.results)}
    return View("memories", found | {"where": where, "tags": api.tags(store)})


@page("/memories/new")
def new(store: Store, asked: Asked) -> View:
    return View("form", {"form": {"type": "discovery", "importance": 5}})


@page("/memories/{id:path}/edit")
def edit(store: Store, asked: Asked) -> View:
    # The version first, so that a change between the two reads is refused rather than overwritten.
    version = api.file(store, asked["id"]).version
    record = api.reread(store, asked["id"])
    return View("form", {"form": form_of(record) | {"version": version, "old_title": record.title}})


@page("/memories/{id:path}")
@page("/backlog/{id:path}")
def memory(store: Store, asked: Asked) -> View:
    return View("memory", vars(api.dossier(store, asked["id"])))


@action("/memories/save")
def save(store: Store, asked: Asked) -> View | Done:
    id = asked["id"]
    values = {name: asked[name] for name in ("text", "tags", "files", "context")}
    values |= {name: asked[name] for name in ("type", "importance") if asked[name]}
    if asked["title"] != asked["old_title"]:  # left alone, one that was the text's first words follows it
        values["title"] = asked["title"]
    try:
        if id:
            saved = api.edit(store, id, version=asked["version"], reason=asked["reason"] or None, **values)
        else:
            saved = api.remember(store, extra=None, **values)
    except TROUBLES as error:
        refusal = {"form": asked, "error": error}
        with suppress(OakError):  # the record may have been deleted
            if id and (now := api.file(store, id)).version != asked["version"]:
                return View("form", refusal | {"theirs": replace(now, text=api.mask(now.text)[0])}, 409)
        return View("form", refusal, 400)
    others = "".join(f" It {other.relation} “{other.title}”." for other in saved.linked)
    others += "".join(f" It resembles “{other.title}”." for other in saved.similar[:1])
    said = f"Saved.{others}" if saved.changed else "Nothing changed."
    return Done(said, saved.commit, f"/memories/{quote(saved.id)}")


@action("/memories/tag")
def tag(store: Store, asked: Asked) -> Done:
    return changed("Tagged", api.tag(store, asked.ids, add=asked["add"], remove=asked["remove"]))


@action("/memories/confirm")
def still_holds(store: Store, asked: Asked) -> Done:
    done = api.confirm(store, asked.ids)
    return Done(f"Confirmed {named(done.results)}.", done.commit)


@action("/memories/rate")
def rate(store: Store, asked: Asked) -> Done:
    rating = api.feedback(store, asked["id"], asked["useful"] == "yes")
    return Done(wording.rated(rating), rating.commit)


@action("/memories/{verb}")
def transition(store: Store, asked: Asked) -> Done:
    if asked["verb"] not in _TRANSITIONS:
        raise OakError("There is no such action.")
    past, operation = _TRANSITIONS[asked["verb"]]
    return changed(past, operation(store, asked.ids, reason=asked["reason"] or None), asked["then"])


def changed(past: str, result: Changed, then: str = "") -> Done:
    records = [touched for touched in result.results if touched.changed]
    said = f"{past} {named(records)}." if records else "Nothing needed changing."
    return Done(said, result.commit, then if then in ("/memories", "/backlog") else None)


def form_of(note: Any) -> dict[str, Any]:
    """A record or a proposal, as the form's fields hold it."""
    return {**vars(note), "text": note.body, "tags": ", ".join(note.tags), "files": "\n".join(note.files)}
