import pytest

from madang_arena.clock import ArenaTime
from madang_arena.referee import play_match
from madang_arena.seats.in_process import InProcessSeat, RandomSeat
from madang_house import house_bot
from tests.support.seats import make_spec


@pytest.mark.parametrize("game", ["no-thanks", "astro-race"])
async def test_the_seat_that_gets_no_turns_makes_the_moves_of_house_random(game):
    async def moves(seats):
        outcome = await play_match(make_spec(3, game), seats, ArenaTime())
        return [(made["seat"], made["action"], made["fallback"]) for made in outcome.record["decisions"]]

    real = [InProcessSeat(house_bot("random", game)) for _ in range(3)]
    assert await moves([RandomSeat() for _ in real]) == await moves(real)
