"""Plays cups with no server and no game, on the code that real ones use."""

import random
from collections import defaultdict
from math import log

from madang_ladder.matchmaking import Lineups
from madang_ladder.matchmaking.knockout import CupRules, due_matches, winner, work_out
from madang_ladder.matchmaking.series import Played, seating

ENTRIES = 16
GAP_ELO = 30
FORMATS = {
    "2 seats": (2, False),
    "2 seats, `--double`": (2, True),
    "3 seats": (3, False),
    "4 seats": (4, False),
    "6 seats": (6, False),
}
LENGTHS = (1, 0, 72)
"""Values of `--matches`. 0 is the default."""


def play_out(rules, ranks_of):
    """The rounds of the finished cup. `ranks_of` takes a match's seeds by seat."""
    results = defaultdict(dict)
    while due := list(due_matches(rounds := work_out(rules, results))):
        for table, number in due:
            seeds = seating(rules.lineups, table.seeds, number)
            results[table][number] = Played("", seeds, ranks_of(seeds))
    return rounds


def strongest_wins(size, double, matches, cups, seed=0):
    """The share of cups. The bots are `GAP_ELO` apart and seeded at random, and a filler is weaker than all."""
    luck, wins = random.Random(seed), 0
    rules = CupRules(ENTRIES, Lineups([size]), double, matches)
    for _ in range(cups):
        places = [ENTRIES, *luck.sample(range(ENTRIES), ENTRIES)]
        # Bots finish in the order of random times. Of any two, the stronger is first as often as Elo says.
        speeds = [10 ** (-GAP_ELO * place / 400) for place in places]

        def times(seeds, speeds=speeds):
            return [-log(1 - luck.random()) / speeds[seed] for seed in seeds]

        wins += places[winner(play_out(rules, times))] == 0
    return wins / cups
