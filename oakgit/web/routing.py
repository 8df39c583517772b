"""How a function becomes a page or an action, and what every page shows around its own content."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from oakgit import api, parsing
from oakgit.api import Store
from oakgit.api.wording import mask_paths
from oakgit.errors import OakError, UsageError
from oakgit.prose import shorten
from oakgit.web.markup import TEMPLATES

PAGE_SIZE = 30
MOST_NAMED = 5
ROUTES: list[Route] = []
USER_ERRORS = (OakError, OSError, sqlite3.OperationalError)
"""The failures that a user can fix, and so are shown."""

_notes: ContextVar[list[str]] = ContextVar("notes")


def note(text: str) -> None:
    """Keep one of the store's notes, to show with the result of the action that is running."""
    _notes.get([]).append(text)


class Site:
    """What outlasts a request."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.notices: list[tuple[str, str]] = []
        """What the last action has to say on the next page, each with its tone."""
        self.inbox_size = 0
        """How many questions were open when they were last counted."""
        self.requests = 0
        """How many requests are being answered."""


class Params(QueryParams):
    """A request's path parameters, with its query or its form."""

    def __getitem__(self, key: str) -> str:
        return super().__getitem__(key).replace("\r\n", "\n") if key in self else ""

    @property
    def ids(self) -> list[str]:
        return self.getlist("id")

    @property
    def offset(self) -> int:
        return max(api.given("page", parsing.whole, self["page"] or 1) - 1, 0) * PAGE_SIZE

    def page_of(self, items: Sequence[Any]) -> Sequence[Any]:
        return items[self.offset : self.offset + PAGE_SIZE]

    def with_values(self, **changes: object) -> str:
        """This query with some values changed, and on its first page unless that is among them."""
        values = {name: ",".join(self.getlist(name)) for name in self if name not in ("id", "page")} | changes
        return "?" + urlencode({name: value for name, value in values.items() if value})


@dataclass(frozen=True)
class View:
    template: str
    values: dict[str, Any] = field(default_factory=dict)
    status: int = 200


@dataclass(frozen=True)
class Notice:
    """What an action says, and the page to say it on: by default the one that it came from."""

    text: str
    commit: str | None = None
    then: str | None = None


def named(records: Sequence[Any]) -> str:
    """The titles of the records that an action changed, for its notice."""
    titles = ", ".join(f"“{shorten(record.title, 60)}”" for record in records[:MOST_NAMED])
    return titles + (f" and {len(records) - MOST_NAMED} more" if records[MOST_NAMED:] else "")


Handler = Callable[[Store, Params], View | Notice]


def route(path: str, method: str, handler: Handler) -> Route:
    async def endpoint(request: Request) -> Response:
        values = QueryParams(await request.body()) if method == "POST" else request.query_params
        params = Params([*values.multi_items(), *request.path_params.items()])
        site: Site = request.app.state.site
        site.requests += 1
        try:
            return await run_in_threadpool(_respond, request, site, handler, params)
        finally:
            site.requests -= 1

    return Route(path, endpoint, methods=[method])


def page(path: str, method: str = "GET") -> Callable[[Handler], Handler]:
    """Route a path to a handler. Paths are tried in the order that they are declared."""

    def register(handler: Handler) -> Handler:
        ROUTES.append(route(path, method, handler))
        return handler

    return register


def action(path: str) -> Callable[[Handler], Handler]:
    return page(path, "POST")


def _respond(request: Request, site: Site, handler: Handler, params: Params) -> Response:
    back = request.headers.get("referer", "")
    back = back if back.startswith(str(request.base_url)) else "/"
    # The page's script posts forms itself, so that a refusal leaves the form on screen as it was typed.
    by_script = "x-script" in request.headers
    _notes.set([])
    with site.store.steady():
        try:
            result = handler(site.store, params)
        except USER_ERRORS as error:
            if by_script:
                return PlainTextResponse(mask_paths(str(error)).encode(errors="replace"), 400)
            if request.method == "POST":
                site.notices = [("error", str(error))]
                return RedirectResponse(back, 303)
            result = View("error", {"error": error}, 400 if isinstance(error, UsageError) else 404)
        if isinstance(result, View):
            if not result.values.get("rows", result.values.get("results", True)) and params.offset:
                # Past the end, as after clearing the last page, a list would say that it is empty.
                last = -(-result.values.get("total", 0) // PAGE_SIZE)
                return RedirectResponse(params.with_values(page=min(last, params.offset // PAGE_SIZE)), 303)
            return _render(request, site, params, result)
    said = f"{result.text} Committed as {result.commit[:7]}." if result.commit else result.text
    site.notices = [("done", said), *(("note", note) for note in _notes.get())]
    return RedirectResponse(result.then or back, 204 if by_script else 303)


def _render(request: Request, site: Site, params: Params, view: View) -> Response:
    store, notices = site.store, []
    if "x-refresh" not in request.headers:  # another tab, keeping itself current, must not take them
        notices, site.notices = site.notices, []
    site.inbox_size = view.values.get("inbox_size", site.inbox_size)
    frame = {
        "params": params,
        "size": PAGE_SIZE,
        "section": request.url.path.split("/")[1],
        "theme": request.cookies.get("oak-theme"),
        "project": os.path.basename(api.root_folder(store)),
        "notices": notices,
        "inbox_size": site.inbox_size,
        "has_session": partial(api.has_session, store),
        "has_record": partial(api.has_record, store),
    }
    try:
        frame |= vars(api.overview(store))
    except USER_ERRORS as error:  # such as team settings that can't be read
        frame["problems"] = [error]
    template = TEMPLATES.get_template(f"{view.template}.html")
    # A name on disk need not be UTF-8.
    return HTMLResponse(
        mask_paths(template.render(frame | view.values)).encode(errors="replace"), view.status
    )
