"""A match as rows to learn from: what a seat saw, what it played, and how it finished."""

import io
from collections.abc import Iterator

import orjson

from madang_games.faults import blaming_game, is_plug_in
from madang_games.record import Record, has_rivals, result
from madang_games.replay import game_of
from madang_games.turns import Message, messages_sent


def json_lines(record: Record, bot: str | None, verifying: bool = False) -> bytes:
    """Its `rows`. Raises `MadangError` if the match no longer replays or, with `verifying`, does not verify."""
    verifying |= is_plug_in(game_of(record))  # Its rules may have changed with no new rules_version.
    lines, options = io.BytesIO(), None
    with blaming_game():
        for row in rows(record, bot, verifying):
            row["options"] = options = options or orjson.Fragment(orjson.dumps(row["options"]))  # The same in each.
            lines.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
    return lines.getvalue()


def rows(record: Record, bot: str | None = None, verifying: bool = False) -> Iterator[Message]:
    """One for each turn of every seat, or of that bot's seats, in the order of play."""
    seats = record["seats"]
    sides: Message = {name: record.get(name) for name in ("teams", "roles") if name in record}
    outcomes = {
        number: {
            "score": seat["score"],
            **({"exact_score": seat["exact_score"]} if "exact_score" in seat else {}),
            "rank": seat["rank"],
            "result": result(record, number) if has_rivals(record) else None,
            "forfeited": seat["forfeited"],
        }
        for number, seat in enumerate(seats)
        if bot is None or seat["bot"].lower() == bot.lower()
    }
    if not outcomes and not verifying:
        return
    field = game_of(record).proto_field
    for seat, message, decision in messages_sent(record, outcomes, verifying=verifying):
        if decision:
            turn = message["turn"]
            yield {
                "match_id": record["id"],
                "game": record["game"],
                "options": turn["options"],
                "players": len(seats),
                **sides,
                "seat": seat,
                "bot": seats[seat]["bot"],
                "version": seats[seat]["version"],
                "turn": turn["turn_id"],
                "events": turn["events"],
                "observation": turn[field],
                "legal_actions": turn["legal_actions"],
                **({"action_hint": turn["action_hint"]} if "action_hint" in turn else {}),
                "action": decision["action"],
                "fallback": decision["fallback"],
                "outcome": outcomes[seat],
            }
