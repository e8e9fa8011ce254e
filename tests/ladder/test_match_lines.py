"""How a list of matches words a result."""

import pytest

from madang_ladder.contests.match_lists import MatchLine, SeatLine


@pytest.mark.parametrize(
    ("teams", "ranks", "forfeited", "words"),
    [
        ([0, 1], [1, 1], [], "A shared first place"),
        ([0, 1], [2, 1], [0], "b wins"),
        ([0, 1], [1, 1], [0, 1], "Nobody wins"),
        ([0, 0, 0, 1], [1, 1, 1, 2], [], "a, b and c win"),
    ],
)
def test_the_outcome_names_the_winners(teams, ranks, forfeited, words):
    seats = [
        SeatLine(seat, "abcd"[seat], 0, rank, 0, 0, seat in forfeited, 1500, 0, team, excused=False)
        for seat, (team, rank) in enumerate(zip(teams, ranks, strict=True))
    ]
    assert MatchLine(1, "id", "main", None, "rated", 0, seats).outcome == words
