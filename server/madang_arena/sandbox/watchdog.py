"""Looks at what running bots use, from a thread of its own, so that a busy event loop gives them no more room."""

import logging
import threading
from collections.abc import Callable

from madang_arena.sandbox.box import Box

SECONDS_BETWEEN_LOOKS = 0.025


class Watchdog:
    def __init__(self) -> None:
        self._watched: dict[Box, Callable[[str], None]] = {}
        self._wanted, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="watchdog", daemon=True)
        self._thread.start()

    def watch(self, box: Box, caught: Callable[[str], None]) -> None:
        """`caught` is called once, in the watchdog's thread, with the broken limit. It must kill the box."""
        self._watched[box] = caught
        self._wanted.set()

    def forget(self, box: Box) -> None:
        self._watched.pop(box, None)

    def close(self) -> None:
        self._closed.set()
        self._wanted.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._closed.wait(SECONDS_BETWEEN_LOOKS):
            self._wanted.clear()
            if not self._watched and not self._closed.is_set():
                self._wanted.wait()
            for box, caught in self._watched.copy().items():
                if box.has_run and (broken := _look(box)):
                    self.forget(box)
                    caught(broken)


def _look(box: Box) -> str:
    try:
        return box.broken_limit()
    except OSError as error:  # Such as too many open files. The kernel's ceilings hold until the next look.
        box.has_run = True
        logging.getLogger(__name__).warning("The watchdog could not look at a bot: %s", error)
        return ""
