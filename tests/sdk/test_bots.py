"""SDK and JSON-lines bots, unchanged, in a local match and connected to a ladder."""

import itertools
import json
import signal
import sys

import psutil
import pytest

from madang_house.no_thanks.basic import added_points
from tests.support.commands import is_gone, json_lines, madang, refusal, wait_for, write
from tests.support.site import Site

BOTS = {
    "function": """
        import madang

        def play(turn):
            print("thinking", end="")
            return "take", "a note"

        madang.run(play)
    """,
    "class": """
        import madang

        class Counter(madang.Bot):
            def start(self, match):
                self.cards = 0

            def play(self, turn):
                self.cards += sum(event.no_thanks.HasField("card_turned") for event in turn.events)
                assert self.cards == 24 - turn.no_thanks.cards_left and self.match.seat == turn.seat
                return "take"

        madang.run(Counter)
    """,
    "async": """
        import asyncio
        from madang import run

        async def play(turn):
            await asyncio.sleep(0)
            return "take"

        run(play)
    """,
    "lines": """
        import json, sys

        for line in sys.stdin:
            if turn := json.loads(line).get("turn"):
                assert "chips_on_card" in turn["no_thanks"] and "seat" in turn
                print(json.dumps({"turn_id": turn["turn_id"], "action": "take"}), flush=True)
    """,
}
FAULTY = """
    import madang

    def play(turn):
        return 1 / 0

    madang.run(play)
"""
numbers = itertools.count()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield site


@pytest.fixture
def connect(site, tmp_path):
    def connect(source, *flags, site=site):
        name = f"n{next(numbers)}"
        site.add_ladder(name, house=["basic"], options={"rounds": "1"}, move_ms=30_000)
        return name, site.connect(write(tmp_path / "bot.py", source), site.add_user(name), "--ladder", name, *flags)

    return connect


def own_moves(records):
    return {
        (decision["action"], decision.get("reason"))
        for record in records
        for decision in record["decisions"]
        if not record["seats"][decision["seat"]]["bot"].startswith("house/")
    }


@pytest.mark.parametrize("kind", BOTS)
def test_the_same_file_plays_locally_and_on_a_ladder(site, connect, tmp_path, kind):
    ladder, process = connect(BOTS[kind], "--concurrency", 2)
    assert own_moves(site.play(ladder, 4)) == {("take", None)}
    local = madang("match", "no-thanks", tmp_path / "bot.py", "house:basic", "-o", "rounds=1", "-n", 2, "--json")
    assert own_moves(json_lines(local.stdout)) == {("take", None)}
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130 and family and wait_for(lambda: all(map(is_gone, family)))
    assert "Traceback" not in process.output()


def test_an_exception_is_shown_with_the_turn_that_caused_it(site, connect, tmp_path):
    ladder, process = connect(FAULTY)
    assert ("pass", "illegal") in own_moves(site.play(ladder, 1))
    local = madang("match", "no-thanks", tmp_path / "bot.py", "house:basic")
    for shown in (process.expect("ZeroDivisionError", "on this turn:\n").output(), local.stderr):
        assert "return 1 / 0" in shown and "ZeroDivisionError" in shown
        turn = json.loads(shown.split("on this turn:\n")[1].splitlines()[0])
        assert turn["legal_actions"] == ["take", "pass"] and turn["no_thanks"]["my_chips"] == 11


def test_a_slow_turn_holds_up_neither_the_connection_nor_other_matches(site, connect):
    source = """
        import itertools, threading
        import madang

        calls, another_match_ended = itertools.count(), threading.Event()

        class Slow(madang.Bot):
            def play(self, turn):
                assert next(calls) or another_match_ended.wait(25)
                return "take"

            def end(self, result):
                another_match_ended.set()

        madang.run(Slow)
    """
    ladder, _ = connect(source, "--concurrency", 2)
    assert own_moves(site.play(ladder, 2)) == {("take", None)}


def test_a_connected_bot_may_fork(site):
    source = """
        import os, madang

        def play(turn):
            for _ in range(10):
                if not (child := os.fork()):
                    os._exit(0)
                assert os.waitpid(child, 0)[1] == 0
            return "take"

        madang.connect(play, name="bot", ladders="forks", concurrency=4)
    """
    site.add_ladder("forks", house=["basic"], options={"rounds": "1"}, move_ms=60_000)
    command = ["env", "-u", "GRPC_ENABLE_FORK_SUPPORT", sys.executable]
    process = site.spawn(write(site.folder / "forks.py", source), token=site.add_user("forker"), command=command)
    process.expect("Connected as")
    assert own_moves(site.play("forks", 4)) == {("take", None)}, process.output()


@pytest.mark.long
def test_a_bot_that_thinks_for_longer_than_the_keepalives_wait_stays_connected(site, tmp_path):
    source = """
        import time, madang
        until = []
        def play(turn):
            until.append(time.monotonic() + 40)
            while time.monotonic() < until[0]:
                pass
            return "take"
        madang.run(play)
    """
    site.add_ladder("patient", house=["basic"], options={"rounds": "1"}, move_ms=100_000)
    process = site.connect(write(tmp_path / "bot.py", source), site.add_user("patient"), "--ladder", "patient")
    assert own_moves(site.play("patient", 1)) == {("take", None)} and "Reconnecting" not in process.output()


def test_one_ctrl_c_ends_a_bot_that_is_stuck_in_a_loop(site):
    source = "import madang, time\ndef play(turn):\n  print('stuck', flush=True); time.sleep(100)\n"
    site.add_ladder("stuck", house=["basic"])
    connect = f"{source}madang.connect(play, name='bot', ladders='stuck')"
    process = site.spawn(connect, token=site.add_user("stuck"), command=[sys.executable, "-c"])
    process.expect("Connected as")
    site.start_round("stuck", 1).cancel()
    process.expect("stuck\n")
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == -signal.SIGINT


def test_a_connected_program_that_dies_resigns_and_its_author_sees_why(site, connect):
    ladder, process = connect("import numpyy")
    assert own_moves(site.play(ladder, 1)) >= {("pass", "forfeit")}
    process.expect("No module named 'numpyy'")


@pytest.mark.long
def test_bots_come_back_after_a_restart_and_one_that_is_replaced_does_not(connect, tmp_path):
    with Site(tmp_path / "own") as site:
        connected = [connect(BOTS[kind], site=site) for kind in ("lines", "class")]
        site.kill()
        site.start()
        for ladder, _ in connected:
            assert own_moves(site.play(ladder, 1)) == {("take", None)}
        ladder, old = connected[-1]
        site.connect(tmp_path / "bot.py", site.call("IssueToken", name=ladder).token, "--ladder", ladder)
        assert old.wait(30) == 1 and "took over" in old.output()


def test_a_bad_token_or_ladder_gets_one_line(site, tmp_path):
    bot = write(tmp_path / "bot.py", BOTS["function"])
    site.add_ladder("spring")
    assert "token" in refusal("connect", bot, "--ladder", "spring", env=site.as_user("wrong"), status=1)
    assert "Did you mean 'spring'?" in refusal("connect", bot, "--ladder", "sprung", env=site.as_user())


@pytest.mark.parametrize(("hand", "added"), [([], 20), ([19], 0), ([21], -1), ([19, 21], -21), ([18, 22], 20)])
def test_house_basic_knows_what_a_card_adds(hand, added):
    assert added_points(20, hand) == added
