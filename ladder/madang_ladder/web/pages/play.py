"""Practice in the browser: a person plays one seat against house bots."""

from collections.abc import Callable
from typing import TypeVar
from weakref import WeakSet

from starlette.responses import Response
from starlette.routing import Route

from madang_games.registry import has_openspiel, openspiel_games
from madang_house import house_names
from madang_ladder.contests.games import get_game, list_games
from madang_ladder.game_threads import GameFailedError, GameThreads
from madang_ladder.ladder_settings import MAX_SEATS
from madang_ladder.web import links
from madang_ladder.web.assets import picture, rules_html
from madang_ladder.web.page_request import PageRequest, get, json_response, post, redirect
from madang_ladder.web.practice import PERSON, PracticeMatch, Room
from madang_ladder.web.replay_frames import changed_options, whole_replay

T = TypeVar("T")


def routes() -> list[Route]:
    tables = _Tables()
    return [
        get("/play", tables.choose),
        post("/play", tables.begin),
        get("/play/{table}", tables.page),
        get("/play/{table}/heading", tables.heading),
        post("/play/{table}/moves", tables.move),
        get("/play/{table}/replay", tables.replay),
    ]


def _choose(request: PageRequest, in_play: list[PracticeMatch]) -> Response:
    games = sorted(list_games(request.site, request.caller), key=lambda game: game.proto_field == "custom")
    return request.render(
        "play.html",
        games=games,
        in_play=in_play,
        openspiel=openspiel_games() if has_openspiel() else [],
        house_names=house_names,
        picture=picture,
        rules_html=rules_html,
        most_seats=MAX_SEATS,
        csrf=request.csrf,
    )


class _Tables:
    def __init__(self) -> None:
        self._room = Room()
        # One thread at a time for all tables: they need no locks, and thinking bots hold up no page.
        self._threads = GameThreads(at_once=1)
        self._broken = WeakSet[PracticeMatch]()

    async def choose(self, request: PageRequest) -> Response:
        in_play = [table for table in self._room.in_play(request.browser) if table not in self._broken]
        return await request.web.run(lambda: request.packed(_choose(request, in_play)))

    async def begin(self, request: PageRequest) -> Response:
        form, browser = request.form, request.browser
        game = await request.web.run(get_game, request.site, request.caller, form.get("game", ""))
        players = request.whole_number("players", 0, MAX_SEATS)
        table = await self._threads.run(
            game.id, lambda: PracticeMatch(game, players, form.get("preset", ""), form.get("house", ""), browser)
        )
        self._room.add(table)
        return redirect(links.play(table.id))

    async def page(self, request: PageRequest) -> Response:
        table = self._find(request)
        options = changed_options(table.game, len(table.heading["bots"]), table.heading["options"])
        return request.render(
            "practice.html",
            game=table.game,
            options=options,
            person=PERSON,
            csrf=request.csrf,
        )

    async def heading(self, request: PageRequest) -> Response:
        return json_response(self._find(request).heading)

    async def move(self, request: PageRequest) -> Response:
        table, seen = self._find(request), request.whole_number("seen", 0, 10**9)
        return await self._run(table, lambda: json_response(table.advance(seen, request.form.get("action"))))

    async def replay(self, request: PageRequest) -> Response:
        table = self._find(request)
        return await self._run(table, lambda: request.packed(json_response(whole_replay(table.record()))))

    def _find(self, request: PageRequest) -> PracticeMatch:
        return self._room.find(request.path["table"], request.browser)

    async def _run(self, table: PracticeMatch, work: Callable[[], T]) -> T:
        if table in self._broken:
            raise GameFailedError
        try:
            return await self._threads.run(table.game.id, work)
        except GameFailedError:
            self._broken.add(table)
            raise
