from dataclasses import replace

import pytest

from madang_arena.referee import VoidMatchError
from madang_arena.series import play_series, rotated
from madang_games import find_game
from madang_games.record import ClockRules

GAME, BOTS = "no-thanks", ["basic", "random"]


def some_plans(count):
    return list(rotated(GAME, find_game(GAME).resolve(2, {"rounds": "1"}), ClockRules(), BOTS, count, "series"))


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.long)])
def test_after_a_none_every_outcome_is_given_before_the_next_plan_is_drawn(jobs):
    planned, given, given_at_pauses = some_plans(45), [], []

    def plans():
        for part in planned[:1], [], planned[1:41], planned[41:]:
            yield from part
            yield None
            given_at_pauses.append(len(given))

    for outcome in play_series(GAME, BOTS, plans(), jobs):
        given.append(outcome.record["id"])
    assert given == [plan.spec.id for plan in planned]
    assert given_at_pauses == [1, 1, 41, 45]


def test_the_matches_before_one_that_breaks_are_given():
    *good, last = some_plans(3)
    outcomes = play_series(GAME, BOTS, [*good, replace(last, spec=replace(last.spec, options={}))])
    assert [next(outcomes).record["id"] for _ in good] == [plan.spec.id for plan in good]
    with pytest.raises(VoidMatchError):
        next(outcomes)
