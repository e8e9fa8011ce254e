"""Remembers the answers to forms, so that one that is sent again does nothing and gets the same answer."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")

KEPT_SECONDS = 3600
MAX_KEPT = 2000


@dataclass
class _Sending(Generic[T]):
    began: float = field(default_factory=time.monotonic)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    users: int = 0
    answer: T | None = None


class Repeats(Generic[T]):
    """Used from the event loop only. Answers may hold tokens, so they are never written to the disk."""

    def __init__(self) -> None:
        self._sendings: dict[tuple[str, bytes], _Sending[T]] = {}

    async def answer(self, browser: str, form: bytes, act: Callable[[], Awaitable[T]], done: Callable[[T], bool]) -> T:
        """A repeat waits for the first. Unless that one's answer counts as `done`, the repeat acts in its turn."""
        self._forget_old()
        sending = self._sendings.setdefault((browser, form), _Sending())
        sending.users += 1
        try:
            async with sending.lock:
                if sending.answer is not None:
                    return sending.answer
                if done(answer := await act()):
                    sending.answer = answer
                return answer
        finally:
            sending.users -= 1
            if sending.answer is None and not sending.users:
                self._sendings.pop((browser, form), None)

    def forget(self, browser: str) -> None:
        """The next person at that browser must not get these answers with its Back button."""
        self._sendings = {key: sending for key, sending in self._sendings.items() if key[0] != browser}

    def _forget_old(self) -> None:
        while self._sendings:
            key, oldest = next(iter(self._sendings.items()))
            if len(self._sendings) < MAX_KEPT and time.monotonic() - oldest.began < KEPT_SECONDS:
                break
            del self._sendings[key]
