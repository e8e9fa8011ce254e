"""What the dispatcher knows of all ladders, and how one step changes that. It uses no thread and no network."""

import logging
from collections.abc import Sequence

from sqlalchemy import Connection, insert, select, update

from madang.v1 import host_pb2
from madang_ladder.dispatch.availability import Availability
from madang_ladder.dispatch.ladder_state import LadderState
from madang_ladder.dispatch.planner import Planner
from madang_ladder.dispatch.step import NO_ATTEMPT, Attempt, Step
from madang_ladder.standings.refits import Standings
from madang_ladder.store import lookup, results, sealing
from madang_ladder.store.packing import unpack_lineup
from madang_ladder.store.results import Pending, Result
from madang_ladder.store.schema import admin_log, pending, people, tokens, users

log = logging.getLogger(__name__)

MAX_BREAKS = 3
"""A match that ends with no result this many times is set aside for an admin to look at."""


def lost_reason(worker: str) -> str:
    return f"Worker {worker} was lost."


class DispatchState:
    def __init__(self, standings: Standings) -> None:
        self.availability = Availability()
        self.planners: dict[int, Planner] = {}
        """By ladder id."""
        self.attempts: dict[str, Attempt] = {}
        """The matches in play, by the commitment to their seed."""
        self.held: set[str] = set()
        """Commitments that the arena or the fleet is known to hold. It changes only after a commit."""
        self.revoked: set[str] = set()
        """The ids of revoked tokens."""
        self.dismissed: set[tuple[str, str]] = set()
        """Token ids and bots, where the token's user has stopped acting for the bot's owner."""
        self._standings = standings
        self._by_season: dict[int, LadderState] = {}
        self._first = 0

    def load(self, step: Step) -> None:
        """Reads everything again. A started match that the arena does not hold goes back into the queue."""
        db = step.db
        planners = dict(self.planners)  # A copy, because other threads read the old one.
        for ladder in lookup.all_ladders(db):
            planners.setdefault(ladder.id, Planner(LadderState(self.availability, self._standings))).load(db, ladder)
        self.planners = planners
        self._by_season = {planner.state.season.id: planner.state for planner in planners.values()}
        self.revoked = set(db.scalars(select(tokens.c.id).where(tokens.c.revoked_at.is_not(None))))
        self.dismissed = _dismissed(db, list(self.availability.online.values()))
        rows = db.execute(select(pending).order_by(pending.c.rated, pending.c.created_at)).all()
        self.attempts = {}
        self.availability.clear_seats()
        for row in rows:
            if not (state := self._by_season.get(row.season_id)):
                continue
            lineup, versions = unpack_lineup(row.lineup), state.queue.versions
            if unknown := set(lineup) - versions.keys():
                versions |= lookup.versions_by_id(db, unknown)
            match = Pending(row.id, row.season_id, row.round_id, lineup, row.rated, row.requested_by, row.breaks)
            format_ = state.queue.format_of(match)
            state.set_aside += row.set_aside
            format_.set_aside += row.set_aside
            format_.unfinished += not row.set_aside
            if row.commitment and (row.commitment in self.held or not self.availability.arena):
                match.started_at = row.started_at
                spec = host_pb2.MatchSpec.FromString(row.spec)
                players = [versions[key] for key, seat in zip(lineup, spec.seats, strict=True) if not seat.absent]
                self.availability.count(players, 1)
                self._seat(Attempt(match, spec, players, format_.is_sealed(match)))
            elif not row.set_aside:
                if row.commitment:
                    step.voids += 1
                    db.execute(update(pending).where(pending.c.id == row.id).values(NO_ATTEMPT))
                state.queue.waiting.append(match)

    def store_outcomes(self, step: Step, outcomes: Sequence[host_pb2.Outcome]) -> set[int]:
        """Stores outcomes, adds a receipt for each, and returns the seasons that got new matches."""
        finished, sealed = list[Result](), list[Result]()
        for outcome in outcomes:
            if not (attempt := self.attempts.pop(outcome.commitment, None)):
                continue
            state = self._by_season[attempt.match.season_id]
            self.availability.count(attempt.players, -1)
            state.seated.subtract(attempt.match.lineup)
            if result := results.read_result(attempt.match, outcome):
                (sealed if attempt.sealed else finished).append(result)
            else:
                self._try_again(step, state, attempt.match, outcome)
        stored = results.store(step.db, finished, step.now) if finished else []
        seasons_played = {result.match.season_id for result in stored}
        stored += [result for result in sealed if sealing.seal(step.db, result, step.now)]
        step.reload |= len(stored) < len(finished) + len(sealed)
        for result in stored:
            state = self._by_season[result.match.season_id]
            format_ = state.queue.format_of(result.match)
            format_.unfinished -= 1
            format_.played += result.rated
            format_.on_result(step, result)
            if not format_.pinned:
                state.entrants.note_forfeits(step, result)
        new = {result.outcome.commitment for result in stored}
        for outcome in outcomes:
            counts = outcome.commitment in new or results.is_stored(step.db, outcome)
            step.frame.receipts.add(commitment=outcome.commitment, stored=counts)
        return seasons_played

    def note_crashes(self, step: Step, crashes: Sequence[host_pb2.Crash]) -> None:
        """Sets aside each match whose game crashed, and takes the blame off those that were lost along with it."""
        for crash in crashes:
            innocent = update(pending).where(pending.c.reason == lost_reason(crash.worker))
            step.db.execute(innocent.values(breaks=pending.c.breaks - 1, set_aside=False, reason=""))
            aside = NO_ATTEMPT | {"set_aside": True, "reason": _storable(crash.reason)}
            if step.db.execute(update(pending).where(pending.c.id == crash.match_id).values(aside)).rowcount:
                log.warning("Match %s is set aside: %s", crash.match_id, crash.reason)
        self.load(step)

    def advance(self, step: Step) -> None:
        # Ladders take turns to go first, since they share hosted slots and some bots.
        planners = list(self.planners.values())
        self._first = (self._first + 1) % max(1, len(planners))
        for planner in planners[self._first :] + planners[: self._first]:
            planner.advance(step)
        step.write()
        for attempt in step.started:
            self._seat(attempt)

    def review(self) -> None:
        """Makes each ladder check again, in the next step, which of its bots can play."""
        for planner in self.planners.values():
            planner.state.entrants.review_at = 0

    def _seat(self, attempt: Attempt) -> None:
        self.attempts[attempt.commitment] = attempt
        self._by_season[attempt.match.season_id].seated.update(attempt.match.lineup)

    def _try_again(self, step: Step, state: LadderState, match: Pending, outcome: host_pb2.Outcome) -> None:
        step.voids += 1
        reason = _storable(outcome.void_reason or "Its record is damaged.")
        match.breaks += not (outcome.blameless or self.availability.draining)
        aside = outcome.set_aside or match.breaks >= MAX_BREAKS
        if outcome.game_fault and match.breaks == 1:  # A new deal may avoid the fault, but the organiser must hear.
            course = state.ladder.course
            line = {"at": step.now, "by": "server", "action": "game failed", "details": reason}
            step.db.execute(insert(admin_log).values(**line, course_id=course.id if course else None))
        values = {"breaks": match.breaks, "set_aside": aside, "reason": reason}
        step.db.execute(update(pending).where(pending.c.id == match.id).values(NO_ATTEMPT | values))
        if not aside:
            state.queue.waiting.insert(0, match)
            return
        log.warning("Match %s is set aside: %s", match.id, reason)
        format_ = state.queue.format_of(match)
        state.set_aside += 1
        format_.set_aside += 1
        format_.unfinished -= 1


def _dismissed(db: Connection, online: Sequence[host_pb2.Presence]) -> set[tuple[str, str]]:
    in_use = select(tokens.c.id, users.c.name).where(tokens.c.id.in_({presence.token_id for presence in online}))
    own = in_use.join_from(tokens, users)
    teams = in_use.join_from(tokens, people, people.c.account_id == tokens.c.user_id).where(~people.c.dropped)
    acting = {tuple(row) for row in db.execute(own.union(teams.join(users, users.c.id == people.c.user_id)))}
    return {(one.token_id, one.bot) for one in online if (one.token_id, one.bot.partition("/")[0]) not in acting}


def _storable(reason: str) -> str:
    return reason[:1000].replace("\0", "")
