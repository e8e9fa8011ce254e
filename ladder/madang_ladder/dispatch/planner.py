"""Decides what one ladder plays next: opens its scheduled rounds, and lets each format of play draw matches."""

import logging
from dataclasses import replace

from sqlalchemy import Connection, update

from madang.errors import MadangError
from madang_ladder.dispatch.availability import GRACE_SECONDS
from madang_ladder.dispatch.format import Format
from madang_ladder.dispatch.formats import load_rounds
from madang_ladder.dispatch.formats.continuous import Continuous
from madang_ladder.dispatch.formats.cup import load_cups
from madang_ladder.dispatch.ladder_state import LadderState
from madang_ladder.dispatch.step import Step
from madang_ladder.ladder_settings import LadderSettings
from madang_ladder.store.lookup import Ladder, Season, Version, moment
from madang_ladder.store.rounds import OPEN, open_round
from madang_ladder.store.schema import ladders, rounds

MAX_SET_ASIDE = 20
"""A ladder stops playing when this many of its matches have kept breaking."""

log = logging.getLogger(__name__)


def halted(ladder: Ladder, season: Season, now: float) -> str:
    """Why the organiser's settings let no match start, or ""."""
    if season.closed_at is not None:
        return f"Season {season.name} of {ladder.name} has ended. Start the next: madang season start {ladder.name}"
    if ladder.paused:
        return _paused(ladder)
    if now < season.starts_at:
        return f"Season {season.name} of {ladder.name} starts at {ladder.show(season.starts_at)}."
    return ""


def _paused(ladder: Ladder) -> str:
    return f"{ladder.name} is paused. Resume it: madang ladder resume {ladder.name}"


def _game_trouble(ladder: Ladder) -> str:
    """Why the installed game cannot play this ladder, or "".

    It is checked beforehand, because a failure within a step would pause every ladder.
    """
    try:
        for size in ladder.settings.sizes:
            ladder.settings.resolved_options(size)
    except MadangError as error:
        log.warning("%s cannot play its game. %s", ladder.name, error)
        return f"{ladder.name} cannot play its game, {ladder.settings.game}. The server's log says why."
    return ""


class Planner:
    def __init__(self, state: LadderState) -> None:
        self.state = state
        self.waiting = ""
        """Why no match can start."""
        self.cups_waiting = ""
        """The same for the ladder's cups, which also play between seasons."""
        self._continuous = Continuous(state)
        self._draws = 0
        self._checked: LadderSettings | None = None
        self._game_trouble = ""

    def load(self, db: Connection, ladder: Ladder) -> None:
        """Reads everything but the pending matches."""
        state = self.state
        state.load(db, ladder)
        load_rounds(db, state, (rounds.c.season_id == state.season.id) & OPEN)
        state.queue.formats[None] = self._continuous
        load_cups(db, state)
        self._plan_next_due()
        if ladder.settings != self._checked:
            self._checked, self._game_trouble = ladder.settings, _game_trouble(ladder)

    def advance(self, step: Step) -> None:
        state = self.state
        if step.now >= state.entrants.review_at:
            state.entrants.review(step.now)
        step.wake_at(state.entrants.review_at)
        if state.season.starts_at > step.now:
            step.wake_at(state.season.starts_at)
        self._follow_schedule(step)
        halt, obstacle = halted(state.ladder, state.season, step.now), self._obstacle()
        if not obstacle and (state.queue.cups or not halt):
            state.queue.start_ready(step, season_is_on=not halt)
        self.cups_waiting = obstacle or next(filter(None, [cup.plan(step) for cup in state.queue.cups]), "")
        self.waiting = halt or obstacle or self._play(step) or self._lack_of_workers()
        for format_ in [*state.queue.formats.values(), *state.queue.cups]:
            format_.end_if_done(step)

    def _obstacle(self) -> str:
        """What stops all play, in a season or not."""
        state = self.state
        if state.ladder.paused:
            return _paused(state.ladder)
        if self._game_trouble:
            return self._game_trouble
        if not state.availability.arena or state.availability.draining:
            return "No arena is linked to the ladder. If they run apart, start one: madang serve --only arena"
        if state.set_aside >= MAX_SET_ASIDE:
            return f"{state.set_aside} matches kept breaking and are set aside. See why: madang admin broken"
        return ""

    def _lack_of_workers(self) -> str:
        state = self.state
        if (workers := state.availability.workers) is None or workers.hosted_slots:
            return ""
        hosted = state.queue.crowded or any(version.kind == "hosted" for version in state.entrants.guests)
        return "No worker is linked, so uploaded bots wait. Start one: madang worker" if hosted else ""

    def _plan_next_due(self) -> None:
        ladder = self.state.ladder
        cron = ladder.settings.schedule
        self._next_due = cron.next_after(moment(ladder.scheduled_to)).timestamp() if cron else float("inf")

    def _follow_schedule(self, step: Step) -> None:
        state = self.state
        # After a restart, a round that was missed waits for the bots to come back.
        start = max(self._next_due, state.availability.linked_at + GRACE_SECONDS * bool(state.entrants.awaited_until))
        if step.now < start:
            step.wake_at(start)
            return
        cron = state.ladder.settings.schedule
        if not cron or not state.availability.arena:
            return
        due = (cron.due(moment(state.ladder.scheduled_to), moment(step.now)) or moment(step.now)).timestamp()
        unclaimed = (ladders.c.id == state.ladder.id) & (ladders.c.scheduled_to < due)
        claimed = step.db.execute(update(ladders).where(unclaimed).values(scheduled_to=due)).rowcount
        state.ladder = replace(state.ladder, scheduled_to=due)
        self._plan_next_due()
        step.wake_at(self._next_due)
        blocked = any(format_.blocks_schedule for format_ in state.queue.formats.values())
        if claimed and not blocked and not halted(state.ladder, state.season, due) and state.set_aside < MAX_SET_ASIDE:
            round_id = open_round(step.db, state.season, "scheduled", step.now, due_at=due)
            load_rounds(step.db, state, rounds.c.id == round_id)

    def _play(self, step: Step) -> str:
        """Draws what matches it can. Returns why a format cannot go on, or ""."""
        reasons = {format_: format_.plan(step) for format_ in list(self.state.queue.formats.values())}
        self._fill_free_seats(step, [format_ for format_, reason in reasons.items() if not reason])
        return next(filter(None, reasons.values()), "")

    def _fill_free_seats(self, step: Step, formats: list[Format]) -> None:
        """The formats that draw their matches one by one take turns at the bots that are free."""
        state = self.state
        free, busy = state.entrants.guests, list[Version]()
        while formats := [one for one in formats if one.round_id not in state.queue.crowded and one.wants_match(step)]:
            busy += [version for version in free if not state.availability.has_room(version)]
            free = [version for version in free if state.availability.has_room(version)]
            if busy and not free:
                return
            lineup = state.matchmaker().next_table([version.id for version in free], self._free_soon(step, busy))
            if not lineup:
                return
            self._draws += 1
            state.queue.draw(step, lineup, formats[self._draws % len(formats)])

    def _free_soon(self, step: Step, busy: list[Version]) -> list[int]:
        """The busy versions that a match of this ladder will free when it ends. The others may stay busy for ever."""
        if not busy:
            return []
        new = (attempt.match for attempt in step.started if attempt.match.season_id == self.state.season.id)
        seated = {player for match in new for player in match.lineup}
        playing = {version.id for version in busy if version.id in seated or self.state.seated[version.id] > 0}
        hosting = any(version.kind == "hosted" and version.id in playing for version in busy)
        return [version.id for version in busy if version.id in playing or (hosting and version.kind == "hosted")]
