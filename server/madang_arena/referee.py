"""Runs a live match: asks the seats for moves, times and judges them, and gives strikes.

It is driven by the seats' calls and one timer, because a task or future for each turn would be slow.
"""

import asyncio
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from madang.errors import MadangError
from madang_arena.clock import ArenaTime
from madang_arena.crash_note import NOTE
from madang_arena.seats.base import LiveSeatState, Seat, Turn
from madang_games import IllegalActionError, find_game, watchdog
from madang_games.faults import GameError, check_json, game_error, is_plug_in
from madang_games.match import Match
from madang_games.record import Decision, Reason, Record, Spec
from madang_games.turns import Message, make_record, notice_message

NOTE_BYTES = 1024
_MAX_DECISIONS = 1_000_000


class VoidMatchError(MadangError):
    """The server broke the match, through no fault of a bot."""

    fault: GameError | None = None
    """Set if the game's own code broke the match."""


@dataclass(frozen=True, repr=False)  # A repr would spell out the whole match.
class Outcome:
    record: Record
    logs: list[str]
    """By seat. Only a seat's owner may read its log and its notes."""
    notes: list[dict[int, str]]
    """By seat, then by index in the record's decisions."""


class _PlugInSeatState(LiveSeatState):
    """Seats build turns outside the referee's calls too, so a plug-in game is guarded here as well."""

    referee: "Referee"

    def turn_message(self, turn_id: int, legal: Sequence[str], time_left_ms: int) -> Message:
        referee = self.referee
        before = referee.crash_label and NOTE.enter(referee.crash_label)
        try:
            turn = super().turn_message(turn_id, legal, time_left_ms)
            check_json(turn["custom"])
        except (Exception, SystemExit) as error:
            raise referee.fail(error) from error
        finally:
            if before:
                NOTE.leave(before)
        return turn


