"""The games that a caller may see. A private course's own game is as private as its ladders."""

from collections.abc import Callable

from madang_games import Game, find_game, game_ids
from madang_games.registry import UnknownGameError, load_games
from madang_kits.wheels import package_of
from madang_ladder.errors import not_found
from madang_ladder.site import Caller, Site
from madang_ladder.store import lookup


def list_games(site: Site, caller: Caller) -> list[Game]:
    """The games that load, and that the caller may see."""
    sees = _sight(site, caller)
    return [game for game in load_games()[0] if sees(game.id)]


def get_game(site: Site, caller: Caller, game_id: str) -> Game:
    sees = _sight(site, caller)
    try:
        if sees(game_id):
            return find_game(game_id)
    except UnknownGameError:
        pass
    raise not_found("game", game_id, filter(sees, game_ids()))


def _sight(site: Site, caller: Caller) -> Callable[[str], bool]:
    """A plug-in game is hidden if it has ladders, and the caller sees none of them."""
    with site.database.read() as db:
        ladders = lookup.all_ladders(db)
    seen = {ladder.settings.game for ladder in ladders if caller.sees(ladder.course)}
    hidden = {ladder.settings.game for ladder in ladders} - seen
    return lambda game_id: game_id not in hidden or not package_of(game_id)
