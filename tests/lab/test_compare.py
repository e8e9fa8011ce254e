import json
import shlex
import signal
import subprocess
import sys
from collections import Counter

import pytest

from madang_arena.lab.comparison import Comparison, Setup
from madang_arena.lab.judge import Pair, read
from madang_arena.referee import Outcome
from madang_games import find_game
from madang_games.record import ClockRules
from madang_house.luck import luck_model
from tests.lab.bots import spy_bot, threshold_bot
from tests.lab.tables import pairs, taker
from tests.support.commands import MADANG, ROOT, is_gone, json_lines, madang, refusal, register_games, wait_for

pytestmark = pytest.mark.long

SHORT = ("--game", "no-thanks", "-o", "rounds=1", "--seed", "1", "--move-ms", "60000")


def compare(*arguments, **options):
    return json.loads(madang("compare", *arguments, "--json", **options).stdout)


def test_identical_bots_end_quickly_with_not_better():
    found = compare("house:basic", "house:basic", *SHORT, "--players", 4, "--jobs", 1)
    assert (found["verdict"], found["elo"], found["deals_differing"]) == ("not-better", 0, 0)
    assert found["low"] < 0 < found["high"] < 20
    assert found["matches"] < 300


def test_a_seed_gives_one_result_on_any_number_of_cores():
    alone, shared = (compare("house:basic", "house:random", *SHORT, "--jobs", jobs) for jobs in (1, 2))
    assert alone == shared
    assert alone["verdict"] == "better" and 0 < alone["low"] < alone["elo"] < alone["high"]


def test_it_is_undecided_when_the_matches_run_out():
    found = compare("house:random", "house:basic", "--game", "astro-race", "--max-matches", 5, "--jobs", 1)
    assert (found["verdict"], found["matches"]) == ("undecided", 4)
    assert found["low"] < 0 < found["high"]


def test_a_plug_in_game_is_compared_against_random_opponents(tmp_path):
    register_games(tmp_path, "kuhn", {"kuhn-poker": "kuhn_poker:GAME"})
    (tmp_path / "kuhn_poker.py").write_bytes((ROOT / "docs/examples/kuhn-poker/kuhn_poker.py").read_bytes())
    always_bets = spy_bot(tmp_path / "bets.py")
    flags = ("--game", "kuhn-poker", "--seed", 1, "--margin", 50, "--jobs", 1)
    assert compare(always_bets, "house:random", *flags, env={"PYTHONPATH": str(tmp_path)})["verdict"] == "better"


@pytest.mark.parametrize("jobs", [1, 2])
def test_both_play_each_deal_from_one_seat_and_no_process_sees_a_deal_twice(tmp_path, jobs):
    spy = spy_bot(tmp_path / "spy.py")
    compare(spy, spy, "--against", spy, "--players", 3, *SHORT, "--max-matches", 12, "--jobs", jobs)
    seats = Counter()
    for file in tmp_path.glob("*.seen"):
        starts = [line["match_start"] for line in json_lines(file.read_text()) if "match_start" in line]
        assert len({start["commitment"] for start in starts}) == len(starts)
        seats.update((start["commitment"], start["seat"]) for start in starts)
    assert len(seats) == 6 * 3 and set(seats.values()) == {2}


def test_the_saved_deals_verify_and_the_printed_command_shows_where_they_part(tmp_path):
    bot = threshold_bot(tmp_path / "new bot.py", 14)
    flags = ("--max-matches", 20, "--save", "kept", "--save-deals", 2, "--jobs", 1)
    done = madang("compare", bot, "house:basic", *SHORT, *flags, cwd=tmp_path)
    assert "4 records play" in madang("verify", tmp_path / "kept/records.jsonl").stdout
    pages = [page.name for page in (tmp_path / "kept").glob("*.html")]
    assert len(pages) == 4 and all(page in done.stdout for page in pages)
    turn = next(line for line in done.stdout.splitlines() if ".html" in line).split()[1]
    again = madang(*shlex.split(done.stderr.splitlines()[-1])[1:], cwd=tmp_path)
    assert again.stdout.startswith(f"Turn {turn}: plays 'take'; in the match it played 'pass'.")


