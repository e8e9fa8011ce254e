"""The arena's own metrics, which it sends to the ladder. No move passes through any of this."""

import asyncio
from contextlib import suppress

import grpc
from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector, generate_latest

from madang.v1.metrics_pb2 import ReportMetricsRequest
from madang.v1.metrics_pb2_grpc import MetricsServiceStub
from madang_arena.serving.link import LadderChannel
from madang_arena.serving.lobby import Lobby
from madang_net.lag import watch_lag

_PREFIX = "madang_arena"
_REPORT_SECONDS = 2


class ArenaMetrics:
    def __init__(self, lobby: Lobby) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(_PREFIX, registry=registry)
        self.streams_ended = Counter(
            f"{_PREFIX}_streams_ended", "Bots' streams that the arena ended or refused.", ["code"], registry=registry
        )
        Gauge(f"{_PREFIX}_connected_bots", "Bots with a stream.", registry=registry).set_function(
            lambda: len(lobby.present())
        )

    async def report_to(self, ladder: LadderChannel) -> None:
        stub = MetricsServiceStub(ladder.channel)
        watcher = asyncio.create_task(watch_lag(_PREFIX, self._registry))
        try:
            while True:
                report = ReportMetricsRequest(text=generate_latest(self._registry))
                with suppress(grpc.aio.AioRpcError):  # LadderLink logs it when the ladder is down.
                    await stub.ReportMetrics(report, metadata=ladder.metadata, timeout=10)
                await asyncio.sleep(_REPORT_SECONDS)
        finally:
            watcher.cancel()
