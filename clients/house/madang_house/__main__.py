"""`python -m madang_house NAME` plays a house bot over JSON lines, in any game that it knows."""

import sys
from collections.abc import Awaitable

import madang
from madang.bot import new_bot
from madang_house import house_bot


class _ByGame(madang.Bot):
    def start(self, match: madang.MatchStart) -> None:
        self._bot = new_bot(house_bot(sys.argv[1], match.game), match)
        self._bot.start(match)

    def play(self, turn: madang.Turn) -> madang.Answer | Awaitable[madang.Answer]:
        return self._bot.play(turn)

    def end(self, result: madang.MatchEnd) -> None:
        self._bot.end(result)


if __name__ == "__main__":
    madang.run(_ByGame)
