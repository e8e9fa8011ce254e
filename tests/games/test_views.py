"""A built-in game's views are exactly its messages' JSON form, so a bot reads the same by pipe and by gRPC."""

import random

import pytest
from google.protobuf.json_format import MessageToDict

from madang.v1.arena_pb2 import Event, Turn
from madang_games import find_game

SETUPS = {
    "no-thanks": [("standard", {}), ("boxed", {"open_chips": "true"})],
    "astro-race": [(preset, {}) for preset in find_game("astro-race").presets],
}


def through(message_type, field, view):
    message = getattr(message_type(**{field: view}), field)
    return MessageToDict(message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True)


@pytest.mark.parametrize("game_id", SETUPS)
def test_views_equal_the_json_form_of_their_messages(game_id):
    game, kinds = find_game(game_id), set()
    for preset, options in SETUPS[game_id]:
        dice = random.Random(0)
        state = game.start(3, game.resolve(3, options, preset), bytes(32))
        while state.to_act():
            for seat in state.to_act():
                assert through(Turn, game.proto_field, state.observe(seat)) == state.observe(seat)
            state.apply({seat: dice.choice(state.legal_actions(seat)) for seat in state.to_act()})
        for event, _ in state.history:
            assert through(Event, game.proto_field, event) == event
            kinds.update(event)
    assert kinds == set(getattr(Event(), game.proto_field).DESCRIPTOR.fields_by_name)
