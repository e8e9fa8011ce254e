"""Answers a stream's turns with an author's bot: in tasks if it is async, else in threads, or else in place.

One seat's messages are handled one after another, and a slow seat holds up neither the connection nor other matches.
"""

import asyncio
import queue
import threading
from collections import deque
from collections.abc import Sequence

from madang.bot import BotSource
from madang.connection import Outbox
from madang.player import Player, SeatMessage, is_async, run_blocking
from madang.v1.arena_pb2 import ArenaMessage, Move

_PATIENCE_SECONDS = 0.005
"""How long turns wait for one thread before another joins in. For a quick bot, one thread is fastest."""


class _Seat:
    def __init__(self, player: Player) -> None:
        self.player = player
        self.inbox: deque[SeatMessage] = deque()
        """The message being handled stays first until it is done.

        Whoever adds to an empty inbox must start its handling.
        """


class _Seats:
    def __init__(self, source: BotSource) -> None:
        self._source = source
        self._awaits = is_async(source)
        self._seats: dict[tuple[str, int], _Seat] = {}

    def begin(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._seats.clear()

    def _deliver(self, messages: Sequence[ArenaMessage]) -> list[_Seat]:
        """Puts messages in their seats' inboxes, and returns the seats that were idle."""
        woken = []
        for envelope in messages:
            kind = envelope.WhichOneof("kind")
            if kind not in ("turn", "match_start", "match_end"):
                continue
            message = getattr(envelope, kind)
            key = (message.match_id, message.seat)
            if kind == "match_start":
                self._seats[key] = _Seat(Player(self._source, self._awaits))
            seat = self._seats.pop(key) if kind == "match_end" else self._seats[key]
            if not seat.inbox:
                woken.append(seat)
            seat.inbox.append(message)
        return woken


class TaskResponder(_Seats):
    def __init__(self, source: BotSource) -> None:
        super().__init__(source)
        self._tasks: set[asyncio.Task[None]] = set()

    def receive(self, messages: Sequence[ArenaMessage]) -> None:
        for seat in self._deliver(messages):
            task = asyncio.create_task(self._work(seat, self._outbox))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _work(self, seat: _Seat, outbox: Outbox) -> None:
        while seat.inbox and outbox is self._outbox:
            if (move := await seat.player.handle(seat.inbox[0])) is not None:
                outbox.send((move,))
            seat.inbox.popleft()

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()


class InlineResponder(_Seats):
    """For a blocking bot with one match at a time, on an event loop that has nothing else to do.

    No other match can be kept waiting, and gRPC's own threads answer the server's pings while the bot thinks.
    """

    def receive(self, messages: Sequence[ArenaMessage]) -> None:
        for seat in self._deliver(messages):
            while seat.inbox:
                if (move := run_blocking(seat.player.handle(seat.inbox.popleft()))) is not None:
                    self._outbox.send((move,))

    def close(self) -> None:
        pass


class ThreadResponder(_Seats):
    def __init__(self, source: BotSource, most_threads: int) -> None:
        super().__init__(source)
        self._loop = asyncio.get_running_loop()
        self._most_threads = most_threads
        self._threads = self._working = 0
        self._lock = threading.Lock()  # Guards the inboxes, `_ready` and `_working`.
        self._ready: deque[tuple[_Seat, Outbox]] = deque()
        self._moves: deque[tuple[Move, Outbox]] = deque()
        self._calls: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._watch: asyncio.TimerHandle | None = None
        self._looked_at: tuple[_Seat, Outbox] | None = None

    def receive(self, messages: Sequence[ArenaMessage]) -> None:
        with self._lock:
            self._ready.extend([(seat, self._outbox) for seat in self._deliver(messages)])
            if self._ready and not self._working:
                self._call_thread()
        if self._watch is None:
            self._watch = self._loop.call_later(_PATIENCE_SECONDS, self._look)

    def close(self) -> None:
        self._ready.clear()
        for _ in range(self._threads):
            self._calls.put(False)

    def _call_thread(self) -> None:
        self._working += 1
        if self._working > self._threads:
            self._threads += 1
            # A daemon, so that a bot stuck in a loop does not keep Ctrl-C from ending the program.
            threading.Thread(target=self._serve, daemon=True).start()
        self._calls.put(True)

    def _look(self) -> None:
        """While the bot thinks: sends what is done, and gives a turn that has been kept waiting its own thread."""
        self._flush()
        with self._lock:
            first = self._ready[0] if self._ready else None
            if first and first is self._looked_at:
                for _ in range(min(len(self._ready), self._most_threads - self._working)):
                    self._call_thread()
            self._looked_at = first
            self._watch = self._loop.call_later(_PATIENCE_SECONDS, self._look) if self._working else None

    def _flush(self) -> None:
        done = [self._moves.popleft() for _ in range(len(self._moves))]
        if moves := [move for move, outbox in done if outbox is self._outbox]:
            self._outbox.send(moves)

    def _serve(self) -> None:
        while self._calls.get():
            try:
                self._work()
            except SystemExit as wish:
                self._loop.call_soon_threadsafe(_raise, wish)
            if not self._loop.is_closed():
                self._loop.call_soon_threadsafe(self._flush)

    def _work(self) -> None:
        seat = None
        while True:
            with self._lock:
                if seat:
                    seat.inbox.popleft()
                if not (seat and seat.inbox):
                    if not self._ready:
                        self._working -= 1
                        return
                    seat, outbox = self._ready.popleft()
            if outbox is self._outbox and (move := run_blocking(seat.player.handle(seat.inbox[0]))) is not None:
                self._moves.append((move, outbox))


def _raise(wish: SystemExit) -> None:
    raise wish
