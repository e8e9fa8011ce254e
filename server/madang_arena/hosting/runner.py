"""Runs jobs for the event loop: each on a core of its own, under the watchdog, with the slow steps in threads."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeAlias, TypeVar

from madang_arena.hosting.cores import Cores
from madang_arena.log import Log
from madang_arena.sandbox import Box, Job, Launcher
from madang_arena.sandbox.box import Sandbox
from madang_arena.sandbox.watchdog import Watchdog
from madang_arena.seats.bot_process import BotProcess
from madang_arena.seats.pipes import hand_to_loop
from madang_arena.system import Family, describe_exit

T = TypeVar("T")
Start: TypeAlias = Callable[[Job, int], Box]

_SLICE_SECONDS = 0.1
"""How long a build keeps a core before it lets the queue go first."""
_SIGNAL_STATUSES = range(129, 160)


class _BoxFamily(Family):
    def __init__(self, box: Box) -> None:
        self.box, self.popen = box, box.process

    def kill(self) -> None:
        self.box.kill()


class HostedProcess(BotProcess):
    def __init__(self, box: Box, log: Log) -> None:
        super().__init__(_BoxFamily(box))
        self.box, self.log = box, log
        self.broken_limit = ""
        self.status: int | None = None

    def pids(self) -> list[int]:
        with suppress(OSError):
            return self.box.members() if isinstance(self.box, Sandbox) else super().pids()
        return []

    def caught(self, broken_limit: str) -> None:
        """Safe in any thread."""
        self.broken_limit = broken_limit
        self.stop(f"It {broken_limit}.")

    def _wait(self) -> None:
        status = self.box.wait()
        if not self.exit_reason and (broken := self.box.broken_limit()):  # It may have died of hitting a ceiling.
            self.caught(broken)
        self.box.end()
        self.status = 128 - status if status in _SIGNAL_STATUSES else status
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._exited.set_result, self.status)


class Runner:
    def __init__(self, launcher: Launcher, cores: list[int]) -> None:
        self.launcher = launcher
        self.cores = Cores(cores)
        self._watchdog = Watchdog()
        self._threads = ThreadPoolExecutor(2 * len(cores) + 2, "hosting")
        self._tasks: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """A task that `close` cancels and waits for."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def in_thread(self, work: Callable[..., T], *arguments: object) -> T:
        """Runs work in a thread.

        Even when cancelled it waits for the thread, so that nothing it uses is cleaned up too early.
        """
        return await _to_the_end(asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments))

    async def on_a_core(self, work: Callable[..., T], *arguments: object) -> T:
        async with self.cores.one():
            return await self.in_thread(work, *arguments)

    @asynccontextmanager
    async def started(self, job: Job, log: Log, start: Start | None = None) -> AsyncIterator[HostedProcess]:
        """The job's process, suspended. Nothing of it is left afterwards. `start` stands in for the launcher's."""
        boxes: list[Box] = []
        process = None
        try:
            async with self.cores.one() as core:
                await self.in_thread(lambda: boxes.append((start or self.launcher.start)(job, core)))
            hand_to_loop(boxes[0].process)
            process = HostedProcess(boxes[0], log)
            await _to_the_end(asyncio.create_task(process.open()))
            self._watchdog.watch(process.box, process.caught)
            yield process
        finally:
            if boxes:
                await _to_the_end(asyncio.create_task(self._clear_away(boxes[0], process)))

    async def finish(self, process: HostedProcess, seconds: float) -> str:
        """Runs it to its end, in slices. Returns what went wrong, as in "The build ...", if anything."""
        await self.run_until(process, process.ended, seconds)
        if not process.ended.done():
            return f"took more than {seconds:g} s"
        return process.broken_limit or (describe_exit(process.status) if process.status else "")

    async def run_until(self, process: HostedProcess, done: asyncio.Future[Any], seconds: float) -> float:
        """Runs it in slices, for at most this long on a core. Returns how long it ran."""
        box, spent = process.box, 0.0
        while spent < seconds and not done.done():
            async with self.cores.one(box.core) as core:
                began = time.monotonic()
                box.resume(core)
                try:
                    await asyncio.wait([done], timeout=_SLICE_SECONDS)
                finally:
                    box.suspend()
                # Any time beyond that was a stall of the server.
                spent += min(time.monotonic() - began, 2 * _SLICE_SECONDS)
        return spent

    def stop_watching(self, process: HostedProcess) -> None:
        self._watchdog.forget(process.box)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.in_thread(self._watchdog.close)
        await self.in_thread(self.launcher.close)
        self._threads.shutdown(wait=False)

    async def _clear_away(self, box: Box, process: HostedProcess | None) -> None:
        self._watchdog.forget(box)
        try:
            if process and hasattr(process, "ended"):
                process.stop("It was stopped.")
                await process.close()
        finally:
            await self.in_thread(box.close)


async def _to_the_end(work: asyncio.Future[T]) -> T:
    """Holds a cancellation back until the work is done."""
    cancelled = None
    while not work.done():
        try:
            await asyncio.wait([work])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        work.exception()
        raise cancelled
    return work.result()
