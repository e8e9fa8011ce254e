"""Builds every message that a bot gets, keeps each seat's clock, and writes the record.

There is no I/O here and the time is always passed in, so a live match, a practice match and a stored record all
give their messages through the same code.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from madang_games.actions import first_few
from madang_games.chance import bot_seed, commitment
from madang_games.game import View
from madang_games.match import Match
from madang_games.record import FORMAT, ClockRules, Decision, Reason, Record, Spec, exact_score, recorded_scores
from madang_games.replay import replay

Message: TypeAlias = dict[str, Any]
"""A message of the protocol in its JSON form."""


class SeatClock:
    """How many milliseconds one seat may spend. Time beyond a turn's free time is taken from the seat's bank."""

    __slots__ = ("_bank_ms", "_free_ms", "_move_ms")

    def __init__(self, rules: ClockRules) -> None:
        self._move_ms = rules.move_ms
        self._free_ms = rules.move_ms + rules.startup_ms
        self._bank_ms: float = rules.bank_ms

    @property
    def allowed_ms(self) -> int:
        """The most that the next turn may take."""
        return self._free_ms + int(self._bank_ms)

    def spend(self, ms: float) -> None:
        if ms > self._free_ms:
            self._bank_ms = max(0, self._bank_ms - (ms - self._free_ms))
        self._free_ms = self._move_ms

    def time_out(self) -> None:
        self._bank_ms, self._free_ms = 0, self._move_ms


class SeatState:
    """One seat of a match: its clock, its strikes, and its messages, which hold only what that seat may know."""

    def __init__(self, spec: Spec, match: Match, number: int) -> None:
        self.spec = spec
        self.match = match
        self.number = number
        self.clock = SeatClock(spec.clock)
        self.strikes = 0
        self.forfeited_at: int | None = None
        self._history_sent = 0

    def start_message(self) -> Message:
        """A MatchStart. The next message holds all events from the beginning, for a bot that has connected again."""
        spec, self._history_sent = self.spec, 0
        return {
            "match_id": spec.id,
            "game": spec.game,
            "options": spec.options,
            "seat": self.number,
            "players": len(spec.bots),
            "clock": dict(vars(spec.clock)),
            "commitment": commitment(spec.seed),
            "bot_seed": bot_seed(spec.seed, self.number),
            "teams": self.match.teams,
            "roles": self.match.roles,
            "params": dict(spec.params[self.number]) if spec.params else {},
        }

    def turn_message(self, turn_id: int, legal: Sequence[str], time_left_ms: int) -> Message:
        match = self.match
        turn = {
            "turn_id": turn_id,
            "match_id": self.spec.id,
            "seat": self.number,
            "legal_actions": legal,
            "time_left_ms": time_left_ms,
            "options": self.spec.options,
            "events": self._new_events(),
            match.game.proto_field: match.state.observe(self.number),
        }
        if self.number in match.hints:
            turn["action_hint"] = match.hints[self.number]
        return turn

    def end_message(self, record: Record | None) -> Message:
        """A MatchEnd. A void match has no record."""
        results = [
            {
                "score": seat["score"],
                "rank": seat["rank"],
                "strikes": seat["strikes"],
                "forfeited": seat["forfeited"],
                "exact_score": float(exact_score(seat)),
            }
            for seat in (record["seats"] if record else ())
        ]
        return {
            "match_id": self.spec.id,
            "events": self._new_events() if record else [],
            "seats": results,
            "seat": self.number,
            "void": not record,
        }

    def decision(self, action: str, ms: float, reason: Reason | None = None) -> Decision:
        """The record's entry for an action of this seat. A `reason` says why the action is the fallback."""
        made: Decision = {"seat": self.number, "action": action, "ms": int(ms * 10 + 0.5) / 10, "fallback": False}
        if reason:
            made["fallback"], made["reason"] = True, reason
        return made

    def _new_events(self) -> list[View]:
        """The events that this seat has seen since its last message. They now count as sent."""
        state, field = self.match.state, self.match.game.proto_field
        events = [{field: event} for event in state.events(self.number, self._history_sent)]
        self._history_sent = len(state.history)
        return events


