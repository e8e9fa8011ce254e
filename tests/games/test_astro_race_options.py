"""Each value of each option, with an effect of its own. Seat 0 moves."""

from collections import Counter

import pytest

from madang.errors import UsageError
from madang_games.astro_race import GAME
from tests.support.astro_race import card, cells, column, give, groups, player, random_play, start, table, told, turn

A, B, C = range(3)
CIAO = {"scoring": "arrival-order", "penalty": "return"}
FIRST_HOME = {"scoring": "first-home", "penalty": "return"}


@pytest.mark.parametrize(("pieces", "reserve"), [(1, 0), (20, 19)])
def test_pieces(pieces, reserve):
    assert column(start(2, pieces=pieces), "reserve") == [reserve, reserve]


@pytest.mark.parametrize(("jokers", "cards"), [(0, 37), (8, 45)])
def test_jokers(jokers, cards):
    assert told(start(jokers=jokers), "shuffled") == [{"cards": cards}]


def test_max_rounds_ends_the_match_as_it_stands():
    state = table(13, 0, max_rounds=2)
    for _ in range(3):
        turn(state, 4, "move 1")
    assert (state.round, state.to_act()) == (1, (B,))
    assert told(turn(state, 4, "move 1"), "ended") == [{"reason": "max-rounds", "scores": [1, 0]}]


def last_two(**options):
    """Seat 0 loses its last piece, which leaves seat 1 alone with four."""
    state = table(player(5, reserve=0, removed=9), player(2, reserve=3, arrived=1, removed=5), **options)
    return turn(state, 4, "move 5", [B])


def test_ending_credit():
    assert told(last_two(), "ended") == [{"reason": "last-player", "scores": [0, 5]}]


def test_ending_play_out():
    state = last_two(ending="play-out")
    give(state, 3).apply({B: "move 5"})
    assert (cells(state), state.phase, state.mover, state.scores()) == ([-1, 11], "claim", B, [0, 1])


def test_challenge_sealed_asks_once():
    state = give(table(6, 2, 3), 4)
    state.apply({A: "move 5"})
    state.apply({B: "bang", C: "pass"})
    assert (cells(state), state.phase) == ([0, 6, 3], "claim")


def test_challenge_join_asks_those_who_passed_once_more():
    state = give(table(6, 2, 3, 1, challenge="join"), 4)
    state.apply({A: "move 5"})
    state.apply({1: "pass", 2: "bang", 3: "pass"})
    view = state.observe(1)
    assert (state.to_act(), view["phase"], view["callers"], view["shown"]) == ((1, 3), "join", [2], [])
    state.apply({1: "bang", 3: "pass"})
    assert (cells(state), state.phase) == ([0, 6, 7, 1], "claim")


@pytest.mark.parametrize("answer", ["bang", "pass"])
def test_challenge_join_asks_no_more_when_all_agree(answer):
    state = give(table(6, 2, 3, challenge="join"), 4)
    state.apply({A: "move 5"})
    state.apply({B: answer, C: answer})
    assert state.phase == "claim"


@pytest.mark.parametrize(
    ("step", "moves"),
    [
        ("minus-3", [-1, 0, 1, 2, 3, 4, 5]),
        ("minus-4", [-2, -1, 0, 1, 2, 3, 4]),
        ("half", [1, 1, 2, 2, 3, 3, 4]),
        ("mark", [2, 3, 4, 5, 6, 7, 8]),
        ("earth-1", [2, 3, 4, 5, 6, 7, 1]),
    ],
)
def test_step(step, moves):
    for mark, move in enumerate(moves, 2):
        assert cells(turn(table(3, 2, step=step), mark, f"move {move}", [B])) == [3 + move, 0]
    claims = [f"move {move}" for move in sorted(set(moves))]
    gains = [claim for claim in claims if int(claim.split()[1]) > 0]
    assert list(give(start(step=step), 5).legal_actions(A)) == claims
    assert list(give(start(step=step), "close").legal_actions(A)) == gains + [f"{claim} reveal" for claim in gains]
    assert start(step=step).fallback(A) == gains[0]
    assert cells(turn(table(3, 2, step=step), 8, "move 2", [B])) == [0, 10]


