"""Tries luck terms from play-outs on a comparison's first deals, and goes on with them if they save time."""

import math
import time
from statistics import pvariance

from madang.errors import MadangError
from madang_arena.lab.judge import Pair
from madang_arena.lab.luck import Weights
from madang_arena.lab.playout_terms import FIRST_WEIGHTS, PlayoutTerms

TRIAL_DEALS = 50
"""These fit the weights and count as they are, so a trial that is given up leaves no trace in the result."""

_MAX_SLOWDOWN = 3
"""A trial is given up once the terms cost this many times as much as the matches. Few games would repay that."""
_SPARE_SECONDS = 0.2


class PlayoutLuck:
    def __init__(self, terms: PlayoutTerms, jobs: int, wanted: bool | None) -> None:
        """With `wanted` None, the trial decides."""
        self.is_used = False
        self._terms, self._jobs, self._wanted = terms, jobs, wanted
        self._weights = Weights(FIRST_WEIGHTS)
        self._trial: list[tuple[float, float]] = []
        """Each deal's difference, with its luck and without."""
        self._play_seconds = self._terms_seconds = 0.0

    def luck_in(self, pair: Pair, difference: float) -> float:
        """The part of the difference between NEW's result and OLD's that is luck. 0 while the terms are not used."""
        if self._wanted is False:
            return 0.0
        started = time.monotonic()
        if self._wanted is None:
            milliseconds = sum(made["ms"] for record in (pair.new, pair.old) for made in record["decisions"])
            self._play_seconds += milliseconds / 1000
            allowed = _SPARE_SECONDS + _MAX_SLOWDOWN * self._play_seconds / self._jobs
            self._terms.deadline = started + allowed - self._terms_seconds
        try:
            without_luck = self._weights.without_luck(difference, self._terms.difference(pair))
        except Exception as error:  # Out of time, or a game that fails in a state that only random play reaches.
            if self._wanted is None:
                self._wanted = False
                return 0.0
            raise MadangError(f"The game failed in a play-out: {error!r}. Add --no-playouts.") from None
        if self.is_used:
            return difference - without_luck
        self._terms_seconds += time.monotonic() - started
        self._trial.append((difference, without_luck))
        if len(self._trial) == TRIAL_DEALS:
            self._terms.deadline = math.inf
            self.is_used = self._wanted = self._wanted or self._saves_time()
        return 0.0

    def _saves_time(self) -> bool:
        """The deals needed grow as the variance. The terms are worked out in one process, beside those that play."""
        with_luck, without = map(pvariance, zip(*self._trial, strict=True))
        seconds = max(self._terms_seconds, (self._play_seconds + self._terms_seconds) / self._jobs)
        return bool(without * seconds < with_luck * self._play_seconds / self._jobs)
