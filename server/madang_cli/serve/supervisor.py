"""Runs `serve` or `worker` as a child, and starts it again when a game's native code has crashed or frozen it."""

import logging
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from madang_arena import system
from madang_arena.crash_note import NOTE, CrashNote
from madang_cli.serve.logs import LogSettings, start_logging

_NOTE_VARIABLE = "MADANG_CRASH_NOTE"
_LOOK_SECONDS = 0.25
_FROZEN_LOOKS = 40
"""Twice the limit of a step, so that the child's own watchdog has had its chance."""
_PAUSE_SECONDS = 0.5
_FIRST_WINDOWS_CRASH_STATUS = 0xC0000000
_DUMPED_LINE = re.compile(r'^  File "(.*)", line (\d+) in (\S*)', re.MULTILINE)

log = logging.getLogger(__name__)


def run_supervised(logs: LogSettings) -> None:
    """Returns only in the child, which is this same command started again."""
    if path := os.environ.pop(_NOTE_VARIABLE, None):
        NOTE.take_over(Path(path))
        return
    start_logging(logs, "supervisor")
    status = _Supervisor().run()
    sys.exit(status if status >= 0 else 128 - status)


class _Supervisor:
    def __init__(self) -> None:
        self._note = CrashNote()
        self._child: subprocess.Popen[bytes] | None = None
        self._stopping = False
        for number in system.stop_signals():
            signal.signal(number, self._ask_to_stop)

    def run(self) -> int:
        while not self._stopping:
            descriptor, path = tempfile.mkstemp(prefix="madang-crash-")
            os.close(descriptor)
            try:
                if (status := self._run_once(Path(path))) is not None:
                    return status
            finally:
                self._note.close()
                with suppress(OSError):
                    Path(path).unlink()
            time.sleep(_PAUSE_SECONDS)
        return 0

    def _run_once(self, path: Path) -> int | None:
        """The child's exit status, or None if it is to be started again."""
        note = self._note
        note.create(path)
        argv = [sys.executable, "-P", "-m", "madang_cli", *sys.argv[1:]]
        with system.start_apart(argv, os.environ | {_NOTE_VARIABLE: str(path)}, stdout=None) as self._child:
            if self._stopping:
                self._ask_to_stop()
            frozen = self._wait(self._child)
        status = self._child.returncode
        note.load()
        crashed = note.running() or not 0 <= status < _FIRST_WINDOWS_CRASH_STATUS
        if self._stopping or not (crashed and note.handover.ready):
            return status
        self._report("was stuck in one step" if frozen else system.describe_exit(status))
        return None

    def _ask_to_stop(self, *_: object) -> None:
        """Asks through the pipe, since Windows has no signal that lets a process finish its work."""
        self._stopping = True
        if self._child and self._child.stdin:
            with suppress(OSError, ValueError):
                os.write(self._child.stdin.fileno(), b"\n")

    def _wait(self, child: subprocess.Popen[bytes]) -> bool:
        """Returns whether the child had to be ended, because it stayed in one step of a game."""
        last, looks = list[str](), 0
        while looks < _FROZEN_LOOKS:
            with suppress(subprocess.TimeoutExpired):
                child.wait(_LOOK_SECONDS)
                return False
            running = self._note.running()
            looks = looks + 1 if running and running == last and not system.is_suspended(child) else 0
            last = running
        system.abort(child)
        return True

    def _report(self, what_happened: str) -> None:
        from madang_games.faults import Place, place_in_game

        lines = _DUMPED_LINE.findall(self._note.dump())
        stack = [Place(file, int(line), function) for file, line, function in reversed(lines)]
        place = place_in_game(stack) or next(reversed(stack), None)
        reason = f"The server {what_happened}{f' in {place}' if place else ''}"
        if not self._note.running():
            log.error("%s. Starting it again.", reason)
            return
        _, match_id, game = self._note.running()[:3]
        reason += f", while it ran the game {game}."
        log.error("Match %s is void: %s Starting the server again.", match_id, reason)
        handover = self._note.handover
        handover.crashes.append({"match_id": match_id, "reason": reason, "worker": handover.worker})
        if match_id.startswith("check-"):
            handover.unsafe_games[game] = reason
