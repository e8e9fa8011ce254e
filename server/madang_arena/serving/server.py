"""Starts and stops the arena's gRPC server."""

import asyncio
import importlib
import logging
import pkgutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

import madang.v1
from madang.endpoint import Endpoint
from madang.errors import MadangError
from madang_arena.clock import ArenaTime
from madang_arena.hosting import Hosting, HostingSettings
from madang_arena.serving.door import Door, Network
from madang_arena.serving.host import Host
from madang_arena.serving.link import Ladder, Link
from madang_arena.serving.lobby import Lobby
from madang_arena.serving.metrics import Metrics
from madang_arena.serving.play_service import SERVICE, PlayService
from madang_arena.serving.relay import Relay, is_relayed
from madang_arena.serving.seating import Seating

_OPTIONS = [
    ("grpc.so_reuseport", 0),  # Or two servers would share a port without a word.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),  # Some releases of gRPC go by this, and wait a minute.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 5000),
    ("grpc.max_concurrent_streams", 256),
    ("grpc.max_receive_message_length", 4 << 20),
    ("grpc.server_handshake_timeout_ms", 20_000),
    ("grpc.max_connection_idle_ms", 300_000),  # With no call open. Clients connect again unasked.
    # By default, calls are dropped at random once 1,000 wait, as they do when all bots return after a restart.
    ("grpc.server.max_pending_requests", 8192),
    ("grpc.server.max_pending_requests_hard_limit", 16_384),
]

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 0
    tls: tuple[Path, Path] | None = None
    """A certificate chain and its key."""
    proxies: tuple[Network, ...] = ()
    """Those whose word on a caller's address is taken."""
    hosting: HostingSettings = field(default_factory=HostingSettings)


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class Arena:
    def __init__(self, settings: Settings) -> None:
        """Takes the port, so that a refusal comes before anything else is started."""
        self._server = grpc.aio.server(options=_OPTIONS)
        address = join_address(settings.host, settings.port)
        try:
            if settings.tls:
                chain, key = (path.read_bytes() for path in settings.tls)
                self.port = self._server.add_secure_port(address, grpc.ssl_server_credentials([(key, chain)]))
            else:
                self.port = self._server.add_insecure_port(address)
        except RuntimeError:
            raise MadangError(
                f"Cannot listen on {address}: the port is in use, or the address is not this machine's. "
                "Choose another with --port (0 picks a free one) or --host."
            ) from None
        self._door = Door(settings.proxies)
        self._time = ArenaTime()
        self._hosting = Hosting(settings.hosting, lambda archive: self._ladder.fetch_archive(archive), self._time)
        self._hosting_started = asyncio.create_task(self._hosting.start())  # Meanwhile the ladder starts.

    @asynccontextmanager
    async def serving(self, ladder_at: Endpoint) -> AsyncIterator[None]:
        """Within, `failure` is a task that raises if the ladder turns this arena away."""
        await self._hosting_started
        if self._hosting.refused:
            log.warning("%s", self._hosting.refused)
        self._ladder = ladder = Ladder(ladder_at)
        lobby = Lobby()
        seating = Seating(lobby, self._hosting)
        self._host = Host(Link(ladder), lobby, seating, self._time)
        metrics = Metrics(lobby)
        play = PlayService(lobby, ladder, self._door, metrics)
        self._server.add_generic_rpc_handlers([play.handler(), Relay(ladder, self._door)])
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        services = _public_services()
        for name in services:
            await self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        reflection.enable_server_reflection([*services, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server)
        async with AsyncExitStack() as undo:
            undo.push_async_callback(ladder.channel.close)
            undo.push_async_callback(self._hosting.close)
            undo.push_async_callback(seating.close)
            await self._server.start()
            undo.push_async_callback(self._server.stop, grace=0.5)
            undo.callback(lobby.end_all, grpc.StatusCode.UNAVAILABLE, "The server is stopping.")
            undo.callback(asyncio.create_task(metrics.report_to(ladder)).cancel)
            self.failure = asyncio.create_task(self._host.run())
            undo.callback(self.failure.cancel)
            undo.push_async_callback(self._host.close)
            yield

    async def drain(self, seconds: float) -> None:
        log.info("Stopping. Running matches have %g seconds to finish.", seconds)
        await self._health.enter_graceful_shutdown()
        await self._host.drain(seconds)


def _public_services() -> list[str]:
    """Importing a file's stubs is also what lets reflection describe it."""
    names = [module.name for module in pkgutil.iter_modules(madang.v1.__path__) if module.name.endswith("_pb2")]
    files = [importlib.import_module(f"madang.v1.{name}").DESCRIPTOR for name in names]
    services = [service.full_name for file in files for service in file.services_by_name.values()]
    return [SERVICE, *(name for name in services if is_relayed(f"/{name}/"))]
