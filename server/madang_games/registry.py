"""Finds games by entry point: the built-in ones and plug-ins alike."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from madang.errors import MadangError, unknown
from madang_games.game import Game


@cache
def _offers() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="madang.games")}


def game_ids() -> list[str]:
    return sorted(_offers())


@cache
def find_game(game_id: str) -> Game:
    if game_id not in _offers():
        raise unknown("game", game_id, game_ids())
    entry = _offers()[game_id]
    try:
        game = entry.load()
    except Exception as error:
        raise MadangError(f"The game {game_id} did not load from {entry.value}: {error!r}") from error
    if not isinstance(game, Game) or game.id != game_id:
        raise MadangError(f"{entry.value} must be a madang_games.Game with the id '{game_id}'.")
    return game
