"""Measures how long work waits for a server's event loop."""

import asyncio
import time

from prometheus_client import CollectorRegistry, Histogram

_LOOK_SECONDS = 0.1
_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


async def watch_lag(prefix: str, registry: CollectorRegistry) -> None:
    lag = Histogram(f"{prefix}_event_loop_lag_seconds", "How late a timer fires.", buckets=_BUCKETS, registry=registry)
    while True:
        due = time.perf_counter() + _LOOK_SECONDS
        await asyncio.sleep(_LOOK_SECONDS)
        lag.observe(max(0, time.perf_counter() - due))
