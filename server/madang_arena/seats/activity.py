"""What a bot's processes are doing, as the system sees it."""

import asyncio
import platform
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias

Activity: TypeAlias = Literal["computing", "reading", "asleep", "idle", "unknown"]
"""`reading` is of standard input. `idle` is either that or asleep, where the system does not tell which."""

# The numbers of Linux's system calls.
_READ = {"x86_64": "0", "aarch64": "63"}
_SLEEP = {"x86_64": ("35", "230"), "aarch64": ("101", "115")}
_MAX_THREADS = 256
_SAMPLE_SECONDS = 0.2


def activity_now(pids: Sequence[int]) -> Activity:
    """What the processes are doing at this moment. Only Linux can tell that without waiting."""
    if sys.platform != "linux":
        return "unknown"
    machine, found = platform.machine(), set[Activity]()
    threads: list[Path] = []
    for pid in pids:
        with suppress(OSError):
            threads += Path(f"/proc/{pid}/task").iterdir()
    for thread in threads[:_MAX_THREADS]:
        with suppress(OSError, IndexError):
            if (thread / "stat").read_bytes().rpartition(b")")[2].split()[0] in (b"R", b"D"):
                return "computing"
            found.add("idle")
            call, *arguments = (thread / "syscall").read_text().split()
            if call == "running":
                return "computing"
            if call == _READ.get(machine) and int(arguments[0], 16) == 0:
                found.add("reading")
            # Runtimes have background threads that sleep.
            elif call in _SLEEP.get(machine, ()) and int(thread.name) in pids:
                found.add("asleep")
    order: tuple[Activity, ...] = ("reading", "asleep", "idle")
    return next((activity for activity in order if activity in found), "unknown")


async def activity_soon(pids: Callable[[], Sequence[int]]) -> Activity:
    """What the processes are doing, on any system. It waits briefly, to see whether they use processor time."""
    if (activity := activity_now(pids())) != "unknown":
        return activity
    before = _processor_seconds(pids())
    await asyncio.sleep(_SAMPLE_SECONDS)
    return "computing" if _processor_seconds(pids()) - before > _SAMPLE_SECONDS / 10 else "idle"


def _processor_seconds(pids: Sequence[int]) -> float:
    import psutil

    total = 0.0
    for pid in pids:
        with suppress(psutil.Error):
            total += sum(psutil.Process(pid).cpu_times()[:2])
    return total