@pytest.mark.parametrize(("track", "moved", "turned"), [("short", 0, [0, 12]), ("long", 15, [0, 14])])
def test_track(track, moved, turned):
    assert cells(turn(table(10, 2, track=track), 8, "move 5"))[A] == moved
    assert turn(table(11, 2, track=track), 8, "move 5").scores() == [1, 0]
    assert cells(turn(table(6, 2, track=track), "retrograde", "move 1", [B])) == turned


@pytest.mark.parametrize(("players", "specials"), [(2, 5), (3, 3), (4, 2)])
def test_deck_personal_is_dealt_from_49_numbers_and_10_specials(players, specials):
    state = start(players, deck="personal")
    secrets = state.secrets()
    secrets["decks"][0].append(str(state.card))
    for deck in secrets["decks"]:
        assert (sum(name.isdigit() for name in deck), len(deck)) == (12, 12 + specials)
    everything = Counter(name for deck in (*secrets["decks"], secrets["undealt"]) for name in deck)
    assert [everything[str(mark)] for mark in range(2, 9)] == [2, 4, 6, 8, 10, 12, 7]
    assert (everything.total(), everything["joker"]) == (59, 0)


def test_deck_personal_deals_all_anew_when_one_is_empty():
    state = table(0, 0, deck="personal")
    state.decks.decks[B][-1] = card(6)
    turn(state, "double", "move 1", [B])
    assert (cells(state), state.observe(None)["decks_left"]) == ([0, 6], [16, 15])
    for _ in range(30):
        turn(state, 3, "move 0")
    assert state.observe(None)["decks_left"] == [1, 0]
    turn(turn(state, 3, "move 0"), 3, "move 0")
    assert (state.observe(None)["decks_left"], len(told(state, "shuffled"))) == ([17, 16], 2)


def test_penalty_return():
    state = turn(table(6, 2, **FIRST_HOME), 4, "move 5", [B])
    assert (cells(state), column(state, "reserve"), column(state, "removed")) == ([0, 6], [9, 9], [0, 0])


def test_penalty_return_keeps_a_last_piece_in():
    state = turn(table(player(6, reserve=0, arrived=9), 2, **FIRST_HOME), 4, "move 5", [B])
    assert (cells(state), state.mover) == ([0, 6], B)


@pytest.mark.parametrize(("players", "pieces"), [(2, "10"), (3, "7"), (4, "5"), (12, "5")])
def test_scoring_arrival_order_has_its_own_default_for_pieces(players, pieces):
    assert GAME.resolve(players, preset="ciao")["pieces"] == pieces
    assert GAME.resolve(players, {"pieces": "2"}, "ciao")["pieces"] == "2"


def test_scoring_arrival_order_counts_round_the_table():
    state = turn(table(13, 0, 12, **CIAO), 4, "move 1")
    turn(state, 3, "move 0")
    turn(state, 5, "move 2")
    assert state.scores() == [1, 0, 2]
    state = turn(table(12, 0, 12, **CIAO), 3, "move 0")
    assert turn(state, 5, "move 1", [A, C]).scores() == [2, 0, 1]


def test_scoring_arrival_order_ends_at_once_with_the_fifteenth():
    state = table(0, 12, 12, **CIAO)
    state.track.arrivals = 14
    turn(state, 5, "move 1", [B, C])
    assert told(state, "ended") == [{"reason": "last-arrival", "scores": [0, 15, 0]}]
    assert cells(state)[C] == 12


def test_scoring_arrival_order_gives_each_piece_of_a_stack_its_place_up_to_the_fifteenth():
    state = table(player((13, 3), reserve=7), 2, comets="stacks", **CIAO)
    state.track.arrivals = 13
    turn(state, "black-hole", "move 1 from 13 reveal")
    assert (state.scores(), told(state, "shown"), state.to_act()) == ([14 + 15, 0], [], ())


def test_scoring_arrival_order_credits_nothing():
    state = turn(table(player(13, reserve=0), 2, **CIAO), 4, "move 1")
    assert told(state, "ended") == [{"reason": "last-player", "scores": [1, 0]}]


def test_scoring_removed_plus_one():
    assert turn(table(player(13, reserve=6, removed=3), 2, scoring="removed-plus-one"), 4, "move 1").scores() == [4, 0]
    assert last_two(scoring="removed-plus-one").scores() == [0, 1 + 4 * 6]


