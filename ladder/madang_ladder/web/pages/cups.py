"""Cups: the bracket, a table's series, the presenter's view, and the forms that run them."""

import orjson
from starlette.responses import Response
from starlette.routing import Route

from madang.errors import UsageError
from madang_ladder.contests import cups, ladders, match_lists, results
from madang_ladder.contests.cup_view import get_cup, list_cups
from madang_ladder.errors import NotFoundError
from madang_ladder.web import forms, links
from madang_ladder.web.cup_show import as_known_at, next_round_at, steps_of
from madang_ladder.web.forms import Forms, Sent
from madang_ladder.web.page_request import PageRequest, get, post, redirect
from madang_ladder.web.refreshing import shared

_MAX_NUMBER = 1_000_000


def routes() -> list[Route]:
    page = Forms(_bracket, lambda request: links.cup(request.path["cup"]))
    without_forms = shared(page.show)

    def bracket(request: PageRequest) -> Response:
        return page.show(request) if request.caller.has_somewhere("staff") else without_forms(request)

    return [
        get("/ladders/{ladder}/cups", lambda request: _list(request, Sent())),
        get("/cups/{cup}", bracket),
        get("/cups/{cup}/rounds/{round}/tables/{number}", shared(_table)),
        get("/cups/{cup}/present", _present),
        post("/cups/{cup}/present", _reveal_and_go_on, role="staff"),
        page.post("/ladders/{ladder}/cups", _create, on_failure=_list),
        page.post("/cups/{cup}/run", _run),
        page.post("/cups/{cup}/stop", _stop),
        page.post("/cups/{cup}/reveal", _reveal),
        page.post("/cups/{cup}/delete", _delete),
    ]


def _list(request: PageRequest, sent: Sent) -> Response:
    status = ladders.get_ladder(request.site, request.caller, request.path["ladder"])
    found = list_cups(request.site, request.caller, status.ladder.name)
    limits = {"max_entries": cups.MAX_ENTRIES, "max_matches": cups.MAX_SERIES_MATCHES}
    return forms.render(request, "cups.html", sent, ladder=status.ladder, status=status, cups=found, **limits)


def _bracket(request: PageRequest, sent: Sent) -> Response:
    return forms.render(request, "cup.html", sent, cup=get_cup(request.site, request.caller, request.path["cup"]))


def _table(request: PageRequest) -> Response:
    cup = get_cup(request.site, request.caller, request.path["cup"])
    round_number, number = (request.whole_number(name, 0, _MAX_NUMBER) for name in ("round", "number"))
    if not (1 <= round_number <= len(cup.rounds) and 1 <= number <= len(cup.rounds[round_number - 1].tables)):
        raise NotFoundError(f"{cup.name} has no table {number} in round {round_number}. Its bracket shows them all.")
    one = cup.rounds[round_number - 1]
    matches = match_lists.find_matches(request.site, request.caller, one.tables[number - 1].matches)
    return request.render("cup_table.html", cup=cup, round=one, number=number, matches=matches)


def _present(request: PageRequest) -> Response:
    """A step that cannot be shown yet gives the last one that can."""
    cup = get_cup(request.site, request.caller, request.path["cup"])
    steps = list(steps_of(cup))
    at = min(request.whole_number("step", 0, _MAX_NUMBER), len(steps) - 1)
    step, replay = steps[at], None
    if step.kind == "replay":
        table = cup.rounds[step.round - 1].tables[step.table - 1]
        record = orjson.loads(results.get_match(request.site, request.caller, table.deciding_match)[0])
        replay = {name: record[name] for name in ("id", "game", "rules_version")}
    values = {"step": step, "at": at, "replay": replay, "held_up": step.kind == "table" and step == steps[-1]}
    values["next_round_at"] = next_round_at(steps, at)
    return request.render("cup_show.html", cup=as_known_at(cup, step), csrf=request.csrf, **values)


def _reveal_and_go_on(request: PageRequest) -> Response:
    step = request.whole_number("step", 0, _MAX_NUMBER)
    _reveal(request)
    return redirect(links.cup(request.path["cup"], "present", step=step))


def _create(request: PageRequest) -> str:
    top, matches, players = (request.whole_number(name, 0, _MAX_NUMBER) for name in ("top", "matches", "players"))
    cup, notes = cups.create_cup(
        request.site,
        request.caller,
        request.form.get("name", ""),
        request.path["ladder"],
        top,
        double="double" in request.form,
        private="private" in request.form,
        matches=matches,
        players=players,
    )
    request.path["cup"] = cup.name  # The form leads to the new cup's page.
    return " ".join(["You have drawn the bracket.", *notes])


def _run(request: PageRequest) -> str:
    return f"You have started {cups.run_cup(request.site, request.caller, request.path['cup']).name}."


def _stop(request: PageRequest) -> str:
    return (
        f"You have stopped {cups.stop_cup(request.site, request.caller, request.path['cup']).name}. Its results stay."
    )


def _reveal(request: PageRequest) -> str:
    """The form names its round, so one that is sent twice, or from two tabs, reveals no more than its button said."""
    name = request.path["cup"]
    if request.form.get("round") == "all":
        cups.reveal_cup(request.site, request.caller, name, everything=True)
        return "You have revealed all rounds."
    if not (number := request.whole_number("round", 0, _MAX_NUMBER)):
        raise UsageError("This form names no round to reveal. Reload its page, and send it again.")
    return f"You have revealed: {cups.reveal_cup(request.site, request.caller, name, number).rounds[number - 1].name}."


def _delete(request: PageRequest) -> Response:
    cup = get_cup(request.site, request.caller, request.path["cup"])
    cups.delete_cup(request.site, request.caller, cup.name)
    return redirect(links.cups(cup.ladder.name))
