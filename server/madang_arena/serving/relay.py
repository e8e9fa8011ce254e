"""Passes the ladder's services through the arena's port, byte for byte, so that a site has one address."""

import asyncio
from contextlib import suppress
from typing import Any

import grpc

from madang_arena.serving.link import LADDER_AWAY, Ladder
from madang_arena.serving.play_service import SERVICE, Context

_NOT_RELAYED = (f"/{SERVICE}/", "/madang.v1.HostService/")


def is_relayed(method: str) -> bool:
    return method.startswith("/madang.v1.") and not method.startswith(_NOT_RELAYED)


class Relay(grpc.GenericRpcHandler):
    def __init__(self, ladder: Ladder) -> None:
        self._ladder = ladder

    def service(self, details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[Any, Any] | None":
        if not is_relayed(details.method):
            return None

        async def relay(_: object, context: Context) -> None:
            await self._relay(details.method, context)

        # On the wire every kind of call is a stream each way.
        return grpc.stream_stream_rpc_method_handler(relay)

    async def _relay(self, method: str, context: Context) -> None:
        metadata = [(key, value) for key, value in context.invocation_metadata() or () if key == "authorization"]
        metadata += [("x-madang-peer", context.peer()), ("x-madang-host", self._ladder.endpoint.token)]
        call: Any = self._ladder.channel.stream_stream(method)(metadata=metadata)
        requests = asyncio.create_task(_pass_requests(context, call))
        try:
            while (response := await call.read()) is not grpc.aio.EOF:
                await context.write(response)
        except grpc.aio.AioRpcError as error:
            details = error.details() or ""
            broken = error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED) and details[-1:] != "."
            context.set_code(grpc.StatusCode.UNAVAILABLE if broken else error.code())
            context.set_details(LADDER_AWAY if broken else details)
        finally:
            requests.cancel()
            call.cancel()


async def _pass_requests(context: Context, call: Any) -> None:
    with suppress(grpc.RpcError, grpc.aio.BaseError, asyncio.InvalidStateError):  # The responses' side learns why.
        while (request := await context.read()) is not grpc.aio.EOF:
            await call.write(request)
        await call.done_writing()
