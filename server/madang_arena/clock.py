"""Time, in milliseconds: the arena's own, and each seat's allowance."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from madang_games.record import ClockRules

_BEAT_MS = 10
_LATE_BEAT_MS = 25
"""Above the 16 ms steps of Windows's timers."""
_LONG_STALL_MS, _CATCH_UP_MS = 200, 100
"""After a long stall the clock rests a little more, while the moves that piled up are read."""


class ArenaTime:
    """A clock that stands still while the arena itself is stalled, so that no bot pays for that time.

    It goes by a heartbeat on the event loop. When a beat is late, nothing since the last reading counts.
    """

    def __init__(self, seconds: Callable[[], float] = time.perf_counter) -> None:
        self._seconds = seconds
        self._users = 0
        self._timer: asyncio.TimerHandle | None = None
        self._beat_at = self._rest_until = 0.0
        self._at_beat = self._reading = 0.0

    def now(self) -> float:
        real = self._seconds() * 1000
        if real - self._beat_at <= _LATE_BEAT_MS and self._beat_at >= self._rest_until:
            self._reading = self._at_beat + real - self._beat_at
        return self._reading

    def beat(self) -> float:
        """Returns how late the beat was."""
        self._at_beat = self.now()
        real = self._seconds() * 1000
        gap, self._beat_at = real - self._beat_at, real
        if gap > _LONG_STALL_MS:
            self._rest_until = real + _CATCH_UP_MS
        return max(0.0, gap - _BEAT_MS)

    @contextmanager
    def running(self) -> Iterator[None]:
        """The heart beats only while someone is within."""
        self._users += 1
        if self._timer is None:
            self._at_beat, self._beat_at = self._reading, self._seconds() * 1000
            self._tick()
        try:
            yield
        finally:
            self._users -= 1
            if not self._users and self._timer:
                self._timer.cancel()
                self._timer = None

    def _tick(self) -> None:
        self.beat()
        self._timer = asyncio.get_running_loop().call_later(_BEAT_MS / 1000, self._tick)


class SeatClock:
    """What one seat may spend. It is told the time, and never reads it."""

    __slots__ = ("_bank_ms", "_free_ms", "_move_ms")

    def __init__(self, rules: ClockRules) -> None:
        self._move_ms = rules.move_ms
        self._free_ms = rules.move_ms + rules.startup_ms
        self._bank_ms: float = rules.bank_ms

    @property
    def allowed_ms(self) -> int:
        """For the coming turn."""
        return self._free_ms + int(self._bank_ms)

    def spend(self, ms: float) -> None:
        if ms > self._free_ms:
            self._bank_ms = max(0, self._bank_ms - (ms - self._free_ms))
        self._free_ms = self._move_ms

    def time_out(self) -> None:
        self._bank_ms, self._free_ms = 0, self._move_ms
