"""Lends the cores, each to one bot or build at a time, in the order of asking."""

import asyncio
import os
import sys
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock


def choose_cores(wanted: int) -> list[int]:
    """The numbers of that many cores, at most all there are. See `HostingSettings.cores` for 0."""
    every = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else list(range(os.cpu_count() or 1))
    return every[-wanted:] if wanted else every[len(every) > 2 :]


@contextmanager
def reserved_cores(count: int, shared: Path) -> Iterator[list[int]]:
    """As far as there are enough, cores that no other process with that folder has."""
    every, free = choose_cores(sys.maxsize)[::-1], list[int]()
    with ExitStack() as locks:
        for core in every:
            if len(free) < count:
                with suppress(OSError):  # Which `filelock.Timeout` is.
                    locks.enter_context(FileLock(shared / str(core), blocking=False))
                    free.append(core)
        yield sorted([*free, *(core for core in every if core not in free)][:count])


class CoreClaim:
    """A place in the queue for a core, and then the core."""

    def __init__(self, granted: Callable[[int], None]) -> None:
        self.granted = granted
        self.core: int | None = None


class Cores:
    def __init__(self, numbers: Sequence[int]) -> None:
        self._free = list(numbers)
        self._waiting: deque[CoreClaim] = deque()

    def claim(self, granted: Callable[[int], None], prefer: int | None = None) -> CoreClaim:
        """Calls `granted` with a core, at once if one is free. Every claim must be released."""
        claim = CoreClaim(granted)
        if self._free:
            claim.core = prefer if prefer in self._free else self._free[0]
            self._free.remove(claim.core)
            granted(claim.core)
        else:
            self._waiting.append(claim)
        return claim

    def release(self, claim: CoreClaim) -> None:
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


def _grant(claim: CoreClaim) -> None:
    if claim.core is not None:
        claim.granted(claim.core)