def test_scoring_first_home_finishes_the_turn():
    state = turn(table(0, player(12, reserve=0, arrived=9), 12, 3, **FIRST_HOME), 5, "move 1", [B, C])
    assert told(state, "ended") == [{"reason": "first-home", "scores": [0, 10, 1, 0]}]


@pytest.mark.parametrize(
    ("landing", "after", "removed"),
    [
        ("share", [5, 5, 5, 6], [0, 0, 0, 0]),
        ("bump", [6, 5, 5, 6], [0, 0, 0, 0]),
        ("capture", [5, 0, 0, 6], [0, 1, 1, 0]),
        ("bigger-wins", [5, 5, 5, 6], [0, 0, 0, 0]),
    ],
)
def test_landing(landing, after, removed):
    state = turn(table(3, 5, 5, 6, landing=landing), 5, "move 2")
    assert (cells(state), column(state, "removed")) == (after, removed)


@pytest.mark.parametrize("landing", ["bump", "capture"])
def test_landing_is_only_for_a_claimed_move_to_a_new_cell_past_the_start(landing):
    assert cells(turn(table(5, 5, landing=landing), 3, "move 0")) == [5, 5]
    assert cells(turn(table(1, 0, landing=landing), 2, "move -1")) == [0, 0]
    assert cells(turn(table(1, 2, 6, landing=landing), 4, "move 2", [B])) == [0, 6, 6]
    assert cells(turn(table(3, 5, landing=landing), 5, "move 2", [B])) == [5, 0]


def test_landing_bump_goes_the_way_of_the_move_and_can_arrive():
    assert cells(turn(table(5, 4, landing="bump"), 2, "move -1")) == [3, 4]
    assert turn(table(12, 13, landing="bump"), 4, "move 1").scores() == [1, 0]


def test_landing_bump_comes_before_stacking():
    state = turn(table(player(5, 3, reserve=8), 5, comets="stacks", landing="bump"), 5, "move 2 from 3")
    assert groups(state) == [(6, 1), (5, 1)]


@pytest.mark.parametrize(
    ("mover", "removed"),
    [(player(3), [1, 0, 1]), (player((3, 3)), [0, 2, 1]), (player(5, 3), [0, 0, 1]), (player((5, 2), 3), [0, 2, 1])],
)
def test_landing_bigger_wins(mover, removed):
    state = table(mover, player((5, 2)), 5, comets="stacks", landing="bigger-wins")
    assert column(turn(state, 5, "move 2 from 3"), "removed") == removed


@pytest.mark.parametrize(("close", "after"), [("level", [0, 7, 7, 12]), ("behind", [0, 6, 6, 13])])
def test_close(close, after):
    assert cells(turn(table(9, 2, 6, 7, close=close), "close", "move 1", [1, 2, 3])) == after


@pytest.mark.parametrize(("double", "after"), [("draw", [0, 6, 8]), ("draw-twice", [0, 10, 8])])
def test_double(double, after):
    assert cells(turn(table(6, 2, 1, double=double), "double", "move 1", [B, C], then=[4, "joker"])) == after


def test_double_twin_doubles_a_stack_as_far_as_the_reserve_lasts():
    state = turn(
        table(6, player((2, 2), reserve=8), player((4, 3), reserve=1), double="twin"), "double", "move 1", [B, C]
    )
    assert (groups(state, B), groups(state, C), column(state, "reserve")) == ([(2, 4)], [(4, 4)], [8, 6, 0])


def test_double_twin_stacks_arrive_and_are_lost_as_one():
    state = turn(table(player((13, 2), reserve=8), player((2, 4), reserve=6), double="twin"), 4, "move 1", [B])
    assert (state.scores(), column(state, "removed"), groups(state, B)) == ([2, 0], [0, 4], [(0, 1)])


def test_double_twin_on_the_start():
    assert groups(turn(table(6, 0, double="twin"), "double", "move 1", [B]), B) == [(0, 2)]
    state = turn(table(6, player(reserve=10), double="twin", comets="stacks"), "double", "move 1 from 6", [B])
    assert (groups(state, B), column(state, "reserve")[B]) == ([], 10)


