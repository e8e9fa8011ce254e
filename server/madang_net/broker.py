"""The Celery queue that tells workers of matches and checks. A task holds only an id, so the broker sees no seed.

Nothing depends on a task's arriving, or arriving once: the ladder offers a job until it is claimed, and gives it to the
first who claims it.
"""

import logging
import socket
import sys
from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

from madang.errors import MadangError, UsageError

_QUEUE, _TASK = "madang", "madang.claim"
_KEEPALIVE: dict[int, int] = {}
if sys.platform == "linux":  # Give up on a silent network after 30 seconds. Linux's defaults take over ten minutes.
    _KEEPALIVE = {socket.TCP_KEEPIDLE: 20, socket.TCP_KEEPINTVL: 5, socket.TCP_USER_TIMEOUT: 30_000}
_TRANSPORT = {
    # Acks would go to Redis, and a worker whose ack fails there never asks for another task.
    "ack_emulation": False,
    "socket_timeout": 5,
    "socket_connect_timeout": 5,
    "socket_keepalive": True,
    "socket_keepalive_options": _KEEPALIVE,
}


class Broker:
    """Every method blocks."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url.replace("valkey", "redis", 1) if url.startswith("valkey") else url)
            self.name = f"{parts.hostname}:{parts.port or 6379}"
        except ValueError:
            parts = None
        if not (parts and parts.scheme in ("redis", "rediss") and parts.hostname):
            raise UsageError("Write the broker as redis://:PASSWORD@HOST:6379/0, or with rediss:// for TLS.")
        try:
            import redis  # noqa: F401
            from celery import Celery
        except ImportError:
            raise MadangError("Workers need Celery: install Madang with its extra [workers].") from None
        if parts.scheme == "rediss" and "ssl_cert_reqs" not in parts.query:  # Celery would take any certificate.
            parts = parts._replace(query=f"ssl_cert_reqs=required&{parts.query}".rstrip("&"))
        self._app = Celery("madang", broker=parts.geturl(), set_as_current=False)
        self._app.conf.update(
            task_default_queue=_QUEUE,
            task_ignore_result=True,
            task_publish_retry=False,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            worker_cancel_long_running_tasks_on_connection_loss=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_transport_options=_TRANSPORT,
        )

    def offer(self, ids: Iterable[str]) -> None:
        try:
            with self._app.pool.acquire(block=True) as connection:
                connection.ensure_connection(max_retries=0)
                for job in ids:
                    self._app.send_task(_TASK, (job,), connection=connection)
        except Exception as error:  # Kombu passes on the errors of its transports.
            raise MadangError(f"The broker at {self.name} cannot be used: {str(error).rstrip('.')}.") from error

    def consume(self, claim: Callable[[str], None]) -> None:
        """Takes tasks until the process ends. The next task is left to other workers until `claim` returns."""
        logging.getLogger("celery.worker.consumer.consumer").addFilter(_without_traceback)
        self._app.task(name=_TASK, shared=False)(claim)
        self._app.set_current()  # For this thread: Celery looks tasks up there.
        options = {"without_mingle": True, "without_gossip": True, "without_heartbeat": True}
        self._app.WorkController(pool_cls="solo", concurrency=1, **options).start()


def _without_traceback(record: logging.LogRecord) -> bool:
    """A broker that restarts is no bug."""
    record.exc_info = None
    return True
