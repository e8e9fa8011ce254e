"""Wherever Ctrl-C finds a coroutine, the event loop can still be used to clean up."""

import asyncio
import signal

import pytest

from madang_arena import system


@pytest.fixture
def loop():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with system.runner() as runner:
        yield runner
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
        assert system.run_on(runner, asyncio.sleep(0, "cleaned up")) == "cleaned up"
    signal.signal(signal.SIGINT, before)


def test_after_the_coroutine_it_waits_until_the_loop_has_stopped(loop):
    reached = []

    def on_the_loops_way_out(task):
        signal.raise_signal(signal.SIGINT)
        reached.append("the next line")

    async def main():
        asyncio.current_task().add_done_callback(on_the_loops_way_out)

    with pytest.raises(KeyboardInterrupt):
        system.run_on(loop, main())
    assert reached == ["the next line"]


@pytest.mark.parametrize("presses", [1, 2])
def test_the_first_cancels_the_coroutine_and_the_second_does_not_wait_for_an_await(loop, presses):
    reached = []

    async def main():
        for _ in range(presses):
            signal.raise_signal(signal.SIGINT)
        reached.append("the await")
        await asyncio.Future()

    with pytest.raises(KeyboardInterrupt):
        system.run_on(loop, main())
    assert reached == ["the await"] * (presses == 1)
