"""Takes the luck of the cards out of a result, by control variates in the manner of AIVAT.

A game's reader gives terms of the form f(the card that came) - mean of f(each card that could have come), where f
depends only on what went before. Whatever f is and however the bots play, such a term has a mean of exactly 0. So a
poor model of the game or of the bots saves fewer matches, but cannot tilt the verdict.
"""

from collections.abc import Callable, Sequence

import numpy as np

from madang_arena.lab.luck.astro_race import AstroRaceReader
from madang_arena.lab.luck.no_thanks import NoThanksReader
from madang_arena.lab.luck.reader import Floats, Reader
from madang_games import Options

_READERS: dict[str, Callable[[int, Options], Reader]] = {"no-thanks": NoThanksReader, "astro-race": AstroRaceReader}

_TRUST_IN_THE_START = 1.0
"""The ridge penalty: about the variance of a deal's difference over that of a starting weight's error."""


def reader_for(game: str, players: int, options: Options) -> Reader:
    return _READERS.get(game, Reader)(players, options)


class Weights:
    """What each term is worth, by a ridge regression on the deals so far."""

    def __init__(self, start: Sequence[float]) -> None:
        self._products = _TRUST_IN_THE_START * np.eye(len(start))
        self._with_result = _TRUST_IN_THE_START * np.array(start, float)

    def without_luck(self, difference: float, terms: Floats) -> float:
        """Only earlier deals set the weights for this one: otherwise its luck would not have a mean of 0."""
        if not terms.any():
            return difference
        luck = float(terms @ np.linalg.solve(self._products, self._with_result))
        self._products += np.outer(terms, terms)
        self._with_result += difference * terms
        return difference - luck
