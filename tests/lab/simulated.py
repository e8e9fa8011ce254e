"""No Thanks! between copies of the bot in tunable.py, by the fast simulation in tests/bench/tune.c."""

import ctypes
import subprocess
from contextlib import nullcontext

import numpy as np

from madang_arena.lab.bounds import read_bounds
from madang_arena.lab.tuning import TrialResult, Tuning, TuningHistory
from madang_games.no_thanks.rules import CARDS
from tests.support.commands import ROOT

BOUNDS = read_bounds(["base=0:30", "early=0.0:2.0", "rich=0.0:4.0"])
POOR_START = (4, 0.2, 0.4)
RIVAL = (12, 0.9, 1.6)
BASIC = (10, 0, 0)
"""With these the bot is house:basic."""


def decks(chance, matches):
    """By match and round, the cards in the order in which they are turned."""
    cards = np.tile(np.array(CARDS, np.uint8), (matches, 3, 1))
    return np.ascontiguousarray(chance.permuted(cards, axis=2)[:, :, :24])


def elo(result):
    return 400 * np.log10(result / (1 - result))


def tuned(bounds, play, max_matches, seed):
    tuning = Tuning(bounds, {}, TuningHistory(str(seed)), max_matches, 0.05)
    tuning.run(lambda: nullcontext(play), lambda: None)
    return tuning


class Simulation:
    def __init__(self, folder, opponent):
        library = folder / "tune.so"
        subprocess.run(["gcc", "-O2", "-shared", "-fPIC", "-o", library, ROOT / "tests/bench/tune.c"], check=True)
        self._play, self._opponent = ctypes.CDLL(str(library)).play, opponent

    def scores(self, dealt, values):
        """By match and seat. The bot with these values moves on by a seat with each match."""
        matches = np.arange(len(dealt))
        params, scores = np.empty((len(dealt), 4, 3)), np.zeros((len(dealt), 4), np.int32)
        params[:], params[matches, matches % 4] = self._opponent, values
        self._play(len(dealt), *(ctypes.c_void_p(array.ctypes.data) for array in (dealt, params, scores)))
        return scores

    def results(self, dealt, values):
        scores, matches = self.scores(dealt, values), np.arange(len(dealt))
        own = scores[matches, matches % 4][:, None]
        return ((own < scores).sum(axis=1) + (own <= scores).sum(axis=1) - 1) / 6

    def player(self, seed):
        """Stands in for the referee in a `Tuning` of a bot whose own values are the poor start."""
        chance = np.random.default_rng(seed)

        def play(trials):
            if not trials:
                return []
            dealt = decks(chance, len(trials))
            ones = self.results(dealt, [list(trial.one.values()) for trial in trials])
            others = self.results(dealt, [list(trial.other.values()) or POOR_START for trial in trials])
            return [
                TrialResult(one, other, one != other) for one, other in zip(ones.tolist(), others.tolist(), strict=True)
            ]

        return play


def ignoring_its_parameters(seed):
    """The hardest such bot: it has dice of its own, so its moves and results differ even on the same deal."""
    chance = np.random.default_rng(seed)
    return lambda trials: [
        TrialResult(*both, True) for both in (chance.integers(4, size=(len(trials), 2)) / 3).tolist()
    ]
