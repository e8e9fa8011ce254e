"""Signing in with a token or a one-time link, and signing out.

Another way to sign in is a module like this one: its routes find out who the user is, and call `PageRequest.sign_in`.
"""

from starlette.responses import Response
from starlette.routing import Route

from madang_ladder.errors import TokenError
from madang_ladder.people import accounts, sessions
from madang_ladder.web import links
from madang_ladder.web.page_request import ON_THIS_SITE, PageRequest, get, post, redirect


def routes() -> list[Route]:
    return [
        get("/sign-in", _ask, role=""),
        post("/sign-in", _sign_in, role=""),
        post("/sign-out", _sign_out, role=""),
    ]


def _ask(request: PageRequest, trouble: str = "") -> Response:
    """Opening a link does not spend it, since mail and chat programs open links to preview them."""
    link = request.query.get("link", "")
    link_user = sessions.caller_of(request.site, link, "link").name
    return request.render(
        "sign_in.html",
        401 if trouble else 200,
        trouble=sessions.LINK_IS_SPENT if link and not link_user else trouble,
        link=link if link_user else "",
        link_user=link_user,
        provider=request.site.settings.oidc,
        next=next_address(request),
        csrf=request.csrf,
    )


def _sign_in(request: PageRequest) -> Response:
    site, form = request.site, request.form
    try:
        with site.rate_limits.signing_in(request.address, token := form.get("token", "").strip()):
            if "link" in form:
                caller = sessions.spend_link(site, form["link"])
            elif token:
                caller = accounts.authenticate(site, token)
            else:
                raise TokenError("Paste your token. The organiser has one for you.")
    except TokenError as error:
        return _ask(request, str(error))
    request.sign_in(caller)
    return redirect(next_address(request))


def next_address(request: PageRequest) -> str:
    """Where to go after signing in. It is never another site."""
    asked = request.form.get("next") or request.query.get("next", "")
    return asked if ON_THIS_SITE.fullmatch(asked) else links.account()


async def _sign_out(request: PageRequest) -> Response:
    await request.web.run(request.sign_out)
    request.web.repeats.forget(request.browser)
    return redirect(links.home())
