"""Finds the house bots of each game. Madang's own are in this package, written on the SDK like anybody's.

They are not in `madang_games`, because the sandbox shows that package to uploaded bots.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from madang.bot import BotSource
from madang.errors import MadangError, UsageError, unknown
from madang.params import Params
from madang_games.registry import entry_points_by_game, load_entry_point, load_part
from madang_games.sampling import can_sample, why_no_redeal
from madang_house.any_game import RandomBot
from madang_house.search.settings import read_playouts

SEARCH = "search"

_GROUP = "madang.house_bots"
_NAME = re.compile("[a-z0-9-]{1,32}")


@dataclass(frozen=True)
class HouseBot:
    """A package offers a dict of these by name, under the entry-point group `madang.house_bots` and its game's id."""

    source: BotSource | str
    """What `madang.run` takes, or its `module:name`, so that it is imported only when it plays."""
    thinks: bool = False
    """Whether it takes long enough to hold up other matches. An arena then gives it a process of its own."""


_RANDOM = HouseBot(RandomBot)
_SEARCH = HouseBot("madang_house.search.bot:SearchBot", thinks=True)
_FOR_ANY_GAME = {"random": _RANDOM, SEARCH: _SEARCH}


def house_bot(name: str, game_id: str) -> BotSource:
    """The house bot of that name for that game. Raises `UsageError` if there is none."""
    if name == SEARCH and not can_sample(game_id):
        refusal = f"house:search cannot play {game_id}, whose State has no redeal(). house:random can."
        raise UsageError(f"{refusal} {why_no_redeal(game_id)}".strip())
    if bot := _FOR_ANY_GAME.get(name) or _own_bots(game_id).get(name):
        source: BotSource = load_part(game_id, bot.source) if isinstance(bot.source, str) else bot.source
        return source
    if name not in house_names():
        raise unknown("house bot", name, house_names())
    raise UsageError(f"house:{name} does not play {game_id}. house:random plays every game.")


def check_params(name: str, params: Params) -> None:
    """Raises `UsageError` for parameters that house:search cannot use. Any other bot reads those that it likes."""
    if name == SEARCH:
        read_playouts(params)


def house_names(game_id: str | None = None) -> list[str]:
    """The names of the house bots that play this game, or with None, any game."""
    return list(dict.fromkeys(name for name, _ in _usable_bots(game_id)))


def default_opponent(game_id: str) -> str:
    """The name of the house bot to play against when nobody has chosen one."""
    return "basic" if "basic" in house_names(game_id) else "random"


@cache
def thinks(name: str) -> bool:
    """Whether this house bot thinks in any game. A ladder schedules one name as one bot, whatever it plays."""
    return any(bot.thinks for other, bot in _usable_bots(None) if other == name)


def _usable_bots(game_id: str | None) -> list[tuple[str, HouseBot]]:
    bots = [("random", _RANDOM)]
    for each in [game_id] if game_id else entry_points_by_game(_GROUP):
        with suppress(MadangError):  # A broken package must fail only the commands that ask for its bots.
            bots += _own_bots(each).items()
    with suppress(Exception):  # The same holds for a game that cannot even start.
        bots += [(SEARCH, _SEARCH)] * (game_id is None or can_sample(game_id))
    return bots


@cache
def _own_bots(game_id: str) -> Mapping[str, HouseBot]:
    bots = load_entry_point(_GROUP, game_id, "set of house bots for") or {}
    if not isinstance(bots, Mapping) or not all(
        _NAME.fullmatch(str(name)) and isinstance(bot, HouseBot) for name, bot in bots.items()
    ):
        raise MadangError(
            f"The house bots of {game_id} must be a dict from names to madang_house.HouseBot. "
            "A name has 1 to 32 lower-case letters, digits and hyphens."
        )
    return bots
