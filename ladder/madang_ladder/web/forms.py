"""Forms that say on their page what they did, and keep what was typed if they fail."""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Message

from madang.errors import MadangError, UsageError
from madang_ladder.errors import DeniedError, RefusedError, TokenError
from madang_ladder.web.page_request import PageRequest, post, redirect

MAX_BYTES = 512 << 10
"""Room for the longest description, in letters that take 12 bytes each in a form."""

_MAX_FIELDS = 50
_REMEMBERED = 2000
_FOR_A_BROWSER = (
    (r", with --column name=HEADING", " below"),
    (r"add --column team=(.+)\. If not, add --column team=", r"choose \1 for the team below. If not, choose None."),
    (r"pass --early", "tick the box to start early"),
    (r"Give --deadline too", "Give a deadline too"),
    (r"a later --late-until", "a later time"),
    (r"(as|another) --assignment", r"\1 assignment"),
    (r"Give one: --rubric FILE", "Set one first."),
    (r"--email or --id", "email or id"),
    (r"must run: madang team accept \S+", "must accept you."),
    (r"(, and)? run: madang roster import .*", ", and import that file."),
    (r", or run: madang course edit .*", ", or raise the team size in the course's settings."),
    (r", or run: madang ladder stop .*", ", or stop it."),
    (r": madang submit PATH --ladder \S+$", "."),
    (r" (To change it, run|See|See it|Follow it|Play it): madang .*", ""),
    (r" Give their number with --top\.", ""),
    (r"Leave out --double", "Leave its box empty"),
    (r"--matches is", "The number of matches is"),
    (r"play a final: madang .*", "play a final."),
)
"""Messages are written for the command line. On a page, these cures are a field or a button."""


@dataclass(frozen=True)
class Sent:
    """What a page says of the form that led to it."""

    form: str = ""
    """The last part of the address that it was sent to."""
    words: str = ""
    status: int = 200
    typed: dict[str, str] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        return self.status != 200

    def value(self, form: str, name: str, stored: object = "") -> object:
        return self.typed.get(name, "") if self.failed and form == self.form else stored


Page = Callable[[PageRequest, Sent], Response]
Action = Callable[[PageRequest], str | Response]
"""Returns what it did, in words; or a redirect to another page; or a page, if it did nothing."""


class Forms:
    """The forms of one page. `address` gives the link to it, with no query."""

    def __init__(self, page: Page, address: Callable[[PageRequest], str]) -> None:
        self._page, self._address = page, address
        self._said: dict[tuple[str, str], str] = {}

    def show(self, request: PageRequest) -> Response:
        return self._page(request, Sent(words=self._said.get((request.session, request.query.get("done", "")), "")))

    def post(
        self, path: str, action: Action, role: str = "staff", on_failure: Page | None = None, limit: int = MAX_BYTES
    ) -> Route:
        def show_failure(request: PageRequest, sent: Sent) -> Response:
            with request.site.snapshot():
                return (on_failure or self._page)(request, sent)

        async def answer(request: PageRequest) -> Response:
            await _read(request, limit)
            try:
                return await request.act_once(lambda: self._act(request, action), _is_redirect)
            except (DeniedError, TokenError):
                raise
            except MadangError as error:
                sent = failure(error, path.rpartition("/")[2], request.form)
                return await request.web.run(show_failure, request, sent)

        return post(path, answer, role, reads_form=False)

    async def _act(self, request: PageRequest, action: Action) -> Response:
        if not isinstance(outcome := await request.web.run(action, request), str):
            return outcome
        key = secrets.token_hex(16)
        self._said[request.session, key] = _for_a_browser(outcome)
        if len(self._said) > _REMEMBERED:
            del self._said[next(iter(self._said))]
        return redirect(f"{self._address(request)}?done={key}")


def render(request: PageRequest, template: str, sent: Sent, **values: Any) -> Response:
    """For a template that uses the macros of forms.html."""
    values |= {"sent": sent, "csrf": request.csrf, "wall_time": _wall_time}
    # Looking is no error, even at a page that says why its form cannot be sent yet.
    return request.render(template, sent.status if request.http.method == "POST" else 200, **values)


def failure(error: MadangError, form: str, typed: dict[str, str]) -> Sent:
    return Sent(form, _for_a_browser(str(error)), 409 if isinstance(error, RefusedError) else 400, typed)


def fields(request: PageRequest, *names: str) -> list[str]:
    return [request.form.get(name, "") for name in names]


def file_of(request: PageRequest, name: str) -> tuple[str, bytes]:
    """The name and content of a file that the form brought. Both are empty if none was chosen."""
    # Latin-1 maps each byte to one character, which lets a file lie among the form's texts.
    return request.form.get(f"{name}.name", ""), request.form.get(f"{name}.bytes", "").encode("latin-1", "replace")


def download(data: bytes, filename: str) -> Response:
    return Response(data, media_type="text/csv", headers=attachment(filename))


def attachment(filename: str) -> dict[str, str]:
    return {"content-disposition": f"attachment; filename*=UTF-8''{quote(filename, safe='')}"}


def _is_redirect(response: Response) -> bool:
    return response.status_code == 303


def _wall_time(time: float | None, zone: str) -> str:
    """The value of a field for a date and time."""
    return (
        "" if time is None else f"{datetime.fromtimestamp(time, ZoneInfo(zone)):%Y-%m-%dT%H:%M:%S}".removesuffix(":00")
    )


def _for_a_browser(message: str) -> str:
    for for_a_terminal, cure in _FOR_A_BROWSER:
        message = re.sub(for_a_terminal, cure, message)
    return message


async def _read(request: PageRequest, limit: int) -> None:
    size = 0

    async def receive() -> Message:
        nonlocal size
        message = await request.http.receive()
        if (size := size + len(message.get("body", b""))) > limit:
            raise UsageError(f"This form may hold {limit >> 10:,} KiB at most. Go back, and send less.")
        return message

    try:
        async with Request(request.http.scope, receive).form(
            max_files=1, max_fields=_MAX_FIELDS, max_part_size=limit
        ) as form:
            for name, value in form.items():
                if isinstance(value, UploadFile):
                    request.form[f"{name}.name"] = value.filename or ""
                    request.form[f"{name}.bytes"] = (await value.read()).decode("latin-1")
                else:
                    request.form[name] = value
    except (HTTPException, MultiPartException, ValueError):
        raise UsageError("This form cannot be read. Reload its page, and send it again.") from None
    request.check_csrf(request.form.get("csrf", ""))
