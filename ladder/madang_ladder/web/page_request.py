"""What every request has in common: who asks, whether they may, forms and their CSRF token, and refusals as pages."""

import asyncio
import gzip
import hashlib
import inspect
import logging
import re
import secrets
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeAlias, TypeVar
from urllib.parse import parse_qsl, quote, urlsplit

import orjson
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from madang.errors import MadangError, UsageError, quoted
from madang.version import __version__
from madang.words import count
from madang_games.record import score_text
from madang_ladder.errors import DatabaseError, DeniedError, NotFoundError, TokenError
from madang_ladder.people import sessions
from madang_ladder.site import Caller, Site
from madang_ladder.site.rate_limits import TooOftenError
from madang_ladder.standing_text import TITLES, figure
from madang_ladder.web import cup_words, links, state_tags, words
from madang_ladder.web.assets import TEMPLATES
from madang_ladder.web.practice import playable_seats
from madang_ladder.web.repeats import Repeats

log = logging.getLogger(__name__)

T = TypeVar("T")
Handler: TypeAlias = Callable[["PageRequest"], Response | Awaitable[Response]]

SESSION_COOKIE, BROWSER_COOKIE = "madang_session", "madang_browser"
MAX_FORM_BYTES = 16 << 10
# A browser reads "//host" and "/\host" as another site, and drops tabs and line ends before it does.
ON_THIS_SITE = re.compile(r"/(?![/\\])[!-~]*")

_THREADS = 4
"""Pages share one interpreter with the dispatcher. With few threads, a rush of visitors cannot slow matches down."""
_MIN_GZIP_BYTES = 1000
_CSRF_HALF = 32
_REFUSALS = (
    (NotFoundError, 404, "Not found"),
    (UsageError, 400, "That did not work"),
    (TokenError, 401, "Sign in first"),
    (DeniedError, 403, "Not allowed"),
    (TooOftenError, 429, "Too many requests"),
    (DatabaseError, 503, "The database is out of reach"),
    (MadangError, 409, "Not possible now"),
)


