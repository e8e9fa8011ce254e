"""Runs the ladder: its database, its threads, its gRPC services and its web site."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

import filelock
import grpc

from madang.errors import MadangError
from madang.v1 import (
    courses_pb2_grpc,
    cups_pb2_grpc,
    games_pb2_grpc,
    host_pb2_grpc,
    ladder_pb2_grpc,
    metrics_pb2_grpc,
    sign_in_pb2_grpc,
    submissions_pb2_grpc,
)
from madang_ladder.contests import ladders
from madang_ladder.contests.old_rules import warn_of_missing_rules
from madang_ladder.dispatch.fleet import Fleet
from madang_ladder.errors import DatabaseError
from madang_ladder.people import accounts
from madang_ladder.rpc.course_service import CourseService
from madang_ladder.rpc.cup_service import CupService
from madang_ladder.rpc.game_service import GameService
from madang_ladder.rpc.host_service import HostService
from madang_ladder.rpc.ladder_service import LadderService
from madang_ladder.rpc.metrics_service import MetricsService
from madang_ladder.rpc.sign_in_service import SignInService
from madang_ladder.rpc.submission_service import SubmissionService
from madang_ladder.site import Site, SiteSettings
from madang_ladder.store.database import Database, database_url
from madang_ladder.uploads.archives import clear_drafts
from madang_ladder.uploads.checks import Checker
from madang_ladder.uploads.retention import keep_sweeping
from madang_ladder.web import offline
from madang_ladder.web.app import serving
from madang_net.broker import Broker
from madang_net.decoding import Decoding
from madang_net.health import Health
from madang_net.lag import watch_lag
from madang_net.rpc import join_address, listen, server_options

__all__ = ["Running", "SiteSettings", "running"]

_OPTIONS = server_options(max_message_bytes=64 << 20, ping_timeout_seconds=30)
_STOP_SECONDS = 1
_HEALTH_SECONDS = 5
_LOCK_SECONDS = 3  # The ladder of a server that was killed takes a moment to notice, and to release its lock.


@dataclass(frozen=True)
class Running:
    address: str
    web: str
    """A URL, or empty."""
    admin_token: str = field(repr=False)
    site: Site


@asynccontextmanager
async def running(settings: SiteSettings) -> AsyncIterator[Running]:
    """Serves for as long as the block lasts. Raises `MadangError` if it cannot start."""
    async with AsyncExitStack() as stack:
        stack.enter_context(_data_folder(settings.data))
        server = grpc.aio.server(interceptors=[Decoding()], options=_OPTIONS)
        stack.push_async_callback(server.stop, _STOP_SECONDS)
        database = Database(database_url(settings.data, settings.database))
        stack.callback(database.close)
        site = Site(settings, database)
        admin_token = await asyncio.to_thread(_prepare, site)

        fleet = Fleet(site.dispatcher, Broker(settings.broker), site.live) if settings.broker else None
        checker = Checker(site)
        host = HostService(site, fleet, checker)
        _add_services(server, site, host)
        address = join_address(settings.host, listen(server, settings.host, settings.port, settings.tls))
        if settings.worker_port is not None:
            listen(server, settings.web_host, settings.worker_port, settings.web_tls, "--worker-port")
        await server.start()
        stack.push_async_callback(server.stop, _STOP_SECONDS)
        stack.callback(host.close)
        chores = [checker.run(), keep_sweeping(site), watch_lag("madang_ladder", site.metrics.registry)]
        for chore in [*chores, fleet.run()] if fleet else chores:
            stack.callback(asyncio.create_task(chore).cancel)
        for thread in (site.standings, site.dispatcher):
            thread.start()
            stack.push_async_callback(asyncio.to_thread, thread.stop)
        if settings.web_port is not None:
            await stack.enter_async_context(serving(site))
        yield Running(address, site.web, admin_token, site)


def _add_services(server: grpc.aio.Server, site: Site, host: HostService) -> None:
    # The generated base classes cannot be typed as async, so the services do not derive from them.
    host_pb2_grpc.add_HostServiceServicer_to_server(cast(Any, host), server)
    ladder_pb2_grpc.add_LadderServiceServicer_to_server(cast(Any, LadderService(site)), server)
    submissions_pb2_grpc.add_SubmissionServiceServicer_to_server(cast(Any, SubmissionService(site)), server)
    courses_pb2_grpc.add_CourseServiceServicer_to_server(cast(Any, CourseService(site)), server)
    cups_pb2_grpc.add_CupServiceServicer_to_server(cast(Any, CupService(site)), server)
    sign_in_pb2_grpc.add_SignInServiceServicer_to_server(cast(Any, SignInService(site)), server)
    games_pb2_grpc.add_GameServiceServicer_to_server(cast(Any, GameService(site, offline.render)), server)
    metrics_pb2_grpc.add_MetricsServiceServicer_to_server(cast(Any, MetricsService(site)), server)
    services = tuple(f"madang.v1.{name}Service" for name in ("Ladder", "Submission", "Course", "Host"))
    Health(services, lambda: _find_trouble(site)).add_to(server)


async def _find_trouble(site: Site) -> str:
    """The same check as that of /healthz. The database's own words may name its address, so they are left out."""
    try:
        await asyncio.wait_for(asyncio.to_thread(site.check_database), _HEALTH_SECONDS)
    except (DatabaseError, TimeoutError):
        return "Its database does not answer. The server's log says why."
    return ""


def _prepare(site: Site) -> str:
    site.database.migrate()
    site.metrics.start_counting()
    clear_drafts(site.settings.data)
    admin, token = accounts.set_up(site)
    if site.settings.config:
        ladders.apply_config(site, replace(admin, name="config"), site.settings.config)
    with site.database.read() as db:
        warn_of_missing_rules(db)
    return token


@contextmanager
def _data_folder(data: Path) -> Iterator[None]:
    lock = filelock.FileLock(data / "ladder.lock", timeout=_LOCK_SECONDS)
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise MadangError(f"Another Madang server is using {data}. Stop it, or choose a folder with --data.") from None
    except OSError as error:
        raise MadangError(f"Cannot use {data} as the data folder: {error.strerror}. Choose one with --data.") from None
    try:
        yield
    finally:
        lock.release()
