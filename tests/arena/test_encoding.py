import random

import pytest

from madang.v1.arena_pb2 import PlayResponse, Turn
from madang_arena.referee import play_match
from madang_arena.seats.encoding import TurnEncoder, _custom, frame_of
from madang_games import find_game
from tests.support.seats import ScriptedSeat, StillTime, make_spec

PRESETS = [(game, preset) for game in ("no-thanks", "astro-race") for preset in find_game(game).presets]


@pytest.mark.parametrize(("game", "preset"), PRESETS)
async def test_the_quick_encoding_of_every_turn_is_the_plain_one(game, preset):
    dice = random.Random(0)
    seats = [ScriptedSeat(lambda turn, number: dice.choice(turn.legal)) for _ in range(3)]
    await play_match(make_spec(3, game, options=find_game(game).presets[preset]), seats, StillTime())
    for seat in seats:
        encoder = TurnEncoder(seat.state)
        frame = b"".join(frame_of(encoder.encode(turn)) for turn in seat.turns for _ in "again")
        assert PlayResponse.FromString(frame) == PlayResponse(
            messages=[{"turn": t} for t in seat.turns for _ in "again"]
        )


@pytest.mark.parametrize("observation", [{}, {"a": 1, "b": [True, None, (1.5, "한")], "c": {"d": {}}, "e": "x" * 600}])
def test_a_plug_in_games_observation_is_sent_as_one_field(observation):
    """Some protobuf libraries keep only the last of a field that comes twice, and do not merge them."""
    plain = Turn(custom=observation)
    for _ in "again":
        assert Turn.FromString(encoded := _custom(observation)) == plain
        assert len(encoded) == plain.ByteSize()
