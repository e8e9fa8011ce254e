"""Running Elo: a rating that moves after each match."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from typing import TypeVar

START = 1500.0
K = 32.0

Player = TypeVar("Player", bound=Hashable)


def expected(elo: float, opponent: float) -> float:
    """The share of the points that `elo` should take from `opponent`."""
    return 1 / (1 + 10 ** ((opponent - elo) / 400))


def points(rank: int, opponent: int) -> float:
    """What a rank scores against another in the same match."""
    return 1.0 if rank < opponent else 0.5 if rank == opponent else 0.0


def after_match(
    ratings: Mapping[Player, float], players: Sequence[Player], ranks: Sequence[int]
) -> dict[Player, float]:
    """The new rating of each of `players`, which are given by seat. One that `ratings` lacks starts at 1500.

    A player may fill several seats: its pairs with itself are skipped, and its seats' changes add up.
    """
    before = {player: ratings.get(player, START) for player in players}
    after = dict(before)
    for (one, rank), (other, other_rank) in combinations(zip(players, ranks, strict=True), 2):
        if one != other:
            gain = K * 2 / len(players) * (points(rank, other_rank) - expected(before[one], before[other]))
            after[one] += gain
            after[other] -= gain
    return after
