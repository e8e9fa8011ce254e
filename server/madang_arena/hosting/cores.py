"""Lends the cores, each to one bot or build at a time, in the order of asking."""

import asyncio
import os
import sys
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import islice
from pathlib import Path

from filelock import BaseFileLock, FileLock

_reserved: dict[Path, BaseFileLock] = {}


def choose_cores(wanted: int, shared: Path) -> list[int]:
    """That many cores, at most all there are; see `HostingSettings.cores` for 0.

    Processes that share a folder prefer cores that none of the others has, and keep theirs until they end.
    """
    every = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else list(range(os.cpu_count() or 1))
    count = min(wanted, len(every)) or len(every) - (len(every) > 2)
    free = list(islice((core for core in reversed(every) if _reserve(shared / str(core))), count))
    return sorted([*free, *(core for core in reversed(every) if core not in free)][:count])


def _reserve(path: Path) -> bool:
    with suppress(OSError):  # Which `filelock.Timeout` is.
        _reserved.setdefault(path, FileLock(path, blocking=False, thread_local=False)).acquire()
        return True
    return False


class Claim:
    """A place in the queue for a core, and then the core."""

    def __init__(self, granted: Callable[[int], None]) -> None:
        self.granted = granted
        self.core: int | None = None


class Cores:
    def __init__(self, numbers: Sequence[int]) -> None:
        self._free = list(numbers)
        self._waiting: deque[Claim] = deque()

    def claim(self, granted: Callable[[int], None], prefer: int | None = None) -> Claim:
        """Calls `granted` with a core, at once if one is free. Every claim must be released."""
        claim = Claim(granted)
        if self._free:
            claim.core = prefer if prefer in self._free else self._free[0]
            self._free.remove(claim.core)
            granted(claim.core)
        else:
            self._waiting.append(claim)
        return claim

    def release(self, claim: Claim) -> None:
        core, claim.core = claim.core, None
        if core is None:
            self._waiting.remove(claim)
        elif self._waiting:
            heir = self._waiting.popleft()
            heir.core = core
            asyncio.get_running_loop().call_soon(_grant, heir)  # Not from within another match's referee.
        else:
            self._free.append(core)

    @asynccontextmanager
    async def one(self, prefer: int | None = None) -> AsyncIterator[int]:
        granted: asyncio.Queue[int] = asyncio.Queue()
        claim = self.claim(granted.put_nowait, prefer)
        try:
            yield await granted.get()
        finally:
            self.release(claim)


def _grant(claim: Claim) -> None:
    if claim.core is not None:
        claim.granted(claim.core)