@pytest.mark.parametrize(
    ("first", "flags", "words"),
    [
        ("turn.turn_id < 30 or os._exit(print('last words', flush=True) or 3)", (), ("last words", "crashed")),
        ("turn.turn_id < 30 or 1 / 0", (), ("ZeroDivisionError", "raised an error")),
        ("time.sleep(5)", ("--move-ms", 200, "--bank-ms", 0, "--startup-ms", 0), ("No move came", "timing out")),
    ],
)
def test_a_failing_bot_stops_the_comparison_with_its_log(tmp_path, first, flags, words):
    bot = threshold_bot(tmp_path / "frail.py", 10, first)
    done = madang("compare", "house:basic", bot, *SHORT, *flags, "--json", "--save", tmp_path, "--jobs", 1, status=1)
    assert done.stdout == ""
    assert all(text in done.stderr for text in (*words, "OLD (frail)", "madang rerun"))


def test_a_failing_opponent_is_named(tmp_path):
    bot = threshold_bot(tmp_path / "frail.py", 10, "1 / 0")
    flags = ("--against", bot, "--save", tmp_path, "--jobs", 1)
    assert "The opponent (frail)" in madang("compare", "house:basic", "house:basic", *SHORT, *flags, status=1).stderr


def test_a_rare_late_move_drops_its_deal_and_the_third_stops_the_comparison(monkeypatch):
    def series(game, bots, plans, jobs):
        for pair in pairs(game, taker(10), taker(10), [taker(10)], 10, "late", options):
            pair.new["seats"][pair.seat]["strikes"] = pair.number % 2
            yield from (Outcome(record, [], []) for record in (pair.new, pair.old))

    monkeypatch.setattr("madang_arena.lab.comparison.play_series", series)
    options = find_game("no-thanks").resolve(2, {"rounds": "1"})
    numbers = {"margin": 20, "error": 0.05, "max_matches": 20, "jobs": 1}
    comparison = Comparison(
        Setup(game="no-thanks", options=options, clock=ClockRules(), bots=["basic"] * 3, seed="", **numbers)
    )
    with pytest.raises(Exception, match=r"NEW .* keeps timing out"):
        comparison.run()
    assert (comparison.left_out, comparison.standing.sample.count) == (2, 3)


def test_a_deal_that_is_played_alike_has_no_luck():
    [pair] = pairs("no-thanks", taker(10), taker(12), [taker(10)], 1, "alike")
    reader = luck_model("no-thanks", 2, pair.new["options"])
    assert read(pair, reader).luck.any()
    assert not read(Pair(0, 0, pair.new, pair.new), reader).luck.any()


@pytest.mark.skipif(sys.platform == "win32", reason="It sends SIGINT.")
@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_gives_the_result_so_far(tmp_path, jobs):
    # By its 400th turn a process has played more matches than the workers can be ahead.
    bot = threshold_bot(tmp_path / "bot.py", 10, "turn.turn_id == 400 and open(f'{os.getpid()}.busy', 'w')")
    command = [*MADANG, "compare", bot, "house:basic", *SHORT, "--margin", "1", "--jobs", str(jobs), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            busy = wait_for(lambda: list(tmp_path.glob("*.busy")))
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    found = json.loads(output)
    assert (process.returncode, found["verdict"], found["interrupted"]) == (0, "undecided", True)
    assert found["deals"] > 0 and "Traceback" not in errors
    wait_for(lambda: is_gone(int(busy[0].stem)))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--players", 10**9), "2 to 12 players"),
        (("--players", 2, "--against", "a", "--against", "b"), "names 2 opponents"),
        (("--error", 5), "write 0.05"),
        (("--margin", "nan"), "from 1 to 200"),
    ],
)
def test_wrong_calls_are_refused_in_a_line(flags, words):
    assert words in refusal("compare", "house:basic", "house:random", *SHORT, *flags)
