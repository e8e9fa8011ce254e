"""What every call has in common: it finds the caller, runs off the event loop, and turns refusals into statuses."""

import asyncio
import functools
import hmac
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, nullcontext
from typing import Any, TypeVar

import grpc

from madang.errors import MadangError, UsageError
from madang_ladder.errors import DatabaseError, DeniedError, NotFoundError, TokenError
from madang_ladder.people import accounts
from madang_ladder.site import Caller, Site
from madang_ladder.site.rate_limits import TooOftenError
from madang_net.rpc import Context, bearer, header, peer

log = logging.getLogger(__name__)

Request = TypeVar("Request")
Response = TypeVar("Response")
S = TypeVar("S", bound="Service")

_STATUS = (
    (NotFoundError, grpc.StatusCode.NOT_FOUND),
    (UsageError, grpc.StatusCode.INVALID_ARGUMENT),
    (TokenError, grpc.StatusCode.UNAUTHENTICATED),
    (DeniedError, grpc.StatusCode.PERMISSION_DENIED),
    (TooOftenError, grpc.StatusCode.RESOURCE_EXHAUSTED),
    (DatabaseError, grpc.StatusCode.UNAVAILABLE),
    (MadangError, grpc.StatusCode.FAILED_PRECONDITION),
)
# A status's details travel as a percent-encoded header, and clients refuse more than 8 KiB of headers.
_MAX_DETAILS = 800


class Service:
    def __init__(self, site: Site) -> None:
        self.site = site

    async def caller(self, context: Context) -> Caller:
        return await asyncio.to_thread(self.identify, bearer(context), self.address(context))

    def identify(self, token: str, address: str) -> Caller:
        """Counts the request against the caller's limits. It blocks."""
        with self.site.rate_limits.signing_in(address, token) if token else nullcontext():
            caller = accounts.authenticate(self.site, token)
        self.site.rate_limits.count_request(address, caller.name, caller.role)
        return caller

    def address(self, context: Context) -> str:
        """The caller's IP address. For a call that the arena relays, it comes in a header, beside the host token."""
        relayed = any(map(self._is_host_token, header(context, "x-madang-host")))
        return "".join(header(context, "x-madang-peer")) if relayed else peer(context)

    def require_host(self, context: Context) -> None:
        if not self._is_host_token(bearer(context)):
            raise TokenError("The host token is wrong. The ladder, its arena and its workers must have the same one.")

    def _is_host_token(self, token: str) -> bool:
        right = self.site.settings.host_token
        return bool(right) and hmac.compare_digest(token.encode(errors="replace"), right.encode())


@asynccontextmanager
async def refusals(context: Context) -> AsyncIterator[None]:
    """Turns an error raised in the block into the gRPC status that ends the call."""
    try:
        yield
    except MadangError as error:
        await context.abort(next(code for kind, code in _STATUS if isinstance(error, kind)), _details(error))
    except (grpc.aio.BaseError, grpc.RpcError):
        raise
    except Exception:
        log.exception("A call failed.")
        await context.abort(grpc.StatusCode.INTERNAL, "The server has hit an error. Its log says more.")


def unary(
    method: Callable[[S, Request, Caller], Response],
) -> Callable[[S, Request, Context], Coroutine[Any, Any, Response]]:
    """Turns a blocking method, which takes the request and the caller, into a gRPC handler."""

    @functools.wraps(method)
    async def handle(service: S, request: Request, context: Context) -> Response:
        token, address = bearer(context), service.address(context)
        async with refusals(context):
            return await asyncio.to_thread(lambda: method(service, request, service.identify(token, address)))

    return handle


def _details(error: MadangError) -> str:
    return str(error)[:_MAX_DETAILS]
