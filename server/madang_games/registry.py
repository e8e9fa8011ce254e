"""Finds games and their optional parts by entry point: the built-in ones and plug-ins alike."""

from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from importlib.resources.abc import Traversable
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

from madang.errors import MadangError, UsageError, quoted, unknown
from madang_games.game import Game

EXAMPLE_GAME = "no-thanks"
"""The game that hints and example commands name."""

OPENSPIEL = "openspiel:"
"""Begins the id of each of OpenSpiel's games. They are found by name, and are too many to list with the others."""

_GROUP = "madang.games"
_installed = cache(entry_points)
"""Reading them opens a file of every installed package, so it is done once for all groups."""


class UnknownGameError(UsageError):
    """No installed package offers the game."""

    def __init__(self, message: str, game_id: str = "") -> None:
        super().__init__(message)
        self.game_id = game_id


def game_ids() -> list[str]:
    """The ids of all installed games, whether or not they load."""
    return sorted(entry_points_by_game(_GROUP))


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
    if game_id.startswith(OPENSPIEL):
        adapted: Game = _openspiel().find_game(game_id.removeprefix(OPENSPIEL))
        return adapted
    if not (entries := entry_points_by_game(_GROUP).get(game_id)):
        error = unknown("game", game_id, game_ids())
        if has_openspiel() and (meant := OPENSPIEL + game_id.lower().removeprefix(OPENSPIEL)) in _openspiel_ids():
            error = UsageError(f"Unknown game {quoted(game_id)}. Did you mean '{meant}'?")
        raise UnknownGameError(str(error), game_id)
    game = load_entry_point(_GROUP, game_id, "game")
    if not isinstance(game, Game) or game.id != game_id:
        raise MadangError(f"{entries[0].value} must be a madang_games.Game with the id '{game_id}'.")
    if not isinstance(game.players, range) or not game.players or game.players[0] < 1:
        raise MadangError(f"The players of {game_id} must be a range, such as range(2, 5) for 2 to 4.")
    for file in filter(None, (game.picture, game.view_style)):
        # Pages that show every game read these, so a missing file must be this game's error and not theirs.
        if not isinstance(file, Traversable) or not file.is_file():
            raise MadangError(f"{game_id} names {file}, which is not a Path to a file. Is the file in its package?")
    return game


def has_openspiel() -> bool:
    return find_spec("pyspiel") is not None


def openspiel_games() -> list[Game]:
    """The OpenSpiel games that can be played. Raises `UsageError` if OpenSpiel is not installed."""
    return list(_openspiel().playable_games())


def _openspiel_ids() -> list[str]:
    return [game.id for game in openspiel_games()]


def _openspiel() -> Any:
    return import_module("madang_games.openspiel")  # By name, as a plug-in is: it builds on this module.


@cache
def entry_points_by_game(group: str) -> dict[str, list[EntryPoint]]:
    """In each of Madang's groups, the name of an entry point is the id of a game."""
    entries: dict[str, list[EntryPoint]] = {}
    for entry in _installed().select(group=group):
        entries.setdefault(entry.name, []).append(entry)
    return entries


def load_entry_point(group: str, game_id: str, kind: str) -> Any:
    """What a package offers for this game, or None. In errors, `kind` stands before the game's id."""
    if not (entries := entry_points_by_game(group).get(game_id)):
        return None
    entry, *rivals = entries
    if rivals:
        # Picking one would play or verify matches under rules that depend on the order of the import path.
        packages = " and ".join(sorted(map(_package, entries)))
        raise MadangError(f"The packages {packages} each offer a {kind} {game_id}. Uninstall one, or change its id.")
    try:
        return entry.load()
    except (Exception, SystemExit) as error:
        raise MadangError(
            f"The {kind} {game_id} did not load from {entry.value}: {error!r}. Fix or uninstall {_package(entry)}."
        ) from error


def load_part(game_id: str, name: str) -> Any:
    """Imports an optional part that a game names as `module:name`."""
    try:
        return resolve_name(name)
    except (Exception, SystemExit) as error:
        raise MadangError(f"A part of {game_id} did not load from {name}: {error!r}. Fix its package.") from error


def _package(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module
