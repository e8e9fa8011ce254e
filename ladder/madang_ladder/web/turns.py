"""Turns as a bot gets them, built again outside the arena. A test holds these to what the referee really sends."""

from madang.errors import UsageError
from madang_games import View
from madang_games.match import Match
from madang_games.record import ClockRules, Record
from madang_games.replay import replay


def news(match: Match, seat: int, since: int) -> list[View]:
    return [{match.game.proto_field: event} for event in match.state.events(seat, since)]


def turn_of(match: Match, match_id: str, seat: int, since: int, time_left_ms: int) -> View:
    """A Turn in its JSON form but for its `turn_id`, with the events of `history[since:]`."""
    return {
        "match_id": match_id,
        "seat": seat,
        "legal_actions": list(match.choices[seat]),
        "time_left_ms": time_left_ms,
        "options": dict(match.state.options),
        "events": news(match, seat, since),
        match.game.proto_field: match.state.observe(seat),
    }


def turn_sent(record: Record, index: int) -> View:
    """The turn that a record's decision answered. Its time left is worked out from the recorded times."""
    seat = record["decisions"][index]["seat"]
    clock = ClockRules(**record["clock"])
    since, free_ms, bank_ms = 0, clock.move_ms + clock.startup_ms, float(clock.bank_ms)
    for match, step in replay(record):
        for at, decision in enumerate(step, len(match.decisions)):
            if at == index:
                return turn_of(match, record["id"], seat, since, free_ms + int(bank_ms))
            if decision["seat"] == seat:
                late = decision.get("reason") == "late"
                bank_ms = 0 if late else max(0, bank_ms - max(0, decision["ms"] - free_ms))
                since, free_ms = len(match.state.history), clock.move_ms
    raise UsageError(f"The match has no decision {index}.")
