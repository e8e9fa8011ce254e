"""One running bot or build: a group of processes that stop, go on and end together."""

import os
import selectors
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from madang_arena.sandbox.cgroups import Cgroup
from madang_arena.sandbox.limits import MB, ResourceLimits, Usage

_HELD = (b"RssAnon:", b"VmSwap:", b"VmPTE:")
"""Mapped files are left out: the kernel can drop those of the system, and those in /tmp count as disk."""
_SYS_PIDFD_OPEN = 434
"""The number of that system call, on x86-64 and ARM64 alike."""


class Box:
    """It begins suspended. This one only groups the processes; `Sandbox` also confines them."""

    folder: Path
    """Where the server finds the bot's folder, until `close`."""

    def __init__(self, process: subprocess.Popen[bytes], cleanup: ExitStack) -> None:
        self.process = process
        """Only `close` may wait for it: until then its id, which is the group's too, cannot go to a stranger."""
        self.core: int | None = None
        self.has_run = False
        """Since `broken_limit` last looked."""
        self.is_lost = False
        """Whether it ended through a fault of the server's. `wait` finds that out."""
        self._running = False
        self._cleanup = cleanup
        self._closing = threading.Lock()

    def suspend(self) -> None:
        self._signal(signal.SIGSTOP)
        self._running = False

    def move_to(self, core: int) -> None:
        self.core = core

    def resume(self, core: int) -> None:
        self.move_to(core)
        self._running = self.has_run = True
        self._signal(signal.SIGCONT)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    def on_close(self, close: Callable[[], object]) -> None:
        self._cleanup.callback(close)

    def broken_limit(self) -> str:
        """As in `ResourceLimits.broken_by`. It reads many small files, so call it from a thread."""
        return ""

    def wait(self) -> int:
        """Blocks until the first process has ended, and returns its status as a shell would."""
        if not hasattr(os, "waitid"):  # macOS, before Python 3.13.
            status = self.process.wait()
            return 128 - status if status < 0 else status
        try:
            ended = os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WNOWAIT)
        except ChildProcessError:
            return 128 + signal.SIGKILL
        assert ended
        return ended.si_status if ended.si_code == os.CLD_EXITED else 128 + ended.si_status

    def end(self) -> None:
        """Kills every process, and blocks until none can touch `folder` again."""
        self.kill()
        self.wait()

    def close(self) -> None:
        """Blocks."""
        with self._closing:
            if self.process.returncode is None:
                self.end()
                self.process.wait()
            self._cleanup.close()

    def _signal(self, number: int) -> None:
        if self.process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a group that has ended.
                os.killpg(self.process.pid, number)


