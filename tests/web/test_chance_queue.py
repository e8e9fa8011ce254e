import queue
import subprocess
import sys

import orjson
import psutil
import pytest

from madang_ladder.web import chance_chart, chance_queue
from madang_ladder.web.chance_queue import GONE_SECONDS, MAX_WAITING, RETRY_SECONDS, ChanceQueue
from tests.support.commands import wait_for
from tests.web.records import random_record


class Desk:
    """A queue whose work ends when the test says so."""

    def __init__(self):
        self.now, self.begun, self.answers = 0, [], queue.Queue()
        self.queue = ChanceQueue(self._work, lambda: self.now)

    def _work(self, stored):
        self.begun.append(stored.decode())
        if isinstance(answer := self.answers.get(timeout=60), Exception):
            raise answer
        return answer

    def ask(self, match_id):
        return self.queue.ask(match_id, match_id.encode())

    def finish(self, match_id, answer=b'{"points": []}'):
        self.answers.put(answer)
        wait_for(lambda: self.queue.ready(match_id))


def test_one_match_is_worked_out_at_a_time_and_only_once_and_few_wait():
    desk, names = Desk(), [str(number) for number in range(MAX_WAITING + 5)]
    assert all("wait" in desk.ask(name) for name in names * 2)
    for name in names[: MAX_WAITING + 1]:
        desk.finish(name)
    assert desk.ask("0") == {"points": []}
    assert desk.ask("late") == {"wait": "Working out the chances…"}
    desk.finish("late")
    assert desk.begun == [*names[: MAX_WAITING + 1], "late"]


def test_a_match_that_nobody_waits_for_leaves_the_queue_and_the_oldest_chart_is_dropped(monkeypatch):
    monkeypatch.setattr(chance_queue, "MAX_KEPT", 1)
    desk = Desk()
    desk.ask("first"), desk.ask("left"), desk.ask("stayed")
    desk.now += GONE_SECONDS + 1
    desk.ask("stayed")
    desk.finish("first"), desk.finish("stayed")
    assert desk.begun == ["first", "stayed"] and desk.queue.ready("first") is None


def test_a_failure_is_told_without_the_games_words_and_tried_again_later(caplog):
    desk = Desk()
    desk.ask("bad")
    desk.finish("bad", subprocess.CalledProcessError(1, "python", stderr=b"KeyError: the ace"))
    assert "the ace" in caplog.text and "the ace" not in desk.ask("bad")["why_not"]
    desk.now += RETRY_SECONDS + 1
    assert "wait" in desk.ask("bad")
    desk.finish("bad")


@pytest.mark.long
def test_the_work_is_done_in_another_process_at_the_lowest_priority():
    # In a process of its own, since the queues of earlier tests may still have work running in this one.
    ask = f"import {chance_queue.__name__} as module; module.ChanceQueue().ask('long', input().encode()); input()"
    with subprocess.Popen([sys.executable, "-c", ask], stdin=subprocess.PIPE, bufsize=0) as server:
        server.stdin.write(orjson.dumps(random_record("astro-race")) + b"\n")
        children = psutil.Process(server.pid).children
        (child,) = wait_for(lambda: [one for one in children() if chance_chart.__name__ in words(one)])
        wait_for(lambda: child.nice() == 19)
        server.kill()


@pytest.mark.long
def test_the_work_ends_with_its_server():
    server = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    # Its input stays open and empty, so it cannot end by finishing.
    command = [sys.executable, "-m", chance_chart.__name__, str(server.pid)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as work:
        with server:
            wait_for(lambda: psutil.Process(work.pid).nice() == 19)
            assert work.poll() is None
            server.kill()
        assert (work.wait(60), work.stderr.read()) == (1, b"")


def words(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []
