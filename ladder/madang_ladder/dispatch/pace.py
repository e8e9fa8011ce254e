"""Holds continuous play to its rate. Bots can play a hundred matches a second, which would fill a disk in days."""

from collections.abc import Mapping

BURST = 100
"""Matches that a ladder saves up while it cannot play, and starts with."""
WELCOME = 30
"""Matches that a new version gets on top, so that its author need not wait for a first rating."""


class Pace:
    def __init__(self) -> None:
        self.welcomed: set[int] = set()
        self._credit = float(BURST)
        self._per_second = 1.0
        self._at: float | None = None

    def refill(self, now: float, per_hour: int, newcomers: Mapping[int, int]) -> None:
        """`newcomers` gives the match count of each version that is not yet `welcomed`."""
        self._per_second = per_hour / 3600
        earned = 0 if self._at is None else max(0, now - self._at) * self._per_second
        self._credit = max(self._credit, min(self._credit + earned, BURST + self._per_second))
        self._credit += sum(max(0, WELCOME - matches) for matches in newcomers.values())
        self.welcomed.update(newcomers)
        self._at = now

    def ready_at(self) -> float:
        """When the next match may start."""
        return (self._at or 0) + max(0, 1 - self._credit) / self._per_second

    def spend(self) -> None:
        self._credit -= 1
