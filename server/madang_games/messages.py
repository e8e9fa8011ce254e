"""Turns the protocol's messages back into the plain data that the rules work with."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from madang.v1.arena_pb2 import MatchStart, Turn
from madang_games.game import Game, View
from madang_games.registry import find_game

StartMessage: TypeAlias = MatchStart | Mapping[str, Any]
TurnMessage: TypeAlias = Turn | Mapping[str, Any]
"""As the SDK gives it, or as a JSON-lines bot reads it."""


def read_start(match: StartMessage) -> tuple[Game, int, dict[str, str], int]:
    """The game, the number of players, the options and the seat."""
    start = match if isinstance(match, Mapping) else _plain(match)
    game = find_game(start["game"])
    return game, start["players"], game.resolve(start["players"], start["options"]), start["seat"]


def read_turn(game: Game, turn: TurnMessage) -> tuple[list[View], View]:
    """The events and the observation, as `State.events` and `State.observe` gave them."""
    field = game.proto_field
    if isinstance(turn, Mapping):
        return [_plain(event[field]) for event in turn["events"]], _plain(turn[field])
    return [_plain(getattr(event, field)) for event in turn.events], _plain(getattr(turn, field))


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, float):  # A plug-in game's whole numbers travel as floats.
        return int(value) if value.is_integer() else value
    if hasattr(value, "keys"):
        return {key: _plain(item) for key, item in value.items()}
    if hasattr(value, "append"):
        return [_plain(item) for item in value]
    return {
        field.name: _plain(getattr(value, field.name))
        for field in value.DESCRIPTOR.fields
        if not field.has_presence or value.HasField(field.name)
    }
