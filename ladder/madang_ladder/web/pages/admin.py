"""For staff: ladders to pause and start, and all that waits or runs."""

from starlette.responses import Response
from starlette.routing import Route

from madang.errors import unknown
from madang_ladder.contests import ladders, match_lists, rounds, rulings
from madang_ladder.uploads import versions
from madang_ladder.web import forms, links, words
from madang_ladder.web.forms import Forms, Sent
from madang_ladder.web.page_request import MAX_FORM_BYTES, PageRequest, get

_LISTED = 20
_ACTIONS = ("pause", "resume", "start", "stop")


def routes() -> list[Route]:
    page = Forms(_admin, lambda _: links.admin())
    return [get("/admin", page.show, role="staff"), page.post("/admin/ladders/{ladder}", _act, limit=MAX_FORM_BYTES)]


def _admin(request: PageRequest, sent: Sent) -> Response:
    site, caller = request.site, request.caller
    checks, check_count = versions.list_unchecked(site, caller, _LISTED)
    return forms.render(
        request,
        "admin.html",
        sent,
        ladders=[
            (status, words.state_of(status, site.now())) for status in ladders.list_ladders(site, caller, "staff")
        ],
        queued=match_lists.queued(site),
        checks=checks,
        check_count=check_count,
        playing=match_lists.in_play(site, caller)[:_LISTED],
        set_aside=rulings.list_set_aside(site, caller)[:_LISTED],
        log=rulings.read_log(site, caller, _LISTED),
    )


def _act(request: PageRequest) -> str:
    site, caller, name = request.site, request.caller, request.path["ladder"]
    if (action := request.form.get("action", "")) not in _ACTIONS:
        raise unknown("action", action, _ACTIONS)
    if action == "start":
        return f"Round {rounds.start_round(site, caller, name).round} of {name} has begun."
    if action == "stop":
        # The form names its round, so an old page cannot stop a newer one.
        stopped = rounds.stop_rounds(site, caller, name, request.whole_number("round", 0, 2**31 - 1))
        return f"Round {', '.join(map(str, stopped))} of {name} is stopped."
    ladders.pause_ladder(site, caller, name, action == "pause")
    return f"{name} is paused." if action == "pause" else f"{name} plays again."
