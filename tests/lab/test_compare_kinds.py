"""`madang compare` by score, and in games with teams."""

import json

import numpy as np
import pytest

from madang_arena.lab.judge import Pair
from madang_arena.lab.score_judge import ScoreJudge
from tests.support.commands import madang, refusal
from tests.support.kinds import install_in

PICKER = """
import os, madang

def bot(turn):
    with open({log!r}, "a") as log:
        print(os.getpid(), turn.match_id, file=log)
    return {pick!r}

madang.run(bot)
"""


@pytest.fixture
def compare(tmp_path):
    env = install_in(tmp_path)
    for pick in "14":
        (tmp_path / f"{pick}.py").write_text(PICKER.format(pick=pick, log=str(tmp_path / "turns")))

    def compare(*flags):
        arguments = ("compare", tmp_path / "4.py", tmp_path / "1.py", "--seed", 1, "--jobs", 1, "--json", *flags)
        return json.loads(madang(*arguments, env=env).stdout)

    return compare


def test_a_cooperative_game_goes_by_the_sides_score(compare):
    found = compare("--game", "together", "--players", 2)
    assert found["verdict"] == "better"
    assert found["score_low"] < 0.5 < found["score_high"] < 0.7


@pytest.mark.long
def test_copies_fill_the_side_each_in_its_own_process(compare, tmp_path):
    found = compare("--game", "sides", "--partners", "copies", "--rating", "score")
    assert found["score_low"] < 1 < found["score_high"] < 1.3
    turns = (tmp_path / "turns").read_text().splitlines()
    assert len(set(turns)) == len(turns) >= 2 * found["matches"]  # Workers play a little ahead of the verdict.


def test_a_score_is_refused_where_rank_does_not_follow_it():
    flags = ("--game", "no-thanks", "-o", "outcome=highest-loses", "--rating", "score")
    assert "rank does not follow score" in refusal("compare", "house:basic", "house:random", *flags)


@pytest.mark.parametrize(("gain", "wrong"), [(0, "better"), (300, "not-better")])
def test_verdicts_by_score_err_no_more_often_than_stated(gain, wrong):
    chance, verdicts = np.random.default_rng(1), []
    for _ in range(200):
        judge = ScoreJudge(300, 0.05, low_wins=True)
        while judge.standing.verdict == "undecided":
            new, old = ({"seats": [{"score": score}]} for score in chance.normal([-gain, 0], 700))
            judge.add(Pair(0, 0, new, old))
        verdicts.append(judge.standing.verdict)
    assert verdicts.count(wrong) <= 10
