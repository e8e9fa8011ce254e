"""Starts and stops the arena's gRPC server."""

import asyncio
import importlib
import logging
import pkgutil
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

import grpc
from grpc_health.v1 import health
from grpc_reflection.v1alpha import reflection

import madang.v1
from madang.endpoint import Endpoint
from madang_arena.clock import ArenaTime
from madang_arena.hosting import Hosting, HostingSettings
from madang_arena.serving.callers import Callers, Network
from madang_arena.serving.frozen_bots import PING_TIMEOUT_SECONDS
from madang_arena.serving.link import LadderChannel, LadderLink
from madang_arena.serving.lobby import Lobby
from madang_arena.serving.match_runner import MatchRunner
from madang_arena.serving.metrics import ArenaMetrics
from madang_arena.serving.play_service import SERVICE, PlayService
from madang_arena.serving.relay import Relay, is_relayed
from madang_arena.serving.seat_factory import SeatFactory
from madang_net.decoding import Decoding
from madang_net.health import Health
from madang_net.rpc import Tls, listen, server_options

_OPTIONS = [
    *server_options(max_message_bytes=4 << 20, ping_timeout_seconds=PING_TIMEOUT_SECONDS),
    ("grpc.max_concurrent_streams", 256),
    ("grpc.server_handshake_timeout_ms", 20_000),
    ("grpc.max_connection_idle_ms", 300_000),  # With no call open. Clients reconnect by themselves.
]

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class ArenaSettings:
    host: str = "127.0.0.1"
    port: int = 0
    tls: Tls | None = None
    proxies: tuple[Network, ...] = ()
    """Proxies that are trusted to report their callers' addresses."""
    hosting: HostingSettings = field(default_factory=HostingSettings)


class Arena:
    def __init__(self, settings: ArenaSettings) -> None:
        """Takes the port, so that a refusal comes before anything else is started."""
        self._server = grpc.aio.server(interceptors=[Decoding()], options=_OPTIONS)
        self.port = listen(self._server, settings.host, settings.port, settings.tls)
        self._callers = Callers(settings.proxies)
        self._time = ArenaTime()
        self._hosting = Hosting(settings.hosting, lambda archive: self._ladder.fetch_archive(archive), self._time)
        self._hosting_started = asyncio.create_task(self._hosting.start())  # Meanwhile the ladder starts.

    @asynccontextmanager
    async def serving(self, ladder_at: Endpoint) -> AsyncIterator[None]:
        """Serves for as long as the block lasts. The task `failure` raises if the ladder refuses this arena."""
        await self._hosting_started
        if self._hosting.refused:
            log.warning("%s", self._hosting.refused)
        self._ladder = ladder = LadderChannel(ladder_at)
        lobby = Lobby()
        seat_factory = SeatFactory(lobby, self._hosting)
        self._match_runner = MatchRunner(LadderLink(ladder), lobby, seat_factory, self._time)
        metrics = ArenaMetrics(lobby)
        play = PlayService(lobby, ladder, self._callers, metrics)
        self._server.add_generic_rpc_handlers([play.handler(), Relay(ladder, self._callers)])
        services = _public_services()
        self._health = Health(services, ladder.find_trouble)
        self._health.add_to(self._server)
        reflection.enable_server_reflection([*services, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server)
        async with AsyncExitStack() as undo:
            undo.push_async_callback(ladder.channel.close)
            undo.push_async_callback(self._hosting.close)
            undo.push_async_callback(seat_factory.close)
            await self._server.start()
            undo.push_async_callback(self._server.stop, grace=0.5)
            undo.callback(lobby.end_all, grpc.StatusCode.UNAVAILABLE, "The server is stopping.")
            undo.callback(asyncio.create_task(metrics.report_to(ladder)).cancel)
            self.failure = asyncio.create_task(self._match_runner.run())
            undo.callback(self.failure.cancel)
            undo.push_async_callback(self._match_runner.close)
            yield

    async def drain(self, seconds: float) -> None:
        """Gives running matches, and uploads that are arriving, this long to finish."""
        deadline = time.monotonic() + seconds
        await self._health.set_stopping()
        await self._match_runner.drain(seconds)
        await self._ladder.wait_for_uploads(deadline - time.monotonic())


def _public_services() -> list[str]:
    """The services on the arena's port. Reflection can describe only those whose stubs have been imported."""
    names = [module.name for module in pkgutil.iter_modules(madang.v1.__path__) if module.name.endswith("_pb2")]
    files = [importlib.import_module(f"madang.v1.{name}").DESCRIPTOR for name in names]
    services = [service.full_name for file in files for service in file.services_by_name.values()]
    return [SERVICE, *(name for name in services if is_relayed(f"/{name}/"))]
