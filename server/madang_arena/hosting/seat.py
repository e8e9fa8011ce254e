"""A seat for an uploaded bot: a fresh sandbox, which runs only while its clock does."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial

from madang.params import Params
from madang_arena.hosting.cache import Build
from madang_arena.hosting.cores import CoreClaim
from madang_arena.hosting.fork_servers import ForkServers, bot_job
from madang_arena.hosting.runner import HostedProcess, Runner
from madang_arena.sandbox import ResourceLimits
from madang_arena.seats.base import LiveSeatState, Turn
from madang_arena.seats.diagnosis import Diagnosis, why_exited
from madang_arena.seats.process import ProcessSeat, ProgramSeat
from madang_games.turns import Message


class HostedSeat(ProgramSeat):
    """The sandbox is made by `start`, so a seat whose match never begins needs no cleaning up.

    The bot's program begins with its first turn: starting up costs its own time, and nobody else's. What was
    loaded ahead is charged to that turn too, so the clock does not depend on whether the server had it loaded.
    """

    def __init__(self, runner: Runner, fork_servers: ForkServers, build: Build, limits: ResourceLimits) -> None:
        super().__init__()
        self._runner, self._fork_servers, self._build = runner, fork_servers, build
        self.params: Params = build.recipe.params
        self._job = bot_job(build, limits)
        self._preload_ms = 0.0
        self._process: HostedProcess | None = None
        self._process_seat: ProcessSeat | None = None
        self._claim: CoreClaim | None = None
        self._task: asyncio.Task[None] | None = None

    def start(self, state: LiveSeatState) -> None:
        super().start(state)
        self._task = self._runner.spawn(self._keep_sandbox())

    def ask(self, turn: Turn) -> None:
        if self._process:
            self._claim = self._runner.cores.claim(partial(self._resume_and_ask, turn), prefer=self._process.box.core)

    def turn_over(self, turn: Turn) -> None:
        if self._process_seat:
            self._process_seat.turn_over(turn)
        self._suspend()

    def why_late(self) -> str:
        return self._process_seat.why_late() if self._process_seat else super().why_late()

    def has_answered(self, turn: Turn) -> bool:
        return bool(self._process_seat and self._process_seat.has_answered(turn))

    async def investigate(self) -> Diagnosis | None:
        if not (self._process and self._process_seat):
            return None
        box = self._process.box
        async with self._runner.cores.one(box.core) as core:
            box.resume(core)
            try:
                return await self._process_seat.investigate()
            finally:
                box.suspend()

    def notify(self, notice: Message) -> None:
        if self._process_seat:
            self._process_seat.notify(notice)

    def end(self, match_end: Message) -> None:
        # The bot is not woken to read this: it can keep nothing for another match, and its log is complete.
        if self._task:
            self._task.cancel()

    def discard(self) -> None:
        self._build.release()

    async def _keep_sandbox(self) -> None:
        why = "The server is stopping."
        try:
            async with AsyncExitStack() as held:
                ahead = await held.enter_async_context(
                    self._fork_servers.lend(self._build, self.state.clock.allowed_ms)
                )
                self._preload_ms = ahead.load_ms
                self.log.write(ahead.log.encode())
                process = await held.enter_async_context(self._runner.started(self._job, self.log, ahead.start))
                self._process, self._process_seat = process, ProcessSeat(process, self.params)
                self._process_seat.start(self.state)
                process.on_exit = self._exited
                try:
                    if self.state.turn:
                        self.ask(self.state.turn)
                    await asyncio.Future()
                finally:
                    process.on_exit = lambda why: None  # The server ends it now, which is no forfeit.
                    self._suspend()
                    self._process = None
        except Exception as error:
            why = f"A hosted bot could not be run: {error}"
        finally:
            self._build.release()
            self.state.referee.void(why)

    def _resume_and_ask(self, turn: Turn, core: int) -> None:
        assert self._process and self._process_seat
        try:
            self._process.box.move_to(core)
            if self._preload_ms:
                turn.begin()
                assert turn.began is not None
                turn.began -= self._preload_ms
                self._preload_ms = 0
            self._process_seat.ask(turn)  # First, so that the bot wakes only once, with its turn there to read.
            self._process.box.resume(core)
        except Exception as error:
            self.state.referee.void(f"A hosted bot could not be asked: {error!r}")

    def _suspend(self) -> None:
        if self._process and self._claim:
            self._process.box.suspend()
            self._runner.cores.release(self._claim)
            self._claim = None

    def _exited(self, why: str) -> None:
        assert self._process and self._process_seat
        if self._process.box.is_lost:
            self.state.referee.void("A hosted bot's fork server has ended.")
            return
        self.exit = why_exited(why, self._process_seat.moved, self.log.text())
        if self._process.status and not self._process.broken_limit and self._runner.launcher.confines:
            # A runtime that is refused memory or a thread may die before the watchdog has seen anything.
            self.log.remark(f"Bots here have no network, and {self._job.limits}.")
        self.state.forfeit(str(self.exit))
