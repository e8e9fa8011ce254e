"""Takes a snapshot of a Python bot that has run its first imports and has seen no match. Its matches start from it."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

from madang.errors import MadangError
from madang_arena.hosting.cache import DRAFT
from madang_arena.hosting.runner import Runner, Start
from madang_arena.log import Log
from madang_arena.sandbox import Box, Job
from madang_arena.sandbox.fork_server import ForkServer
from madang_arena.sandbox.limits import MB

if TYPE_CHECKING:
    from madang_arena.sandbox.madang_forkserver.seat import Task


class NoSnapshotError(MadangError):
    """The bot must load its own modules in each match."""


@dataclass(frozen=True)
class Snapshot:
    server: ForkServer
    """No other fork server has its memory at the same addresses."""
    handle: int
    size: int
    load_ms: float
    log: str
    """What the imports printed."""

    def start(self, job: Job, core: int, task: "Task" = "restore") -> Box:
        handle = os.open(f"/proc/self/fd/{self.handle}", os.O_RDONLY)  # Seats share no position in the file.
        try:
            return self.server.start(job, core, task, handle)
        finally:
            os.close(handle)


async def take(runner: Runner, server: ForkServer, job: Job, seconds: float, cleanup: ExitStack) -> Snapshot:
    """The bot runs in a seat's sandbox, for at most this long. The snapshot lasts until `cleanup` is closed."""
    log = Log()
    with _unnamed_file(server, cleanup) as (file, handle):
        near, far = os.pipe()
        copying = asyncio.create_task(asyncio.to_thread(_copy, near, file, job.limits.memory_mb * MB))
        try:
            load_ms = await _run(runner, partial(server.start, task="save", snapshot=far), job, log, seconds)
        finally:
            os.close(far)
            size = await copying
    snapshot = Snapshot(server, handle, size, load_ms, log.text())
    await _run(runner, partial(snapshot.start, task="try"), job, Log(), seconds)
    return snapshot


@contextmanager
def _unnamed_file(server: ForkServer, cleanup: ExitStack) -> Iterator[tuple[IO[bytes], int]]:
    """The file to write, and a handle that stays to read it. With no name, it cannot outlast the server."""
    folder = Path(tempfile.mkdtemp(prefix=DRAFT, dir=server.builds))
    with ExitStack() as files:
        try:
            file = files.enter_context((folder / "snapshot").open("wb"))
            handle = server.open_read_only(folder / "snapshot")
            cleanup.callback(os.close, handle)
        finally:
            shutil.rmtree(folder)
        yield file, handle


def _copy(pipe: int, file: IO[bytes], max_bytes: int) -> int:
    """Closes the pipe, which fails a bot that has more to write."""
    with os.fdopen(pipe, "rb") as source:
        while (chunk := source.read(MB)) and file.tell() + len(chunk) <= max_bytes:
            file.write(chunk)
    return file.tell()


async def _run(runner: Runner, start: Start, job: Job, log: Log, seconds: float) -> float:
    """Returns its milliseconds on a core."""
    async with runner.started(job, log, start) as process:
        spent = await runner.run_until(process, process.ended, seconds)
        if not process.ended.done():
            raise NoSnapshotError("It took too long.")
        if process.broken_limit or process.status:
            raise NoSnapshotError(f"{process.exit_reason} {log.last_line()[:200]!r}")
    return 1000 * spent
