"""Keeps what is loaded ahead of matches, within a budget and for as long as it is in use.

There is a fork server for each list of the operator's libraries that bots import, and one with none for all other bots.
A version whose own modules are slow to import also gets a snapshot.
"""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

from madang_arena.hosting import snapshots
from madang_arena.hosting.cache import Build
from madang_arena.hosting.machine import Machine
from madang_arena.hosting.runner import HostedProcess, Runner, Start
from madang_arena.hosting.settings import HostingSettings
from madang_arena.languages.recipe import COMMON_ENV, is_python
from madang_arena.log import Log
from madang_arena.sandbox import Box, Bubblewrap, Job, ResourceLimits, SandboxError
from madang_arena.sandbox.fork_server import ForkServer
from madang_arena.sandbox.launcher import SECONDS_TO_START
from madang_arena.sandbox.limits import MB

_log = logging.getLogger(__name__)

MAX_KEPT = 128
"""Fork servers with libraries, and snapshots."""
IDLE_SECONDS = 300.0
_ENV = {"PYTHONDONTWRITEBYTECODE": "1"}
"""Bytecode would count against the bot's disk limit, only to be thrown away."""
_USUAL_MODULES = ("json", "random")


def bot_job(build: Build, limits: ResourceLimits) -> Job:
    return Job(build.recipe.run, build.folder, limits, {**_ENV, **build.recipe.env})


@dataclass(frozen=True)
class HeadStart:
    """What starts a bot, and what that has done for it already."""

    start: Start
    load_ms: float = 0
    log: str = ""


@dataclass(eq=False)
class _Entry:
    """A fork server or a snapshot."""

    loaded: asyncio.Event = field(default_factory=asyncio.Event)
    head_start: HeadStart | None = None
    """None if loading failed. The entry then stays, so that not every match tries again."""
    server: ForkServer | None = None
    ended: asyncio.Future[None] = field(default_factory=asyncio.Future)
    """Done when its fork server has ended."""
    problem: str = "The server is stopping."
    size: int = 0
    """In bytes."""
    seats: int = 0
    last_used: float = 0


_Load: TypeAlias = Callable[[_Entry, AsyncExitStack], Awaitable[None]]
"""Fills in an entry, and puts on the stack what must be closed with it."""
_BARE: tuple[str, ...] = ()
"""The key of the fork server that has no library loaded."""


