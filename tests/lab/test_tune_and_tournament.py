"""`madang tune` and `madang tournament`, as commands."""

import json
import signal
import subprocess
import sys
import tomllib

import pytest

from madang_arena.programs.collection import bots_in
from madang_cli.play import local_ladder
from madang_games import find_game
from madang_games.record import ClockRules
from madang_ladder.standing_text import FIELDS, SCORE_FIELDS
from tests.support.commands import MADANG, json_lines, madang, refusal, wait_for, write
from tests.support.kinds import install_in

PICKER = """
    import json, os, sys

    for line in sys.stdin:
        message = json.loads(line)
        if start := message.get("match_start"):
            pick = int(start["params"].get("pick", 0))
        if turn := message.get("turn"):
            with open("turns", "a") as turns:
                print(os.getpid(), file=turns)
            print(json.dumps({"turn_id": turn["turn_id"], "action": turn["legal_actions"][pick]}), flush=True)
"""
PATIENT = ("--move-ms", 60_000, "--startup-ms", 60_000)


@pytest.fixture
def here(tmp_path):
    write(tmp_path / "picker.py", PICKER)
    return {"cwd": tmp_path, "env": install_in(tmp_path) | {"TMPDIR": str(tmp_path)}}


def stopped_by_ctrl_c(arguments, here, turns):
    log = here["cwd"] / "turns"
    command = [*MADANG, *map(str, arguments)]
    with subprocess.Popen(
        command, cwd=here["cwd"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            wait_for(lambda: log.exists() and len(log.read_text().split()) > turns)
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 0 and "Traceback" not in errors, errors
    return json.loads(output), errors


@pytest.mark.long
def test_tune_finds_the_best_pick_and_reports_an_unread_parameter(here):
    flags = ("--param", "pick=0:3", "--param", "un.read=0.0:1.0", "--max-matches", 400, "--seed", 1, *PATIENT)
    bot = "picker.py@mood=calm"
    done = madang("tune", bot, "--game", "sides", "--partners", "copies", "--jobs", 1, *flags, **here)
    assert f"{bot},pick=3,un.read=0.5" in done.stdout
    assert "plays better" in done.stdout and "un.read changed no move in 20 deals" in done.stderr
    kept = tomllib.loads(done.stdout[done.stdout.index("\n[params]") :])
    assert kept == {"params": {"mood": "calm", "pick": 3, "un.read": 0.5}}
    # Two seats for each of two settings, and new processes to measure with.
    assert len(set((here["cwd"] / "turns").read_text().split())) <= 2 * 8
    assert not list(here["cwd"].glob("madang-tune-*"))

    by_score = ("tune", "picker.py", "--game", "together", "--players", 2, *flags, "--json")
    found, again = (json.loads(madang(*by_score, "--jobs", jobs, **here).stdout) for jobs in (1, 2))
    assert found == again and found["matches"] == 400 and found["no_effect"] == ["un.read"]
    assert found["better"] and 0.4 < found["score_low"] < 0.5 < found["score_high"] < 0.6


@pytest.mark.long
def test_tune_names_the_values_with_which_the_bot_fails(here):
    done = madang("tune", "picker.py", "--game", "together", "--param", "pick=0:9", "--jobs", 1, status=1, **here)
    assert "IndexError" in done.stderr and "picker.py@pick=9 crashed or quit" in done.stderr

    write(here["cwd"] / "picker.py", PICKER.replace('.get("pick", 0)', '["pick"]'))
    done = madang("tune", "picker.py", "--game", "together", "--param", "pick=0:3", "--jobs", 1, status=1, **here)
    assert "starting values" in done.stderr and not list(here["cwd"].glob("madang-tune-*"))


@pytest.mark.long
@pytest.mark.skipif(sys.platform == "win32", reason="It sends SIGINT.")
def test_tune_goes_on_after_ctrl_c_and_refuses_another_searchs_file(here):
    command = ("tune", "picker.py", "--game", "no-thanks", "-o", "removed=31", "--players", 2, "--json", *PATIENT)
    same = (*command, "--param", "pick=-1:0", "--jobs", 1, "--state", "saved.json")
    # Under some seeds every fresh deal is a gain, and then the Elo and its upper bound both stand at the scale's end.
    first, errors = stopped_by_ctrl_c((*same, "--seed", 1), here, 3000)
    assert first["interrupted"] and first["matches"] and first["elo"] is None and "--state saved.json" in errors
    last = json.loads(madang(*same, "--max-matches", first["matches"] * 2, **here).stdout)
    assert not last["interrupted"] and last["seed"] == first["seed"] and last["low"] < last["elo"] < last["high"]
    assert last["matches"] == first["matches"] * 2
    assert "--param: " in refusal(*command, "--param", "pick=0:1", "--state", "saved.json", **here)
    assert "not a file that madang tune saved" in refusal(*command, "--param", "a=0:1", "--state", "picker.py", **here)
    assert "json.loads" in (here["cwd"] / "picker.py").read_text()


@pytest.mark.long
def test_a_tournament_tells_of_a_cycle_in_rock_paper_scissors(here):
    pytest.importorskip("pyspiel")
    bots = [f"picker.py@pick={pick}" for pick in range(3)]
    done = madang("tournament", "openspiel:matrix_rps", *bots, "-n", 60, "--jobs", 1, *PATIENT, **here)
    assert "no single order" in done.stdout and done.stdout.count("100%") == 3
    assert all(f"pick={(pick + 1) % 3} beats picker@pick={pick}" in done.stdout for pick in range(3))


@pytest.mark.long
@pytest.mark.parametrize(
    "table",
    [("sides", "--players", 4), ("sides", "--partners", "copies", "--players", 4), ("together", "--players", 2)],
)
def test_a_tournament_ranks_teams_and_scores(here, table):
    bots = [f"picker.py@pick={pick}" for pick in (1, 3, 0)]
    done = madang("tournament", *table, *bots, "-n", 90, "--seed", 1, "--jobs", 1, "--json", *PATIENT, **here)
    rows = json.loads(done.stdout)
    assert [row["bot"] for row in rows] == [f"picker@pick={pick}" for pick in (3, 1, 0)]
    assert tuple(rows[0]) == FIELDS + SCORE_FIELDS * (table[0] == "together")
    assert "no single order" not in done.stderr and "--partners copies" not in done.stderr


@pytest.mark.long
def test_a_tournament_says_when_partners_cannot_be_told_apart(here):
    command = ("tournament", "together", "picker.py@pick=1", "picker.py@pick=3", "-n", 10, "--json", *PATIENT)
    together, apart = madang(*command, **here), madang(*command, "--partners", "copies", **here)
    assert len({row["score"] for row in json.loads(together.stdout)}) == 1 and "--partners copies" in together.stderr
    assert len({row["score"] for row in json.loads(apart.stdout)}) == 2 and "--partners copies" not in apart.stderr


@pytest.mark.long
def test_a_folder_of_bots_is_rated_though_some_fail_and_alike_on_any_cores(here):
    for name in "ada", "bo", "unclear":
        (here["cwd"] / "bots" / name).mkdir(parents=True)
    for name in "ada/bot.py", "bo/main.py", "unclear/one.py", "unclear/two.py":
        write(here["cwd"] / "bots" / name, PICKER)
    write(here["cwd"] / "bots/ada/madang.toml", "[params]\npick = 3")
    write(here["cwd"] / "bots/crash.py", "input(); raise KeyError('oops')")
    command = (
        "tournament",
        "sides",
        "bots",
        "house:random",
        "--players",
        2,
        "-n",
        100,
        "--seed",
        1,
        "--json",
        *PATIENT,
    )
    done, again = (madang(*command, "--jobs", jobs, "--out", f"{jobs}.jsonl", **here) for jobs in (1, 2))
    rows = json.loads(done.stdout)
    assert [row["bot"] for row in rows] == ["ada", "house/random", "bo", "crash"] and done.stdout == again.stdout
    assert sum(row["matches"] for row in rows) == 2 * len(json_lines((here["cwd"] / "1.jsonl").read_text())) == 200
    assert "bots/unclear is left out" in done.stderr and done.stderr.count("KeyError: 'oops'") == 1
    assert rows[-1]["matches"] < 25 and "it got no more matches" in done.stderr


@pytest.mark.long
@pytest.mark.skipif(sys.platform == "win32", reason="It sends SIGINT.")
def test_ctrl_c_gives_the_standings_so_far(here):
    command = ("tournament", "no-thanks", "picker.py", "house:basic", "-n", 10**6, "--jobs", 2, "--json", *PATIENT)
    rows, _ = stopped_by_ctrl_c(command, here, 8000)
    assert [row["bot"] for row in rows] == ["house/basic", "picker"] and rows[0]["matches"] == rows[1]["matches"] > 0


@pytest.mark.long
def test_short_memory_restarts_the_bots_and_changes_no_result(monkeypatch):
    options = find_game("no-thanks").resolve(2, {"removed": "32"})
    rules = local_ladder.TournamentRules(
        game="no-thanks", players=2, options=options, clock=ClockRules(60_000), by_score=False, copies=False, seed=""
    )
    real, series, found = local_ladder.play_series, [], []
    monkeypatch.setattr(local_ladder, "play_series", lambda *given: series.append(short) or real(*given))
    for short in False, True:
        monkeypatch.setattr(local_ladder, "_memory_is_short", lambda short=short: short)
        ladder = local_ladder.LocalLadder(rules, {str(number): "random" for number in range(20)}, 80)
        found.append(([seating for seating, _ in ladder.play(1)], ladder.running))
    assert found[0] == found[1] and series.count(False) == 1 < series.count(True)


@pytest.mark.parametrize(
    ("names", "alone", "among_others"),
    [
        ("a.py b.py helper.py notes.txt", "a.py b.py", "a.py b.py"),
        ("ada/bot.py bo/other.py .git/x.py", "ada bo", "ada bo"),
        ("bot.py old.py", "bot.py old.py", ""),
        ("alpha.py helper.py", "", ""),
        ("a.py b.py madang.toml", "", ""),
        ("src/a.py tools/b.py", "", ""),
    ],
)
def test_a_folder_of_bots_is_told_from_a_bots_folder(tmp_path, names, alone, among_others):
    for name in names.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write(tmp_path / name, "import helper\ninput()" if name.endswith(".py") and name != "helper.py" else "")
    for is_expected, wanted in (True, alone), (False, among_others):
        assert [path.name for path in bots_in(tmp_path, is_expected)] == wanted.split()
