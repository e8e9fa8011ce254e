from random import Random

import pytest

from madang import MatchStart, Turn
from madang_games import find_game
from madang_games.match import Match
from madang_games.record import ClockRules, Spec
from madang_games.turn_text import MAX_EVENTS, TurnText
from madang_games.turns import SeatState


def turns_of_the_first_seat(game_id, players):
    game, dice = find_game(game_id), Random(1)
    options = game.resolve(players)
    spec = Spec(id="m", game=game_id, options=options, seed=bytes(32), clock=ClockRules(), bots=["bot"] * players)
    match = Match(game, players, options, spec.seed)
    seat = SeatState(spec, match, 0)
    yield seat.start_message()
    while match.choices:
        if 0 in match.choices:
            yield seat.turn_message(1, match.choices[0], 1000)
        match.play([seat.decision(dice.choice(legal), 0) | {"seat": at} for at, legal in match.choices.items()])


@pytest.mark.parametrize("game", ["no-thanks", "astro-race", "openspiel:tic_tac_toe"])
def test_every_turn_has_its_table_and_actions_and_is_the_same_from_json_as_from_the_sdk(game):
    start, *turns = turns_of_the_first_seat(game, 2)
    from_json, from_sdk = TurnText(start), TurnText(MatchStart(**start))
    assert from_json.rules == from_sdk.rules
    assert find_game(game).rules.strip() in from_json.rules and "You are Seat 0." in from_json.rules
    for turn in turns:
        text = from_json.of(turn)
        assert sorted(text.splitlines()) == sorted(from_sdk.of(Turn(**turn)).splitlines())
        assert text.endswith("## Your actions\n" + "\n".join(f"- {action}" for action in turn["legal_actions"]))
        assert all(f"\n- {name}:" in text for name in turn[find_game(game).proto_field])


def test_a_long_match_is_told_from_its_latest_events():
    start, *turns = turns_of_the_first_seat("no-thanks", 4)
    told = TurnText(start)
    first, *_, last = map(told.of, turns)
    assert "Round 1: everyone gets 11 chips, and Seat 0 begins." in first
    _, left_out, *events = last.partition("\n\n")[0].splitlines()
    assert "earlier events are left out" in left_out and len(events) == MAX_EVENTS


def test_partners_are_named():
    start = next(turns_of_the_first_seat("openspiel:euchre", 4))
    assert "Your team: Seat 0, Seat 2." in TurnText(start).rules