class ForkServers:
    def __init__(self, settings: HostingSettings, machine: Machine, runner: Runner) -> None:
        self._settings, self._packages, self._runner = settings, machine.packages, runner
        self._entries: dict[Hashable, _Entry] = {}

    @asynccontextmanager
    async def lend(self, build: Build, allowed_ms: float) -> AsyncIterator[HeadStart]:
        """The best head start that there is for this bot, whose first turn has `allowed_ms`."""
        launcher = self._runner.launcher
        if not (isinstance(launcher, Bubblewrap) and launcher.can_fork):
            yield HeadStart(launcher.start)
            return
        # One slow load, as on a busy machine, must not cost a bot every match. Near its limit it loads by itself.
        max_ms = min(allowed_ms / 2, 1000 * SECONDS_TO_START)
        with ExitStack() as held:

            async def use(key: Hashable, load: _Load) -> _Entry | None:
                if key not in self._entries and not self._has_room(1):
                    return None
                entry = await self._use(key, load, held)
                return entry if entry.head_start and entry.head_start.load_ms < max_ms else None

            modules = self._modules(build)
            entry = await use(modules, partial(self._load_server, launcher, modules)) if modules else None
            if entry and not any(word.startswith("-") for word in build.recipe.run[1:2]):
                entry = (
                    await use((entry, build.folder, build.id), partial(self._load_snapshot, entry, build, max_ms))
                    or entry
                )
            entry = entry or await self._use(_BARE, partial(self._load_server, launcher, _BARE), held)
            if not entry.head_start:
                raise SandboxError(entry.problem)
            yield entry.head_start

    def _modules(self, build: Build) -> tuple[str, ...]:
        """Those of the bot's imports that the operator has installed. A private module may be a program."""
        if not is_python(build.recipe.run[0]):
            return ()
        public = (name for name in build.recipe.imports if "._" not in name)
        return (*_USUAL_MODULES, *sorted(name for name in public if name.partition(".")[0] in self._packages))

    def _has_room(self, size: int) -> bool:
        """Nothing is evicted to make room: with more bots than fit, each would go just before its next match."""
        sizes = [entry.size for entry in self._entries.values() if entry.size]
        return len(sizes) < MAX_KEPT and sum(sizes) + size <= self._settings.preload_mb * MB

    def _make_room(self, entry: _Entry, size: int) -> None:
        if not self._has_room(size):
            raise SandboxError("There is no room in --preload-mb.")
        entry.size = size

    async def _use(self, key: Hashable, load: _Load, held: ExitStack) -> _Entry:
        if key not in self._entries:
            self._entries[key] = _Entry()
            self._runner.spawn(self._keep(key, load))
        entry = self._entries[key]

        def give_back() -> None:
            entry.seats -= 1
            entry.last_used = asyncio.get_running_loop().time()

        entry.seats += 1
        held.callback(give_back)
        await entry.loaded.wait()
        return entry

    async def _keep(self, key: Hashable, load: _Load) -> None:
        entry = self._entries[key]
        async with AsyncExitStack() as kept:
            try:
                try:
                    await load(entry, kept)
                except (SandboxError, snapshots.NoSnapshotError, OSError) as error:
                    entry.problem = str(error)
                    if key == _BARE:  # There is nothing to fall back on, so the next match tries again.
                        return
                    await kept.aclose()
                entry.loaded.set()
                await _until_idle(entry)
            finally:
                entry.loaded.set()
                del self._entries[key]  # First, as closing takes a moment.

    async def _load_server(
        self, launcher: Bubblewrap, modules: tuple[str, ...], entry: _Entry, kept: AsyncExitStack
    ) -> None:
        servers: list[ForkServer] = []

        def start(job: Job, core: int) -> Box:
            servers.append(launcher.start_fork_server(job, core))
            return servers[0].box

        job = Job(modules, self._settings.cache, self._settings.play_limits, _ENV | COMMON_ENV)
        process = await kept.enter_async_context(self._runner.started(job, Log(), start))
        (server,) = servers
        try:
            seconds = await self._until_loaded(process, server)
            if modules:
                self._make_room(entry, server.box.usage().memory)
        except SandboxError as error:
            if modules:
                _log.info("Each match will load %s by itself. %s", ", ".join(modules), error)
            raise
        self._runner.stop_watching(process)
        server.box.resume(server.box.core or min(os.sched_getaffinity(0)))  # It sleeps until it is asked for a seat.
        entry.server, entry.ended = server, process.ended
        entry.head_start = HeadStart(server.start, 1000 * seconds if modules else 0)

    async def _until_loaded(self, process: HostedProcess, server: ForkServer) -> float:
        """Runs the fork server as a build is run: on a core of its own, and within a bot's limits."""
        loop, answered = asyncio.get_running_loop(), asyncio.Event()
        answer = asyncio.create_task(answered.wait())
        loop.add_reader(server.control.fileno(), answered.set)
        try:
            await self._runner.run_until(process, answer, SECONDS_TO_START)
        finally:
            loop.remove_reader(server.control.fileno())
            answer.cancel()
        if answered.is_set() and (seconds := server.seconds_to_load()):
            return seconds
        await asyncio.wait([process.ended], timeout=1)
        why = process.broken_limit or process.log.last_line() or "it took too long"
        raise SandboxError(f"The fork server did not start: {why}")

    async def _load_snapshot(
        self, parent: _Entry, build: Build, max_ms: float, entry: _Entry, kept: AsyncExitStack
    ) -> None:
        assert parent.server and parent.head_start
        entry.ended = parent.ended
        job, files = bot_job(build, self._settings.play_limits), kept.enter_context(ExitStack())
        snapshot = await snapshots.take(self._runner, parent.server, job, max_ms / 1000, files)
        self._make_room(entry, snapshot.size)
        entry.head_start = HeadStart(snapshot.start, parent.head_start.load_ms + snapshot.load_ms, snapshot.log)


async def _until_idle(entry: _Entry) -> None:
    loop = asyncio.get_running_loop()
    while not entry.ended.done():
        left = IDLE_SECONDS if entry.seats else entry.last_used + IDLE_SECONDS - loop.time()
        if left <= 0:
            return
        await asyncio.wait([entry.ended], timeout=left)
