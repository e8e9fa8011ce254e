"""The workers, which the dispatcher sees as one link. Use this module only on the event loop.

A job is a match or a check. It is offered through the broker, and goes to the first worker that claims it.
"""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field

from madang.backoff import Backoff
from madang.errors import MadangError
from madang.v1 import host_pb2 as pb
from madang_games.chance import commitment
from madang_ladder.dispatch.dispatcher import CHECK_OVER, ArenaLink, Dispatcher
from madang_ladder.dispatch.live import Live
from madang_ladder.dispatch.state import lost_reason
from madang_net.broker import Broker

_POLL_SECONDS = 1

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Job:
    order: pb.HostResponse
    """The frame that the job's worker is sent."""
    commitment: str = ""
    """Empty for a check."""
    worker: ArenaLink | None = None
    offer_at: float = 0
    backoff: Backoff = field(default_factory=lambda: Backoff(first_seconds=2, max_seconds=30))
    """An unclaimed job is offered again: the broker may have lost it, or given it to a worker that then died."""


class Fleet:
    def __init__(self, dispatcher: Dispatcher, broker: Broker, live: Live) -> None:
        self._dispatcher, self._broker = dispatcher, broker
        self._jobs: dict[str, _Job] = {}
        self._workers: dict[ArenaLink, pb.HostHello] = {}
        self._changed = asyncio.Event()
        loop = asyncio.get_running_loop()

        def send(frame: pb.HostResponse) -> None:
            loop.call_soon_threadsafe(self._route, frame)

        self._link = live.fleet = ArenaLink(send)
        dispatcher.use_fleet(self._link)

    async def run(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._changed.wait()
            self._changed.clear()
            now = time.monotonic()
            due = {name: job for name, job in self._jobs.items() if not job.worker and job.offer_at <= now}
            if due and self._workers:
                await self._offer(due)
            elif all(job.worker for job in self._jobs.values()):
                self._dispatcher.fleet_trouble = ""  # No job needs the broker, so its failure holds up nothing.

    def hear(self, worker: ArenaLink, frame: pb.HostRequest | None) -> None:
        """A worker's frame, or None when its link has ended."""
        if frame is None:
            self._lose(worker)
            return
        if frame.HasField("hello"):
            log.info("Worker %s linked.", frame.hello.worker)
            self._workers[worker] = frame.hello
            worker.send(pb.HostResponse(receipts=[pb.Receipt(commitment=key) for key in frame.hello.held]))
            for job in self._jobs.values():
                job.offer_at = 0
        if frame.draining:
            self._workers[worker].hosted_slots = 0
        if frame.draining or frame.HasField("hello"):
            self._count_slots()
        self._pass_on(worker, frame)
        for name in frame.claims:
            if (claimed := self._jobs.get(name)) and not claimed.worker and self._workers[worker].hosted_slots:
                claimed.worker = worker
                worker.send(claimed.order)
            else:
                worker.send(pb.HostResponse(declined=[name]))

    async def _offer(self, jobs: dict[str, _Job]) -> None:
        trouble = ""
        try:
            await asyncio.to_thread(self._broker.offer, list(jobs))
        except MadangError as error:
            trouble = f"{error} Uploaded bots wait, and play on by themselves."
        else:
            for job in jobs.values():
                job.offer_at = time.monotonic() + job.backoff.next_pause()
        if bool(trouble) != bool(self._dispatcher.fleet_trouble):
            log.warning("%s", trouble or "The broker is back.")
        self._dispatcher.fleet_trouble = trouble

    def _route(self, frame: pb.HostResponse) -> None:
        """Turns a frame from the dispatcher, or from `Live`, into jobs and into frames for their workers."""
        cancelled = {receipt.commitment for receipt in frame.receipts}
        for name, job in list(self._jobs.items()):
            if job.commitment in cancelled:
                del self._jobs[name]
                if job.worker:
                    job.worker.send(pb.HostResponse(receipts=[pb.Receipt(commitment=job.commitment)]))
        for spec in frame.matches:
            self._jobs[spec.match_id] = _Job(pb.HostResponse(matches=[spec]), commitment(spec.seed))
        for check in frame.checks:
            self._jobs[check.check_id] = _Job(pb.HostResponse(checks=[check]))
        for request in "watch", "unwatch":
            for name in getattr(frame, request):
                if watched := self._jobs.get(name):
                    watched.order.watch[:] = [name] if request == "watch" else []
                    if watched.worker:
                        watched.worker.send(pb.HostResponse(**{request: [name]}))
        self._changed.set()

    def _pass_on(self, worker: ArenaLink, frame: pb.HostRequest) -> None:
        """Passes on what a worker says of its own jobs. Receipts go back at once, as no bot there waits for one."""
        news = pb.HostRequest(crashes=frame.crashes)
        for outcome in frame.outcomes:
            job = self._jobs.get(outcome.match_id)
            if job and job.worker is worker and job.commitment == outcome.commitment:
                del self._jobs[outcome.match_id]
                news.outcomes.append(outcome)
            worker.send(pb.HostResponse(receipts=[pb.Receipt(commitment=outcome.commitment)]))
        for report in frame.checks:
            if (job := self._jobs.get(report.check_id)) and job.worker is worker:
                news.checks.append(report)
                if report.stage in CHECK_OVER:
                    del self._jobs[report.check_id]
        if news.ListFields():
            self._dispatcher.hear(self._link, news)

    def _lose(self, worker: ArenaLink) -> None:
        hello, ends = self._workers.pop(worker), pb.HostRequest()
        stopped = not hello.hosted_slots
        reason = f"Worker {hello.worker} stopped." if stopped else lost_reason(hello.worker)
        log.log(logging.INFO if stopped else logging.WARNING, "%s", reason)
        for name, job in self._jobs.items():
            if job.worker is worker and job.commitment:
                ends.outcomes.add(match_id=name, commitment=job.commitment, void_reason=reason, blameless=stopped)
            elif job.worker is worker:
                ends.checks.add(check_id=name, stage=pb.CHECK_STAGE_BROKEN, reason=reason)
        self._count_slots()
        self._pass_on(worker, ends)

    def _count_slots(self) -> None:
        hellos = self._workers.values()
        described = next((hello.hosting for hello in hellos), None)
        together = pb.HostHello(hosted_slots=sum(hello.hosted_slots for hello in hellos), hosting=described)
        self._dispatcher.hear(self._link, pb.HostRequest(hello=together))
        self._changed.set()
