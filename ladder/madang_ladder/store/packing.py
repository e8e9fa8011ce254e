"""The stored forms of records, bots' logs, lineups and secrets. Databases depend on every byte of these."""

import hashlib
import struct
import zlib
from collections.abc import Sequence
from typing import Any

import orjson

LINEUP_DTYPE = "<i4"
_LEVEL = 4


def hash_secret(secret: str) -> str:
    """The stored hash of a token, a sign-in link or a browser's cookie."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def compress(data: bytes) -> bytes:
    return zlib.compress(data, _LEVEL)


def decompress(stored: bytes) -> bytes:
    return zlib.decompress(stored)


def pack_record(record: dict[str, Any]) -> bytes:
    """A JSON list: the record without its decisions, their seats, actions and times, and any unusual ones whole.

    Columns compress better than the record itself does, so that several fit in a page of the database.
    """
    decisions = record["decisions"]
    columns = ([decision[name] for decision in decisions] for name in ("seat", "action", "ms"))
    unusual = [(at, decision) for at, decision in enumerate(decisions) if decision["fallback"] or len(decision) != 4]
    return compress(orjson.dumps([record | {"decisions": None}, *columns, unusual]))


def unpack_record(stored: bytes) -> bytes:
    """The record as JSON. It takes a record that was just compressed, too."""
    text = decompress(stored)
    if text.startswith(b"{"):
        return text
    record, *columns, unusual = orjson.loads(text)
    decisions = [
        {"seat": seat, "action": action, "ms": ms, "fallback": False} for seat, action, ms in zip(*columns, strict=True)
    ]
    for at, decision in unusual:
        decisions[at] = decision
    return orjson.dumps(record | {"decisions": decisions})


def pack_lineup(version_ids: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(version_ids)}i", *version_ids)


def unpack_lineup(stored: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(stored) // 4}i", stored)
