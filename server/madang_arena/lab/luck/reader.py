"""What the games' readers of luck share."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from madang_games import Options
from madang_games.record import Record

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]


class Reader:
    """Finds no luck, which is right for any game. Bots are numbered from 0 to `players`: NEW, OLD, the opponents."""

    weights: Sequence[float] = ()
    """A first guess at what each term is worth."""

    def __init__(self, players: int, options: Options) -> None:
        self.players = players
        self.options = options

    def terms(self, record: Record, seat: int, bots: Sequence[int], since: int) -> Floats:
        """How the cards drawn after decision `since` favoured the seat. `bots` is by seat."""
        return np.zeros(len(self.weights))

    def learn(self) -> None:
        """Takes in how the bots played in the matches just read. Never between two matches of one deal."""


def stakes(worth: Floats, spread: Floats, seat: int) -> Floats:
    """By moment and seat: what a unit of that seat's worth adds to the result of `seat`.

    The lead over each opponent is taken to move by a normal amount, of deviation `spread`, before the match ends.
    """
    lead = (worth[:, [seat]] - worth) / spread[:, None]
    slopes = -np.exp(-(lead**2) / 2) / (np.sqrt(2 * np.pi) * spread[:, None] * (worth.shape[1] - 1))
    slopes[:, seat] = 0
    slopes[:, seat] = -slopes.sum(axis=1)
    return np.asarray(slopes)


def surprise(values: Floats, possible: Floats, drawn: Ints) -> Floats:
    """The drawn card's value less the mean, summed. `values` is by term, moment and card; `possible` counts cards."""
    shift = -possible / possible.sum(axis=1, keepdims=True)
    shift[np.arange(len(drawn)), drawn] += 1
    return np.asarray(np.einsum("tmc,mc->t", values, shift))
