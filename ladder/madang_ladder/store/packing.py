"""The stored forms of records, diaries and lineups. Databases depend on every byte of these."""

import struct
import zlib
from collections.abc import Sequence

LINEUP_DTYPE = "<i4"
_LEVEL = 3  # Higher levels take twice the time to save a fifth of a kilobyte.


def compress(data: bytes) -> bytes:
    return zlib.compress(data, _LEVEL)


def decompress(stored: bytes) -> bytes:
    return zlib.decompress(stored)


def pack_lineup(version_ids: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(version_ids)}i", *version_ids)


def unpack_lineup(stored: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(stored) // 4}i", stored)
