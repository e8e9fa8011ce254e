"""The goal, the rules and the reason for a result, in words."""

import pytest

from madang_games import Choice, find_game
from madang_games.astro_race.rule_book import rule_book
from madang_games.kind import game_kind
from madang_games.verdict import goal, verdict
from tests.support.kinds import game_of, one_side, two_sides


@pytest.mark.parametrize(
    ("fields", "picks", "forfeited", "words"),
    [
        ({}, "132", [], "B wins with the highest score: 3, against 2 for C."),
        ({"good_score": "low"}, "132", [], "A wins with the lowest score: 1, against 2 for C."),
        ({"good_score": "neither"}, "132", [], "B wins."),
        ({}, "331", [], "A and B share first place with the highest score: 3, against 1 for C."),
        ({}, "22", [], "A and B share first place, with equal scores of 2."),
        ({"teams": two_sides}, "1242", [], "A and C win with the highest mean score: 2.5, against 2 for B and D."),
        ({"teams": one_side}, "33", [], "The seats played together, so only the score counts: 3."),
        ({}, "4", [], "The seat played alone, so only the score counts: 4."),
        ({}, "142", [1], "C wins with the highest score of those who did not forfeit: 2, against 1 for A. B forfeited"),
        ({}, "14", [1], "A wins, as every rival forfeited. B forfeited, and a seat that forfeits ranks last"),
        ({"teams": two_sides}, "1414", [3], "A and C win, as every rival forfeited. D forfeited, and a side with"),
        ({}, "14", [0, 1], "Nobody wins. A and B forfeited"),
    ],
)
def test_any_kind_of_game_says_why_it_ended_as_it_did(fields, picks, forfeited, words):
    game = game_of(**fields)
    state = game.start(len(picks), {}, bytes(32))
    state.apply(dict(enumerate(picks)))
    assert " ".join(verdict(game, state, forfeited, "ABCD")).startswith(words)


def test_a_game_that_words_no_goal_gets_one_of_its_kind():
    games = [game_of(good_score="low"), game_of(teams=two_sides), game_of(teams=one_side)]
    assert [goal(game, game_kind(game, 4, {}), {}) for game in games] == [
        "The seat with the lowest score wins.",
        "The side with the highest score wins.",
        "Together, reach the highest score that you can.",
    ]


def test_each_choice_of_astro_race_has_its_own_rules_in_words():
    game = find_game("astro-race")
    usual = game.resolve(3)
    for option in game.options:
        if isinstance(option, Choice):
            assert len({rule_book(usual | {option.name: value}) for value in option.values}) == len(option.values)
