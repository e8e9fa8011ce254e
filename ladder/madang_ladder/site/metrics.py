"""What /metrics shows. Figures about matches are read from the database when asked for, so play pays nothing."""

import threading
import time
from contextlib import suppress

import orjson
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from sqlalchemy import Connection, func, select

from madang_ladder.dispatch.dispatcher import Dispatcher
from madang_ladder.errors import DatabaseError
from madang_ladder.store.database import Database
from madang_ladder.store.packing import unpack_record
from madang_ladder.store.results import last_number
from madang_ladder.store.schema import QUEUED, pending, records, seats

_SAMPLED_MATCHES = 50
_STALE_SECONDS = 30
_MOVE_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class SiteMetrics:
    def __init__(self, database: Database, dispatcher: Dispatcher) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._counted = 0
        self._arena_text, self._arena_until = b"", 0.0
        self.registry = here = CollectorRegistry()
        ProcessCollector("madang_ladder", registry=here)
        self.refusals = Counter("madang_rate_limited", "Requests refused for coming too often.", registry=here)
        self._moves = Histogram(
            "madang_move_seconds", "Moves' times, from a sample of matches.", buckets=_MOVE_BUCKETS, registry=here
        )
        self._matches = Counter("madang_matches", "Matches stored.", registry=here)
        voids = Counter("madang_void_matches", "Matches that were begun and gave no result.", registry=here)
        dispatcher.on_voids = voids.inc
        self._strikes = Counter("madang_strikes", "Late and illegal moves.", registry=here)
        self._forfeits = Counter("madang_forfeits", "Seats forfeited.", registry=here)
        self._queued = Gauge("madang_queued_matches", "Matches that are drawn and wait to start.", registry=here)
        self._aside = Gauge("madang_set_aside_matches", "Matches that broke too often.", registry=here)
        self._database_up = Gauge("madang_database_up", "1 if the database answers.", registry=here)
        for name, meaning, read in (
            ("madang_running_matches", "Matches in play.", lambda: len(dispatcher.in_play)),
            ("madang_arena_linked", "1 while an arena is linked.", lambda: dispatcher.availability.arena is not None),
            ("madang_hosted_slots", "Of the workers, or else the arena.", lambda: dispatcher.availability.pool_slots),
            ("madang_play_paused", "1 while trouble pauses all play.", lambda: bool(dispatcher.trouble)),
        ):
            Gauge(name, meaning, registry=here).set_function(read)

    def start_counting(self) -> None:
        with self._database.read() as db:
            self._counted = last_number(db)

    def hear_arena(self, text: bytes) -> None:
        """Keeps the arena's own metrics, to be shown after the ladder's."""
        self._arena_text, self._arena_until = text, time.monotonic() + _STALE_SECONDS

    def page(self) -> bytes:
        """The text of /metrics. It reads the database, so call it in a thread."""
        with self._lock:
            answered = False
            with suppress(DatabaseError), self._database.read() as db:
                self._count_matches(db)
                self._count_queue(db)
                answered = True
            self._database_up.set(answered)
            return generate_latest(self.registry) + (self._arena_text if time.monotonic() < self._arena_until else b"")

    def _count_matches(self, db: Connection) -> None:
        first, last = self._counted + 1, last_number(db)
        troubles = select(func.sum(seats.c.strikes), func.count().filter(seats.c.forfeited))
        strikes, forfeits = db.execute(troubles.where(seats.c.match >= first)).one()
        latest = select(records.c.record).where(records.c.match >= max(first, last - _SAMPLED_MATCHES + 1))
        for stored in db.scalars(latest).all():
            for decision in orjson.loads(unpack_record(stored))["decisions"]:
                if decision.get("reason") != "forfeit":
                    self._moves.observe(decision["ms"] / 1000)
        self._matches.inc(max(0, last - self._counted))
        self._strikes.inc(strikes or 0)
        self._forfeits.inc(forfeits)
        self._counted = last

    def _count_queue(self, db: Connection) -> None:
        counts = select(func.count().filter(QUEUED), func.count().filter(pending.c.set_aside)).select_from(pending)
        queued, aside = db.execute(counts).one()
        self._queued.set(queued)
        self._aside.set(aside)
