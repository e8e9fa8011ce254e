"""The arena's side of `madang_forkserver`, which starts a seat many times faster than bubblewrap and Python do."""

import io
import marshal
import os
import platform
import signal
import socket
import struct
import subprocess
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

from madang_arena.sandbox import seccomp
from madang_arena.sandbox.box import Box, Sandbox, wait_readable
from madang_arena.sandbox.launcher import SECONDS_TO_START, Job, SandboxError
from madang_arena.sandbox.limits import ResourceLimits
from madang_arena.sandbox.mounts import BOT_FOLDER

if TYPE_CHECKING:  # The package runs only on Linux.
    from madang_arena.sandbox.madang_forkserver.seat import Request, Task

PACKAGE = Path(__file__).with_name("madang_forkserver")
CAPABILITIES = ("CAP_SYS_ADMIN",)
"""They hold only in the fork server's own user namespace."""
ENV = {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}
"""Otherwise the kernel and the C library share a piece of memory, which restoring a snapshot would overwrite."""

_READY = b"ready"
_CREDENTIALS = struct.Struct("iII")
_SECONDS_TO_HANG_UP = 1


class ForkServer:
    def __init__(
        self,
        box: Sandbox,
        control: socket.socket,
        builds: Path,
        hand_over: Callable[[Path], None],
        admit: Callable[[Sandbox], None],
    ) -> None:
        """`builds` shows at the fork server's /bot. The two functions are those of `Bubblewrap`."""
        self.box, self.control, self.builds = box, control, builds
        self._hand_over, self._admit = hand_over, admit

    def seconds_to_load(self) -> float | None:
        """Its CPU time. Call this once, when `control` is readable. None if the fork server has ended instead."""
        return float(answer) if (answer := self.control.recv(64)) else None

    def open_read_only(self, path: Path) -> int:
        """Opens something in `builds` on a read-only mount, so that not even its owner can change it by this handle."""
        return self.box.open_inside(f"{BOT_FOLDER}/{path.absolute().relative_to(self.builds)}")

    def start(self, job: Job, core: int, task: "Task" = "play", snapshot: int | None = None) -> Box:
        """Blocks. The job's folder must be in `builds`. Each task but `play` needs a handle for the snapshot."""
        with ExitStack() as on_failure:
            cleanup = on_failure.enter_context(ExitStack())
            try:
                self._hand_over(job.folder)
                channel, (stdin, stdout, stderr) = self._request(job, core, task, snapshot, cleanup)
                first, bot = _sender(channel), _sender(channel)
                channel.settimeout(None)
                process = cast("subprocess.Popen[bytes]", _Process(bot, stdin, stdout, stderr))
                box = _ForkedSandbox(process, cleanup, job.limits, first, channel, self.control)
                on_failure.callback(box.close)
                box.folder, box.core = job.folder, core
                self._admit(box)
            except OSError as error:
                raise SandboxError(f"The sandbox did not start: {error}.") from error
            on_failure.pop_all()
        return box

    def _request(
        self, job: Job, core: int, task: "Task", snapshot: int | None, cleanup: ExitStack
    ) -> tuple[socket.socket, list[IO[bytes]]]:
        """Returns a socket to the new sandbox's process 1, and the bot's three streams."""
        with ExitStack() as theirs:
            folder = self.open_read_only(job.folder)
            theirs.callback(os.close, folder)
            channel, far_channel = socket.socketpair(type=socket.SOCK_SEQPACKET)
            cleanup.enter_context(channel)
            handles = [folder, theirs.enter_context(far_channel).fileno()]
            streams: list[IO[bytes]] = []
            for mode in "wrr":
                near, far = reversed(os.pipe()) if mode == "w" else os.pipe()
                theirs.callback(os.close, far)
                streams.append(cleanup.enter_context(io.FileIO(near, mode)))
                handles.append(far)
            command, env = job.with_heap_limits()
            request: Request = {
                "task": task,
                "command": list(command),
                "env": env,
                "disk_bytes": job.limits.disk_ceiling,
                "data_bytes": job.limits.data_ceiling,
                "processes": job.limits.process_ceiling,
                "seccomp": seccomp.program(platform.machine()),
            }
            channel.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
            channel.settimeout(SECONDS_TO_START)
            channel.send(marshal.dumps(request))  # type: ignore[arg-type]
            socket.send_fds(self.control, [b"%d" % core], handles if snapshot is None else [*handles, snapshot])
        return channel, streams


def _sender(channel: socket.socket) -> int:
    """Waits for a process to say that it is ready. The kernel adds its id, by the server's numbering."""
    message, extras, _, _ = channel.recvmsg(4096, socket.CMSG_SPACE(_CREDENTIALS.size))
    if message != _READY:
        raise OSError(message.decode(errors="replace") or "the fork server has ended")
    return int(_CREDENTIALS.unpack(extras[0][2])[0])


@dataclass
class _Process:
    """As much of `Popen` as a box needs."""

    pid: int
    stdin: IO[bytes]
    stdout: IO[bytes]
    stderr: IO[bytes]
    returncode: int | None = None

    def wait(self) -> None:
        pass


class _ForkedSandbox(Sandbox):
    """Its process 1 is outside the bot's group, so a turn does not wake it."""

    def __init__(
        self,
        process: subprocess.Popen[bytes],
        cleanup: ExitStack,
        limits: ResourceLimits,
        first: int,
        channel: socket.socket,
        control: socket.socket,
    ) -> None:
        super().__init__(process, cleanup, limits, first)
        self._channel, self._control = channel, control
        self._not_the_bots = (first,)
        self._known = self._listing(), [process.pid]

    def _pin(self, core: int) -> None:
        super()._pin(core)
        with suppress(OSError):  # A bot can keep its process 1 busy, which must not cost another bot its core.
            os.sched_setaffinity(self._first, (core,))

    def wait(self) -> int:
        if self.process.returncode is not None:
            return self.process.returncode
        with suppress(OSError, ValueError):
            return int(self._channel.recv(16, socket.MSG_PEEK))
        # A bot can end its own process 1, by lowering its limits. It cannot reach the fork server.
        self.process.returncode = 128 + signal.SIGKILL  # Nobody holds its id any more, so it gets no more signals.
        with suppress(ValueError):
            self.is_lost = wait_readable(self._control.fileno(), _SECONDS_TO_HANG_UP)
        return self.process.returncode

    def end(self) -> None:
        self.kill()
        self.process.returncode = self.wait()
        self._channel.shutdown(socket.SHUT_WR)
        self._wait_for_first()
