"""Turns as protobuf bytes, quickly.

Encoded messages put end to end are one message with the fields of all. So the parts of a turn that recur (its options,
its events, and the fields of its observation) are each encoded once. A field that is not a list is never sent twice,
since some protobuf libraries would keep only the last.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import orjson
from google.protobuf import message as protobuf
from google.protobuf.message_factory import GetMessageClass
from google.protobuf.struct_pb2 import Struct

from madang.v1.arena_pb2 import ArenaMessage, PlayResponse, Turn
from madang_games import View
from madang_games.match import Match
from madang_games.turns import Message, SeatState

_CACHE_SIZE = 16_384
_MAX_CACHED_BYTES = 512
_MAX_CACHED_ACTIONS = 256
_LENGTH_DELIMITED = 2
"""The wire type of a message within a message."""


class _Cache(dict[bytes, bytes]):
    """From the JSON of a value to the encoding of the message that `build` makes of it."""

    def __init__(self, build: Callable[[Any], protobuf.Message]) -> None:
        self._build = build

    def __missing__(self, key: bytes) -> bytes:
        encoded = self._build(orjson.loads(key)).SerializeToString()
        if len(self) >= _CACHE_SIZE:
            self.clear()
        if len(key) <= _MAX_CACHED_BYTES:
            self[key] = encoded
        return encoded


def _field_encoder(holder: type[protobuf.Message], field: str) -> Callable[[Any], bytes]:
    """Encodes values of one field through a cache. A list of messages is cached item by item."""
    described = holder.DESCRIPTOR.fields_by_name[field]
    if described.is_repeated and described.message_type:
        look_up = _Cache(lambda item: holder(**{field: [item]})).__getitem__
        return lambda items: b"".join(map(look_up, map(orjson.dumps, items)))
    values = _Cache(lambda value: holder(**{field: value}))
    return lambda value: values[orjson.dumps(value)]


@cache
def _field_encoders(field: str) -> dict[str, Callable[[Any], bytes]]:
    """One for each field of the observation that is that field of a Turn."""
    described = Turn.DESCRIPTOR.fields_by_name[field].message_type
    assert described
    return {inner.name: _field_encoder(GetMessageClass(described), inner.name) for inner in described.fields}


def _struct(values: View) -> Struct:
    (struct := Struct()).update(values)
    return struct


class _Observations:
    """Encodes the observations of one match, in a game that has its own messages in the protocol.

    Little changes from one to the next, so only the fields that differ from the last are encoded.
    """

    def __init__(self, field: str) -> None:
        self._number, self._encoders = Turn.DESCRIPTOR.fields_by_name[field].number, _field_encoders(field)
        self._last: View = {}
        self._parts: dict[str, bytes] = {}
        self._encoded = _field_header(self._number, 0)

    def encode(self, observation: View) -> bytes:
        if observation != (last := self._last):
            old, parts = self._parts, {}
            for name, value in observation.items():
                parts[name] = old[name] if name in last and last[name] == value else self._encoders[name](value)
            encoded = b"".join(parts.values())
            self._last, self._parts = observation, parts
            self._encoded = _field_header(self._number, len(encoded)) + encoded
        return self._encoded


_STRUCT_ENTRIES = _Cache(_struct)
_events = _field_encoder(Turn, "events")
_observations = WeakKeyDictionary[Match, _Observations]()


class TurnEncoder:
    """Encodes the turns of one seat in one match."""

    def __init__(self, state: SeatState) -> None:
        self._field = field = state.match.game.proto_field
        self._observe: Callable[[View], bytes] = _custom
        if field != "custom":
            self._observe = _observations.setdefault(state.match, _Observations(field)).encode
        self._head = Turn()  # Setting its two numbers is quicker than making a message for each turn.
        self._fixed = Turn(match_id=state.spec.id, seat=state.number, options=state.spec.options).SerializeToString()

    def encode(self, turn: Message) -> bytes:
        """Bytes that parse to the same message as `Turn(**turn)`."""
        self._head.turn_id, self._head.time_left_ms = turn["turn_id"], turn["time_left_ms"]
        head = self._head.SerializeToString()
        actions = turn["legal_actions"]
        if "action_hint" in turn or len(actions) > _MAX_CACHED_ACTIONS:
            legal = Turn(legal_actions=actions, action_hint=turn.get("action_hint")).SerializeToString()
        else:
            legal = _legal(tuple(actions))
        return b"".join((head, legal, self._fixed, self._observe(turn[self._field]), _events(turn["events"])))


def frame_of(turn: bytes) -> bytes:
    """A PlayResponse that holds just that encoded Turn."""
    return _envelope(len(turn)) + turn


def _custom(observation: View) -> bytes:
    """A plug-in game's observation, key by key, since protobuf is slow to fill a Struct."""
    entries = b"".join([_STRUCT_ENTRIES[orjson.dumps({name: value})] for name, value in observation.items()])
    return _field_header(Turn.CUSTOM_FIELD_NUMBER, len(entries)) + entries


@lru_cache(256)
def _legal(actions: tuple[str, ...]) -> bytes:
    return Turn(legal_actions=actions).SerializeToString()


@lru_cache(_CACHE_SIZE)
def _envelope(size: int) -> bytes:
    inner = _field_header(ArenaMessage.TURN_FIELD_NUMBER, size)
    return _field_header(PlayResponse.MESSAGES_FIELD_NUMBER, len(inner) + size) + inner


@lru_cache(_CACHE_SIZE)
def _field_header(field: int, size: int) -> bytes:
    """A field's tag and its length, as varints."""
    header = bytearray()
    for number in field << 3 | _LENGTH_DELIMITED, size:
        while number > 127:
            header.append(number & 127 | 128)
            number >>= 7
        header.append(number)
    return bytes(header)
