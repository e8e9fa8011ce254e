"""Hands a process's pipes to the event loop."""

import asyncio
import io
import os
import subprocess
from typing import IO


def hand_to_loop(process: subprocess.Popen[bytes]) -> None:
    """Call it before connecting the three streams, which the loop's transports then close.

    uvloop closes a pipe's descriptor, and then its file object too. By then another thread may have been given that
    number, and would lose its file. So uvloop gets file objects that do not own their descriptors.
    """
    if type(asyncio.get_running_loop()).__module__.startswith("uvloop"):
        process.stdin, process.stdout, process.stderr = map(_disown, (process.stdin, process.stdout, process.stderr))


def _disown(pipe: IO[bytes] | None) -> IO[bytes] | None:
    if not (isinstance(pipe, io.FileIO) and pipe.closefd):
        return pipe
    with pipe:
        return io.FileIO(os.dup(pipe.fileno()), pipe.mode, closefd=False)