def test_black_hole_reserve():
    state = turn(table(6, 2, 11, player(4, reserve=0), black_hole="reserve"), "black-hole", "move 1", [B])
    assert (cells(state), column(state, "reserve")) == ([0, 2, 11, 4], [7, 9, 8, 0])
    assert column(state, "removed") == [2, 0, 1, 0]


@pytest.mark.parametrize(("caught_joker", "removed"), [("revive", [3, 1]), ("nothing", [3, 2])])
def test_caught_joker(caught_joker, removed):
    worn = player(2, reserve=7, removed=2)
    assert column(turn(table(worn, worn, caught_joker=caught_joker), "joker", "move 1", [B]), "removed") == removed
    assert column(turn(table(worn, worn, caught_joker=caught_joker), "joker", "move 1 reveal"), "removed") == [1, 2]


@pytest.mark.parametrize("comets", ["stacks", "tails"])
class TestSeveralPiecesOnTheTrack:
    def test_the_reserve_waits_on_the_start(self, comets):
        state = start(2, comets=comets)
        assert (cells(state), groups(state), column(state, "reserve")) == ([0, 0], [], [10, 10])
        assert state.fallback(A) == "move 1 from 0"
        turn(state, 6, "move 3 from 0")
        assert (groups(state), column(state, "reserve")) == ([(3, 1)], [9, 10])

    def test_the_mover_names_a_group(self, comets):
        state = give(table(player(7, 3, reserve=0), 2, comets=comets), "close")
        assert {action.split()[3] for action in state.legal_actions(A)} == {"7", "3"}
        assert "move 2 from 3 reveal" in state.legal_actions(A)
        assert state.fallback(A) == "move 1 from 7"

    def test_a_piece_that_falls_back_rejoins_the_reserve(self, comets):
        state = turn(table(1, 2, comets=comets), 2, "move -1 from 1")
        assert (groups(state), column(state, "reserve")) == ([], [10, 9])

    def test_a_caught_mover_loses_what_it_moved_and_callers_use_their_lead(self, comets):
        state = table(player(9, (4, 2)), player(6, 2), player(), comets=comets)
        turn(state, 4, "move 2 from 4", [B, C])
        assert [groups(state, seat) for seat in (A, B, C)] == [[(9, 1)], [(10, 1), (2, 1)], [(4, 1)]]
        assert column(state, "removed") == [2, 0, 0]

    def test_a_wrong_caller_loses_its_lead_or_else_a_piece_from_the_start(self, comets):
        state = turn(table(1, player((6, 2), 2), player(), comets=comets), 4, "move 1 from 1", [B, C])
        assert (groups(state, B), column(state, "removed"), column(state, "reserve")[C]) == ([(2, 1)], [0, 2, 1], 8)


@pytest.mark.parametrize(
    ("comets", "before", "action", "after", "score"),
    [
        ("stacks", [7, (4, 2)], "move 3 from 4", [(7, 3)], 0),
        ("stacks", [7, (4, 2)], "move 5 from 4", [(9, 2), (7, 1)], 0),
        ("stacks", [(13, 3)], "move 1 from 13", [], 3),
        ("tails", [9, (4, 2)], "move 2 from 4", [(9, 1), (6, 2)], 0),
        ("tails", [(8, 2), (4, 2)], "move 5 from 4", [(8, 4)], 0),
        ("tails", [(7, 2), 4], "move -2 from 7", [(6, 3)], 0),
        ("tails", [1], "move 4 from 0", [(1, 1)], 0),
        ("tails", [(3, 3)], "move -2 from 3", [(1, 1)], 0),
        ("tails", [(13, 3)], "move 2 from 13", [(13, 1)], 2),
        ("tails", [(13, 2)], "move 4 from 13", [], 2),
    ],
)
def test_comets(comets, before, action, after, score):
    step = "minus-4" if "-2" in action else "minus-3"
    state = turn(table(player(*before), 2, comets=comets, step=step), 5, action)
    assert (groups(state), state.scores()[A]) == (after, score)


@pytest.mark.parametrize(("comets", "after"), [("stacks", [(12, 1), (5, 3)]), ("tails", [(12, 1), (7, 3)])])
def test_retrograde_turns_every_group(comets, after):
    state = turn(table(1, player((9, 3), 2), comets=comets), "retrograde", "move 1 from 1", [B])
    assert groups(state, B) == after


