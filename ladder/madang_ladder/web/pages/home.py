"""The first page: ladders, matches, and how to enter."""

from starlette.responses import Response
from starlette.routing import Route

from madang_games.registry import EXAMPLE_GAME
from madang_kits.wheels import package_of
from madang_ladder.contests import match_lists
from madang_ladder.contests.cup_view import list_cups
from madang_ladder.contests.games import list_games
from madang_ladder.contests.ladders import list_open_first
from madang_ladder.courses.catalogue import list_courses
from madang_ladder.web import words
from madang_ladder.web.assets import picture
from madang_ladder.web.page_request import PageRequest, get
from madang_ladder.web.refreshing import shared

_COURSES = 4
_CUPS = 3
_MATCHES = 5
_MAX_FEATURED_SEATS = 5


def routes() -> list[Route]:
    return [get("/", shared(_home))]


def _home(request: PageRequest) -> Response:
    site, caller = request.site, request.caller
    statuses = list_open_first(site, caller)
    cards = [
        {
            "ladder": status.ladder,
            "status": words.state_of(status, site.now()),
            "board": site.standings.board(status.season.id),
        }
        for status in statuses
    ]
    games = list_games(site, caller)
    everything = match_lists.in_play(site, caller)
    playing = everything[: _MATCHES - 2]
    candidates = (
        {"id": line.id, "ladder": line.ladder, "game": game.id}
        for game in games
        if game.view_script or game.layout
        for status in statuses
        if status.ladder.settings.game == game.id
        for line in match_lists.latest(site, caller, _MATCHES, status.season.id)
        if len(line.seats) <= _MAX_FEATURED_SEATS and not any(seat.forfeited for seat in line.seats)
    )
    return request.render(
        "home.html",
        courses=sorted(list_courses(site, caller), key=lambda status: not status.role)[:_COURSES],
        cups=list_cups(site, caller, limit=_CUPS),
        games=games,
        pictures={game.id: picture(game) for game in games},
        is_plug_in=package_of,
        example_game=EXAMPLE_GAME,
        ladders=cards,
        playing=playing,
        playing_count=len(everything),
        latest=match_lists.latest(site, caller, _MATCHES - len(playing)),
        featured=next(candidates, None),
    )
