"""The options `numbers` and `specials`, which say how many copies of each card the deck has."""

import re
from dataclasses import dataclass

from madang.errors import UsageError, quoted
from madang_games.astro_race.cards import USUAL_NUMBERS
from madang_games.options import Options, Text

_MAX_COPIES = 20


@dataclass(frozen=True)
class Copies(Text):
    """A count for each card, such as `2-0-2-2-2`, or one count for all of them."""

    @property
    def _cards(self) -> int:
        return self.default.count("-") + 1

    @property
    def allowed(self) -> str:
        return f"{self._cards} counts from 0 to {_MAX_COPIES}, joined by -, or one count for all"

    def parse(self, text: str) -> str:
        counts = [part.strip() for part in text.split("-")]
        if len(counts) == 1:
            counts *= self._cards
        if len(counts) != self._cards or not all(
            re.fullmatch(r"[0-9]{1,2}", n) and int(n) <= _MAX_COPIES for n in counts
        ):
            raise UsageError(f"{self.name} must be {self.allowed}; not {quoted(text)}. Example: {self.default}")
        return "-".join(str(int(count)) for count in counts)


class NumberCopies(Copies):
    def default_for(self, players: int, options: Options) -> str:
        return USUAL_NUMBERS[options["deck"]]
