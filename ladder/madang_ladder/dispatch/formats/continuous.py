"""Continuous play: one match after another with no end, at the ladder's `matches_per_hour`.

Without that limit, bots can play a hundred matches a second, which would fill a disk in days.
"""

from madang_ladder.dispatch.format import Format
from madang_ladder.dispatch.ladder_state import LadderState
from madang_ladder.dispatch.step import Step

BURST = 100
"""Matches that a ladder saves up while it cannot play, and starts with."""
WELCOME = 30
"""Extra matches for a new version, so that its author need not wait for a first rating."""


class Continuous(Format):
    """Every ladder has this format, and keeps it across reloads. It draws only if the ladder is set to continuous."""

    def __init__(self, state: LadderState) -> None:
        self._state = state
        self._is_on = False
        self._credit = float(BURST)
        """How many matches may start now."""
        self._credited_at = float("inf")
        self._welcomed: set[int] = set()

    def plan(self, step: Step) -> str:
        state = self._state
        self._is_on = state.ladder.settings.continuous and not state.season.final
        if not self._is_on:
            return "" if state.season.final else state.entrants.shortage
        self._per_second = state.ladder.settings.matches_per_hour / 3600
        earned = max(0, step.now - self._credited_at) * self._per_second
        self._credit = max(self._credit, min(self._credit + earned, BURST + self._per_second))
        self._credited_at = step.now
        if board := state.standings.latest(state.season.id):
            new = {version.id for version in state.entrants.guests} - self._welcomed
            self._credit += sum(max(0, WELCOME - board.tally.matches(version_id)) for version_id in new)
            self._welcomed |= new
        return state.entrants.why_no_match(step)

    def wants_match(self, step: Step) -> bool:
        if not self._is_on:
            return False
        if (ready_at := step.now + (1 - self._credit) / self._per_second) > step.now:
            step.wake_at(ready_at)
        return ready_at <= step.now

    def on_draw(self) -> None:
        self._credit -= 1
