"""house:strong counts everyone's chips, learns what each will pay, and asks a small trained network."""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from madang import Bot, MatchStart, Turn
from madang_house.no_thanks.features import Table

_COST_WEIGHT = -3
"""The first feature, the card's cost, also goes straight to the output."""


@cache
def _weights() -> dict[str, NDArray[np.float64]]:
    """Written by tests/bench/train_no_thanks.py."""
    with files("madang_house.no_thanks").joinpath("weights.npz").open("rb") as file, np.load(file) as arrays:
        return {name: arrays[name].astype(float) for name in arrays}


class StrongBot(Bot):
    def start(self, match: MatchStart) -> None:
        self._table = Table(match.players, match.options)

    def play(self, turn: Turn) -> str:
        for event in turn.events:
            self._table.follow(event.no_thanks)
        features, net = self._table.features(turn.seat, turn.no_thanks), _weights()
        layer = np.maximum(np.array(features, dtype=float) @ net["w1"] + net["b1"], 0)
        layer = np.maximum(layer @ net["w2"] + net["b2"], 0)
        return "take" if layer @ net["take"] + net["bias"][0] + _COST_WEIGHT * features[0] > 0 else "pass"
