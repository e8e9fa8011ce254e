"""Turns pairs of matches on the same deals into a verdict and a difference in mean score."""

import math
from dataclasses import dataclass, replace
from statistics import fmean, pstdev

from madang.errors import UsageError
from madang_arena.lab.intervals import Interval
from madang_arena.lab.judge import Pair, check_error
from madang_arena.lab.sequential import Sample, SequentialTest, Verdict
from madang_games.record import Record, exact_score, teams_in

FIRST_DEALS = 50
"""These show how widely the game's scores range, so there is no verdict before them."""

_MARGIN_IN_DEVIATIONS = 0.1


@dataclass(frozen=True)
class ScoreStanding:
    """As `Standing`. Its figures are in the game's points, and positive where NEW is better."""

    margin: float
    error: float
    sample: Sample = Sample()  # noqa: RUF009

    @property
    def test(self) -> SequentialTest:
        return SequentialTest(self.margin, self.error)

    @property
    def verdict(self) -> Verdict:
        return "undecided" if self.sample.count < FIRST_DEALS else self.test.verdict(self.sample)

    @property
    def gain(self) -> Interval:
        return self.test.estimate(self.sample)


class ScoreJudge:
    def __init__(self, margin: float | None, error: float, low_wins: bool) -> None:
        """Without a `margin`, it is a tenth of the deviation of the first deals' scores."""
        if margin is not None and not 1e-9 <= margin <= 1e9:
            raise UsageError(f"--margin must be a number of points above 0, up to a billion, not {margin:g}.")
        check_error(error)
        self.standing = ScoreStanding(margin or _MARGIN_IN_DEVIATIONS, error)
        self._has_margin = margin is not None
        self._sign = -1 if low_wins else 1
        self._first: list[float] = []
        self._lowest, self._highest = math.inf, -math.inf

    def scores(self, pair: Pair) -> tuple[float, float]:
        """NEW's score and OLD's, turned so that higher is better."""
        return pair.means(lambda record, seat: self._sign * side_score(record, seat))

    def add(self, pair: Pair, luck: float = 0.0) -> None:
        new, old = self.scores(pair)
        self._lowest, self._highest = min(self._lowest, new, old), max(self._highest, new, old)
        margin, sample = self.standing.margin, self.standing.sample
        if not self._has_margin and sample.count < FIRST_DEALS:
            self._first += [new, old]
            deviation = pstdev(self._first) or 1
            margin = float(f"{_MARGIN_IN_DEVIATIONS * deviation:.2g}")
        sample = replace(sample.add(new - old - luck), span=max(self._highest - self._lowest, margin))
        self.standing = replace(self.standing, margin=margin, sample=sample)


def side_score(record: Record, seat: int) -> float:
    teams = teams_in(record)
    return fmean(exact_score(entry) for entry, team in zip(record["seats"], teams, strict=True) if team == teams[seat])
