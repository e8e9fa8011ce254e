"""A bot's stream to an arena, which comes back when it drops."""

import asyncio
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import grpc

from madang.backoff import Backoff
from madang.call_status import CallStatus
from madang.endpoint import Endpoint
from madang.errors import MadangError, UsageError
from madang.v1.arena_pb2 import ArenaMessage, Hello, MatchEnd, Move, PlayRequest, Welcome
from madang.v1.arena_pb2_grpc import ArenaServiceStub

_WELCOME_SECONDS = 20
_TALLY_SECONDS = 2.0
_NO_SERVER_SECONDS = 1
"""How long a first connection is tried again when nothing answers. The address is probably wrong."""
_BUSY_SERVER_SECONDS = 120
"""The same, when a server has answered but could not let the bot in."""
_BUSY = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)
_WRONG_CALL = (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.NOT_FOUND)
_FINAL = (
    *_WRONG_CALL,
    grpc.StatusCode.ABORTED,
    grpc.StatusCode.FAILED_PRECONDITION,
    grpc.StatusCode.PERMISSION_DENIED,
    grpc.StatusCode.UNAUTHENTICATED,
)


def to_stderr(text: str) -> None:
    print("".join(c if c.isprintable() else "?" for c in text), file=sys.stderr, flush=True)


class Outbox:
    """What one stream has yet to send. Each stream has its own, so no old move is sent on a new stream."""

    def __init__(self, hello: Hello) -> None:
        self._frame = PlayRequest(hello=hello)
        self._frame.hello.answers_pings = True
        self._ready = asyncio.Event()
        self._ready.set()

    def send(self, moves: Iterable[Move]) -> None:
        self._frame.moves.extend(moves)
        self._ready.set()

    def resign(self, match_id: str) -> None:
        self._frame.resign.append(match_id)
        self._ready.set()

    def answer_ping(self) -> None:
        self._ready.set()  # Any frame is an answer, even an empty one.

    async def write_to(self, call: Any) -> None:
        while True:
            await self._ready.wait()
            self._ready.clear()
            frame, self._frame = self._frame, PlayRequest()
            try:
                await call.write(frame)
            except (grpc.RpcError, asyncio.InvalidStateError):
                return  # The task that reads the stream gets the reason.


class Responder(Protocol):
    """Whatever answers the turns. Neither method may block."""

    def begin(self, outbox: Outbox) -> None:
        """A new stream begins, and will start each running match again."""

    def receive(self, messages: Sequence[ArenaMessage]) -> None: ...


class Connection:
    def __init__(
        self, endpoint: Endpoint, hello: Hello, responder: Responder, say: Callable[[str], None] = to_stderr
    ) -> None:
        self._endpoint, self._hello, self._responder, self._say = endpoint, hello, responder, say
        self._welcomes = 0
        self._reached_server = False
        self._played = self._won = 0
        self._latest = ""
        self._tally: asyncio.TimerHandle | None = None

    async def run(self) -> None:
        """Plays until cancelled. Raises `MadangError` if the bot never gets in, or the server refuses it."""
        backoff = Backoff(first_seconds=0.05, max_seconds=3)
        started_at, patience = time.monotonic(), _NO_SERVER_SECONDS
        while True:
            welcomes = self._welcomes
            code, details = await self._play()
            if code in _FINAL or (code == grpc.StatusCode.RESOURCE_EXHAUSTED and not self._welcomes):
                raise (UsageError if code in _WRONG_CALL else MadangError)(details)
            if not self._welcomes:
                if self._reached_server and code in _BUSY and patience != _BUSY_SERVER_SECONDS:
                    patience = _BUSY_SERVER_SECONDS
                    self._say(f"The server is busy or starting. Trying again for up to {patience} seconds.")
                if time.monotonic() - started_at > patience:
                    raise MadangError(self._endpoint.explain(details))
            elif self._welcomes > welcomes:
                self._say(f"{details if details.endswith('.') else 'The connection dropped.'} Reconnecting.")
                backoff.reset()
            await asyncio.sleep(backoff.next_pause())

    async def _play(self) -> tuple[grpc.StatusCode, str]:
        async with self._endpoint.async_channel() as channel:
            call: Any = ArenaServiceStub(channel).Play(metadata=self._endpoint.metadata)
            status, outbox = CallStatus(call), Outbox(self._hello)
            self._responder.begin(outbox)
            writer = asyncio.create_task(outbox.write_to(call))
            try:
                frame = await asyncio.wait_for(call.read(), _WELCOME_SECONDS)
                while frame is not grpc.aio.EOF:
                    self._receive(frame.messages[:], outbox)
                    frame = await call.read()
            except grpc.aio.AioRpcError:
                return await status.get()
            except TimeoutError:
                pass
            finally:
                self._reached_server |= channel.get_state() == grpc.ChannelConnectivity.READY
                writer.cancel()
                call.cancel()
            return grpc.StatusCode.UNAVAILABLE, ""

    def _receive(self, messages: Sequence[ArenaMessage], outbox: Outbox) -> None:
        self._responder.receive(messages)
        for message in messages:
            kind = message.WhichOneof("kind")
            if kind == "welcome":
                self._welcome(message.welcome)
            elif kind == "ping":
                outbox.answer_ping()
            elif kind == "notice":
                match_id = message.notice.match_id
                self._say(f"Match {match_id}: {message.notice.text}" if match_id else message.notice.text)
            elif kind == "match_end" and not message.match_end.void:
                self._count(message.match_end)

    def _welcome(self, welcome: Welcome) -> None:
        self._welcomes += 1
        self._say(f"Connected as {welcome.bot}, in {', '.join(welcome.ladders)}. Waiting for matches.")

    def _count(self, end: MatchEnd) -> None:
        self._played += 1
        self._won += end.seats[end.seat].rank == 1
        self._latest = f"rank {end.seats[end.seat].rank} of {len(end.seats)} in match {end.match_id}"
        if self._tally is None:
            self._tally = asyncio.get_running_loop().call_later(_TALLY_SECONDS, self._say_tally)

    def _say_tally(self) -> None:
        self._tally = None
        self._say(f"Played {self._played}, won {self._won}. Latest: {self._latest}.")
