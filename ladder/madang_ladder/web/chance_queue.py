"""Queues the matches whose winning chances pages ask for, and remembers the latest charts.

One match is worked on at a time, in a process of its own.
"""

import logging
import os
import subprocess
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple

import orjson

from madang_games import View
from madang_ladder.web import chance_chart

log = logging.getLogger(__name__)

MAX_WAITING = 8
MAX_KEPT = 1000
GONE_SECONDS = 15
"""A page asks every second or two. A match that nobody has asked for in this long leaves the queue."""
RETRY_SECONDS = 600

_MAX_LOGGED_BYTES = 2000
_FAILED = {"why_not": "The chances could not be worked out. The server's log tells the organiser why."}


class _Waiting(NamedTuple):
    stored: bytes
    asked_at: float


class _Kept(NamedTuple):
    chart: bytes
    until: float


def in_a_process(stored: bytes) -> bytes:
    """A record's chart, both as JSON. Raises `subprocess.SubprocessError` or `OSError`."""
    command = [sys.executable, "-P", "-m", chance_chart.__name__, str(os.getpid())]
    done = subprocess.run(command, input=stored, capture_output=True, check=True, timeout=chance_chart.MAX_WAIT_SECONDS)
    return done.stdout.rpartition(b"\n")[2]


class ChanceQueue:
    """For any thread. The caller checks who may see the match."""

    def __init__(
        self, work: Callable[[bytes], bytes] = in_a_process, now: Callable[[], float] = time.monotonic
    ) -> None:
        self._work, self._now = work, now
        self._lock = threading.Lock()
        self._kept: OrderedDict[str, _Kept] = OrderedDict()
        self._waiting: dict[str, _Waiting] = {}
        self._in_work: str | None = None

    def ready(self, match_id: str) -> View | None:
        """The chart, if it has been worked out."""
        with self._lock:
            kept = self._kept.get(match_id)
            if not kept or kept.until < self._now():
                return None
            self._kept.move_to_end(match_id)
        chart: View = orjson.loads(kept.chart)
        return chart

    def ask(self, match_id: str, stored: bytes) -> View:
        """The chart, or else `wait` with words for the visitor, who should ask again. It never blocks."""
        if chart := self.ready(match_id):
            return chart
        with self._lock:
            self._drop_abandoned()
            if self._in_work is None:
                self._in_work = match_id
                threading.Thread(target=self._run, args=(match_id, stored), name="chances", daemon=True).start()
            if self._in_work == match_id:
                return {"wait": "Working out the chances…"}
            if match_id in self._waiting or len(self._waiting) < MAX_WAITING:
                self._waiting[match_id] = _Waiting(stored, self._now())
            return {"wait": "The chances will be worked out after those of other matches…"}

    def _drop_abandoned(self) -> None:
        since = self._now() - GONE_SECONDS
        self._waiting = {match_id: one for match_id, one in self._waiting.items() if one.asked_at >= since}

    def _run(self, match_id: str, stored: bytes) -> None:
        while True:
            kept = self._work_out(match_id, stored)
            with self._lock:
                self._kept[match_id] = kept
                if len(self._kept) > MAX_KEPT:
                    self._kept.popitem(last=False)
                self._drop_abandoned()
                if not self._waiting:
                    self._in_work = None
                    return
                self._in_work = match_id = next(iter(self._waiting))
                stored = self._waiting.pop(match_id).stored

    def _work_out(self, match_id: str, stored: bytes) -> _Kept:
        try:
            return _Kept(self._work(stored), float("inf"))
        except (subprocess.SubprocessError, OSError) as error:
            said = (getattr(error, "stderr", None) or b"")[-_MAX_LOGGED_BYTES:].decode(errors="replace")
            log.warning("The chances of match %s failed. %s %s", match_id, error, said)
            return _Kept(orjson.dumps(_FAILED), self._now() + RETRY_SECONDS)
