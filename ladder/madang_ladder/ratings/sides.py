"""Which seats of a match are rated together. A side is a team, or a seat that has no partner."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from madang_games.record import Record, exact_score, teams_in


class RatedSeat(NamedTuple):
    """One seat's result, as the ratings need it."""

    player: int
    team: int
    rank: int
    score: float
    forfeited: bool


def rated_seats(record: Record, players: Sequence[int]) -> list[RatedSeat]:
    """A record's results. `players` are the bots' numbers, by seat."""
    return [
        RatedSeat(player, team, seat["rank"], exact_score(seat), seat["forfeited"])
        for player, team, seat in zip(players, teams_in(record), record["seats"], strict=True)
    ]


def excused(seats: Sequence[RatedSeat]) -> list[bool]:
    """By seat, whether it lost by a partner's forfeit. The match is then left out of its rating."""
    forfeiting = {seat.team for seat in seats if seat.forfeited}
    return [seat.team in forfeiting and not seat.forfeited for seat in seats]


def counted_sides(seats: Sequence[RatedSeat], barred: Collection[int] = ()) -> list[list[RatedSeat]]:
    """The sides without their excused seats. A side with a `barred` player does not count, nor does its only rival."""
    sides: dict[int, list[RatedSeat]] = {}
    for seat, is_excused in zip(seats, excused(seats), strict=True):
        if not is_excused:
            sides.setdefault(seat.team, []).append(seat)
    dropped = {seat.team for seat in seats if seat.player in barred}
    kept = [side for team, side in sides.items() if team not in dropped]
    return kept if len(kept) > 1 or not dropped else []
