"""Turns as protobuf bytes, quickly.

Encoded messages put end to end are one message with the fields of all. So the parts of a turn that recur (its options,
its events, and the players and cards in its observation) are each encoded once.
"""

from collections.abc import Iterable
from functools import cache, lru_cache

import orjson
from google.protobuf import message as protobuf
from google.protobuf.message_factory import GetMessageClass

from madang.v1.arena_pb2 import ArenaMessage, PlayResponse, Turn
from madang_arena.place import Message, Place
from madang_games import View

_REMEMBERED = 16_384
_LONGEST_REMEMBERED = 512
_WITH_LENGTH = 2
"""The wire type of a message within a message."""


class _Items(dict[bytes, bytes]):
    """For a field that is a list of messages: each item as that field alone, by its JSON."""

    def __init__(self, holder: type[protobuf.Message], field: str) -> None:
        self._holder, self._field = holder, field

    def encode(self, items: Iterable[View]) -> Iterable[bytes]:
        return map(self.__getitem__, map(orjson.dumps, items))

    def __missing__(self, key: bytes) -> bytes:
        encoded = self._holder(**{self._field: [orjson.loads(key)]}).SerializeToString()
        if len(self) >= _REMEMBERED:
            self.clear()
        if len(key) <= _LONGEST_REMEMBERED:
            self[bytes(memoryview(key))] = encoded  # A copy, since orjson leaves kilobytes spare behind each.
        return encoded


class _Observations:
    """Of one game that has messages in the protocol."""

    def __init__(self, field: str) -> None:
        described = Turn.DESCRIPTOR.fields_by_name[field]
        assert described.message_type
        self._number, self._holder = described.number, GetMessageClass(described.message_type)
        lists = (inner.name for inner in described.message_type.fields if inner.is_repeated and inner.message_type)
        self._lists = {name: _Items(self._holder, name) for name in lists}
        self._last: tuple[View | None, bytes] = None, b""

    def encode(self, observation: View) -> bytes:
        last, encoded = self._last
        if observation != last:  # Seats that are asked together mostly see the same.
            rest, parts = observation.copy(), list[bytes]()
            for name, items in self._lists.items():
                parts += items.encode(rest.pop(name))
            encoded = self._holder(**rest).SerializeToString() + b"".join(parts)
            encoded = _opening(self._number, len(encoded)) + encoded
            self._last = observation, encoded
        return encoded


_EVENTS = _Items(Turn, "events")
_observations = cache(_Observations)


class TurnEncoder:
    """For one seat of one match."""

    def __init__(self, place: Place) -> None:
        referee = place.referee
        self._field = referee.match.game.proto_field
        self._observe = _custom if self._field == "custom" else _observations(self._field).encode
        self._fixed = Turn(match_id=place.match_id, seat=place.number, options=referee.spec.options).SerializeToString()

    def encode(self, turn: Message) -> bytes:
        """The same as `Turn(**turn)` gives."""
        head = Turn(turn_id=turn["turn_id"], time_left_ms=turn["time_left_ms"]).SerializeToString()
        legal = _legal(tuple(turn["legal_actions"]))
        return b"".join([head, legal, self._fixed, self._observe(turn[self._field]), *_EVENTS.encode(turn["events"])])


def frame_of(turn: bytes) -> bytes:
    """A PlayResponse that holds just that encoded Turn."""
    return _envelope(len(turn)) + turn


def _custom(observation: View) -> bytes:
    return Turn(custom=observation).SerializeToString()  # type: ignore[arg-type]


@lru_cache(256)
def _legal(actions: tuple[str, ...]) -> bytes:
    return Turn(legal_actions=actions).SerializeToString()


@lru_cache(_REMEMBERED)
def _envelope(size: int) -> bytes:
    inner = _opening(ArenaMessage.TURN_FIELD_NUMBER, size)
    return _opening(PlayResponse.MESSAGES_FIELD_NUMBER, len(inner) + size) + inner


@lru_cache(_REMEMBERED)
def _opening(field: int, size: int) -> bytes:
    """A field's tag and its length, as varints."""
    opening = bytearray()
    for number in field << 3 | _WITH_LENGTH, size:
        while number > 127:
            opening.append(number & 127 | 128)
            number >>= 7
        opening.append(number)
    return bytes(opening)
