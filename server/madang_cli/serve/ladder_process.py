"""Starts the ladder's process, and starts it again if it dies."""

import asyncio
import json
import logging
import os
import pickle
import shutil
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from madang.errors import MadangError, UsageError
from madang_arena import system
from madang_cli.serve.logs import LogSettings

_SECONDS_TO_STOP = 10
_LOOK_SECONDS = 0.5
_TUNING = {
    "OPENBLAS_NUM_THREADS": "1",  # Otherwise a big refit would take the arena's core too.
    "MALLOC_MMAP_THRESHOLD_": str(4 << 20),  # Otherwise glibc keeps the memory of a refit's matrices, for each thread.
    "MALLOC_TRIM_THRESHOLD_": str(8 << 20),
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LadderInfo:
    address: str
    web: str = ""
    web_port: int = 0
    admin_token: str = ""


class _Child:
    def __init__(self, settings: dict[str, Any], logs: LogSettings) -> None:
        self.popen = system.start_apart(
            [sys.executable, "-P", "-m", "madang_cli.serve.ladder_child"], _TUNING | os.environ
        )
        self._send(pickle.dumps((settings, logs)))

    async def ready(self) -> LadderInfo:
        assert self.popen.stdout
        answer = json.loads(await asyncio.to_thread(self.popen.stdout.readline) or b"{}")
        if "address" not in answer:
            raise (UsageError if answer.get("wrong_call") else MadangError)(answer.get("error", "The ladder died."))
        return LadderInfo(**answer)

    async def stop(self) -> None:
        self._send(b"\n")
        try:
            with suppress(subprocess.TimeoutExpired):
                await asyncio.to_thread(self.popen.wait, _SECONDS_TO_STOP)
        finally:
            self.popen.kill()

    def _send(self, data: bytes) -> None:
        assert self.popen.stdin
        with suppress(OSError):  # It has died, which `ready` reports.
            os.write(self.popen.stdin.fileno(), data)


def notes_folder(settings: dict[str, Any]) -> Path:
    """Where the ladder notes the replays in work. What a crash leaves there counts until the server is started anew."""
    return Path(settings["data"], "replays-in-work")


@asynccontextmanager
async def ladder_process(settings: dict[str, Any], logs: LogSettings) -> AsyncIterator[LadderInfo]:
    """`settings` are the fields of the ladder's `Settings`, which this process need not import."""
    shutil.rmtree(notes_folder(settings), ignore_errors=True)
    child = _Child(settings, logs)

    async def keep_alive(again: dict[str, Any]) -> None:
        nonlocal child
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            if (status := child.popen.poll()) is not None:
                log.error("The ladder %s. Starting it again.", system.describe_exit(status))
                child = _Child(again, logs)
                try:
                    await child.ready()
                except MadangError as error:
                    log.error("%s", error)

    keeper = None
    try:
        info = await child.ready()
        same_places = {"port": urlsplit(f"//{info.address}").port, "admin_token": info.admin_token}
        if settings.get("web_port") == 0:
            same_places["web_port"] = info.web_port
        keeper = asyncio.create_task(keep_alive(settings | same_places))
        yield info
    finally:
        if keeper:
            keeper.cancel()
        await child.stop()