def notice_message(code: str, text: str, match_id: str = "", turn_id: int = 0, legal: Sequence[str] = ()) -> Message:
    return {
        "code": f"NOTICE_CODE_{code}",
        "text": text,
        "match_id": match_id,
        "turn_id": turn_id,
        "legal_actions": first_few(legal),
    }


def make_record(spec: Spec, match: Match, seats: Sequence[SeatState], played_at: str) -> Record:
    """The record of a finished match."""
    ranks = match.ranks([seat.number for seat in seats if seat.forfeited_at is not None])
    record: Record = {
        "format": FORMAT,
        "id": spec.id,
        "game": spec.game,
        "rules_version": match.game.rules_version,
        "options": dict(spec.options),
        "clock": dict(vars(spec.clock)),
        "seed": spec.seed.hex(),
        "commitment": commitment(spec.seed),
        "played_at": played_at,
        "ladder": spec.ladder,
        "round": spec.round,
        "seats": [
            {
                "bot": spec.bots[seat.number],
                "version": spec.versions[seat.number] if spec.versions else 0,
                **score,
                "rank": rank,
                "strikes": seat.strikes,
                "forfeited": seat.forfeited_at is not None,
                "forfeited_at": seat.forfeited_at,
            }
            for seat, score, rank in zip(seats, recorded_scores(match.state.scores()), ranks, strict=True)
        ],
        "decisions": match.decisions,
    }
    if match.game.engine:
        record["engine"] = match.game.engine
    if match.teams:
        record["teams"] = match.teams
    if match.roles:
        record["roles"] = match.roles
    return record


class SentMessage(NamedTuple):
    seat: int
    message: Message
    """An ArenaMessage."""
    decision: Decision | None = None
    """What was played, if the message is a turn."""


def messages_sent(
    record: Record, seats: Collection[int], after_forfeit: bool = False, verifying: bool = False
) -> Iterator[SentMessage]:
    """The messages that these seats got in a recorded match, except notices, which a record does not keep.

    Each seat's turn ids count from 1, and its time left follows from the recorded times. A seat that has forfeited
    gets no more turns; `after_forfeit` adds those that it would have got. For `verifying`, see `replay`.
    """
    states: dict[int, SeatState] = {}
    turn_ids = dict.fromkeys(seats, 0)
    for match, step in replay(record, verifying):
        if not states:
            spec = Spec(
                id=record["id"],
                game=record["game"],
                options=match.state.options,
                seed=bytes.fromhex(record["seed"]),
                clock=ClockRules(**record["clock"]),
                bots=[seat["bot"] for seat in record["seats"]],
            )
            states = {seat: SeatState(spec, match, seat) for seat in seats}
            yield from (SentMessage(seat, {"match_start": state.start_message()}) for seat, state in states.items())
        for decision in step:
            forfeited_at = record["seats"][seat := decision["seat"]]["forfeited_at"]
            if seat in states and (after_forfeit or forfeited_at is None or len(match.decisions) <= forfeited_at):
                state = states[seat]
                turn_ids[seat] += 1
                turn = state.turn_message(turn_ids[seat], match.choices[seat], state.clock.allowed_ms)
                yield SentMessage(seat, {"turn": turn}, decision)
                if decision.get("reason") == "late":
                    state.clock.time_out()
                else:
                    state.clock.spend(decision["ms"])
    yield from (SentMessage(seat, {"match_end": state.end_message(record)}) for seat, state in states.items())


def turn_sent(record: Record, index: int) -> Message:
    """The turn that a record's decision answered, without its `turn_id`, which a record does not keep."""
    decision = record["decisions"][index]
    messages = messages_sent(record, [decision["seat"]], after_forfeit=True)
    turn: Message = next(sent.message["turn"] for sent in messages if sent.decision is decision)
    del turn["turn_id"]
    return turn
