"""A game's page, its starter bots, and its view script and style."""

import logging
import re
from contextlib import suppress

from starlette.responses import Response
from starlette.routing import Route

from madang.errors import MadangError, UsageError
from madang_games import Game
from madang_games.replay import rules_of
from madang_house import house_names
from madang_kits.folders import zipped
from madang_kits.samples import GameSample, sample_of
from madang_kits.starters import KITS, starter
from madang_kits.wheels import package_of, wheels_of
from madang_ladder.contests.games import get_game
from madang_ladder.contests.ladders import list_open_first
from madang_ladder.errors import NotFoundError, not_found
from madang_ladder.game_threads import GameFailedError, GameThreads
from madang_ladder.ladder_settings import MAX_SEATS
from madang_ladder.web.assets import PLAIN_VIEW, picture, rules_html, view_script, view_style
from madang_ladder.web.page_request import PageRequest, get

log = logging.getLogger(__name__)


def routes() -> list[Route]:
    pages = _Pages()
    return [
        get("/games/{game}", pages.page),
        get("/games/{game}/starters/{language}.zip", pages.starter),
        get("/games/{game}/view.js", _script),
        get("/games/{game}/view.css", lambda request: Response(view_style(_rules(request)), media_type="text/css")),
        # Pages and scripts outside Madang may use these addresses.
        get(
            "/static/games/plain.js", lambda _: Response(PLAIN_VIEW.read_bytes(), media_type="text/javascript"), role=""
        ),
        get("/static/games/{game}.js", _script),
    ]


class _Pages:
    """The pages that need a real turn, for which the game must be played."""

    def __init__(self) -> None:
        self._threads = GameThreads(at_once=2)
        self._failed: set[str] = set()

    async def page(self, request: PageRequest) -> Response:
        game, sample = await request.web.run(_game, request), None
        try:
            sample = await self._sample(game)
        except MadangError as error:
            log.warning("The page of %s has no turn to show. %s", game.id, error)
        return await request.web.run(lambda: request.packed(_page(request, game, sample)))

    async def starter(self, request: PageRequest) -> Response:
        await self._sample(await request.web.run(_game, request))  # It is remembered, and the starter finds it.
        return await request.web.run(_starter, request)

    async def _sample(self, game: Game) -> GameSample:
        if game.id in self._failed:
            raise GameFailedError
        try:
            return await self._threads.run(game.id, lambda: sample_of(game.id), f"sample of {game.id}")
        except GameFailedError:
            self._failed.add(game.id)
            raise


def _page(request: PageRequest, game: Game, sample: GameSample | None) -> Response:
    wheels = []
    if request.caller.role:  # Only users may download it.
        with suppress(MadangError):
            wheels = wheels_of(game.id)
    ladders = [status.ladder for status in list_open_first(request.site, request.caller)]
    ladders.sort(key=lambda ladder: ladder.name != request.query.get("ladder"))  # The commands name the first.
    return request.render(
        "game.html",
        game=game,
        rules=rules_html(game),
        picture=picture(game),
        defaults=game.with_defaults(game.players[0], sample.turn["options"]) if sample else {},
        sample=sample,
        kits=KITS,
        is_plug_in=package_of(game.id) is not None,
        wheels=wheels,
        ladders=[ladder for ladder in ladders if ladder.settings.game == game.id],
        house=house_names(game.id),
        most_seats=MAX_SEATS,
        csrf=request.csrf,
    )


def _starter(request: PageRequest) -> Response:
    game, language = _game(request), request.path["language"]
    if language not in KITS:
        raise not_found("language", language, KITS)
    folder = re.sub("[^A-Za-z0-9_]+", "-", f"{game.id}-{language}")
    files = {f"{folder}/{name}": content for name, content in starter(language, game).items()}
    disposition = f'attachment; filename="{folder}.zip"'
    return Response(zipped(files), media_type="application/zip", headers={"content-disposition": disposition})


def _script(request: PageRequest) -> Response:
    return Response(view_script(_rules(request)), media_type="text/javascript")


def _rules(request: PageRequest) -> Game:
    """The replay of an old match asks for the files of the earlier rules that it was played under."""
    game = _game(request)
    return rules_of(game.id, request.whole_number("rules", 0, 10**9)) if "rules" in request.query else game


def _game(request: PageRequest) -> Game:
    try:
        return get_game(request.site, request.caller, request.path["game"])
    except UsageError as error:
        raise NotFoundError(str(error)) from None
