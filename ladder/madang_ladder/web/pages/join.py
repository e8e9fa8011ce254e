"""Taking up an invitation."""

from starlette.responses import Response
from starlette.routing import Route

from madang_ladder.courses import invitations
from madang_ladder.people import accounts
from madang_ladder.web import links
from madang_ladder.web.page_request import PageRequest, get, post, redirect


def routes() -> list[Route]:
    return [get("/join", _ask, role=""), post("/join", _join, role="")]


def _ask(request: PageRequest) -> Response:
    """Opening a link uses nothing up, since mail and chat programs open links to preview them."""
    link = request.query.get("link", "")
    course = invitations.find_invitation(request.site, link).course
    if request.caller.role and (not course or course.id in request.caller.courses):
        return redirect(links.account())
    return request.render(
        "join.html",
        course=course,
        link=link,
        provider=request.site.settings.oidc,
        longest=invitations.MAX_FULL_NAME,
        csrf=request.csrf,
    )


def _join(request: PageRequest) -> Response:
    site, link = request.site, request.form.get("link", "")
    if request.caller.role:
        request.check_csrf(request.form["csrf"])  # This acts for a user, so the form must be of their session.
        invitations.join_as_user(site, request.caller, link)
        return redirect(links.account())
    token = invitations.join_by_name(site, link, request.form.get("name", ""))
    request.caller = accounts.authenticate(site, token)
    request.sign_in(request.caller)
    return request.render("joined.html", token=token)
