"""Keeps the fork servers: one for each list of libraries that bots import, and one with none for all other bots."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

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

MAX_FORK_SERVERS = 128
IDLE_SECONDS = 300.0
_ENV = {"PYTHONDONTWRITEBYTECODE": "1"}
"""Bytecode would count against the bot's disk limit, only to be thrown away."""
_USUAL_MODULES = ("json", "random")


def bot_job(build: Build, limits: ResourceLimits) -> Job:
    return Job(build.recipe.run, build.folder, limits, {**_ENV, **build.recipe.env})


@dataclass
class _Entry:
    loaded: asyncio.Event = field(default_factory=asyncio.Event)
    server: ForkServer | None = None
    """None if loading failed. The entry then stays, so that not every match tries again."""
    problem: str = "The server is stopping."
    load_ms: float = 0
    memory: int = 0
    seats: int = 0
    last_used: float = 0


class ForkServers:
    def __init__(self, settings: HostingSettings, machine: Machine, runner: Runner) -> None:
        self._settings, self._packages, self._runner = settings, machine.packages, runner
        self._entries: dict[tuple[str, ...], _Entry] = {}

    @asynccontextmanager
    async def lend(self, build: Build, allowed_ms: float) -> AsyncIterator[tuple[Start, float]]:
        """What starts this bot, and the milliseconds that it has spent on loading the bot's libraries."""
        launcher = self._runner.launcher
        if not (isinstance(launcher, Bubblewrap) and launcher.can_fork):
            yield launcher.start, 0
            return
        if (modules := self._modules(build)) and (modules in self._entries or self._has_room()):
            async with self._use(launcher, modules) as entry:
                if entry.server and entry.load_ms < allowed_ms:
                    yield entry.server.start, entry.load_ms
                    return
        async with self._use(launcher, ()) as entry:
            if not entry.server:
                raise SandboxError(entry.problem)
            yield entry.server.start, 0

    def _modules(self, build: Build) -> tuple[str, ...]:
        """Those of the bot's imports that the operator has installed. A private module may be a program."""
        if not is_python(build.recipe.run[0]):
            return ()
        public = (name for name in build.recipe.imports if "._" not in name)
        return (*_USUAL_MODULES, *sorted(name for name in public if name.partition(".")[0] in self._packages))

    def _has_room(self, memory: int = 1) -> bool:
        """Nothing is evicted to make room: with more bots than fit, each would go just before its next match."""
        held = sum(entry.memory for entry in self._entries.values())
        return len(self._entries) < MAX_FORK_SERVERS and held + memory <= self._settings.preload_mb * MB

    @asynccontextmanager
    async def _use(self, launcher: Bubblewrap, modules: tuple[str, ...]) -> AsyncIterator[_Entry]:
        if modules not in self._entries:
            self._entries[modules] = _Entry()
            self._runner.spawn(self._keep(launcher, modules, self._entries[modules]))
        entry = self._entries[modules]
        entry.seats += 1
        try:
            await entry.loaded.wait()
            yield entry
        finally:
            entry.seats -= 1
            entry.last_used = asyncio.get_running_loop().time()

    async def _keep(self, launcher: Bubblewrap, modules: tuple[str, ...], entry: _Entry) -> None:
        servers: list[ForkServer] = []

        def start(job: Job, core: int) -> Box:
            servers.append(launcher.start_fork_server(job, core))
            return servers[0].box

        job = Job(modules, self._settings.cache, self._settings.play_limits, _ENV | COMMON_ENV)
        try:
            async with self._runner.started(job, Log(), start) as process:
                if await self._load(process, servers[0], entry, is_optional=bool(modules)):
                    await self._until_idle(entry, process.ended)
                    del self._entries[modules]  # Now, as ending the process takes a moment.
                    return
            if modules:
                _log.info("Each match will load %s by itself. %s", ", ".join(modules), entry.problem)
                entry.loaded.set()
                await self._until_idle(entry, asyncio.Future())
        except (SandboxError, OSError) as error:
            entry.problem = str(error)
        finally:
            entry.loaded.set()
            if self._entries.get(modules) is entry:
                del self._entries[modules]

    async def _load(self, process: HostedProcess, server: ForkServer, entry: _Entry, is_optional: bool) -> bool:
        """Runs the fork server as a build is run: on a core of its own, and within a bot's limits."""
        loop, answered = asyncio.get_running_loop(), asyncio.Event()
        answer = asyncio.create_task(answered.wait())
        loop.add_reader(server.control.fileno(), answered.set)
        try:
            entry.load_ms = 1000 * await self._runner.run_until(process, answer, SECONDS_TO_START)
        finally:
            loop.remove_reader(server.control.fileno())
            answer.cancel()
        if not (answered.is_set() and server.is_ready()):
            await asyncio.wait([process.ended], timeout=1)
            said = process.log.text().strip().rpartition("\n")[2]
            entry.problem = f"The fork server did not start: {process.broken_limit or said or 'it took too long'}"
            return False
        self._runner.stop_watching(process)
        memory = server.box.usage().memory if is_optional else 0
        if is_optional and not self._has_room(memory):
            entry.problem = "They do not fit in --preload-mb."
            return False
        server.box.resume(server.box.core or min(os.sched_getaffinity(0)))
        entry.server, entry.memory = server, memory
        entry.loaded.set()
        return True

    async def _until_idle(self, entry: _Entry, ended: asyncio.Future[None]) -> None:
        loop = asyncio.get_running_loop()
        while not ended.done():
            left = IDLE_SECONDS if entry.seats else entry.last_used + IDLE_SECONDS - loop.time()
            if left <= 0:
                return
            await asyncio.wait([ended], timeout=left)
