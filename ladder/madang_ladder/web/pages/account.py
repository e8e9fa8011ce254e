"""A user's own page: their bots, the form for an upload, and a new token."""

from starlette.responses import Response
from starlette.routing import Route

from madang.archive import MB
from madang_ladder.contests import entries
from madang_ladder.courses.catalogue import list_courses
from madang_ladder.people import accounts
from madang_ladder.uploads import versions
from madang_ladder.uploads.open_ladders import open_ladders
from madang_ladder.web import forms, links
from madang_ladder.web.forms import Forms, Sent
from madang_ladder.web.page_request import MAX_FORM_BYTES, PageRequest, get, post


def routes() -> list[Route]:
    page = Forms(_account, lambda _: links.account())
    return [
        get("/account", page.show, role="author"),
        page.post("/account/withdraw", _withdraw, "author", limit=MAX_FORM_BYTES),
        post("/account/token", _renew, role="author"),
    ]


def _account(request: PageRequest, sent: Sent) -> Response:
    site, caller = request.site, request.caller
    most_bytes = site.settings.upload_limits.size
    bots, uploads = entries.own_entries(site, caller), versions.list_versions(site, caller)
    offered = {one.ladder.name: one for one in open_ladders(site, caller)}
    # A bot whose only upload failed is in no ladder, so its latest upload says best where it belongs.
    usual = {name.partition("/")[2]: [entry.ladder for entry in its] for name, its in bots.items()}
    usual |= {upload.version.name: upload.ladders for upload in reversed(uploads)}
    bot = request.query.get("bot", "")
    wanted = request.query.getlist("ladder") or usual.get(bot) or (list(offered) if len(offered) == 1 else [])
    return forms.render(
        request,
        "account.html",
        sent,
        courses=[status for status in list_courses(site, caller) if status.role],
        bots=bots,
        bot=bot,
        uploads=uploads,
        offered=offered,
        usual=usual,
        wanted=wanted,
        most_bytes=most_bytes,
        most_words=f"{most_bytes / MB:g} MB",
    )


def _withdraw(request: PageRequest) -> str:
    ladder, bot = forms.fields(request, "ladder", "bot")
    name = entries.change_entry(request.site, request.caller, ladder, bot, "withdraw")
    return f"{name} is withdrawn from {ladder}."


def _renew(request: PageRequest) -> Response:
    """The browser keeps its session, so it stays signed in even if this answer never reaches it."""
    _, token = accounts.issue_token(request.site, request.caller, rotate=True, session=request.session)
    return request.render("token.html", token=token)
