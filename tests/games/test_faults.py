"""A game that fails voids its match, and the reason names the game's file and line."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from madang_arena.clock import ArenaTime
from madang_arena.referee import VoidMatchError, play_match
from madang_arena.seats.in_process import InProcessSeat
from madang_games import registry, watchdog
from madang_games.record import ClockRules, Spec
from tests.support.bad_game import FIRST
from tests.support.bad_games import offer, place
from tests.support.commands import MADANG, madang
from tests.web.plug_ins import Offer


@pytest.fixture(autouse=True)
def _plugged_in(monkeypatch):
    monkeypatch.setitem(registry.entry_points_by_game("madang.games"), "bad", [Offer(FIRST)])
    monkeypatch.setattr(watchdog, "MAX_STEP_SECONDS", 0.5)


async def play(fault):
    spec = Spec(id="m", game="bad", options={"fault": fault}, seed=bytes(32), clock=ClockRules(), bots=["a", "b"])
    return await play_match(spec, [InProcessSeat(lambda turn: turn.legal_actions[0]) for _ in "ab"], ArenaTime())


@pytest.mark.parametrize(
    ("fault", "mark", "words"),
    [
        ("play raise", "raise", "KeyError: 'the secret card'"),
        ("observe raise", "raise", "KeyError"),
        ("play exit", "exit", "SystemExit: 3"),
        ("observe exit", "exit", "SystemExit: 3"),
        ("observe set", "observe", "not JSON data"),
        ("observe nan", "observe", "not JSON data"),
        ("observe keys", "observe", "not JSON data"),
        ("event set", "event", "not JSON data"),
        ("legal none", "legal", "one or more strings"),
        ("legal numbers", "legal", "one or more strings"),
        ("scores none", "scores", "finite number"),
        ("play loop", "loop", "for one step"),
        ("observe sleep", "sleep", "for one step"),
    ],
)
async def test_a_fault_is_named_with_its_line(fault, mark, words):
    with pytest.raises(VoidMatchError) as raised:
        await play(fault)
    assert place(mark) in str(raised.value) and words in str(raised.value)
    assert len((await play("none")).record["decisions"]) == 4


async def test_forced_moves_that_never_end_are_one_step():
    with pytest.raises(VoidMatchError, match="for one step"):
        await play("forced always")


RETURNS_DURING_A_COLLECTION = """
import gc, threading
from madang_games import watchdog

deep, collecting = threading.Event(), threading.Event()

def dive(depth):
    return dive(depth - 1) if depth else (deep.set(), collecting.wait())

thread = threading.Thread(target=dive, args=[900])
thread.start()
deep.wait()
gc.collect()
gc.set_threshold(400)  # Reached in the middle of that thread's stack.
gc.callbacks.append(lambda *_: (collecting.set(), thread.join()))
watchdog._look({}, 0, False)
collecting.set()
assert gc.isenabled()
"""


def test_the_watchdog_survives_a_thread_that_returns_while_its_stack_is_read():
    assert subprocess.run([sys.executable, "-c", RETURNS_DURING_A_COLLECTION], timeout=60, check=False).returncode == 0


def test_earlier_rules_must_be_earlier():
    with pytest.raises(ValueError, match="versions below 1"):
        replace(FIRST, earlier_rules=[FIRST])


@pytest.mark.long
@pytest.mark.parametrize(("fault", "words"), [("raise", "KeyError"), ("loop", "over 5 seconds")])
def test_a_local_match_says_it_in_one_line(tmp_path, fault, words):
    done = madang("match", "bad", *["house:random"] * 2, "-o", f"fault=play {fault}", env=offer(tmp_path), status=1)
    assert place(fault) in done.stderr and words in done.stderr and "Traceback" not in done.stderr


@pytest.mark.long
def test_a_local_crash_names_its_line(tmp_path):
    command = [*MADANG, "match", "bad", "house:random", "house:random", "-o", "fault=play crash"]
    done = subprocess.run(command, env=os.environ | offer(tmp_path), capture_output=True, text=True, check=False)
    assert done.returncode and place("crash").replace(".py,", '.py",').rstrip(",") in done.stderr
