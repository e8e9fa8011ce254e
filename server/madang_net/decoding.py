"""Refuses a request that does not decode. gRPC itself would answer UNKNOWN, and log a traceback."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from madang_net.rpc import Context

_KINDS = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")


class Decoding(grpc.aio.ServerInterceptor):
    """Moves decoding into each call, where it can be refused. Handlers that take bytes are left as they are."""

    async def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]], details: grpc.HandlerCallDetails
    ) -> Any:
        handler = await continuation(details)
        if not (handler and handler.request_deserializer):
            return handler
        kind = next(kind for kind in _KINDS if getattr(handler, kind))
        return handler._replace(request_deserializer=None, **{kind: _taking_bytes(handler, getattr(handler, kind))})


def _taking_bytes(handler: Any, method: Any) -> Callable[[Any, Context], Any]:
    async def decode(data: bytes, context: Context) -> Any:
        try:
            return handler.request_deserializer(data)
        except DecodeError:
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, "A request does not decode. Is its text UTF-8?")

    async def decode_each(stream: AsyncIterator[bytes], context: Context) -> AsyncIterator[Any]:
        async for data in stream:
            yield await decode(data, context)

    async def request(data: Any, context: Context) -> Any:
        return decode_each(data, context) if handler.request_streaming else await decode(data, context)

    async def answer(data: Any, context: Context) -> Any:
        return await method(await request(data, context), context)

    async def answers(data: Any, context: Context) -> AsyncIterator[Any]:
        async with aclosing(method(await request(data, context), context)) as responses:
            async for response in responses:
                yield response

    return answers if inspect.isasyncgenfunction(method) else answer
