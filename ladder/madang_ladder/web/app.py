"""The web site as an ASGI application, and its server."""

import asyncio
import mimetypes
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from madang.errors import MadangError
from madang_ladder.errors import NotFoundError
from madang_ladder.site import Site
from madang_ladder.web.assets import STATIC
from madang_ladder.web.page_request import PageRequest, Web, get
from madang_ladder.web.pages import (
    account,
    admin,
    bots,
    course_people,
    course_settings,
    courses,
    cups,
    games,
    grades,
    home,
    join,
    ladder_term,
    ladders,
    live,
    login_code,
    matches,
    metrics,
    oidc,
    play,
    rounds,
    sign_in,
    versions,
)
from madang_net.rpc import EVERY_ADDRESS, join_address

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
_STOP_SECONDS = 2
_MAX_CONNECTIONS = 4096


def make_app(web: Web) -> Starlette:
    # Windows takes media types from its registry, where scripts are often plain text.
    mimetypes.add_type("text/javascript", ".js")
    pages = (
        home,
        ladders,
        rounds,
        cups,
        bots,
        versions,
        live,
        matches,
        play,
        sign_in,
        join,
        login_code,
        account,
        admin,
        metrics,
    )
    course_pages = (courses, course_settings, course_people, ladder_term, grades)
    routes = [
        get("/healthz", _health, role=""),
        *games.routes(),  # Before the static files, since some of its addresses are under /static.
        Mount("/static", StaticFiles(directory=STATIC)),
        *(route for page in (*pages, *course_pages) for route in page.routes()),
        *oidc.routes(web.site.settings.oidc),
        get("/{anything:path}", _nothing_here),
    ]
    app = Starlette(routes=routes, middleware=[Middleware(_Headers)])
    app.state.web = web
    return app


@asynccontextmanager
async def serving(site: Site) -> AsyncIterator[None]:
    """Serves on the settings' web host and port for as long as the block lasts, and sets `site.web`."""
    settings, web = site.settings, Web(site)
    with _listen(settings.web_host, settings.web_port or 0) as listener, web.threads:
        host = socket.gethostname() if settings.web_host in EVERY_ADDRESS else settings.web_host
        site.web_port = listener.getsockname()[1]
        own_url = f"{'https' if settings.web_tls else 'http'}://{join_address(host, site.web_port)}"
        chain, key = settings.web_tls or (None, None)
        site.web = settings.public_url.rstrip("/") or own_url
        config = uvicorn.Config(
            make_app(web),
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="error",
            access_log=False,  # Addresses may hold sign-in links.
            server_header=False,
            ssl_certfile=chain,
            ssl_keyfile=key,
            proxy_headers=bool(settings.proxies),
            forwarded_allow_ips=list(settings.proxies),
            limit_concurrency=_MAX_CONNECTIONS,
            timeout_graceful_shutdown=_STOP_SECONDS,
        )
        server = _Server(config)
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield
        finally:
            web.stopping = server.should_exit = True
            await running


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are for whoever runs the ladder."""
        yield


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, OverflowError, ValueError):
        raise MadangError(
            f"Cannot serve the web site on {host}:{port}: it is in use, or no address of this machine. "
            "Choose another with --web-port."
        ) from None
    # Connections inherit this. asyncio would not set it on them, and each answer would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Headers:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caching = "no-cache" if scope["path"].startswith("/static/") else "no-store"

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update({**_HEADERS, "cache-control": caching})
            await send(message)

        await self._app(scope, receive, with_headers)


def _health(request: PageRequest) -> Response:
    request.site.check_database()
    return PlainTextResponse("ok\n")


def _nothing_here(request: PageRequest) -> Response:
    raise NotFoundError(
        "There is no page at this address. "
        "Pages are at /courses/NAME, /ladders/NAME, /cups/NAME, /bots/OWNER/NAME, /games/ID and /matches/ID."
    )
