"""Finds games by entry point: the built-in ones and plug-ins alike."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from madang.errors import MadangError, unknown
from madang_games.game import Game


@cache
def _offers() -> dict[str, list[EntryPoint]]:
    offers: dict[str, list[EntryPoint]] = {}
    for entry in entry_points(group="madang.games"):
        offers.setdefault(entry.name, []).append(entry)
    return offers


def game_ids() -> list[str]:
    """Of every game on offer, whether or not it loads."""
    return sorted(_offers())


def load_games() -> tuple[list[Game], list[MadangError]]:
    """The games that load, and what is wrong with each of the others."""
    games, errors = [], []
    for game_id in game_ids():
        try:
            games.append(find_game(game_id))
        except MadangError as error:
            errors.append(error)
    return games, errors


@cache
def find_game(game_id: str) -> Game:
    if game_id not in _offers():
        raise unknown("game", game_id, game_ids())
    entry, *rivals = _offers()[game_id]
    if rivals:
        # Picking one would play or verify matches under rules that depend on the order of the import path.
        packages = " and ".join(sorted(map(_package, _offers()[game_id])))
        raise MadangError(f"The packages {packages} each offer a game {game_id}. Uninstall one, or change its id.")
    try:
        game = entry.load()
    except (Exception, SystemExit) as error:
        raise MadangError(
            f"The game {game_id} did not load from {entry.value}: {error!r}. Mend or uninstall {_package(entry)}."
        ) from error
    if not isinstance(game, Game) or game.id != game_id:
        raise MadangError(f"{entry.value} must be a madang_games.Game with the id '{game_id}'.")
    if not isinstance(game.players, range) or not game.players or game.players[0] < 1:
        raise MadangError(f"The players of {game_id} must be a range, such as range(2, 5) for 2 to 4.")
    return game


def _package(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module
