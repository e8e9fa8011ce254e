import numpy as np
import pytest

from madang_ladder.ratings.cycles import FALSE_ALARM_RATE, find_cycle
from madang_ladder.ratings.side_tally import SideTally
from madang_ladder.ratings.sides import RatedSeat
from madang_ladder.ratings.tally import HeadToHead, Tally


def tally_of(results, kind=Tally):
    tally = kind()
    for (one, other), (wins, losses) in results.items():
        for ranks in [(1, 2)] * wins + [(2, 1)] * losses + [(1, 1)]:
            if kind is Tally:
                tally.add((one, other), ranks)
            else:
                tally.add([RatedSeat(p, team, ranks[team], 0, False) for team, p in enumerate((one, other))] * 2)
    return tally


@pytest.mark.parametrize("kind", [Tally, SideTally])
def test_a_cycle_is_found_only_beyond_chance_and_among_the_given_players(kind):
    results = {(7, 3): (80, 20), (3, 5): (90, 10), (5, 7): (75, 25), (9, 7): (100, 0)}
    tally = tally_of(results, kind)
    assert find_cycle(tally, [3, 5, 7, 9]) == [
        (5, 7, HeadToHead(75, 1, 25)),
        (7, 3, HeadToHead(80, 1, 20)),
        (3, 5, HeadToHead(90, 1, 10)),
    ]
    assert not find_cycle(tally, [3, 5, 9])
    assert not find_cycle(tally, [3, 5, 7], seats_each={5: 3})
    assert not find_cycle(tally_of(results | {(5, 7): (60, 40)}, kind), [3, 5, 7, 9])
    assert not find_cycle(kind(), [1, 2, 3])


def test_false_alarms_stay_below_their_rate_over_all_triples_and_looks():
    """The hardest case: ten even pairs, each of which would close a cycle if luck favoured one of its bots."""
    chance, seasons, alarms = np.random.default_rng(1), 60, 0
    sure = {(0, b): (60, 0) for b in range(1, 11)} | {(a, 0): (60, 0) for a in range(11, 21)}
    start, even = tally_of(sure), np.repeat([(b, b + 10) for b in range(1, 11)], 40, axis=0)
    for _ in range(seasons):
        tally = start.copy()
        for _ in range(8):
            first = chance.integers(1, 3, len(even))
            tally.add_many(even, np.column_stack([first, 3 - first]))
            if find_cycle(tally, range(21)):
                alarms += 1
                break
    assert alarms <= FALSE_ALARM_RATE * seasons
