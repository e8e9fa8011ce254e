"""Who calls: for each seat, Bayes' rule over a grid of callers, each a logistic function of what everyone can see."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from madang.v1.astro_race_pb2 import AstroRaceObservation
from madang_house.astro_race.counting import SPECIAL, Claims, Count, Floats

_ODDS = ("specials_lie", "worthless_lie", "claims_counted")
"""Three ways to reckon the chance of a lie."""
_SIGNS = ("one", *_ODDS, "size", "arrives", "ahead")
_SLIP = 0.01
_CHANGE = 0.005


def _kinds() -> Iterator[tuple[float, dict[str, float]]]:
    """How common each kind of caller is, and its log-odds of calling as weights on the signs."""
    for log_odds, common in ((-9, 12), (-3, 5), (-2, 4), (-1, 4), (0, 4), (1, 1), (2, 1), (9, 3)):
        yield common, {"one": log_odds}
    for sharp in (5, 40):
        yield 1, {"one": -0.6 * sharp, "arrives": sharp}
        for least in (0.3, 0.5, 0.7, 0.9):
            yield 1, {"one": -least * sharp, "size": sharp}
    for odds, sharp, stake, percent in product(_ODDS, (10, 60), (0, 0.15, 0.4), range(32, 96, 4)):
        yield (
            (0.35 if 44 <= percent <= 64 else 0.12),
            {"one": -percent / 100 * sharp, odds: sharp, "ahead": -stake * sharp},
        )


_PRIOR = np.array([common for common, _ in _kinds()]) / sum(common for common, _ in _kinds())
_WEIGHTS = np.array([[weights.get(sign, 0.0) for _, weights in _kinds()] for sign in _SIGNS])


class Callers:
    def __init__(self, players: int, claims: Claims) -> None:
        self._claims = claims
        self._moves = np.array(claims.moves)
        self._belief = np.tile(_PRIOR, (players, 1))

    def answers(self, table: AstroRaceObservation, count: Count, cell: int, seats: list[int], which: slice) -> Floats:
        """The chance of a call by claim (`which` of them), seat and kind, for the group on that cell."""
        claims = self._claims
        honest = claims.truth @ count.unshown
        specials = claims.positive * (count.unshown[SPECIAL].sum() / claims.bluffs) + 1e-6
        worthless = specials + claims.positive * (claims.worthless @ count.unshown / claims.bluffs)
        unclaimed = np.maximum(honest - 0.85 * np.bincount(count.uncalled, minlength=len(honest)), 0.1 * honest)
        to = (cell + self._moves) / table.finish
        odds = specials / (specials + honest), worthless / (worthless + honest), specials / (specials + unclaimed)
        signs = np.array([np.ones(len(to)), *odds, claims.sizes, to >= 1, -to]).T[which]
        positions = np.array([table.players[seat].position / table.finish for seat in seats])
        log_odds = (signs @ _WEIGHTS)[:, None, :] + positions[:, None] * _WEIGHTS[-1]
        answers: Floats = _SLIP + (1 - 2 * _SLIP) / (1 + np.exp(-log_odds))
        return answers

    def chances(self, answers: Floats, seats: list[int]) -> list[list[float]]:
        """The chance of a call by claim and seat."""
        chances: list[list[float]] = (answers * self._belief[seats]).sum(2).tolist()
        return chances

    def learn(self, seat: int, answers: Floats, *, called: bool) -> None:
        belief = self._belief[seat] * (answers if called else 1 - answers)
        self._belief[seat] = belief * ((1 - _CHANGE) / belief.sum()) + _CHANGE * _PRIOR
