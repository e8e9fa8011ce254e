"""Keeps each bot's seats in balance, since a seat can be worth more than another."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from madang_ladder.matchmaking.field import Table


class Seating:
    def __init__(self, chance: np.random.Generator) -> None:
        self._chance = chance
        self._taken: dict[int, dict[int, list[int]]] = defaultdict(dict)
        """By table size and player, how often it has had each seat."""

    def count(self, table: Sequence[int]) -> None:
        for seat, player in enumerate(table):
            self._seats(player, len(table))[seat] += 1

    def arrange(self, players: Sequence[int]) -> Table:
        """Seats the players where they have sat least, and counts that."""
        table = list(players)
        self._chance.shuffle(table)
        cost = {player: self._cost(player, len(table)) for player in table}
        improved = True
        while improved:
            improved = False
            for a, b in combinations(range(len(table)), 2):
                one, other = cost[table[a]], cost[table[b]]
                if one[b] + other[a] < one[a] + other[b]:
                    table[a], table[b] = table[b], table[a]
                    improved = True
        self.count(table)
        return tuple(table)

    def _seats(self, player: int, size: int) -> list[int]:
        return self._taken[size].setdefault(player, [0] * size)

    def _cost(self, player: int, size: int) -> list[int]:
        """Grows faster than the count, so that the bot that is most out of balance gets its way."""
        seats = self._seats(player, size)
        total = sum(seats)
        return [(size * taken - total) * (size + abs(size * taken - total)) for taken in seats]