class Sandbox(Box):
    def __init__(
        self, process: subprocess.Popen[bytes], cleanup: ExitStack, limits: ResourceLimits, first: int
    ) -> None:
        """`first` is the sandbox's process 1, by the server's numbering. The bot itself has not begun."""
        super().__init__(process, cleanup)
        self.limits = limits
        self.cgroup: Cgroup | None = None
        self._first = first
        self._not_the_bots: tuple[int, ...] = (process.pid, first)
        self._known: tuple[list[str], list[int]] = ([], [])
        self._disks: list[int] = []
        self._first_handle = _open_pidfd(first)
        cleanup.callback(os.close, self._first_handle)
        self._proc = self._open("/proc")

    def watch_disk(self, inside: str) -> Path:
        """Counts a writable folder towards the limit. The path to it works even after the sandbox has ended."""
        self._disks.append(self._open(inside))
        return Path(f"/proc/self/fd/{self._disks[-1]}")

    def members(self) -> list[int]:
        """The bot's processes, by the server's numbering."""
        # The sandbox's own list is short, so the whole machine's is read only when that has changed.
        inside = self._listing()
        seen, members = self._known
        if inside != seen:
            members = [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208
        members = [pid for pid in members if self._is_member(pid)]
        self._known = inside, members
        return members

    def move_to(self, core: int) -> None:
        if core != self.core:
            self._pin(core)
        self.core = core

    def broken_limit(self) -> str:
        with self._closing:
            if self.process.returncode is not None:
                return ""
            self.has_run = False
            self.has_run |= self._running
            if self.cgroup and self.cgroup.ran_out_of_memory():
                return self.limits.too_much_memory
            return self.limits.broken_by(self.usage())

    def end(self) -> None:
        super().end()
        self._wait_for_first()

    def open_inside(self, inside: str) -> int:
        """The caller closes it."""
        return os.open(f"/proc/{self._first}/root{inside}", os.O_RDONLY)

    def _open(self, inside: str) -> int:
        handle = self.open_inside(inside)
        self._cleanup.callback(os.close, handle)
        return handle

    def _wait_for_first(self) -> None:
        wait_readable(self._first_handle, seconds=None)  # The kernel ends process 1 after all the others.

    def _listing(self) -> list[str]:
        """The ids of the sandbox's processes, by its own numbering."""
        return [name for name in os.listdir(self._proc) if name.isdigit()]  # noqa: PTH208

    def _is_member(self, pid: int) -> bool:
        try:
            return os.getpgid(pid) == self.process.pid and pid not in self._not_the_bots
        except OSError:
            return False

    def _pin(self, core: int) -> None:
        for pid in self.members():
            for thread in _threads(pid):
                with suppress(OSError):
                    os.sched_setaffinity(thread, (core,))

    def usage(self) -> Usage:
        members = self.members()
        threads = {pid: _threads(pid) for pid in members}
        memory = sum(_kilobytes(each, "status", _HELD) for each in threads.values())
        if memory * 1024 > self.limits.memory_mb * MB and len(members) > 1:
            memory = sum(map(_share_kilobytes, threads.values()))  # Slow, so only when it may matter.
        # A thread that was being made while the others were moved has stayed on the old core.
        if self.core is not None and any(_strayed(thread, self.core) for each in threads.values() for thread in each):
            self.core = None
        disks = [os.fstatvfs(handle) for handle in self._disks]
        return Usage(
            memory=memory * 1024,
            processes=sum(map(len, threads.values())),
            disk=sum((disk.f_blocks - disk.f_bfree) * disk.f_frsize for disk in disks),
            files=sum(disk.f_files - disk.f_ffree for disk in disks),
        )


def wait_readable(handle: int, seconds: float | None) -> bool:
    with selectors.PollSelector() as selector:
        selector.register(handle, selectors.EVENT_READ)
        return bool(selector.select(seconds))


def _open_pidfd(pid: int) -> int:
    """A handle that becomes readable when the process ends."""
    if hasattr(os, "pidfd_open"):
        return os.pidfd_open(pid)
    import ctypes  # The Pythons of conda-forge and uv are built for old kernels, and leave the function out.

    handle: int = ctypes.CDLL(None, use_errno=True).syscall(*map(ctypes.c_long, (_SYS_PIDFD_OPEN, pid, 0)))
    if handle < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return handle


def _threads(pid: int) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"/proc/{pid}/task")]  # noqa: PTH208
    except OSError:
        return []


def _strayed(thread: int, core: int) -> bool:
    try:
        return os.sched_getaffinity(thread) != {core}
    except OSError:
        return False


def _share_kilobytes(threads: list[int]) -> int:
    """As `_HELD`, but a page that forked processes share is divided among them."""
    share = _kilobytes(threads, "smaps_rollup", (b"Pss_Anon:", b"SwapPss:"))
    return share + _kilobytes(threads, "status", (b"VmPTE:",) if share else _HELD)


def _kilobytes(threads: list[int], file: str, fields: tuple[bytes, ...]) -> int:
    """Of one process. Any thread can tell, but the first may have ended while the others run on."""
    for thread in threads:
        with suppress(OSError):
            lines = Path(f"/proc/{thread}/{file}").read_bytes().split(b"\n")
            if values := [int(line.split()[1]) for line in lines if line.startswith(fields)]:
                return sum(values)
    return 0
