"""Who leads during a match: by the scores, or where those show no lead, by the chances to win."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, TypeAlias

from madang_arena.lab.intervals import RunningMean
from madang_games.faults import blaming_game
from madang_games.record import Record, teams_in
from madang_games.winning_chances import MIN_PLAYOUTS, NoChancesError, winning_chances

LeadHistory: TypeAlias = list[tuple[int, int | None]]
"""Pairs of a number of decisions played and the team that then leads alone, if any. The last is the match's end."""

_EARLY_PART = 3
"""The early leader is the one that leads after a third of the decisions."""
_POSITIONS = 3 * _EARLY_PART
_PLAYOUTS = 2 * MIN_PLAYOUTS
_CLEAR_LEAD = 0.25
"""In chances to win. A smaller gap is often only the luck of the play-outs."""


@dataclass
class Leads:
    basis: Literal["score", "chances"]
    changes: RunningMean = field(default_factory=RunningMean)
    early_wins: RunningMean = field(default_factory=RunningMean)
    """The early leader's share of first place, in the matches that had one."""

    def add(self, history: LeadHistory, shares: dict[int, float]) -> None:
        """`shares` are each team's share of first place."""
        leaders = [leader for _, leader in history if leader is not None]
        self.changes.add(sum(one != other for one, other in pairwise(leaders)))
        early = round(history[-1][0] / _EARLY_PART)
        so_far = [leader for played, leader in history[:-1] if played <= early]
        if so_far and so_far[-1] is not None:
            self.early_wins.add(shares[so_far[-1]])


def leader(teams: Sequence[int], shares: Sequence[float]) -> int | None:
    """The team whose share of first place is clearly the highest. Both lists go by seat."""
    (best, team), (second, _), *_ = sorted({(share, team) for share, team in zip(shares, teams, strict=True)})[::-1]
    return team if best - second >= _CLEAR_LEAD else None


def lead_history_by_chances(record: Record) -> LeadHistory | None:
    """None if the match cannot be played out from samples."""
    try:
        with blaming_game():  # This runs in a worker, and an error loses its traceback on the way out.
            chances = winning_chances(record, positions=_POSITIONS, playouts=_PLAYOUTS, turning_points=0)
    except NoChancesError:
        return None
    # A better seat is not yet a lead, so the position before the first move has no leader.
    return [(played, leader(teams_in(record), values) if played else None) for played, values in chances.points]
