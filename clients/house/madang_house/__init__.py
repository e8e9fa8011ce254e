"""The built-in bots, written on the SDK like anybody's."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name

from madang.bot import BotSource
from madang.errors import UsageError, unknown
from madang_house.any_game import RandomBot
from madang_house.astro_race import basic as basic_astro_race
from madang_house.no_thanks import basic as basic_no_thanks


@dataclass(frozen=True)
class HouseBot:
    by_game: Mapping[str, BotSource | str]
    """A bot, or `module:name` for one that is slow to import."""
    any_game: BotSource | None = None
    thinks: bool = False
    """It takes long enough to hold up other matches, so an arena gives it a process of its own."""


HOUSE_BOTS = {
    "random": HouseBot({}, any_game=RandomBot),
    "basic": HouseBot({"no-thanks": basic_no_thanks.play, "astro-race": basic_astro_race.BasicBot}),
    "strong": HouseBot(
        {
            "no-thanks": "madang_house.no_thanks.strong:StrongBot",
            "astro-race": "madang_house.astro_race.strong:StrongBot",
        },
        thinks=True,
    ),
}


def house_bot(name: str, game_id: str) -> BotSource:
    """The house bot of that name for that game. Raises `UsageError` if there is none."""
    if name not in HOUSE_BOTS:
        raise unknown("house bot", name, HOUSE_BOTS)
    bot = HOUSE_BOTS[name]
    if source := bot.by_game.get(game_id, bot.any_game):
        loaded: BotSource = resolve_name(source) if isinstance(source, str) else source
        return loaded
    raise UsageError(f"house:{name} does not play {game_id}. house:random plays every game.")
