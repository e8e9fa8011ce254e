"""Plays many local matches, in this process or on several cores, and gives the outcomes in order."""

import asyncio
import faulthandler
import multiprocessing
import secrets
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain, cycle
from multiprocessing.connection import Connection
from time import perf_counter

from madang.errors import MadangError
from madang_arena import system
from madang_arena.clock import ArenaTime
from madang_arena.entrants import Entrant, LocalBot, bot_name, entrant, explain_silence
from madang_arena.referee import Outcome, Referee
from madang_games import Options
from madang_games.chance import SEED_BYTES, seed_from_text
from madang_games.record import ClockRules, Spec

_PLANS_AHEAD = 8
"""For each worker, so that none waits for the slowest."""
_BATCH_PLANS = 32
_BATCH_SECONDS = 0.01
"""Entering the event loop costs as much as a short match, so matches are played in a row for this long."""
_SECONDS_TO_STOP = 3


@dataclass(frozen=True)
class Plan:
    spec: Spec
    seating: Sequence[int]
    """By seat, the index of the bot that takes it."""


def rotation(players: int, number: int) -> list[int]:
    """The seating of match `number`: the first is as given, and each later one moves everybody on by a seat."""
    return [(seat - number) % players for seat in range(players)]


def rotated(
    game: str, options: Options, clock: ClockRules, bots: Sequence[LocalBot], matches: int, seed: str | None
) -> Iterator[Plan]:
    for number in range(matches):
        dealt = secrets.token_bytes(SEED_BYTES) if seed is None else seed_from_text(seed, number)
        seating = rotation(len(bots), number)
        names = [bot_name(bots[index]) for index in seating]
        yield Plan(
            Spec(id=secrets.token_hex(5), game=game, options=options, seed=dealt, clock=clock, bots=names), seating
        )


def play_series(
    game: str, bots: Sequence[LocalBot], plans: Iterable[Plan | None], jobs: int = 1
) -> Generator[Outcome, None, None]:
    """Close the generator to stop early: no process outlives that.

    Plans are drawn some way ahead of the outcomes. After a None, the next is drawn only once all outcomes are given.
    """
    return _play_here(game, bots, plans) if jobs == 1 else _play_in_workers(game, bots, plans, jobs)


def _play_here(game: str, bots: Sequence[LocalBot], plans: Iterable[Plan | None]) -> Generator[Outcome, None, None]:
    entrants, time = [entrant(bot, game) for bot in bots], ArenaTime()
    system.settle_memory()
    if sys.__stderr__ and not faulthandler.is_enabled():
        faulthandler.enable(sys.__stderr__, all_threads=False)  # A crash in a game's native code then names its line.
    with system.runner() as loop:
        try:
            for batch in _batches(plans):
                while batch:
                    outcomes: list[Outcome] = []
                    try:
                        system.run_on(loop, _play_some(batch, outcomes, entrants, time))
                    finally:
                        yield from outcomes  # Also those that came before an error or Ctrl-C.
        finally:
            system.run_on(loop, _close(entrants))


def _batches(plans: Iterable[Plan | None]) -> Iterator[deque[Plan]]:
    batch: deque[Plan] = deque()
    for plan in plans:
        if plan:
            batch.append(plan)
        if not plan or len(batch) == _BATCH_PLANS:
            yield batch
            batch = deque()
    yield batch


async def _play_some(plans: deque[Plan], outcomes: list[Outcome], entrants: Sequence[Entrant], time: ArenaTime) -> None:
    end = perf_counter() + _BATCH_SECONDS
    with time.running():
        while plans and not (outcomes and perf_counter() > end):
            outcomes.append(await _play(plans.popleft(), entrants, time))


async def _play(plan: Plan, entrants: Sequence[Entrant], time: ArenaTime) -> Outcome:
    seats = [await entrants[index].seat() for index in plan.seating]
    referee = Referee(plan.spec, seats, time)
    try:
        outcome = await referee.play()
        for number, seat in enumerate(seats):
            if await explain_silence(seat):
                outcome.logs[number] = seat.log.text()
        return outcome
    finally:
        referee.announce()


async def _close(entrants: Sequence[Entrant]) -> None:
    await asyncio.gather(*(entrant.close() for entrant in entrants))


def _play_in_workers(
    game: str, bots: Sequence[LocalBot], plans: Iterable[Plan | None], jobs: int
) -> Generator[Outcome, None, None]:
    context = multiprocessing.get_context("spawn")
    pipes, workers = [], []
    try:
        with system.ctrl_c_ignored():  # Then Ctrl-C reaches only us, and we stop the workers in order.
            for _ in range(jobs):
                ours, theirs = context.Pipe()
                pipes.append(ours)
                worker = context.Process(target=_work, args=(game, bots, theirs))
                worker.start()
                workers.append(worker)
                theirs.close()
        awaited: deque[Connection] = deque()
        in_turn = cycle(pipes)
        for plan in chain(plans, [None]):
            if plan:
                awaited.append(pipe := next(in_turn))
                with suppress(ConnectionError):  # What it sent before it stopped says why.
                    pipe.send(plan)
            while len(awaited) >= (jobs * _PLANS_AHEAD if plan else 1):
                yield _receive(awaited.popleft())
    except BaseException:
        for worker in workers:
            worker.terminate()
        raise
    finally:
        for pipe in pipes:
            pipe.close()
        for worker in workers:
            worker.join(_SECONDS_TO_STOP)
            worker.kill()


def _receive(pipe: Connection) -> Outcome:
    try:
        result: Outcome | MadangError = pipe.recv()
    except (EOFError, ConnectionError):
        raise MadangError("A process that was playing matches died. Try --jobs 1 to see why.") from None
    if isinstance(result, MadangError):
        raise result
    return result


def _work(game: str, bots: Sequence[LocalBot], pipe: Connection) -> None:
    with suppress(KeyboardInterrupt, ConnectionError):
        system.stop_only_when_told()
        try:
            with closing(_play_here(game, bots, _plans_from(pipe))) as outcomes:
                for outcome in outcomes:
                    pipe.send(outcome)
        except MadangError as error:
            pipe.send(error)


def _plans_from(pipe: Connection) -> Iterator[Plan | None]:
    with suppress(EOFError):
        while True:
            yield pipe.recv()
            if not pipe.poll():  # No more may come until these are played.
                yield None
