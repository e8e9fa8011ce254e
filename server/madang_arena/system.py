"""Everything that differs between POSIX and Windows, outside the sandbox."""

import asyncio
import atexit
import gc
import os
import secrets
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from concurrent import futures
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

if sys.platform == "win32":
    from madang_arena import windows

T = TypeVar("T")

_FAMILY_VARIABLE = "MADANG_FAMILY"
_CTRL_C_POLL_SECONDS = 0.1
_ABORT_SECONDS = 5


def runner() -> asyncio.Runner:
    """An asyncio runner on the fastest event loop that this system has."""
    if sys.platform == "win32":
        return asyncio.Runner()
    import uvloop

    return asyncio.Runner(loop_factory=uvloop.new_event_loop)


def run(main: Coroutine[Any, Any, T]) -> T:
    with runner() as loop:
        return run_on(loop, main)


def run_on(owner: asyncio.Runner, main: Coroutine[Any, Any, T]) -> T:
    """As `owner.run`, but a Ctrl-C that comes just as `main` ends is raised only once the loop has stopped.

    asyncio would raise it at once, within uvloop's own code, and that loop could then be neither run nor closed.
    """
    usual = signal.default_int_handler
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is not usual:
        return owner.run(main)
    loop = owner.get_loop()
    task = loop.create_task(main)
    interrupted = came_too_late = False

    def interrupt(number: int, frame: Any) -> None:
        nonlocal interrupted, came_too_late
        if interrupted:  # The second one also ends code that never awaits.
            raise KeyboardInterrupt
        interrupted, came_too_late = True, not task.cancel()
        loop.call_soon_threadsafe(lambda: None)  # Wakes the loop.

    signal.signal(signal.SIGINT, interrupt)
    try:
        return loop.run_until_complete(task)
    finally:
        if signal.getsignal(signal.SIGINT) is interrupt:
            signal.signal(signal.SIGINT, usual)
        if came_too_late or (interrupted and task.cancelled()):
            raise KeyboardInterrupt from None


def settle_memory() -> None:
    """Tunes the garbage collector.

    Call it once everything is imported. The collector then skips what exists now, and works in steps of a few
    milliseconds. A full collection stops an arena of 1,000 bots for tenths of a second and finds little, so those are
    made rare.
    """
    gc.freeze()
    gc.set_threshold(700, 1, 2000)


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def on_stop_signals(stop: Callable[[], object]) -> None:
    """Has Ctrl-C, a request to terminate and a closed terminal call `stop` on the running loop."""
    loop = asyncio.get_running_loop()
    for number in stop_signals():
        if sys.platform == "win32":
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
        else:
            loop.add_signal_handler(number, stop)


def stop_as_on_ctrl_c() -> None:
    """Has a request to terminate and a closed terminal unwind the program as Ctrl-C does, so that it cleans up."""
    for number in stop_signals():
        if number != signal.SIGINT:
            signal.signal(number, _interrupt)


def interruptibly(wait: Callable[[], T]) -> T:
    """For a wait on a process or a pipe, which Ctrl-C does not end on Windows. After Ctrl-C, kill that process."""
    if sys.platform != "win32":
        return wait()
    thread = futures.ThreadPoolExecutor(1)
    result = thread.submit(wait)
    thread.shutdown(wait=False)
    while not result.done():
        futures.wait([result], _CTRL_C_POLL_SECONDS)
    return result.result()


@contextmanager
def ctrl_c_ignored() -> Iterator[None]:
    """Processes that are started within go on ignoring it."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "win32":
        windows.ignore_ctrl_c(True)
    try:
        yield
    finally:
        if sys.platform == "win32":
            windows.ignore_ctrl_c(False)
        signal.signal(signal.SIGINT, handler)


def stop_only_when_told() -> None:
    """For a worker that was started with Ctrl-C ignored: its parent's request to terminate stands in for that."""
    if sys.platform == "win32":
        windows.end_children_with_us()  # Here that request kills, so the worker cannot end its bots itself.
    else:
        os.setsid()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop_as_on_ctrl_c()


def _interrupt(number: int, frame: Any) -> None:
    handler = signal.getsignal(signal.SIGINT)  # An event loop installs its own handler here.
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


def stop_signals() -> list[int]:
    if sys.platform == "win32":
        return [signal.SIGINT, signal.SIGTERM, signal.SIGBREAK]
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:  # nohup ignores it, and that should stay so.
        return [signal.SIGINT, signal.SIGTERM]
    return [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


def allow_many_files() -> None:
    """Each bot takes a socket, and the usual soft limit is 256 or 1024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        for wanted in 10_240, 65_536:  # macOS may state no hard limit, and still refuse more than the first.
            with suppress(ValueError, OSError):
                allowed = wanted if hard == resource.RLIM_INFINITY else min(hard, wanted)
                resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))


def start_apart(
    argv: Sequence[str], env: Mapping[str, str], stdout: int | None = subprocess.PIPE
) -> subprocess.Popen[bytes]:
    """A process of our own, on pipes, that Ctrl-C in the terminal does not reach."""
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": stdout, "env": env}
    if sys.platform == "win32":
        return subprocess.Popen(argv, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP, **pipes)
    return subprocess.Popen(argv, start_new_session=True, **pipes)


def is_suspended(process: subprocess.Popen[bytes]) -> bool:
    import psutil

    with suppress(psutil.Error):
        return psutil.Process(process.pid).status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
    return False


def abort(process: subprocess.Popen[bytes]) -> None:
    """Ends a process at once. Except on Windows, its `faulthandler` first writes where it was."""
    if sys.platform == "win32":
        import psutil

        with suppress(psutil.Error):  # In a virtual environment, the process that we started is only a launcher.
            for child in psutil.Process(process.pid).children():
                child.kill()
    else:
        process.send_signal(signal.SIGABRT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_ABORT_SECONDS)
    process.kill()


class Family:
    """A process and all that it starts. Ctrl-C in the terminal does not reach it: its starter ends it."""

    def __init__(self, argv: Sequence[str], cwd: Path | None, env: Mapping[str, str], **options: Any) -> None:
        """`env` is the whole environment. The streams are pipes fit for an event loop, unless `options` say else."""
        self._mark = secrets.token_hex(8)
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        options |= {"cwd": cwd, "env": {**env, _FAMILY_VARIABLE: self._mark}, "bufsize": 0}
        self.popen: subprocess.Popen[bytes]
        if sys.platform == "win32":
            from asyncio.windows_utils import Popen

            self.popen = Popen(argv, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP, **options)
        else:
            self.popen = subprocess.Popen(argv, start_new_session=True, **options)
        _living.add(self)

    def kill(self) -> None:
        """Ends the first process. Whoever waits for it then calls `kill_the_rest`."""
        with suppress(OSError):
            self.popen.kill()

    def kill_the_rest(self) -> None:
        """Blocks for some milliseconds. Those that left the process group are known by a mark in their environment."""
        import psutil

        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self.popen.pid, signal.SIGKILL)
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get(_FAMILY_VARIABLE) == self._mark:
                    process.kill()
        _living.discard(self)


_living: set[Family] = set()


@atexit.register
def _kill_the_living() -> None:
    """Kills the bots that are still running, when a second Ctrl-C cuts the orderly end short."""
    for family in list(_living):
        family.kill()
        family.kill_the_rest()


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    with suppress(ValueError):
        return f"was killed by {signal.Signals(-status).name}"
    return f"was killed by signal {-status}"
