"""The error rates, and the luck terms' mean of 0. All dice here are seeded."""

from itertools import permutations

import numpy as np
import pytest

from madang_arena.lab.judge import EloStanding, Reading, read, seating
from madang_arena.lab.luck import Weights
from madang_arena.lab.sequential import Sample, SequentialTest, _reached
from madang_games import Chance, find_game
from madang_games.record import result
from madang_house.any_game import RandomBot
from madang_house.luck import luck_model
from tests.lab.tables import doubter, judged, pairs, taker, waverer

RUNS, MAX_WRONG = 400, 31
"""A true rate of 5% passes 31 of 400 less than once in a hundred tries."""


def readings_of(game, new, old, opponents, deals, options=None):
    players = len(opponents) + 1
    reader = luck_model(game, players, find_game(game).resolve(players, options))
    return [read(pair, reader) for pair in pairs(game, new, old, opponents, deals, "test", options)], reader.weights


def ends(draw, test):
    dice = np.random.default_rng(7)
    for _ in range(RUNS):
        sample = Sample()
        while test.verdict(sample) == "undecided":
            for value in draw(dice, 64).tolist():
                if test.verdict(sample := sample.add(value)) != "undecided":
                    break
        yield sample


@pytest.mark.long
def test_of_400_comparisons_of_equally_strong_bots_at_most_31_say_better():
    recorded, weights = readings_of("no-thanks", waverer(1), waverer(2), [taker(14)] * 3, 200, {"rounds": "1"})
    either_way = recorded + [Reading(old, new, -luck) for new, old, luck in recorded]

    def deals(seed):
        dice = np.random.default_rng(seed)
        while True:
            yield from (either_way[index] for index in dice.integers(len(either_way), size=64))

    verdicts = [judged(deals(seed), 50, weights).verdict for seed in range(RUNS)]
    assert 0 < verdicts.count("better") <= MAX_WRONG


