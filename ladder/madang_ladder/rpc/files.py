"""Streams a stored upload without holding up the event loop."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

from madang_ladder.errors import NotFoundError

_CHUNK = 1 << 20


async def chunks_of(archive: Path) -> AsyncIterator[bytes]:
    try:
        file = archive.open("rb")
    except FileNotFoundError:
        raise NotFoundError(f"The archive {archive.stem} is not in the data folder.") from None
    with file:
        while chunk := await asyncio.to_thread(file.read, _CHUNK):
            yield chunk
