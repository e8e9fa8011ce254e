"""The stages of `madang tune`, on simulated matches."""

from contextlib import nullcontext, suppress

import numpy as np
import pytest
from scipy.stats import binom

from madang.errors import UsageError
from madang_arena.lab.bounds import read_bounds
from madang_arena.lab.tuning import TrialResult, Tuning, TuningHistory
from madang_games.chance import Chance, seed_from_text
from madang_games.no_thanks.rules import CARDS
from tests.lab.simulated import BOUNDS, POOR_START, RIVAL, Simulation, decks, elo, ignoring_its_parameters, tuned
from tests.lab.tables import pairs
from tests.lab.tunable import Tunable
from tests.support.toolchains import require

GRID_BEST = (12, 1.2, 2.4)
"""Against the rival, as tests.bench.tune finds it."""


@pytest.fixture(scope="module")
def simulation(tmp_path_factory):
    require("c")
    return Simulation(tmp_path_factory.mktemp("simulation"), RIVAL)


def bot_with(values):
    class Fixed(Tunable):
        def start(self, match):
            self.base, self.early, self.rich = values

    return Fixed


@pytest.mark.long
def test_the_simulation_scores_as_the_real_game_does(simulation):
    played = list(pairs("no-thanks", bot_with(GRID_BEST), bot_with(POOR_START), [bot_with(RIVAL)] * 3, 24, "same"))
    chances = [Chance(seed_from_text("same", pair.number)) for pair in played]
    dealt = np.array([[each.shuffled(CARDS, f"round {n}")[:8:-1] for n in range(3)] for each in chances], np.uint8)
    for values, side in (GRID_BEST, "new"), (POOR_START, "old"):
        real = [[seat["score"] for seat in getattr(pair, side)["seats"]] for pair in played]
        assert simulation.scores(dealt, values).tolist() == real


@pytest.mark.long
def test_a_poor_bot_comes_within_15_elo_of_the_grids_best(simulation):
    tuning = tuned(BOUNDS, simulation.player(0), 13_310, 0)
    judging = decks(np.random.default_rng(0), 40_000)
    found, best, start = (
        elo(simulation.results(judging, values).mean())
        for values in (list(tuning.best.values()), GRID_BEST, POOR_START)
    )
    assert found > best - 15 > start + 200
    assert 2 * tuning.history.deals == 13_310 and not tuning.without_effect
    assert tuning.gain(1).value == pytest.approx(found - start, rel=0.15)


@pytest.mark.long
def test_a_parameter_that_does_nothing_is_reported_and_gains_no_more_often_than_the_error_rate():
    tunings = [tuned(read_bounds(["x=0.0:1.0"]), ignoring_its_parameters(seed), 120, seed) for seed in range(150)]
    claims = sum(tuning.gain(1).low > 0 for tuning in tunings)
    assert claims <= binom.ppf(0.99, len(tunings), 0.05)
    assert sum(bool(tuning.without_effect) for tuning in tunings) >= 0.85 * len(tunings)


class Hill:
    """Results that follow from the deal and from x alone."""

    def __init__(self):
        self.trials = []

    def __call__(self, trials):
        for trial in trials:
            self.trials.append(trial)
            one, other = (trial.seed[0] / 256 - abs(each.get("x", 0) - 7) for each in (trial.one, trial.other))
            yield TrialResult(one, other, one != other)


def test_a_search_that_is_stopped_and_resumed_ends_as_one_that_is_not():
    bounds, hill, history, stages = read_bounds(["x=0:10", "unread=1:9"]), Hill(), TuningHistory("1"), []
    whole = tuned(bounds, unbroken := Hill(), 400, 1)
    for stop in 5, 60, 175, None:

        def on_deal(stop=stop):
            if history.deals == stop:
                raise KeyboardInterrupt

        tuning = Tuning(bounds, {"unread": "2"}, history, 400, 0.05)
        with suppress(KeyboardInterrupt):
            tuning.run(lambda: nullcontext(hill), on_deal)
        stages.append((tuning.stage, bool(tuning.gain(None))))
    assert stages == [("probing", False), ("searching", False), ("measuring", True), ("done", True)]
    assert history == whole.history and history.idle == ["unread"]
    assert tuning.best == {"x": 7, "unread": 2}
    assert len(hill.trials) == len(unbroken.trials) == 200

    longer = Tuning(bounds, {}, history, 600, 0.05)
    longer.run(lambda: nullcontext(hill), lambda: None)
    assert [len(results) for results in history.measured] == [40, 60]
    assert len({trial.seed for trial in hill.trials}) == history.deals == 300


def test_whole_bounds_give_every_whole_value_equally_often():
    whole, fractional = read_bounds([" depth = -1 : 2 ", "bluff=0:1e0"])
    assert [whole.at(place) for place in np.linspace(-1, 1, 8)] == [-1, -1, 0, 0, 1, 1, 2, 2]
    assert [str(fractional.at(place)) for place in (-1, -1 / 3, 1)] == ["0.0", "0.333", "1.0"]


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (["depth"], "KEY=LOW:HIGH"),
        (["x=0,5:1,5"], "KEY=LOW:HIGH"),
        (["x=nan:inf"], "KEY=LOW:HIGH"),
        (["x=3:3"], "HIGH must be above LOW"),
        (["x=0:1e999"], "1,000,000,000"),
        (["a b=0:1"], "A parameter's name"),
        (["x=0:1", "x=2:3"], "twice"),
        ([f"x{n}=0:1" for n in range(13)], "At most 12"),
    ],
)
def test_bad_bounds_are_refused(texts, words):
    with pytest.raises(UsageError, match=words):
        read_bounds(texts)
