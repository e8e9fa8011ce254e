"""Runs games' code for pages and calls, on threads that are given up if a step never returns.

Use it on the event loop.
"""

import asyncio
import faulthandler
import hashlib
import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import ClassVar, TypeVar

from madang.errors import MadangError
from madang_games import watchdog
from madang_games.faults import GameError, blaming_game

T = TypeVar("T")

_MAX_STUCK_THREADS = 8
_FROZEN_SECONDS = 15
_LOOK_SECONDS = 1

log = logging.getLogger(__name__)


class GameFailedError(MadangError):
    """What a visitor is told. The game's own error may give a card away, so only the log has that."""

    def __init__(self) -> None:
        super().__init__("The game's code has a fault. The server's log tells the organiser where.")


class GameThreads:
    _notes: ClassVar[Path | None] = None
    _crashed: ClassVar[frozenset[str]] = frozenset()
    _running: ClassVar[int] = 0

    @classmethod
    def expect_restarts(cls, notes: Path) -> None:
        """For a process that is started again when it exits. Only that helps if native code holds the interpreter.

        `notes` has a file for each subject in work. Those that an earlier process left there are not run again.
        """
        cls._notes, cls._crashed = notes, frozenset(note.stem for note in notes.glob("*"))

    def __init__(self, at_once: int) -> None:
        watchdog.start()
        self._room = asyncio.Semaphore(at_once)
        self._stuck: dict[str, list[threading.Thread]] = {}

    async def run(self, game_id: str, work: Callable[[], T], subject: str = "") -> T:
        """Raises `GameFailedError` if the game raises, gives bad data, or takes too long for a step.

        It also does so if work on the same `subject`, such as a match's id, has ended the process before.
        """
        if _note_name(subject) in self._crashed:
            raise GameFailedError
        running = asyncio.ensure_future(self._run(game_id, work, subject))
        running.add_done_callback(lambda task: task.cancelled() or task.exception())
        # The thread goes on when its visitor leaves, so it must keep its slot until it ends.
        return await asyncio.shield(running)

    async def _run(self, game_id: str, work: Callable[[], T], subject: str) -> T:
        async with self._room:
            stuck = self._stuck[game_id] = [thread for thread in self._stuck.get(game_id, ()) if thread.is_alive()]
            if len(stuck) >= _MAX_STUCK_THREADS:
                raise GameFailedError
            result: Future[T] = Future()
            thread = threading.Thread(target=_work, args=(work, result), name="game", daemon=True)
            note = self._notes / f"{_note_name(subject)}.{id(thread)}" if self._notes and subject else None
            try:
                with _leaving_on_crash(note):
                    return await self._wait(thread, result)
            except GameError as error:
                log.warning("A page of %s failed. %s%s", game_id, error, subject and f" ({subject})")
                self._stuck[game_id].append(thread)
                raise GameFailedError from error

    async def _wait(self, thread: threading.Thread, result: Future[T]) -> T:
        done = asyncio.wrap_future(result)
        GameThreads._running += 1
        try:
            self._put_off_exit()
            thread.start()
            while not (await asyncio.wait([done], timeout=_LOOK_SECONDS))[0]:
                self._put_off_exit()
            return done.result()
        finally:
            GameThreads._running -= 1
            if self._notes and not GameThreads._running:
                faulthandler.cancel_dump_traceback_later()

    def _put_off_exit(self) -> None:
        if self._notes:
            faulthandler.dump_traceback_later(_FROZEN_SECONDS, exit=True)


def _note_name(subject: str) -> str:
    return hashlib.sha256(subject.encode()).hexdigest()


@contextmanager
def _leaving_on_crash(note: Path | None) -> Iterator[None]:
    if note:
        with suppress(OSError):  # A full disk must not stop replays.
            note.parent.mkdir(exist_ok=True)
            note.touch()
    try:
        yield
    finally:
        if note:
            with suppress(OSError):
                note.unlink()


def _work(work: Callable[[], T], result: Future[T]) -> None:
    def fail(error: Exception) -> None:
        with suppress(InvalidStateError):
            result.set_exception(error)

    watchdog.on_slow_step[threading.get_ident()] = fail
    try:
        with blaming_game():
            value = work()
        with suppress(InvalidStateError):
            result.set_result(value)
    except Exception as error:
        fail(error)
    finally:
        del watchdog.on_slow_step[threading.get_ident()]
