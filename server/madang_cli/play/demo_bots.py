"""The bots of `madang demo`: house bots that make a share of their moves at random, so that their strengths differ."""

import asyncio
from typing import NamedTuple

import madang
from madang.bot import new_bot
from madang_house import house_bot


class Style(NamedTuple):
    house_bot: str
    random_share: float = 0
    pause_seconds: float = 0
    """Before each move."""


DOZEN = {
    "strong": Style("strong"),
    "sharp": Style("strong", 0.05),
    "steady": Style("strong", 0.12),
    "basic": Style("basic"),
    "casual": Style("basic", 0.06),
    "hasty": Style("basic", 0.12),
    "sloppy": Style("basic", 0.2),
    "sleepy": Style("basic", 0.3),
    "dizzy": Style("basic", 0.4),
    "reckless": Style("basic", 0.55),
    "wild": Style("basic", 0.75),
    "random": Style("random"),
}
"""From the strongest to the weakest."""

SLOW = {
    name: DOZEN[like]._replace(pause_seconds=1.5)
    for name, like in {"tortoise": "strong", "sloth": "steady", "snail": "basic", "slug": "sloppy"}.items()
}
"""One table of bots that play no faster than a person can follow."""


def make_bot(style: Style) -> type[madang.Bot]:
    class DemoBot(madang.Bot):
        def start(self, match: madang.MatchStart) -> None:
            self._bot = new_bot(house_bot(style.house_bot, match.game), match)
            self._bot.start(match)

        async def play(self, turn: madang.Turn) -> madang.Answer:
            await asyncio.sleep(style.pause_seconds)
            # It is asked even if its answer is not used, because it follows the match by the events in its turns.
            answer = self._bot.play(turn)
            if self.random.random() < style.random_share:
                return self.random.choice(turn.legal_actions), "A move at random."
            return answer if isinstance(answer, str | tuple) else await answer

    return DemoBot
