"""Allowances that refill with time."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable

_MAX_KEYS = 50_000


class Throttle:
    """Each key may spend a minute's allowance at once, and regains it evenly. Any thread may use it."""

    def __init__(self, a_minute: int, now: Callable[[], float] = time.monotonic) -> None:
        """An allowance of 0 is no limit."""
        self.a_minute, self._now = a_minute, now
        self._lock = threading.Lock()
        self._spent: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def is_spent(self, key: str) -> bool:
        with self._lock:
            return bool(self.a_minute) and self._used(key) + 1 > self.a_minute

    def spend(self, key: str) -> bool:
        """Spends from the key's allowance. If nothing is left, it spends nothing and returns False."""
        if not self.a_minute:
            return True
        with self._lock:
            if (used := self._used(key) + 1) > self.a_minute:
                return False
            self._spent[key] = used, self._now()
            self._spent.move_to_end(key)
            if len(self._spent) > _MAX_KEYS:
                self._spent.popitem(last=False)
            return True

    def _used(self, key: str) -> float:
        used, at = self._spent.get(key, (0, 0))
        return max(0, used - (self._now() - at) * self.a_minute / 60) if used else 0