class Referee:
    def __init__(self, spec: Spec, seats: Sequence[Seat], time: ArenaTime) -> None:
        self.spec = spec
        self.time = time
        self.seats = seats
        self._states: list[LiveSeatState] = []
        self._record: Record | None = None
        self._loop = asyncio.get_running_loop()
        self._over: asyncio.Future[None] = self._loop.create_future()
        self._step: dict[int, Decision] = {}
        """The decisions made so far in this step. The rules get them only when all are in."""
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = math.inf
        self._seats_started = 0
        self._is_plug_in = False
        self._events_checked = 0
        self.crash_label = b""
        """Names the match in the crash note while a plug-in game's code runs. Empty if there is no need."""

    @property
    def decisions(self) -> list[Decision]:
        """The decisions of finished steps. Those of the current step are still secret."""
        return self.match.decisions if self._seats_started else []

    async def play(self) -> Outcome:
        """Plays the match, or raises `VoidMatchError`. Either way, call `announce` afterwards."""
        self._played_at = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        try:
            self._game = find_game(self.spec.game)
            if is_plug_in(self._game):
                self._is_plug_in, self.crash_label = True, NOTE.label(self.spec.id, self.spec.game)
                watchdog.start()
            with self.time.running():
                if not self._over.done():
                    self._guard(self._start)
                await self._over
        finally:
            self._over.cancel()
            if self._timer:
                self._timer.cancel()
            for state in self._states:
                self._close_turn(state)
        assert self._record
        return Outcome(self._record, [seat.log.text() for seat in self.seats], [state.notes for state in self._states])

    def announce(self, void: bool = False) -> None:
        """Tells the seats how the match ended, and releases them."""
        # Seats refer to the referee. Without that cycle the match is freed at once, and not by the garbage collector.
        seats, states, self.seats, self._states = self.seats, self._states, [], []
        for number, seat in enumerate(seats):
            if number < self._seats_started:
                seat.end(states[number].end_message(None if void else self._record))
            else:
                seat.discard()

    def void(self, why: str) -> None:
        if not self._over.done():
            self._over.set_exception(VoidMatchError(why))

    def fail(self, error: BaseException) -> VoidMatchError:
        """Voids the match for an error. If the game caused it, the reason names the game's file and line."""
        fault = game_error(error, self.match.state if hasattr(self, "match") else None)
        broken = VoidMatchError(f"Match {self.spec.id} of {self.spec.game} broke: {fault or repr(error)}")
        broken.__cause__, broken.fault = error, fault
        if not self._over.done():
            self._over.set_exception(broken)
        return broken

    def start_clock(self, turn: Turn) -> None:
        turn.began = self.time.now()
        # Setting a timer is slow, so one that is due earlier is kept. It sets the next one when it fires.
        if turn.began + turn.allowed_ms < self._timer_at:
            self._set_timer(turn.began + turn.allowed_ms)

    def answer(self, turn: Turn, action: str, note: str) -> None:
        if turn.is_open and not self._over.done():
            self._guard(self._answer, turn, action, note)

    def forfeit(self, state: LiveSeatState, why: str) -> None:
        if state.forfeited_at is None and not self._over.done():
            self._guard(self._forfeit, state, why)

    def _guard(self, act: Callable[..., None], *arguments: object) -> None:
        """Calls `act` and plays every step that is complete. An error voids the match, and never reaches the seat."""
        before = self.crash_label and NOTE.enter(self.crash_label)
        try:
            act(*arguments)
            self._play_steps()
        except (Exception, SystemExit) as error:
            self.fail(error)
        finally:
            if before:
                NOTE.leave(before)

    def _start(self) -> None:
        spec = self.spec
        self.match = Match(self._game, len(self.seats), spec.options, spec.seed)
        new_state = _PlugInSeatState if self._is_plug_in else LiveSeatState
        if self._is_plug_in:
            self._check_step()
        self._states = [new_state(spec, self.match, number, self) for number in range(len(self.seats))]
        for seat, state in zip(self.seats, self._states, strict=True):
            self._seats_started += 1
            seat.start(state)
        self._ask()

    def _play_steps(self) -> None:
        match = self.match
        while len(self._step) == len(match.choices):
            if not match.choices:
                self._record = make_record(self.spec, match, self._states, self._played_at)
                self._over.set_result(None)
                return
            if len(match.decisions) > _MAX_DECISIONS:
                raise RuntimeError(f"The game has not ended after {_MAX_DECISIONS} decisions")
            match.play([self._step[number] for number in match.choices])
            self._step = {}
            if self._is_plug_in:
                self._check_step()
            self._ask()

    def _check_step(self) -> None:
        """Finds bad data now, before a bot is blamed for it or a result is stored."""
        if self.crash_label:
            NOTE.enter(self.crash_label)
        history = self.match.state.history
        for event, _ in history[self._events_checked :]:
            check_json(event)
        self._events_checked = len(history)
        for legal in self.match.choices.values():
            if not "".join(legal):
                raise ValueError("A seat that must act has no legal action")

    def _ask(self) -> None:
        for number, legal in self.match.choices.items():
            state = self._states[number]
            if state.forfeited_at is None:
                state.turn = Turn(state, legal)
                self.seats[number].ask(state.turn)
            else:
                self._fall_back(state, "forfeit", 0)

    def _answer(self, turn: Turn, action: str, note: str) -> None:
        state, spent = turn.seat_state, turn.spent_ms()
        if spent > turn.allowed_ms:
            self._time_out(turn)
            return
        state.clock.spend(spent)
        self._close_turn(state)
        if note:
            index = len(self.match.decisions) + list(self.match.choices).index(state.number)
            state.notes[index] = note[:NOTE_BYTES].encode(errors="replace")[:NOTE_BYTES].decode(errors="ignore")
        try:
            meant = action if action in turn.legal else self.match.read_action(state.number, action)
        except IllegalActionError as error:
            self._strike(turn, "illegal", spent, str(error) if action else "The move has no action. Did the bot raise?")
            return
        self._step[state.number] = state.decision(meant, spent)

    def _time_out(self, turn: Turn) -> None:
        state = turn.seat_state
        text = f"No move came within {turn.allowed_ms} ms. {self.seats[state.number].why_late()}"
        state.clock.time_out()
        self._close_turn(state)
        self._strike(turn, "late", turn.allowed_ms, text)

    def _strike(self, turn: Turn, reason: Reason, spent: float, text: str) -> None:
        state, limit = turn.seat_state, self.spec.clock.strikes
        state.strikes += 1
        played = self._fall_back(state, reason, spent)
        self._notify(state, reason.upper(), f"{text} Strike {state.strikes} of {limit}: '{played}' was played.", turn)
        if state.strikes >= limit:
            self._forfeit(state, "It has no strikes left.")

    def _forfeit(self, state: LiveSeatState, why: str) -> None:
        state.forfeited_at = len(self.match.decisions)
        if turn := state.turn:
            self._close_turn(state)
            self._fall_back(state, "forfeit", turn.spent_ms())
        self._notify(state, "FORFEIT", f"The bot forfeits the match. {why}")

    def _fall_back(self, state: LiveSeatState, reason: Reason, spent: float) -> str:
        action = self.match.state.fallback(state.number)
        self._step[state.number] = state.decision(action, spent, reason)
        return action

    def _notify(self, state: LiveSeatState, code: str, text: str, turn: Turn | None = None) -> None:
        seat, legal = self.seats[state.number], turn.legal if turn and code == "ILLEGAL" else ()
        seat.log.remark(text)
        seat.notify(notice_message(code, text, self.spec.id, turn.id if turn else 0, legal))

    def _close_turn(self, state: LiveSeatState) -> None:
        if turn := state.turn:
            turn.is_open, state.turn = False, None
            self.seats[state.number].turn_over(turn)

    def _set_timer(self, at: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer_at = at
        self._timer = self._loop.call_later((max(0, at - self.time.now()) + 1) / 1000, self._on_timer)

    def _on_timer(self) -> None:
        self._timer, self._timer_at = None, math.inf
        if not self._over.done():
            self._guard(self._check_clocks)

    def _check_clocks(self) -> None:
        for state in self._states:
            if (turn := state.turn) and turn.began is not None:
                if turn.spent_ms() > turn.allowed_ms:
                    self._time_out(turn)
                elif turn.began + turn.allowed_ms < self._timer_at:
                    self._set_timer(turn.began + turn.allowed_ms)


async def play_match(spec: Spec, seats: Sequence[Seat], time: ArenaTime) -> Outcome:
    """Plays a match whose result need not be stored before the bots hear it."""
    referee = Referee(spec, seats, time)
    try:
        return await referee.play()
    finally:
        referee.announce()