class Web:
    """What all requests share."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.stopping = False
        self.repeats = Repeats[tuple[Response, dict[str, str]]]()
        """Answers to forms, with the cookies that they set."""
        self.threads = ThreadPoolExecutor(_THREADS, "web")
        self.templates = Environment(
            loader=FileSystemLoader(TEMPLATES),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        filters = (
            words.number,
            words.signed,
            words.ordinal,
            words.points,
            words.mean_score,
            words.has_rivals,
            words.partners,
            score_text,
            figure,
            count,
            words.brief,
            words.seats,
            words.game_title,
            words.season_title,
            words.round_title,
            words.progress,
        )
        self.templates.filters.update({function.__name__: function for function in filters})
        self.templates.filters["ago"] = lambda time: words.ago(site.now() - time)
        self.templates.globals.update(
            links=links,
            cup_words=cup_words,
            new_once=lambda: secrets.token_hex(16),
            playable_seats=playable_seats,
            states_in=partial(state_tags.states_in, site),
            rating_titles=TITLES,
            site_name=site.settings.site_name,
            private=site.settings.private,
            address=site.settings.public_address or "HOST:PORT",
            release=__version__,
        )

    async def run(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self.threads, work, *arguments)


class PageRequest:
    """One request to the web site: who asks, what they sent, and the ways to answer."""

    def __init__(self, request: Request) -> None:
        self.http = request
        self.web: Web = request.app.state.web
        self.site = self.web.site
        self.path = request.path_params
        self.query = request.query_params
        self.address = request.client.host if request.client else ""
        self.caller = Caller()
        self.form: dict[str, str] = {}
        self.session = request.cookies.get(SESSION_COOKIE, "")
        self._browser = request.cookies.get(BROWSER_COOKIE, "")
        self._cookies: dict[str, str] = {}

    @property
    def browser(self) -> str:
        """A secret that names this browser, signed in or not."""
        if not self._browser:
            self._browser = self._cookies[BROWSER_COOKIE] = secrets.token_urlsafe(32)
        return self._browser

    @property
    def csrf(self) -> str:
        """Half is for the browser, and half for its session, which a host that plants a cookie cannot work out."""
        halves = (f"csrf {self.browser}", f"csrf {self.browser} {self.session}")
        return "".join(hashlib.sha256(half.encode(errors="replace")).hexdigest()[:_CSRF_HALF] for half in halves)

    @property
    def here(self) -> str | None:
        """The address that shows this page again. The answer to a form has none."""
        query = self.http.url.query
        return quote(self.http.scope["path"]) + f"?{query}" * bool(query) if self.http.method != "POST" else None

    @property
    def season(self) -> str:
        """The one that the query asks for, for `lookup.find_season`. Links give its number."""
        return f"#{asked}" if (asked := self.query.get("season")) else ""

    def check_csrf(self, token: str, of_session: bool = True) -> None:
        elsewhere = self.http.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        part = slice(None if of_session else _CSRF_HALF)
        if elsewhere or not secrets.compare_digest(token[part].encode(errors="replace"), self.csrf[part].encode()):
            raise DeniedError(
                "This form is out of date, or came from another site. Reload its page, and send it again."
            )

    async def act_once(
        self,
        act: Callable[[], Awaitable[Response]],
        done: Callable[[Response], bool] = lambda response: response.status_code < 400,
    ) -> Response:
        """Each showing of a form has its own `once` field, so only a form that is sent again gets an earlier answer."""
        if "once" not in self.form and "once" not in self.query:
            return await act()

        async def first() -> tuple[Response, dict[str, str]]:
            return await act(), self._cookies

        form = hashlib.sha256(ascii((str(self.http.url), self.form)).encode()).digest()
        answer, cookies = await self.web.repeats.answer(self.browser, form, first, lambda kept: done(kept[0]))
        self._cookies = dict(cookies)
        return Response(answer.body, answer.status_code, answer.headers)  # A copy, since `finish` changes it.

    def sign_in(self, caller: Caller) -> None:
        """Opens a session for a user who has proved who they are. It writes to the database."""
        self.session = self._cookies[SESSION_COOKIE] = sessions.begin(self.site, caller)

    def sign_out(self) -> None:
        if self.caller.role:
            sessions.end(self.site, self.session)
        self.session = self._cookies[SESSION_COOKIE] = ""

    def whole_number(self, name: str, default: int, limit: int) -> int:
        """From the path, the form or the query."""
        text = self.path.get(name) or self.form.get(name) or self.query.get(name) or str(default)
        if not (text.isascii() and text.isdigit() and len(text) < 12 and int(text) <= limit):
            raise UsageError(f"{name} must be a whole number from 0 to {limit:,}, not {quoted(text)}.")
        return int(text)

    def render(self, template: str, code: int = 200, /, **values: Any) -> Response:
        values |= {"user": self.caller if self.caller.role else None, "path": self.http.scope["path"]}
        with state_tags.one_page():
            text = self.web.templates.get_template(template).render(values, now=self.site.now(), this_page=self.here)
        return HTMLResponse(text.encode(errors="replace"), code)

    def refuse(self, status: int, heading: str, text: str) -> Response:
        request = self.http
        if "text/html" not in request.headers.get("accept", ""):
            return json_response({"error": text}, status)
        back = self._came_from()
        if status == 401:
            return redirect(links.sign_in(next=self.here or back or None))
        again = self.here if status >= 429 and ON_THIS_SITE.fullmatch(self.here or "") else None
        ways = {"back": back, "onward": self.here or back, "again": again}
        return self.render("error.html", status, status=status, heading=heading, words=text, **ways)

    def _came_from(self) -> str:
        """The page of this site that led here, or ""."""
        try:
            page = urlsplit(self.http.headers.get("referer", ""))
        except ValueError:
            return ""
        address = page.path + (f"?{page.query}" if page.query else "")
        ours = page.netloc in (self.http.headers.get("host"), urlsplit(self.site.web).netloc)
        return address if ours and ON_THIS_SITE.fullmatch(address) else ""

    def finish(self, response: Response) -> Response:
        if "x-refresh" in self.http.headers:
            response.headers["x-user"] = quote(self.caller.name)
        secure = self.site.web.startswith("https:") or self.http.scope["scheme"] == "https"
        for name, value in self._cookies.items():
            seconds = sessions.SECONDS["session"] if value else 0
            response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="lax")
        return response

    def packed(self, response: Response) -> Response:
        """Compresses here, on a worker's thread, where middleware would do it on the event loop."""
        if len(response.body) >= _MIN_GZIP_BYTES and "gzip" in self.http.headers.get("accept-encoding", ""):
            response.body = gzip.compress(response.body, 3)
            size = str(len(response.body))
            response.headers.update({"content-encoding": "gzip", "content-length": size, "vary": "accept-encoding"})
        return response


