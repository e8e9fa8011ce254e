"""ArenaService: admits a bot's stream, then reads and writes its frames."""

import asyncio
import logging
from contextlib import suppress
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from madang.v1.arena_pb2 import Hello, PlayRequest
from madang.v1.host_pb2 import AdmitRequest, AdmitResponse
from madang_arena.seats.stream import ConnectedBot, Stream
from madang_arena.serving.callers import Callers, RefusalError
from madang_arena.serving.frozen_bots import drop_when_frozen
from madang_arena.serving.link import LADDER_DOWN, LadderChannel
from madang_arena.serving.lobby import Lobby
from madang_arena.serving.metrics import ArenaMetrics
from madang_net.rpc import Context, bearer

Code = grpc.StatusCode

SERVICE = "madang.v1.ArenaService"
MAX_FRAME_BYTES = 1 << 20
MAX_BOTS_PER_OWNER = 64
_ADMIT_SECONDS = 15
_LAST_FRAME_SECONDS = 1

log = logging.getLogger(__name__)


class PlayService:
    def __init__(self, lobby: Lobby, ladder: LadderChannel, callers: Callers, metrics: ArenaMetrics) -> None:
        self._lobby, self._ladder, self._callers, self._metrics = lobby, ladder, callers, metrics

    def handler(self) -> grpc.GenericRpcHandler:
        # With no serialisers, frames come and go as bytes: each message is encoded as it is queued.
        return grpc.method_handlers_generic_handler(SERVICE, {"Play": grpc.stream_stream_rpc_method_handler(self.play)})

    async def play(self, _: object, context: Context) -> None:
        address = self._callers.address(context)
        try:
            token = _token(context)
            hello = _hello(await self._callers.first_message(context, address, "a Hello"))
            admission = await self._admit(token, hello, address)
        except RefusalError as refusal:
            self._metrics.streams_ended.labels(refusal.code.name).inc()
            await context.abort(refusal.code, refusal.details)
        stream = Stream()
        bot = self._lobby.enter(stream, token, hello, admission)
        about = {"bot": bot.name, "address": address}
        log.info("%s connected from %s.", bot.name, address, extra=about)
        writer = asyncio.create_task(_write(context, stream))
        tasks = [asyncio.create_task(_read(context, bot, stream)), writer]
        if self._callers.is_behind_proxy(context):
            tasks.append(asyncio.create_task(drop_when_frozen(bot, stream, hello.answers_pings)))
        try:
            code, details = await asyncio.shield(stream.ended)
            self._metrics.streams_ended.labels(code.name).inc()
            self._lobby.leave(bot, stream)
            await asyncio.wait([writer], timeout=_LAST_FRAME_SECONDS)
        finally:
            self._lobby.leave(bot, stream)
            for task in tasks:
                task.cancel()
            log.info("%s left.", bot.name, extra=about)
        context.set_code(code)
        context.set_details(details)

    async def _admit(self, token: str, hello: Hello, peer: str) -> AdmitResponse:
        request = AdmitRequest(token=token, hello=hello, peer=peer)
        try:
            admission = await self._ladder.stub.Admit(request, metadata=self._ladder.metadata, timeout=_ADMIT_SECONDS)
        except grpc.aio.AioRpcError as error:
            if error.code() not in (Code.UNAVAILABLE, Code.DEADLINE_EXCEEDED, Code.CANCELLED, Code.UNKNOWN):
                raise RefusalError(error.code(), error.details() or "") from None
            if known := self._lobby.admitted_before(token, hello):
                return known
            raise RefusalError(Code.UNAVAILABLE, LADDER_DOWN) from None
        owner = admission.bot.partition("/")[0]
        if len(self._lobby.bots_of(owner) - {admission.bot}) >= MAX_BOTS_PER_OWNER:
            details = f"{owner} has {MAX_BOTS_PER_OWNER} bots connected, which is the limit. Stop one first."
            raise RefusalError(Code.RESOURCE_EXHAUSTED, details)
        return admission


def _token(context: Context) -> str:
    if token := bearer(context):
        return token
    details = "No token was sent. Pass --token, or send the metadata 'authorization: Bearer TOKEN'."
    raise RefusalError(Code.UNAUTHENTICATED, details)


def _hello(data: Any) -> Hello:
    frame = PlayRequest() if data is grpc.aio.EOF else _parse(data)
    if not frame.HasField("hello"):
        raise RefusalError(Code.INVALID_ARGUMENT, "The first frame must hold a Hello.")
    return frame.hello


def _parse(data: bytes) -> PlayRequest:
    if len(data) > MAX_FRAME_BYTES:
        raise RefusalError(Code.RESOURCE_EXHAUSTED, "A frame may be 1 MiB at most.")
    try:
        return PlayRequest.FromString(data)
    except DecodeError:
        raise RefusalError(Code.INVALID_ARGUMENT, "A frame was no PlayRequest. Is all its text UTF-8?") from None


async def _read(context: Context, bot: ConnectedBot, stream: Stream) -> None:
    try:
        while (data := await context.read()) is not grpc.aio.EOF and not stream.ended.done():
            bot.receive(stream, _parse(data))
    except RefusalError as refusal:
        stream.end(refusal.code, refusal.details)
    except grpc.aio.BaseError:
        pass
    finally:
        stream.end(Code.OK, "")


async def _write(context: Context, stream: Stream) -> None:
    with suppress(grpc.aio.BaseError):
        while frame := await stream.next_frame():
            await context.write(frame)
    stream.end(Code.UNAVAILABLE, "The connection broke.")
