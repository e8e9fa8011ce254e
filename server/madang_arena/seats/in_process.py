"""Seats for quick, trusted, blocking bots, which run on the arena's own event loop."""

import asyncio
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from random import Random
from time import perf_counter

from madang.bot import BotSource, action_and_note, new_bot
from madang.params import Params
from madang.v1 import arena_pb2
from madang_arena.seats.base import LiveSeatState, Seat, Turn, with_default_params
from madang_arena.seats.encoding import TurnEncoder
from madang_games.chance import bot_seed
from madang_games.turns import Message

_MAX_RUN_SECONDS = 0.001


class _TurnQueue:
    """Plays turns in a row for a short while, since a pass of the event loop costs as much as a quick turn."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._waiting: deque[tuple[Callable[[Turn], None], Turn]] = deque()
        self._is_due = False

    def add(self, play: Callable[[Turn], None], turn: Turn) -> None:
        self._waiting.append((play, turn))
        if not self._is_due:
            self._is_due = True
            self._loop.call_soon(self._run)

    def _run(self) -> None:
        waiting, end = self._waiting, perf_counter() + _MAX_RUN_SECONDS
        try:
            while waiting and perf_counter() < end:
                play, turn = waiting.popleft()
                if turn.is_open:
                    play(turn)
        finally:
            self._is_due = bool(waiting)
            if waiting:
                self._loop.call_soon(self._run)


_queue_of = lru_cache(1)(_TurnQueue)


class InProcessSeat(Seat):
    """For an SDK bot."""

    def __init__(self, source: BotSource, params: Params | None = None) -> None:
        super().__init__()
        self._params = params or {}
        self._source = source
        self._queue = _queue_of(asyncio.get_running_loop())
        self._turns = 0

    def start(self, state: LiveSeatState) -> None:
        super().start(state)
        self._encoder = TurnEncoder(state)
        start = with_default_params(state.start_message(), self._params)
        self._bot = new_bot(self._source, arena_pb2.MatchStart(**start))
        self._bot.start(self._bot.match)

    def ask(self, turn: Turn) -> None:
        turn.id = self._turns = self._turns + 1
        self._queue.add(self._play, turn)

    def end(self, match_end: Message) -> None:
        if not match_end["void"]:
            self._bot.end(arena_pb2.MatchEnd(**match_end))

    def _play(self, turn: Turn) -> None:
        try:
            message = arena_pb2.Turn.FromString(self._encoder.encode(turn.message()))
            turn.begin()
            action, note = action_and_note(self._bot.play(message))
        except Exception as error:
            spec = self.state.spec
            self.state.referee.void(f"{spec.bots[self.state.number]} broke in a match of {spec.game}: {error!r}")
        else:
            turn.answer(action, note)


class RandomSeat(Seat):
    """Makes the very moves of house:random. That bot reads only the legal actions, so no turn is built for it."""

    def start(self, state: LiveSeatState) -> None:
        super().start(state)
        self._choose = Random(bot_seed(state.spec.seed, state.number)).choice
        self._queue = _queue_of(asyncio.get_running_loop())

    def ask(self, turn: Turn) -> None:
        self._queue.add(self._play, turn)

    def _play(self, turn: Turn) -> None:
        turn.answer(self._choose(turn.legal))
