"""A house bot that learns its game from each match, for where it serves several ladders."""

from collections.abc import Awaitable

import madang
from madang.bot import new_bot
from madang_house import house_bot


def by_game(name: str) -> type[madang.Bot]:
    class ByGame(madang.Bot):
        def start(self, match: madang.MatchStart) -> None:
            self._bot = new_bot(house_bot(name, match.game), match)
            self._bot.start(match)

        def play(self, turn: madang.Turn) -> madang.Answer | Awaitable[madang.Answer]:
            return self._bot.play(turn)

        def end(self, result: madang.MatchEnd) -> None:
            self._bot.end(result)

    return ByGame