SHAPES = {
    "wins and losses": lambda dice, n: dice.choice([-1.0, 0, 1], n, p=[0.1, 0.8, 0.1]),
    "small gains and rare disasters": lambda dice, n: dice.choice([0.1, 0, -1], n, p=[0.3, 0.67, 0.03]),
    "small losses and rare triumphs": lambda dice, n: dice.choice([-0.1, 0, 1], n, p=[0.3, 0.67, 0.03]),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("margins", [0, 1, 3])
def test_verdicts_and_intervals_keep_their_error_rates(shape, margins):
    test = SequentialTest(margin=0.06, error=0.05)
    truth = margins * test.margin
    samples = list(ends(lambda dice, n: SHAPES[shape](dice, n) + truth, test))
    estimates = list(map(test.estimate, samples))
    assert sum(test.verdict(sample) == ("not-better" if truth else "better") for sample in samples) <= MAX_WRONG
    assert sum(estimate.low > truth for estimate in estimates) <= MAX_WRONG
    assert sum(estimate.high < truth for estimate in estimates) <= MAX_WRONG
    if shape == "wins and losses":  # The middle of a skewed sample is no median.
        assert 0.4 < np.mean([estimate.value > truth for estimate in estimates]) < 0.6
    for sample, (middle, low, high) in zip(samples, estimates, strict=True):
        assert low <= middle <= high
        assert low > 0 if test.verdict(sample) == "better" else high < test.margin


def test_the_interval_of_an_unfinished_comparison_holds_whenever_one_looks():
    test, dice, misled = SequentialTest(margin=0.06, error=0.05), np.random.default_rng(7), 0
    for _ in range(RUNS):
        sample, fooled = Sample(), False
        while not fooled and test.verdict(sample) == "undecided":
            fooled = test.estimate(sample).low > 0
            sample = sample.add(dice.normal(0, 0.4))
        misled += fooled
    assert misled <= MAX_WRONG


@pytest.mark.parametrize("drift", [-2, -0.5, 0.3, 4])
def test_in_the_long_run_the_chance_of_a_bound_is_that_of_the_gamblers_ruin(drift):
    expected = np.expm1(-2 * drift * 2) / np.expm1(-2 * drift * 5)
    assert _reached(3, 2, drift, 500) == pytest.approx(expected)


def test_elo_is_on_the_ladders_scale():
    standing = EloStanding(20, 0.05, Sample(10**6), results=(0.5 + 0.75) * 10**6)
    assert standing.elo_of(0.25) == pytest.approx(400 * np.log10(3), rel=1e-4)
    assert standing.elo_of(standing.gain_of(20)) == pytest.approx(20)
    record = {"seats": [{"rank": rank} for rank in (2, 1, 2, 4)]}
    assert [result(record, seat) for seat in range(4)] == [0.5, 1, 0.5, 0]


def test_a_deal_has_no_say_in_its_own_weights():
    assert Weights([0.5]).without_luck(1.0, np.array([1.0])) == 0.5


def terms_over(orders, game, bot, players, options, monkeypatch):
    """The first seat's luck with the deck in each of these orders, which list cards from the top by their places."""
    shuffled, found = Chance.shuffled, []
    reader = luck_model(game, players, find_game(game).resolve(players, options))
    for pair in pairs(game, RandomBot, bot, [RandomBot] * (players - 1), 20, "habits", options):
        reader.terms(pair.new, pair.seat, seating(players, pair.seat, 0), 0)
    reader.learn()
    for order in orders:

        def stacked(chance, items, label, order=order):
            deck = shuffled(chance, items, label)[::-1]
            return [*(card for place, card in enumerate(deck) if place not in order), *(deck[p] for p in order[::-1])]

        monkeypatch.setattr(Chance, "shuffled", stacked)
        [pair] = pairs(game, bot, bot, [bot] * (players - 1), 1, "stacked", options)
        found.append(reader.terms(pair.new, 0, seating(players, 0, 0), 0))
    return np.array(found)


@pytest.mark.long
@pytest.mark.parametrize("bot", [taker(13), RandomBot])
def test_over_every_deal_of_no_thanks_the_luck_sums_to_exactly_nothing(bot, monkeypatch):
    orders = [(0, *rest) for rest in permutations(range(1, 33), 2)]
    terms = terms_over(orders, "no-thanks", bot, 3, {"rounds": "1", "removed": "30", "chips": "3"}, monkeypatch)
    assert terms.any(axis=0).all()
    assert np.abs(terms.sum(axis=0)).max() < 1e-9


@pytest.mark.parametrize("bot", [doubter(0), RandomBot])
def test_over_every_draw_of_astro_race_the_luck_sums_to_exactly_nothing(bot, monkeypatch):
    terms = terms_over([(0, card) for card in range(1, 40)], "astro-race", bot, 2, {"max_rounds": "1"}, monkeypatch)
    assert terms.any(axis=0).sum() > 10
    assert np.abs(terms.sum(axis=0)).max() < 1e-9


SETTINGS = [
    *(("astro-race", 3, preset) for preset in find_game("astro-race").presets.values()),
    ("astro-race", 12, {"step": "minus-4", "jokers": "0", "pieces": "2"}),
    ("no-thanks", 12, {"outcome": "highest-loses", "removed": "0", "rounds": "1"}),
    ("no-thanks", 2, {"after_take": "same", "chips": "55", "removed": "32"}),
]


@pytest.mark.parametrize(("game", "players", "options"), SETTINGS)
def test_luck_can_be_read_under_any_options(game, players, options):
    basic = doubter(0) if game == "astro-race" else taker(-99)
    readings, _ = readings_of(game, RandomBot, basic, [RandomBot] * (players - 1), 3, options)
    luck = np.array([reading.luck for reading in readings])
    assert np.isfinite(luck).all() and luck.any()


@pytest.mark.long
@pytest.mark.parametrize(
    ("game", "new", "old", "opponents"),
    [("no-thanks", taker(17), taker(14), [taker(15)] * 3), ("astro-race", doubter(0.2), doubter(0), [doubter(0)])],
)
def test_the_luck_terms_take_out_variance(game, new, old, opponents):
    readings, start = readings_of(game, new, old, opponents, 400)
    weights = Weights(start)
    plain = [new - old for new, old, _ in readings]
    assert np.var([weights.without_luck(new - old, luck) for new, old, luck in readings]) < 0.85 * np.var(plain)
