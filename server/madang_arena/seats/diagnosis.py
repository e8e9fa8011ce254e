"""Why a bot's move did not come. It says only what was seen of the bot's process."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from madang_arena.seats.activity import Activity, activity_now, activity_soon
from madang_arena.seats.bot_process import BotProcess
from madang_arena.seats.move_line import find_move

_GRACE_SECONDS = 1.5
_ANSWER_SECONDS = 0.7
_POLL_SECONDS = 0.02
_LOG_END = 4000
"""In characters. A runtime's final error message fits in it."""
_OUT_OF_MEMORY = re.compile(
    r"MemoryError|std::bad_alloc|out of memory|Cannot allocate memory|memory allocation of \d+ bytes failed"
)
_PYTHON_MISSES_GUARD = "finished its bootstrapping phase"

_FLUSH = (
    "Flush standard output after each move: print(..., flush=True) in Python, std::endl in C++, fflush(stdout) in C,"
    " flush() on a buffered writer elsewhere."
)
_EACH_LINE = "Answer each turn as soon as its line is read, and not after reading all input."
_IN_TIME = "Answer well before the turn's time_left_ms runs out."


class Diagnosis(NamedTuple):
    code: str
    """As in the findings of `madang check`."""
    what: str
    cure: str

    def __str__(self) -> str:
        return f"{self.what} {self.cure}"


_UNGUARDED = Diagnosis(
    "late",
    "Its multiprocessing workers run the whole bot again: the __main__ guard is missing.",
    'Put the code that starts the bot under: if __name__ == "__main__":',
)


def out_of_memory(log: str) -> Diagnosis | None:
    """A message on memory, if the bot's runtime has said that it ran out."""
    if _OUT_OF_MEMORY.search(log[-_LOG_END:]):
        return Diagnosis("exit", "It ran out of memory.", "Use less: madang limits shows what a server gives.")
    return None


def why_exited(reason: str, has_moved: bool, log: str) -> Diagnosis:
    """`reason` is the process's `exit_reason`."""
    if not reason.startswith("Its process"):
        if "MB of memory" in reason:
            return Diagnosis("exit", f"It ran out of memory. {reason}", "Use less, or ask the operator for more.")
        return Diagnosis("exit", reason, "Stay within what madang limits shows, and read all input.")
    if reason.endswith("status 0."):
        if has_moved:
            return Diagnosis("exit", reason, "A bot keeps reading its input until that ends.")
        cure = "A bot reads its input until that ends. With the Python SDK, the file must end with madang.run(play)."
        return Diagnosis("exit", f"{reason} It had made no move.", cure)
    if memory := out_of_memory(log):
        return memory._replace(what=f"{reason} {memory.what}")
    if any(line.strip() and not line.startswith("[madang]") for line in log.splitlines()):
        return Diagnosis("exit", reason, "Fix the error in its log.")
    return Diagnosis("exit", f"{reason} It wrote no error.", "Print to standard error to see how far it gets.")


