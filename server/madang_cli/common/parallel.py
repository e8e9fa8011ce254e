"""Spreads long work on records over the cores."""

import multiprocessing
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain
from typing import TypeVar

from madang.errors import MadangError
from madang_arena import system
from madang_games import watchdog

Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_ALONE = 0.25
"""Work that takes less is not worth starting processes for."""
_MAX_WORKERS = 8
"""The first process reads and writes for all, and cannot keep up with more."""
_ITEMS_AHEAD = 4
"""For each worker."""


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, with results and errors in the same order. `work` must be importable, and may run a game's code."""
    system.settle_memory()
    items, workers, spent = iter(items), min(system.cores(), _MAX_WORKERS), 0.0
    for item in items:
        if workers > 1 and spent > _SECONDS_ALONE:
            yield from _in_workers(work, chain([item], items), workers)
            return
        began = time.perf_counter()
        result = work(item)
        spent += time.perf_counter() - began
        yield result


def _in_workers(work: Callable[[Item], Result], items: Iterator[Item], workers: int) -> Iterator[Result]:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _set_up_worker)
    waiting: deque[Future[Result]] = deque()
    try:
        with system.ctrl_c_ignored():  # Then Ctrl-C reaches only us. Each of these tasks starts a worker.
            for _ in range(workers):
                pool.submit(int)
        for future in _submitted(pool, work, items):
            waiting.append(future)
            if len(waiting) > workers * _ITEMS_AHEAD:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    except BrokenProcessPool:
        raise MadangError("A process that was replaying matches died. The game may have crashed it.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _submitted(
    pool: ProcessPoolExecutor, work: Callable[[Item], Result], items: Iterator[Item]
) -> Iterator[Future[Result]]:
    """An error in reading the items waits its turn, behind the results before it."""
    try:
        for item in items:
            yield pool.submit(work, item)
    except MadangError as error:
        failed = Future[Result]()
        failed.set_exception(error)
        yield failed


def _set_up_worker() -> None:
    system.settle_memory()
    watchdog.start()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A pool's workers would wait for ever once their parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)
