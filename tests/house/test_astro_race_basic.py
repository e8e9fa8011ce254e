"""house:basic at Astro Race, and both house bots under every option."""

import pytest
from hypothesis import given, settings

from madang_games.astro_race import GAME
from madang_games.chance import seed_from_text
from tests.support.astro_race import card, give, matches, start, table
from tests.support.astro_race_bots import play, seated


@pytest.mark.parametrize("mark", range(4, 9))
def test_it_tells_the_truth_on_good_cards(mark):
    assert seated("basic", give(start(), mark), 0)() == f"move {mark - 3}"


@pytest.mark.parametrize(("held", "end"), [(2, ""), (3, ""), ("black-hole", " reveal")])
def test_it_bluffs_on_bad_cards_with_any_move_that_could_be_true(held, end):
    state = give(start(), held)
    state.decks.shown = [state.decks.faces[card(8)]] * 5
    act = seated("basic", state, 0)
    assert {act() for _ in range(60)} == {f"move {move}{end}" for move in (1, 2, 3, 4)}


@pytest.mark.parametrize(("cell", "reveals"), [(0, True), (8, False)])
def test_it_reveals_retrograde_only_from_behind(cell, reveals):
    assert seated("basic", give(table(cell, 3), "retrograde"), 0)().endswith("reveal") == reveals


@pytest.mark.parametrize(
    ("shown", "answer"), [([], "pass"), ([6, 6], "bang"), ([6, 6, *["joker"] * 3, 3, 3, 3, 3, 2, 2, "close"], "pass")]
)
def test_it_calls_by_counting_the_shown_cards(shown, answer):
    state = give(table(0, 3), 6)
    state.decks.shown = [state.decks.faces[card(name)] for name in shown]
    state.apply({0: "move 3"})
    assert seated("basic", state, 1)() == answer


@settings(max_examples=60)
@given(matches(most_rounds=10))
def test_both_bots_play_legally_under_any_options(state):
    play(state, (["basic", "random"] * 6)[: state.players])
    assert state.phase == "over"


@pytest.mark.parametrize("preset", GAME.presets)
def test_basic_beats_random(preset):
    lead = 0
    for number in range(80):
        seat = number % 2
        state = GAME.start(2, GAME.resolve(2, preset=preset), seed_from_text("house", number))
        play(state, ["random", "basic"] if seat else ["basic", "random"])
        scores = state.scores()
        lead += (scores[seat] > scores[1 - seat]) - (scores[seat] < scores[1 - seat])
    assert lead >= 18  # Twice the deviation that equal bots would have.


def test_it_plays_with_a_deck_of_numbers_only():
    assert play(GAME.start(2, GAME.resolve(2, {"specials": "0", "jokers": "0"}), bytes(32)), ["basic", "basic"])