class LateTurn:
    """Gathers what is seen of a process from the moment that its time has run out."""

    def __init__(self, process: BotProcess, turn_id: int, *, printed: bool = False, wrong_id: bool = False) -> None:
        """`printed` and `wrong_id` say what came during the turn: other output, or a move for no open turn."""
        self._process, self._turn_id = process, turn_id
        self._printed, self._wrong_id = printed, wrong_id
        self._activity: Activity = "unknown"
        self._line: str | None = None
        """Where it was. Only Python says, and it says "" if the line is not the author's."""
        self._no_line_end = self._flushing = self._unguarded = False
        self._came = self._was_buffered = self._came_on_close = False

    def look(self) -> None:
        """It does the bot no harm. Python's answer comes later, to `hear`."""
        self._ask(activity_now(self._process.pids()))

    def moved(self, turn_id: int) -> None:
        self._came |= turn_id == self._turn_id
        self._was_buffered |= self._flushing and self._activity != "computing"

    def hear(self, answer: str) -> str:
        """Takes a line from python_startup/sitecustomize.py. Returns what it adds for the bot's log, if anything."""
        self._flushing = answer == "flush"
        if answer == "unguarded" and self._activity != "computing" and not self._unguarded:
            self._unguarded = True
            return str(self.diagnosis())
        if answer.startswith("at") and self._line is None:
            self._line = answer[3:]
            if self._was_buffered:
                return str(self.diagnosis())
            return self._line and f"When its time ran out, it was on {self._line}"
        return ""

    async def investigate(self) -> None:
        """For when the match is over. The process must be running, and may be ended."""
        process = self._process
        if self._activity == "unknown" and not self._came:
            self._ask(await activity_soon(process.pids))
        if self._activity == "computing":  # It may have been starting, and have another fault behind that.
            await self._until(lambda: activity_now(process.pids()) in ("reading", "idle"), _GRACE_SECONDS)
            if not self._came and not process.ended.done():
                self._ask(await activity_soon(process.pids))
        await self._until(lambda: self._line is not None, _ANSWER_SECONDS, even_after_move=True)
        if self._activity in ("asleep", "idle"):
            await self._until(lambda: False, _GRACE_SECONDS)
        if not self._came and not process.ended.done() and self._activity in ("reading", "idle"):
            process.on_exit = lambda why: None
            if await process.close(_GRACE_SECONDS):
                self._activity = "reading"
            self._came_on_close = self._came

    def diagnosis(self) -> Diagnosis:
        on_line = f", on {self._line}" if self._line else ""
        if self._unguarded or _PYTHON_MISSES_GUARD in self._process.log.text():
            return _UNGUARDED
        if self._no_line_end:
            return Diagnosis("flush", "Its move had no line end.", "End each move with a newline, and flush.")
        if self._was_buffered:
            return Diagnosis("flush", "Its move was printed, but not flushed.", _FLUSH)
        if self._activity == "computing":
            cure = _IN_TIME if self._came else f"Look for an endless loop. {_IN_TIME}"
            return Diagnosis("late", f"It was still computing{on_line}.", cure)
        if self._activity == "asleep":
            return Diagnosis("late", f"It was asleep{on_line}.", _IN_TIME)
        if self._wrong_id:
            return Diagnosis(
                "turn-id", "It answered with another turn_id.", "Copy turn_id from the turn into the move."
            )
        if self._came_on_close and self._line is None:
            what = "Its move came only when its input was closed: it was not flushed, or the bot reads all input first."
            return Diagnosis("flush", what, f"{_FLUSH} {_EACH_LINE}")
        if self._printed and self._activity != "unknown" and not self._came:
            cure = 'A move is one line of JSON, flushed: {"turn_id": 1, "action": "pass"}.'
            doing = "waiting for input" if self._activity == "reading" else "waiting"
            return Diagnosis("late", f"It printed something that is no move, and was {doing}{on_line}.", cure)
        if self._activity == "reading" or self._came_on_close:
            code = "flush" if self._came_on_close else "late"
            return Diagnosis(code, f"It was waiting for input{on_line}.", f"{_EACH_LINE} Flush after each move.")
        if self._activity == "idle":
            cure = f"{_EACH_LINE} Look for a lock, a timer or a child process that it waits for."
            return Diagnosis("late", f"It was waiting, and not computing{on_line}.", cure)
        return Diagnosis("late", "Its move came later." if self._came else "It had sent no move.", _IN_TIME)

    def _ask(self, activity: Activity) -> None:
        self._activity, self._line = activity, None
        self._no_line_end |= find_move(self._process.unfinished) is not None
        if activity != "unknown":
            self._process.ask_python()

    async def _until(self, condition: Callable[[], bool], seconds: float, even_after_move: bool = False) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not (condition() or self._process.ended.done() or (self._came and not even_after_move)):
                    await asyncio.sleep(_POLL_SECONDS)
