"""Who leads in the course of a match: by the scores, or where those tell nothing, by the chances to win."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, TypeAlias

from madang_arena.lab.intervals import Tally
from madang_games.faults import blaming_game
from madang_games.record import Record, teams_in
from madang_games.winning_chances import MIN_PLAYOUTS, NoChancesError, winning_chances

Course: TypeAlias = list[tuple[int, int | None]]
"""In order, a number of decisions played and the team that leads alone from then on, if any. The last is the end."""

_EARLY_PART = 3
"""The early leader is the one that leads after a third of the decisions."""
_POSITIONS = 3 * _EARLY_PART
_PLAYOUTS = 2 * MIN_PLAYOUTS
_CLEAR_LEAD = 0.25
"""In chances to win. A smaller gap is often only the luck of the play-outs."""


@dataclass
class Leads:
    basis: Literal["score", "chances"]
    changes: Tally = field(default_factory=Tally)
    early_wins: Tally = field(default_factory=Tally)
    """The early leader's share of first place, in the matches that had one."""

    def add(self, course: Course, shares: dict[int, float]) -> None:
        """`shares` are each team's share of first place."""
        leaders = [leader for _, leader in course if leader is not None]
        self.changes.add(sum(one != other for one, other in pairwise(leaders)))
        early = round(course[-1][0] / _EARLY_PART)
        so_far = [leader for played, leader in course[:-1] if played <= early]
        if so_far and so_far[-1] is not None:
            self.early_wins.add(shares[so_far[-1]])


def leader(teams: Sequence[int], shares: Sequence[float]) -> int | None:
    """The team whose share of first place is clearly the highest. Both lists go by seat."""
    (best, team), (second, _), *_ = sorted({(share, team) for share, team in zip(shares, teams, strict=True)})[::-1]
    return team if best - second >= _CLEAR_LEAD else None


def course_by_chances(record: Record) -> Course | None:
    """None if the match cannot be played out from samples."""
    try:
        with blaming_game():  # This runs in a worker, and an error loses its traceback on the way out.
            chances = winning_chances(record, positions=_POSITIONS, playouts=_PLAYOUTS, turning_points=0)
    except NoChancesError:
        return None
    # A better seat is not yet a lead, so the position before the first move has no leader.
    return [(played, leader(teams_in(record), values) if played else None) for played, values in chances.points]
