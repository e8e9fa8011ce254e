"""Passes the ladder's services through the arena's port, byte for byte, so that a site has one address."""

import asyncio
from collections import Counter
from contextlib import suppress
from typing import Any

import grpc

from madang.call_status import CallStatus
from madang_arena.serving.callers import Callers, RefusalError
from madang_arena.serving.link import LADDER_DOWN, LadderChannel
from madang_arena.serving.play_service import SERVICE
from madang_net.rpc import Context, bearer

MAX_OPEN_CALLS = 256
"""For each token. Callers without a token share the limit of their address."""

_NOT_RELAYED = (f"/{SERVICE}/", "/madang.v1.HostService/", "/madang.v1.MetricsService/")


def is_relayed(method: str) -> bool:
    return method.startswith("/madang.v1.") and not method.startswith(_NOT_RELAYED)


class Relay(grpc.GenericRpcHandler):
    def __init__(self, ladder: LadderChannel, callers: Callers) -> None:
        self._ladder, self._callers = ladder, callers
        self._open = Counter[tuple[str, str]]()

    def service(self, details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[Any, Any] | None":
        if not is_relayed(details.method):
            return None

        async def relay(_: object, context: Context) -> None:
            try:
                await self._admit(details.method, context)
            except RefusalError as refusal:
                await context.abort(refusal.code, refusal.details)

        # On the wire every kind of call is a stream each way.
        return grpc.stream_stream_rpc_method_handler(relay)

    async def _admit(self, method: str, context: Context) -> None:
        address, token = self._callers.address(context), bearer(context)
        first = await self._callers.first_message(context, address, "a request")
        if first is grpc.aio.EOF:
            raise RefusalError(grpc.StatusCode.INVALID_ARGUMENT, "The call ended before its first request.")
        caller = (token, "" if token else address)
        if self._open[caller] >= MAX_OPEN_CALLS:
            details = f"You have {MAX_OPEN_CALLS} calls open, which is the limit. Let some finish."
            raise RefusalError(grpc.StatusCode.RESOURCE_EXHAUSTED, details)
        self._open[caller] += 1
        try:
            await self._relay(method, context, address, first)
        finally:
            self._open[caller] -= 1
            if not self._open[caller]:
                del self._open[caller]

    async def _relay(self, method: str, context: Context, address: str, first: bytes) -> None:
        metadata = [(key, value) for key, value in context.invocation_metadata() or () if key == "authorization"]
        metadata += [("x-madang-peer", address), ("x-madang-host", self._ladder.endpoint.token)]
        call: Any = self._ladder.channel.stream_stream(method)(metadata=metadata)
        status = CallStatus(call)
        requests = asyncio.create_task(_pass_requests(context, call, first))
        try:
            while (response := await call.read()) is not grpc.aio.EOF:
                await context.write(response)
        except grpc.aio.AioRpcError:
            code, details = await status.get()
            # The ladder's own refusals are sentences. gRPC's reports of a broken connection are not.
            broken = code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED) and details[-1:] != "."
            context.set_code(grpc.StatusCode.UNAVAILABLE if broken else code)
            context.set_details(LADDER_DOWN if broken else details)
        finally:
            requests.cancel()
            call.cancel()


async def _pass_requests(context: Context, call: Any, request: Any) -> None:
    # The code that reads the responses gets the reason.
    with suppress(grpc.RpcError, grpc.aio.BaseError, asyncio.InvalidStateError):
        while request is not grpc.aio.EOF:
            await call.write(request)
            request = await context.read()
        await call.done_writing()
