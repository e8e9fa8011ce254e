"""What the planner asks of a format of play. The formats themselves are in `formats/`."""

from collections.abc import Collection
from typing import Literal

from madang_ladder.dispatch.step import Step
from madang_ladder.store.results import Pending, Result


class Format:
    """Decides which matches a ladder plays. A format draws them many at a time in `plan`, or one by one."""

    pinned = False
    """Whether the versions that were drawn play even if since replaced, withdrawn or benched. Nobody is benched."""
    if_absent: Literal["cancel", "replace", "forfeit"] = "cancel"
    """What becomes of a match whose bot has left: it is cancelled, another bot takes the seat, or the seat forfeits."""
    blocks_schedule = False
    """Whether a scheduled round that falls due during this format's play is skipped."""
    in_season = True
    """Whether it plays only while the ladder's season is on."""
    barred: Collection[int] | None = None
    """The ids of the bots that may not play in a `pinned` format, if not those disqualified from the season."""

    # Only for a `Round`: its row in `rounds`, and counts of its matches, which the dispatcher keeps current.
    round_id: int | None = None
    round_number = 0
    played = 0
    unfinished = 0
    set_aside = 0

    def plan(self, step: Step) -> str:
        """Called in each step in which the ladder may play. Returns why the format cannot go on, or ""."""
        return ""

    def wants_match(self, step: Step) -> bool:
        """Whether the matchmaker should choose one more match for this format, among the bots that are free."""
        return False

    def on_draw(self) -> None:
        """Called for each match that is drawn for this format."""

    def is_sealed(self, match: Pending) -> bool:
        """Whether that match must be kept secret for now. `store/sealing.py` says how."""
        return False

    def on_result(self, step: Step, result: Result) -> None:
        """Called for each of this format's matches, in the transaction that stores it."""

    def end_if_done(self, step: Step) -> None:
        """Called at the end of every step, even while the ladder is paused."""


class Challenges(Format):
    """The unrated matches that authors ask for. They are drawn by `uploads/challenges.py`."""

    pinned = True
