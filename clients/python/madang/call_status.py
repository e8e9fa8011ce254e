"""The status with which a server really ended a streaming call.

When a write fails because the server has just ended the call, grpc.aio puts "Internal error from Core" in place of the
server's status, before or after that arrives (https://github.com/grpc/grpc/issues/36066). It runs the call's done
callbacks for both, so a callback can keep the real one.
"""

import asyncio
from typing import Any

import grpc

from madang.player import run_blocking

_FAILED_WRITE = (grpc.StatusCode.INTERNAL, "Internal error from Core")
_MAX_WAIT_SECONDS = 2


class CallStatus:
    """Remembers a call's real status. Create it before the call's first write."""

    def __init__(self, call: Any) -> None:
        self._status: asyncio.Future[tuple[grpc.StatusCode, str]] = asyncio.get_running_loop().create_future()
        call.add_done_callback(self._keep)

    async def get(self) -> tuple[grpc.StatusCode, str]:
        """The code and the details. Ask after a read has failed."""
        await asyncio.wait([self._status], timeout=_MAX_WAIT_SECONDS)
        return self._status.result() if self._status.done() else (grpc.StatusCode.UNAVAILABLE, "")

    def _keep(self, call: Any) -> None:
        # The call is done, so these do not wait. A task would run too late, after the status was overwritten.
        status = run_blocking(call.code()), run_blocking(call.details()) or ""
        if status != _FAILED_WRITE and not self._status.done():
            self._status.set_result(status)
