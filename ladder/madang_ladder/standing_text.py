"""How pages, commands and CSV files write a standing's rating. It imports little, since commands load it too."""

import math
from typing import Any, NamedTuple

FIELDS = (
    "rank",
    "bot",
    "elo",
    "low",
    "high",
    "running_elo",
    "matches",
    "best_rank",
    "worst_rank",
    "provisional",
    "version",
    "kind",
)
"""Of a standing, in JSON and CSV."""

SCORE_FIELDS = ("score", "score_low", "score_high")
"""The fields of a standing that only a rating by score has."""

TITLES = {"fitted": "Elo", "running": "Running Elo", "score": "Mean score"}
"""By a ladder's `rating`, what its figure is called."""

_MAX_DECIMALS = 6


class Figure(NamedTuple):
    """What a ladder ranks a bot by, and the 95% interval that is shown with it."""

    value: float
    low: float
    high: float
    decimals: int

    def write(self, number: float) -> str:
        return f"{number:z.{self.decimals}f}"

    @property
    def text(self) -> str:
        return self.write(self.value)

    @property
    def interval(self) -> str:
        return f"{self.write(self.low)} to {self.write(self.high)}"


def decimals_for(size: float) -> int:
    """For a mean score: two, or more for a game whose scores are all small."""
    return min(_MAX_DECIMALS, max(2, 1 - math.floor(math.log10(abs(size) or 1))))


def figure(standing: Any, rating: str) -> Figure:
    """Of a standing or a point of its history. Running Elo has no interval of its own, so it gets fitted Elo's."""
    if rating != "score":
        return Figure(standing.running_elo if rating == "running" else standing.elo, standing.low, standing.high, 0)
    low, high = standing.score_low, standing.score_high
    return Figure(standing.score, low, high, decimals_for(max(abs(low), abs(high))))


def csv_cell(field: str, value: str | float | None) -> str | float | None:
    return round(value, 1) if isinstance(value, float) and field not in SCORE_FIELDS else value
