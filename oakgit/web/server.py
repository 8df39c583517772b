"""Listening on loopback, and letting in only whoever holds the link.

A browser sends a host's cookies to all of its ports, so it never gets the token as a cookie. It keeps the
token in local storage, which is the port's own, and scripts send it in a header. A navigation can't, so it is
answered with `_LOADER`, whose script asks again. Other clients, such as curl, do get the token as a cookie.
"""

import gc
import mimetypes
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from oakgit.allocator import share_one_arena
from oakgit.api import Store
from oakgit.errors import OakError
from oakgit.web import background, entities, memories, reports, review, sessions  # noqa: F401  (adds routes)
from oakgit.web.routing import ROUTES, Params, Site, View, route

_USUAL_PORT = 7625
_ALLOCATIONS_PER_COLLECTION = 50_000
"""At Python's 700, every few pages wait for a collection that walks all the cached records."""
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with `no-referrer`, a form's Origin would be `null`
    "X-Content-Type-Options": "nosniff",
}
_LOADER = '<!doctype html><script src="/static/load.js" data-token="{}"></script>'


def serve(store: Store, port: int | None, announce: Callable[[str], None], *, browse: bool) -> None:
    """Serve until interrupted. `announce` is given the link as soon as it can be followed."""
    share_one_arena()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    listener, token = _listen(port), secrets.token_urlsafe(24)
    # Or each reply's body would wait 40 ms for the browser to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    store.watch()
    site = Site(store)
    # Ports share their cookies, so each server's has a name of its own.
    guard = _Guard(_application(site), token, cookie=f"oak-{port}")
    config = uvicorn.Config(guard, log_level="error", ws="none", lifespan="off", proxy_headers=False)
    config.load()
    link = f"http://127.0.0.1:{port}/?token="
    announce(link + token)
    for follow in (background.follow_records, background.follow_journal):
        threading.Thread(target=follow, args=[site], daemon=True).start()
    if browse:
        # Other users can read a browser's command line, so the link there works only once.
        guard.tickets.add(ticket := secrets.token_urlsafe(24))
        threading.Thread(target=webbrowser.open, args=[link + ticket], daemon=True).start()
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = str(error.strerror).partition(" (")[0].lower()
        raise OakError(f"Can't listen on port {port}: {cause}. `--port 0` takes any free one.") from None


def _application(site: Site) -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call it text, which no browser runs
    static = Mount("/static", StaticFiles(packages=[("oakgit.web", "static")]))
    home = Route("/", lambda request: RedirectResponse("/sessions", 303))
    app = Starlette(routes=[home, static, *ROUTES, route("/{id:path}", "GET", _not_found)])
    app.state.site = site
    return app


def _not_found(store: Store, params: Params) -> View:
    raise OakError("There is no page at this address.")


@dataclass(frozen=True)
class _Guard:
    app: ASGIApp
    token: str
    cookie: str
    tickets: set[str] = field(default_factory=set)
    browser_key: str = field(default_factory=secrets.token_urlsafe)
    """A browser's cookie. Alone, it opens only the loader and the static files."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._intercept(Request(scope)) or self.app)(scope, receive, send_guarded)

    def _intercept(self, request: Request) -> Response | None:
        host, reads = request.headers.get("host", ""), request.method in ("GET", "HEAD")
        # Any port will do, as through an SSH tunnel. Any other name may be a stranger's, pointed here.
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            return PlainTextResponse("oak answers only at 127.0.0.1 and localhost.", 403)
        if request.headers.get("origin", f"http://{host}" if reads else "") != f"http://{host}":
            return PlainTextResponse("oak takes requests only from its own pages.", 403)
        offered, cookie = request.query_params.get("token", ""), request.cookies.get(self.cookie, "")
        navigates = reads and request.headers.get("sec-fetch-mode") == "navigate"
        if reads and (_equal(offered, self.token) or offered in self.tickets):
            self.tickets.discard(offered)
            response: Response = RedirectResponse(request.url.remove_query_params("token"), 303)
            if navigates:
                response = HTMLResponse(_LOADER.format(self.token))
            value = self.browser_key if navigates else self.token
            response.set_cookie(self.cookie, value, httponly=True, samesite="lax")
            return response
        if _equal(cookie, self.browser_key):
            is_static = reads and request.scope["path"].startswith("/static/")
            if is_static or _equal(request.headers.get("x-token", ""), self.token):
                return None
            if navigates:
                return HTMLResponse(_LOADER.format(""))
        if not _equal(cookie, self.token):
            return PlainTextResponse("Open the link that `oak ui` printed. Each start makes a new one.", 401)
        return None


def _equal(text: str, secret: str) -> bool:
    return secrets.compare_digest(text.encode(), secret.encode())
