"""Teams, cooperation and free text through the commands that need no server."""

import json
import re

import pytest

from tests.support.commands import json_lines, madang, write
from tests.support.kinds import install_in

pytestmark = pytest.mark.long

TALKER = """
import madang


def play(turn):
    assert turn.action_hint
    return {answer!r}


madang.run(play)
"""


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    return install_in(tmp_path_factory.mktemp("kinds"))


def test_a_winning_side_counts_as_one_winner(env, tmp_path):
    file = tmp_path / "sides.jsonl"
    text = madang("match", "sides", *["house:random"] * 4, "-n", 8, "--out", file, env=env).stdout
    assert sum(map(float, re.findall(r"(\d+\.\d)%", text))) == pytest.approx(200, abs=0.3)
    assert re.search(r"Rank +Bot +Team +Score", madang("replay", file, "--match", 1, env=env).stdout)
    assert "8 records play again" in madang("verify", file, env=env).stdout


@pytest.mark.parametrize(("seats", "matches"), [(1, 1), (2, 3)])
def test_without_rivals_there_are_scores_and_no_ranks(env, seats, matches):
    text = madang("match", "together", *["house:random"] * seats, "-n", matches, "--seed", "a", env=env).stdout
    assert re.search(r"\d\.\d{3}", text)
    assert not re.search("rank|wins", text, re.IGNORECASE)


def test_free_text_through_match_replay_rerun_export_and_check(env, tmp_path):
    bot = write(tmp_path / "talker.py", TALKER.format(answer=" So\nLONG "))
    asker = write(tmp_path / "asker.py", TALKER.format(answer="Why?"))
    file = tmp_path / "say.jsonl"
    madang("match", "say", bot, "--out", file, env=env)
    assert "Plays 'So\n    LONG'" in madang("replay", file, "--seat", 0, env=env).stdout
    [row] = json_lines(madang("export", file, env=env).stdout)
    assert (row["action"], row["outcome"]["result"]) == ("So\nLONG", None)
    [turn] = json_lines(madang("rerun", file, bot, "--seat", 0, "--json", env=env).stdout)
    assert (turn["action"], turn["legal"], turn["differs"]) == ("So\nLONG", True, False)
    assert "No questions" in madang("rerun", file, asker, "--seat", 0, env=env, status=1).stdout
    madang("check", bot, "--game", "say", env=env)
    assert "action_hint" in madang("check", asker, "--game", "say", env=env, status=1).stdout
    [remark] = json.loads(madang("games", "say", "--check", "--json", env=env).stdout)["not_checked"]
    assert remark.startswith("Leaks were not checked")
