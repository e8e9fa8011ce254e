"""A season's rounds, and what happened in each."""

from starlette.responses import Response
from starlette.routing import Route

from madang_ladder.contests import results
from madang_ladder.contests.round_report import round_report
from madang_ladder.standing_text import decimals_for
from madang_ladder.web.page_request import PageRequest, get
from madang_ladder.web.pages.ladders import board_asked
from madang_ladder.web.refreshing import shared

_ON_A_PAGE = 50
_MAX_PAGES = 1_000_000
_NOTES = {
    "The budget is spent.": "The final ended at its limit of matches. Bots with close ratings may be equally strong.",
    "The ranks are settled.": "The final ended as soon as all its ranks were sure.",
}
"""The notes of a final are written for its organiser."""


def routes() -> list[Route]:
    return [get("/ladders/{ladder}/rounds", shared(_rounds)), get("/ladders/{ladder}/rounds/{round}", shared(_round))]


def _rounds(request: PageRequest) -> Response:
    ladder, board = board_asked(request, request.path["ladder"])
    page = request.whole_number("page", 0, _MAX_PAGES)
    seasons, rounds = results.seasons_and_rounds(request.site, board.season, _ON_A_PAGE + 1, page * _ON_A_PAGE)
    values = {"rounds": rounds[:_ON_A_PAGE], "more": len(rounds) > _ON_A_PAGE, "page": page}
    return request.render("rounds.html", ladder=ladder, season=board.season, seasons=seasons, **values)


def _round(request: PageRequest) -> Response:
    number = request.whole_number("round", 0, 2**31 - 1)
    report = round_report(request.site, request.caller, request.path["ladder"], number)
    note = _NOTES.get(report.round.note, report.round.note)
    return request.render("round.html", **vars(report), note=note, decimals_for=decimals_for)
