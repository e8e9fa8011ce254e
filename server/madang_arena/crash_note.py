"""What a server leaves for its supervisor, in case a game's native code crashes it.

It is one file, mapped into memory by both: the step that is running, a `Handover`, and then Python's crash dump.
"""

import faulthandler
import json
import mmap
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO

_RUNNING_BYTES = 256
_STEP_BYTES = 20
_MAPPED_BYTES = 1 << 17


@dataclass
class Handover:
    """What passes from a process that crashed to the one that follows it."""

    ready: bool = False
    """Whether a process has got as far as serving. A crash before that would only come again."""
    port: int = 0
    web_port: int = 0
    worker: str = ""
    """The name that the process has as a worker."""
    crashes: list[dict[str, str]] = field(default_factory=list)
    """The fields of each `host_pb2.Crash` that the ladder may not have heard of."""
    unsafe_games: dict[str, str] = field(default_factory=dict)
    """Games that crashed in an upload's check, and why. The check would be sent again, and crash again."""


class CrashNote:
    """Until it has a file, it is kept in memory and nobody reads it."""

    def __init__(self) -> None:
        self.handover = Handover()
        self.file: IO[bytes] | None = None
        self._memory: mmap.mmap | bytearray = bytearray(b" " * _MAPPED_BYTES)
        self._steps = 0

    def create(self, path: Path) -> None:
        """For the supervisor, before it starts a process."""
        path.write_bytes(b" " * _MAPPED_BYTES)
        self._open(path)
        self.save()

    def take_over(self, path: Path) -> None:
        """For the supervised process."""
        faulthandler.enable(self._open(path), all_threads=False)
        self.load()
        with suppress(OSError):  # Windows cannot remove a file that is open. There the supervisor does it later.
            path.unlink()

    def close(self) -> None:
        if self.file and isinstance(self._memory, mmap.mmap):
            self._memory.close()
            self.file.close()

    def load(self) -> None:
        self.handover = Handover(**json.loads(self._memory[_RUNNING_BYTES:]))

    def save(self) -> None:
        self._memory[_RUNNING_BYTES:] = json.dumps(asdict(self.handover)).encode().ljust(_MAPPED_BYTES - _RUNNING_BYTES)

    def label(self, match_id: str, game: str) -> bytes:
        """What to pass to `enter` for that match. Empty if nobody reads the note."""
        room = _RUNNING_BYTES - _STEP_BYTES
        return f"{match_id} {game}".encode()[:room].ljust(room) if self.file else b""

    def enter(self, label: bytes) -> bytes:
        """Notes that a step of a match begins, and returns what to pass to `leave`."""
        before = self._memory[:_RUNNING_BYTES]
        self._steps += 1
        self._memory[:_RUNNING_BYTES] = b"%*d %b" % (_STEP_BYTES - 1, self._steps, label)
        return bytes(before)

    def leave(self, before: bytes) -> None:
        self._memory[:_RUNNING_BYTES] = before

    def running(self) -> list[str]:
        """The step's number, the match's id and its game. Empty between steps."""
        return self._memory[:_RUNNING_BYTES].decode(errors="replace").split()

    def dump(self) -> str:
        assert self.file
        self.file.seek(_MAPPED_BYTES)
        return self.file.read().decode(errors="replace")

    def _open(self, path: Path) -> IO[bytes]:
        self.file = path.open("a+b", buffering=0)
        self._memory = mmap.mmap(self.file.fileno(), _MAPPED_BYTES)
        return self.file


NOTE = CrashNote()
"""This process's own."""
