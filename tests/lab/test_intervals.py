"""The intervals of `balance` and `match` hold the true value as often as they say."""

import math
import random

import pytest

from madang_arena.lab.balance.skill import MAX_ELO, skill_of
from madang_arena.lab.intervals import RunningMean, differ
from madang_games.kind import Kind

RUNS = 600


def tally(values):
    found = RunningMean()
    for value in values:
        found.add(value)
    return found


def assert_covers(draw, truth):
    """At a true rate of 95%, the count of 600 runs is outside these bounds less than once in a hundred tries."""
    dice = random.Random(1)
    assert 0.925 <= sum(draw(dice).holds(truth) for _ in range(RUNS)) / RUNS <= 0.98


@pytest.mark.parametrize(
    ("values", "weights", "count"),
    [((1, 0.5, 0), (58.5, 12.7, 28.8), 60), ((1, 0), (12.7, 87.3), 60), ((1, 1 / 3, 0), (1, 1, 4), 30)],
)
def test_shares(values, weights, count):
    truth = sum(value * weight for value, weight in zip(values, weights, strict=True)) / sum(weights)
    assert_covers(lambda dice: tally(dice.choices(values, weights, k=count)).as_share(), truth)


@pytest.mark.parametrize(("count", "shape"), [(4, 100), (40, 3)])
def test_means_of_few_or_of_skewed_results(count, shape):
    assert_covers(lambda dice: tally(dice.gammavariate(shape, 1) for _ in range(count)).as_mean(), shape)


def test_results_that_are_all_alike_do_not_pass_for_certainty():
    assert tally([1] * 5).as_share().low < 0.6 and tally([0.5] * 5).as_share().high > 0.6
    assert (RunningMean().as_share(), tally([3]).as_mean()) == (None, None)


@pytest.mark.parametrize("seats", [2, 5])
def test_equal_seats_seldom_differ_and_unequal_ones_do(seats):
    def found(dice, weights):
        winners = dice.choices(range(seats), weights, k=60)
        return differ([tally(winner == seat for winner in winners) for seat in range(seats)])

    dice = random.Random(1)
    assert sum(found(dice, [1] * seats) for _ in range(200)) <= 17
    assert found(dice, [5] + [1] * (seats - 1))


def played_for_elo(dice, elo, matches=15):
    skill = skill_of(Kind((0, 1), (), "high", None))
    for level in (2, 3, 4):
        for number in range(matches):
            first, second = skill.playouts(level, number)
            wins = dice.random() < 1 / (1 + 10 ** (elo * math.log2(second / first) / 400))
            skill.add(level, number, {"seats": [{"rank": 2 - wins}, {"rank": 1 + wins}]})
    return skill.gain()


@pytest.mark.parametrize("elo", [0, 80])
def test_the_gain_in_elo(elo):
    assert_covers(lambda dice: played_for_elo(dice, elo), elo)


def test_a_search_that_always_wins_gains_a_finite_number():
    gain = played_for_elo(random.Random(1), 5000)
    assert 100 < gain.low < gain.value == gain.high == MAX_ELO


def test_the_gain_in_score_where_low_is_good():
    def draw(dice):
        skill = skill_of(Kind((0,), (), "low", None))
        for level in (0, 1, 2, 3) * 4:
            skill.add(level, 0, {"seats": [{"score": dice.gauss(50 - 3 * level, 1 + level)}]})
        return skill.gain()

    assert_covers(draw, 3)