def json_response(data: object, status: int = 200) -> Response:
    body = data if isinstance(data, bytes) else orjson.dumps(data, option=orjson.OPT_NON_STR_KEYS)
    return Response(body, status, media_type="application/json")


def redirect(address: str) -> Response:
    return RedirectResponse(address, 303)


def get(path: str, handler: Handler, role: str | None = None) -> Route:
    """A blocking handler runs on a worker's thread, and sees the database at one moment.

    `role` is the lowest role, on the site or in any course, that may see the page.
    With None, anyone may unless the site is private.
    With "", anyone may even then.
    """
    return Route(path, _endpoint(handler, role, reads_form=False), methods=["GET"])


def post(path: str, handler: Handler, role: str | None = None, reads_form: bool = True) -> Route:
    """As `get`, with the form read, its CSRF token checked, and the handler run through `act_once`.

    Without `reads_form`, the handler must do all three.
    A form that needs no role still works after another tab has signed in or out.
    """
    return Route(path, _endpoint(handler, role, reads_form), methods=["POST"])


def _endpoint(handler: Handler, role: str | None, reads_form: bool) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: PageRequest) -> Response:
        if request.session:
            request.caller = await request.web.run(sessions.caller_of, request.site, request.session)
        request.site.rate_limits.count_request(request.address, request.caller.name, request.caller.role)
        if needed := ("author" if role is None and request.site.settings.private else role):
            if not request.caller.role:
                raise TokenError("Sign in to see this.")
            request.caller.require_somewhere(needed)
        if reads_form:
            request.form = await _read_form(request.http)
            request.check_csrf(request.form.get("csrf", ""), of_session=bool(role))
            return await request.act_once(lambda: handle(request))
        return await handle(request)

    async def handle(request: PageRequest) -> Response:
        if inspect.iscoroutinefunction(handler):
            return await handler(request)  # type: ignore[no-any-return]
        return await request.web.run(blocking, request)

    def blocking(request: PageRequest) -> Response:
        with nullcontext() if request.http.method == "POST" else request.site.snapshot():
            response = handler(request)
        return request.packed(response)  # type: ignore[arg-type]

    async def endpoint(http: Request) -> Response:
        request = PageRequest(http)
        try:
            response = await answer(request)
        except MadangError as error:
            status, heading = next(refusal[1:] for refusal in _REFUSALS if isinstance(error, refusal[0]))
            response = request.refuse(status, heading, str(error))
        except ClientDisconnect:
            response = Response(status_code=400)
        except Exception:
            log.exception("The page %r failed.", http.scope["path"])
            response = request.refuse(500, "Something broke", "The server has hit an error. Please tell the organiser.")
        return request.finish(response)

    return endpoint


async def _read_form(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MAX_FORM_BYTES:
            raise UsageError(f"A form may hold {MAX_FORM_BYTES >> 10} KiB at most.")
    return dict(parse_qsl(body.decode(errors="replace")))
