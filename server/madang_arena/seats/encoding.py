"""Turns as protobuf bytes, quickly.

Encoded messages put end to end are one message with the fields of all. So the parts of a turn that recur (its options,
its events, and the observation that several seats share) are each encoded once.
"""

from functools import lru_cache

import orjson

from madang.v1.arena_pb2 import ArenaMessage, PlayResponse, Turn
from madang_arena.place import Message, Place
from madang_games import View

_REMEMBERED = 8192
_LONGEST_REMEMBERED = 512
_WITH_LENGTH = 2
"""The wire type of a message within a message."""

_events: dict[bytes, bytes] = {}
_last_observation: tuple[View | None, bytes] = None, b""


class TurnEncoder:
    """For one seat of one match."""

    def __init__(self, place: Place) -> None:
        referee = place.referee
        self._field = referee.match.game.proto_field
        self._fixed = Turn(match_id=place.match_id, seat=place.number, options=referee.spec.options).SerializeToString()

    def encode(self, turn: Message) -> bytes:
        """The same as `Turn(**turn)` gives."""
        global _last_observation
        observation, last = turn[self._field], _last_observation
        # Python takes True for 1, and a plug-in's untyped fields do not.
        if observation != last[0] or self._field == "custom":
            _last_observation = last = observation, Turn(**{self._field: observation}).SerializeToString()
        head = Turn(turn_id=turn["turn_id"], legal_actions=turn["legal_actions"], time_left_ms=turn["time_left_ms"])
        parts = [head.SerializeToString(), self._fixed, last[1]]
        for event in turn["events"]:
            key = orjson.dumps(event)
            parts.append(_events.get(key) or _encode_event(key, event))
        return b"".join(parts)


def frame_of(turn: bytes) -> bytes:
    """A PlayResponse that holds just that encoded Turn."""
    return _envelope(len(turn)) + turn


def _encode_event(key: bytes, event: View) -> bytes:
    encoded = Turn(events=[event]).SerializeToString()  # type: ignore[list-item]
    if len(_events) >= _REMEMBERED:
        _events.clear()
    if len(key) <= _LONGEST_REMEMBERED:
        _events[key] = encoded
    return encoded


@lru_cache(_REMEMBERED)
def _envelope(size: int) -> bytes:
    inner = _opening(ArenaMessage.TURN_FIELD_NUMBER, size)
    return _opening(PlayResponse.MESSAGES_FIELD_NUMBER, len(inner) + size) + inner


def _opening(field: int, size: int) -> bytes:
    """A field's tag, and its length as a varint."""
    opening = bytearray([field << 3 | _WITH_LENGTH])
    while size > 127:
        opening.append(size & 127 | 128)
        size >>= 7
    return bytes([*opening, size])
