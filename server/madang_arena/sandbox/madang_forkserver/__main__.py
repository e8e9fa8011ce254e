"""`python3 -m madang_forkserver SOCKET MODULE...`

The fork server runs nothing of an upload's, and never reads a match's pipes, nor even which bot a seat is for. So its
forks know nothing of each other.
"""

import fcntl
import marshal
import os
import signal
import socket
import sys
import time
import warnings  # noqa: F401 (Or `execvpe` would import it for each seat.)
from contextlib import suppress

from . import linux, python_bot, seat
from .preloading import Preloaded

_FOR_THE_FORK_SERVER_ONLY = ("GLIBC_TUNABLES", "JAVA_TOOL_OPTIONS")


def main() -> None:
    arena, preloaded = socket.socket(fileno=int(sys.argv[1])), Preloaded()
    del sys.path[0]
    python_bot.replace_main()
    for name in _FOR_THE_FORK_SERVER_ONLY:
        os.environ.pop(name, None)
    # The kernel lets a seat mount a /proc only if the one here has no part covered, and bubblewrap covers some.
    linux.mount("proc", "/proc", "proc", linux.NO_SETUID | linux.NO_DEVICES | linux.NO_EXEC)
    for handle in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2, arena.fileno()}:  # noqa: PTH208
        with suppress(OSError):  # bubblewrap leaves a pipe open, which all seats would share.
            os.close(handle)
    shown_in_tmp = os.listdir("/tmp")  # noqa: PTH208
    if modules := sys.argv[2:]:
        preloaded.load_libraries([*modules, f"{__package__}.snapshot"])
    linux.mount("", "/tmp", flags=linux.REMOUNT | linux.BIND | linux.READ_ONLY | linux.NO_SETUID | linux.NO_DEVICES)
    arena.send(b"%f" % time.process_time())
    request = serve(arena, shown_in_tmp)
    os.read(0, 1)  # The arena sends this byte when it has the bot under watch, and suspended.
    start_bot(request, preloaded)


def start_bot(request: seat.Request, preloaded: Preloaded) -> None:
    task, command, env = request["task"], request["command"], request["env"]
    if task in ("try", "restore"):
        from . import snapshot

        snapshot.restore(seat.SNAPSHOT_HANDLE, task.encode())
    if not python_bot.can_run(command, env, preloaded.names):
        if task == "save":
            sys.exit("The bot needs a Python of its own.")
        become(command, os.environ | env | {"PWD": "/bot"})
    python_bot.prepare(command, env)
    is_trial = False
    if task == "save":
        from . import snapshot

        preloaded.load_first_imports(python_bot.main_file())
        is_trial = snapshot.save(seat.SNAPSHOT_HANDLE) == b"try"
        linux.run_pythons_fork_hooks()
    preloaded.generators.reseed()
    if is_trial:
        os._exit(0)
    python_bot.run()


def become(command: list[str], env: dict[str, str]) -> None:
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores these, and the program would inherit that.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, env)
    except OSError:  # The shell runs a script that has no #! line, and says what is wrong with anything else.
        os.execve("/bin/sh", ["sh", "-c", 'exec "$@"', "bot", *command], env)


def serve(arena: socket.socket, shown_in_tmp: list[str]) -> seat.Request:
    """Returns only in a bot's process."""
    user = os.getuid()
    handled_signals = [int(number) for number in signal.valid_signals() if callable(signal.getsignal(number))]
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # So that sandboxes that have ended need no reaping.
    while True:
        core, handles, _, _ = socket.recv_fds(arena, 16, 6)
        if not core:
            sys.exit()
        folder, channel, *streams = handles
        try:
            os.sched_setaffinity(0, [int(core)])
            os.fchdir(folder)
            is_seat = not linux.clone(seat.NAMESPACES)
        except OSError as error:  # The seats that are in play would end with this process.
            is_seat = False
            with suppress(OSError):
                os.write(channel, str(error).encode())
        if is_seat:
            arena.close()
            channel = fcntl.fcntl(channel, fcntl.F_DUPFD, max(handles) + 1)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            os.closerange(len(streams), channel)
            return start_seat(socket.socket(fileno=channel), user, shown_in_tmp, handled_signals)
        os.chdir("/")
        for handle in handles:
            os.close(handle)


def start_seat(arena: socket.socket, user: int, shown_in_tmp: list[str], handled_signals: list[int]) -> seat.Request:
    """Returns only in the bot's process. The arena learns each process's id from its message."""
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        request: seat.Request = marshal.loads(arena.recv(seat.MAX_MESSAGE_BYTES))
        seat.build_sandbox(request, user, shown_in_tmp)
        arena.send(seat.READY)
        if not (bot := os.fork()):
            seat.confine(request)
            arena.send(seat.READY)
            arena.close()
            return request
        os.closerange(0, arena.fileno())
        seat.wait_for_bot(bot, arena, handled_signals)
    except Exception as error:
        try:
            arena.send(str(error).encode())
        finally:
            os._exit(1)
    os._exit(0)


main()