@pytest.mark.parametrize(("track", "finish"), [("short", 8), ("long", 10)])
def test_length_moves_the_finish_and_what_retrograde_turns_round(track, finish):
    state = turn(table(finish - 3, 2, length=8, track=track), 6, "move 3")
    assert (state.observe(None)["finish"], state.scores()) == (finish, [1, 0])
    state = turn(table(1, 2, length=8, track=track), "retrograde", "move 1", [B])
    assert cells(state) == [0, finish - 2]


def test_numbers_and_specials_make_the_deck():
    secrets = start(numbers="0-0-1-2-0-0-9", specials="0-3-0-0-1", jokers=0).secrets()
    deck = Counter([*secrets["decks"][0], secrets["hidden"][0]["card"]])
    assert deck == {"4": 1, "5": 2, "8": 9, "black-hole": 3, "retrograde": 1}


def test_added_options_are_left_out_at_their_defaults():
    usual = {"length": "14", "specials": " 2", "numbers": "2-4-4-4-4-4-05"}
    assert GAME.resolve(2, usual) == GAME.resolve(2)
    assert not usual.keys() & GAME.resolve(2, preset="original").keys()
    assert GAME.resolve(2, usual, "original")["numbers"] == "2-4-4-4-4-4-5"
    assert "length" not in GAME.resolve(2, usual, "sprint")


def test_in_a_sprint_the_winner_has_brought_its_pieces_home():
    for seed in range(10):
        state = start(preset="sprint")
        list(random_play(state, seed, 0.3))
        assert (max(state.scores()), told(state, "credited")) == (2, [])


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("standard", ""),
        ("quick", "pieces=3"),
        (
            "original",
            "deck=personal jokers=0 step=mark double=draw-twice black_hole=reserve challenge=join ending=play-out",
        ),
        ("ciao", "scoring=arrival-order penalty=return"),
        ("yut", "comets=stacks landing=bigger-wins double=twin penalty=return scoring=first-home pieces=4"),
        ("tails", "comets=tails"),
        ("sprint", "pieces=2 length=8 scoring=first-home penalty=return"),
    ],
)
def test_presets(preset, changes):
    changed = GAME.resolve(2, preset=preset).items() - GAME.resolve(2).items()
    assert {f"{name}={value}" for name, value in changed} == set(changes.split())


@pytest.mark.parametrize(
    ("players", "options", "words"),
    [
        (13, {}, "2 to 12 players"),
        (2, {"comet": "one"}, "Did you mean 'comets'"),
        (2, {"colour": "red"}, "pieces, jokers, max_rounds"),
        (2, {"landing": "crash"}, "share, bump, capture, bigger-wins"),
        (2, {"pieces": "21"}, "from 1 to 20"),
        (2, {"jokers": "some"}, "from 0 to 8"),
        (2, {"max_rounds": "0"}, "from 1 to 1000"),
        (2, {"length": "3"}, "from 4 to 30"),
        (2, {"numbers": "4-4"}, "7 counts from 0 to 20"),
        (2, {"specials": "21"}, "5 counts from 0 to 20"),
        (2, {"specials": "-1"}, "5 counts from 0 to 20"),
        (2, {"numbers": "0-0-0-0-0-0-6"}, "6 number cards.* at least 7"),
        (4, {"deck": "personal", "numbers": "6"}, "42 number cards.* at least 48"),
        (5, {"deck": "personal"}, "2 to 4 players"),
        (2, {"deck": "personal", "jokers": "3"}, "jokers=0"),
        (2, {"penalty": "return"}, "scoring=arrival-order or scoring=first-home"),
        (2, {"scoring": "arrival-order"}, "Add penalty=return"),
        (2, {"scoring": "first-home"}, "Add penalty=return"),
        (2, {"comets": "tails", "landing": "bump"}, "needs landing=share"),
        (2, {"comets": "tails", "double": "twin"}, "double=draw or double=draw-twice"),
    ],
)
def test_a_refusal_names_what_is_allowed(players, options, words):
    with pytest.raises(UsageError, match=words):
        GAME.resolve(players, options)
