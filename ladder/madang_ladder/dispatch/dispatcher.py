"""The dispatcher's thread: gathers what has happened, runs a step, and tries again while the database fails."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from sqlalchemy import Connection

from madang.v1 import host_pb2
from madang_ladder.dispatch.state import DispatchState
from madang_ladder.dispatch.step import Attempt, Step
from madang_ladder.errors import DatabaseError, StandingByError
from madang_ladder.standings.refits import Standings
from madang_ladder.store.database import Database

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0
_MAX_SLEEP_SECONDS = 60  # The system's clock may be changed, or the machine suspended, during a long wait.
# A step costs more than a match does. So while many matches are in play, outcomes are gathered into a batch, for a
# share of the time that a match takes, up to a limit that no bot notices.
_BATCH_FROM_MATCHES = 8
_BATCH_SHARE_OF_MATCH = 0.1
_MAX_BATCH_SECONDS = 0.06
CHECK_OVER = (host_pb2.CHECK_STAGE_PASSED, host_pb2.CHECK_STAGE_FAILED, host_pb2.CHECK_STAGE_BROKEN)


@dataclass(eq=False)
class ArenaLink:
    """The connection to the arena, or to the fleet of workers. `send` may be called from any thread."""

    send: Callable[[host_pb2.HostResponse], None]


@dataclass
class _Inbox:
    """What other threads have told the dispatcher since its last step."""

    frames: list[tuple[ArenaLink, host_pb2.HostRequest | None]] = field(default_factory=list)
    checks: list[host_pb2.Check] = field(default_factory=list)
    changed: bool = False
    urgent: bool = False


class Dispatcher:
    """Its public methods and attributes may be used from any thread."""

    def __init__(self, database: Database, standings: Standings, now: Callable[[], float]) -> None:
        self.in_play: dict[str, Attempt] = {}
        """By match id, as of the last commit, without the sealed matches. It is replaced, never changed."""
        self.trouble = ""
        """Why all play is paused."""
        self.fleet_trouble = ""
        """Why no match can be offered to the workers."""
        self.after_step: list[Callable[[], None]] = []
        """Called in the dispatcher's thread after each commit, or failure."""
        self.on_check_report: list[Callable[[Connection, host_pb2.CheckReport], None]] = []
        """Called within a step's transaction, and with the same report again if that fails."""
        self.on_voids: Callable[[int], None] = lambda count: None
        self._database, self._standings, self._now = database, standings, now
        self._state = DispatchState(standings)
        self.availability = self._state.availability
        """Other threads may read it, but never change it."""
        self._started: list[str] = []
        """The commitments of all matches in play, as of the last commit."""
        self._link: ArenaLink | None = None
        self._fleet: ArenaLink | None = None
        self._with_fleet: set[str] = set()
        """The commitments of the matches that were sent to the workers."""
        self._change = threading.Condition()
        self._inbox = _Inbox(urgent=True)
        self._stale = True
        self._stopping = False
        self._outcomes: dict[str, host_pb2.Outcome] = {}
        self._reports: list[host_pb2.CheckReport] = []
        self._crashes: list[host_pb2.Crash] = []
        self._checks: dict[str, host_pb2.Check] = {}
        self._checks_sent: set[str] = set()
        self._match_seconds = 0.0
        self._thread = threading.Thread(target=self._run, name="dispatcher", daemon=True)

    def use_fleet(self, fleet: ArenaLink) -> None:
        """Call it before `start`. The fleet's link never drops, and its hellos only give the number of slots."""
        self._fleet, self.availability.workers = fleet, host_pb2.HostHello()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Stores the outcomes that have come, and starts nothing more."""
        with self._change:
            self._stopping = True
            self._change.notify()
        self._thread.join()

    def wake(self, changed: bool = False) -> None:
        """Asks for a step. With `changed`, the step first reads ladders, entries, rounds, tokens and matches again."""
        with self._change:
            self._inbox.changed |= changed
            self._inbox.urgent = True
            self._change.notify()

    def hear(self, link: ArenaLink, frame: host_pb2.HostRequest | None) -> None:
        """Takes a frame from the arena or the fleet, or None when the link has ended."""
        with self._change:
            self._inbox.frames.append((link, frame))
            self._inbox.urgent |= frame is None or not frame.outcomes or frame.HasField("hello")
            if self._inbox.urgent or len(self._inbox.frames) == 1:
                self._change.notify()

    def send_check(self, check: host_pb2.Check) -> None:
        """A check takes the next hosted slot ahead of any match. It is sent to each new link until it is over."""
        with self._change:
            self._inbox.checks.append(check)
            self._inbox.urgent = True
            self._change.notify()

    def waiting(self, ladder_id: int) -> str:
        """Why no match of that ladder can start, or ""."""
        planner = self._state.planners.get(ladder_id)
        return self.trouble or (planner.waiting if planner else "") or self.fleet_trouble

    def cup_waiting(self, ladder_id: int) -> str:
        """Why no match of that ladder's cups can start, or ""."""
        planner = self._state.planners.get(ladder_id)
        return self.trouble or (planner.cups_waiting if planner else "") or self.fleet_trouble

    def _run(self) -> None:
        alarm, stopping = 0.0, False
        while not stopping:
            news, stopping = self._wait(alarm)
            self._note(news)
            self.availability.draining |= stopping
            try:
                alarm = self._step()
            except Exception as error:
                self._stale, alarm = True, 0
                self._report_failure(error)
            else:
                if self.trouble:
                    log.warning("Play resumes.")
                self.trouble = ""
            for listener in self.after_step:
                listener()

    def _report_failure(self, error: Exception) -> None:
        known = isinstance(error, DatabaseError)
        cause = str(error) if known else "The ladder has hit an error; see the server's log."
        pause = "Play is paused, no result is lost, and it resumes by itself."
        trouble = cause if isinstance(error, StandingByError) else f"{cause} {pause}"
        if trouble != self.trouble:
            log.error("%s", trouble, exc_info=None if known else error)
        self.trouble = trouble

    def _wait(self, alarm: float) -> tuple[_Inbox, bool]:
        with self._change:
            if self.trouble:
                self._change.wait_for(lambda: self._stopping, _RETRY_SECONDS)
            else:
                sleep = min(alarm - self._now(), _MAX_SLEEP_SECONDS)
                self._change.wait_for(lambda: self._stopping or self._inbox.urgent or self._inbox.frames, sleep)
                if self._inbox.frames and len(self._started) >= _BATCH_FROM_MATCHES:
                    batch_seconds = min(_BATCH_SHARE_OF_MATCH * self._match_seconds, _MAX_BATCH_SECONDS)
                    self._change.wait_for(lambda: self._stopping or self._inbox.urgent, batch_seconds)
            news, self._inbox = self._inbox, _Inbox()
            return news, self._stopping

    def _note(self, news: _Inbox) -> None:
        """Keeps the news in memory, where a failure of the database cannot lose it."""
        self._stale |= news.changed
        self._checks |= {check.check_id: check for check in news.checks}
        for link, frame in news.frames:
            if link is self._fleet and frame is not None:
                self.availability.workers = frame.hello if frame.HasField("hello") else self.availability.workers
                self._note_work(frame)
            else:
                self._note_arena(link, frame)

    def _note_arena(self, link: ArenaLink, frame: host_pb2.HostRequest | None) -> None:
        if frame is not None and frame.HasField("hello"):
            self._link, self._stale = link, True
            self.availability.link(frame.hello, frame.presence, self._now())
            self._state.held = set(frame.hello.held) | self._with_fleet
            if not self._fleet:
                self._checks_sent.clear()
        if link is not self._link:
            return
        if frame is None:
            self._link = None
            self.availability.unlink()
        else:
            self.availability.draining |= frame.draining
            for presence in frame.presence:
                self.availability.note(presence, self._now())
            self._note_work(frame)
        if (frame is None or frame.presence) and not self._stale:
            self._state.review()

    def _note_work(self, frame: host_pb2.HostRequest) -> None:
        self._outcomes |= {outcome.commitment: outcome for outcome in frame.outcomes}
        self._reports += frame.checks
        self._crashes += frame.crashes
        for report in frame.checks:
            if report.stage in CHECK_OVER:
                self._checks.pop(report.check_id, None)
                self._checks_sent.discard(report.check_id)

    def _step(self) -> float:
        """Returns the time of the next step, should nothing happen before."""
        state = self._state
        with self._database.lead() as db:
            step = Step(db, self._now())
            for report in self._reports:
                for listener in self.on_check_report:
                    listener(db, report)
            with self._change:
                # Writers say what they changed before they commit, so nothing is planned on a stale view.
                self._stale |= self._inbox.changed or any(report.stage in CHECK_OVER for report in self._reports)
                self._inbox.changed = False
            if loaded := self._stale:
                state.load(step)
                self._cancel_dropped(step)
            self._time_matches(step.now)
            seasons_played = state.store_outcomes(step, list(self._outcomes.values()))
            if self._crashes:
                state.note_crashes(step, self._crashes)
                self._cancel_dropped(step)
            self._add_checks(step)
            state.advance(step)
        self._stale = step.reload
        self._outcomes, self._reports, self._crashes = {}, [], []
        self._send(step)
        self.on_voids(step.voids)
        for season_id in seasons_played | {planner.state.season.id for planner in state.planners.values() if loaded}:
            self._standings.want(season_id)
        for season_id, round_id in step.refits:
            self._standings.want(season_id, at_once=True, ended_round=round_id)
        return 0 if step.reload else step.alarm

    def _cancel_dropped(self, step: Step) -> None:
        """Tells the arena of matches that an organiser has dropped."""
        for key in self._started:
            if key in self._state.held and key not in self._state.attempts and key not in self._outcomes:
                step.frame.receipts.add(commitment=key, stored=False)

    def _time_matches(self, now: float) -> None:
        for key in self._outcomes:
            if attempt := self._state.attempts.get(key):
                self._match_seconds += (now - attempt.match.started_at - self._match_seconds) / 10

    def _add_checks(self, step: Step) -> None:
        self.availability.checks = len(self._checks_sent)
        if self.availability.can_host and not self.availability.draining:
            unsent = [check for key, check in self._checks.items() if key not in self._checks_sent]
            step.frame.checks.extend(unsent[: max(0, self.availability.pool_room)])
            self.availability.checks = len(self._checks)

    def _send(self, step: Step) -> None:
        state, frame = self._state, step.frame
        state.held = (state.held - {receipt.commitment for receipt in frame.receipts}) | state.attempts.keys()
        self._checks_sent.update(check.check_id for check in frame.checks)
        self._started = list(state.attempts)
        self.in_play = {attempt.match.id: attempt for attempt in state.attempts.values() if not attempt.sealed}
        if state.revoked:
            frame.revoked.extend(state.revoked & {presence.token_id for presence in self.availability.online.values()})
        if state.dismissed:
            online = self.availability.online.values()
            frame.dismissed.extend(one.bot for one in online if (one.token_id, one.bot) in state.dismissed)
        for_fleet = host_pb2.HostResponse(checks=frame.checks if self._fleet else ())
        for attempt in step.started:
            if self.availability.is_for_workers(attempt.players):
                self._with_fleet.add(attempt.commitment)
                for_fleet.matches.append(attempt.spec)
            else:
                frame.matches.append(attempt.spec)
        if self._fleet:
            frame.ClearField("checks")
            for_fleet.receipts.extend(receipt for receipt in frame.receipts if receipt.commitment in self._with_fleet)
            self._with_fleet -= {receipt.commitment for receipt in for_fleet.receipts}
        for link, message in (self._link, frame), (self._fleet, for_fleet):
            if link and message.ListFields():
                link.send(message)
