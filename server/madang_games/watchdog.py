"""Stops a step of a game that takes too long, in whichever thread it runs.

A thread looks at every stack a few times a second, so a step pays nothing for being watched. A step is one call of
a game's code by Madang, or of a function marked with `one_step`. The same frame at every look is the same step.
"""

import ctypes
import gc
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import TypeVar

from madang_games.faults import SlowStepError, calls_games, is_foreign, place_in_game, places

F = TypeVar("F", bound=Callable[..., object])

MAX_STEP_SECONDS = 5.0

on_slow_step: dict[int, Callable[[SlowStepError], None]] = {}
"""By thread id: what to call, in the watchdog's thread, when a step of that thread takes too long."""

_LOOK_SECONDS = 0.25
_DEBUGGERS = ("bdb", "pydevd")
_steps: set[CodeType] = set()
_started = threading.Lock()


@dataclass
class _Step:
    frame: FrameType
    seconds: float


def one_step(function: F) -> F:
    """A call of this function counts as one step, with all the game's code that it runs. It is not wrapped."""
    _steps.add(function.__code__)
    return function


def start() -> None:
    """From now on, a step that takes over `MAX_STEP_SECONDS` gets a `SlowStepError` raised inside it."""
    if not _started.acquire(blocking=False):
        return
    wake = sys.platform != "win32" and threading.current_thread() is threading.main_thread()
    if sys.platform != "win32" and wake:
        signal.signal(signal.SIGURG, lambda *_: None)
    threading.Thread(target=_watch, args=(wake,), name="game watchdog", daemon=True).start()


def _watch(wake: bool) -> None:
    steps: dict[int, _Step] = {}
    while True:
        began, cpu_began = time.monotonic(), time.process_time()
        time.sleep(_LOOK_SECONDS)
        # Native code can keep this thread waiting. So can a suspended process, but that uses no CPU and must not count.
        seconds = max(_LOOK_SECONDS, min(time.monotonic() - began, time.process_time() - cpu_began))
        steps = _look(steps, seconds, wake)


def _look(before: dict[int, _Step], seconds: float, wake: bool) -> dict[int, _Step]:
    steps = {}
    for thread, stack in _stacks().items():
        if not (frame := _step_in(stack)):
            continue
        if (step := before.get(thread)) and step.frame is frame:
            step.seconds += seconds
        else:
            step = _Step(frame, seconds if seconds > MAX_STEP_SECONDS else 0)
        steps[thread] = step
        if step.seconds >= MAX_STEP_SECONDS:  # Again at every look, as the game may catch the error and go on.
            _interrupt(thread, stack, wake)
    return steps


def _stacks() -> dict[int, list[FrameType]]:
    """Each thread's frames, the outermost first."""
    # Python 3.11 may collect garbage while it fetches a frame. A finalizer then lets the frame's own thread run on and
    # free it, and the process crashes or hangs.
    collects = gc.isenabled()
    gc.disable()
    try:
        return {
            thread: [frame for frame, _ in traceback.walk_stack(innermost)][::-1]
            for thread, innermost in sys._current_frames().items()
        }
    finally:
        if collects:
            gc.enable()


def _step_in(stack: list[FrameType]) -> FrameType | None:
    if any(map(_is_imported, stack)):
        return None
    if any(frame.f_globals.get("__name__") in _DEBUGGERS for frame in stack):
        return None
    within_madang = False
    for frame in stack:
        file = frame.f_code.co_filename
        if frame.f_code in _steps or (within_madang and is_foreign(file)):
            return frame
        within_madang |= calls_games(file)
    return None


def _is_imported(frame: FrameType) -> bool:
    """An import may take long, and one that is cut short leaves its module broken."""
    return frame.f_code.co_filename == "<frozen importlib._bootstrap>"


def _interrupt(thread: int, stack: list[FrameType], wake: bool) -> None:
    lines = places((frame, frame.f_lineno) for frame in stack)
    text = f"The game took over {MAX_STEP_SECONDS:g} seconds for one step, in {place_in_game(lines) or lines[-1]}."

    class Error(SlowStepError):  # Python can raise only a class in another thread.
        def __init__(self, *_: object) -> None:
            super().__init__(text)

    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Error))
    if sys.platform != "win32" and wake and thread == threading.main_thread().ident:
        signal.pthread_kill(thread, signal.SIGURG)  # It ends a sleep or a wait, which the error alone does not.
    if tell := on_slow_step.get(thread):
        tell(SlowStepError(text))
