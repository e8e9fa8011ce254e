"""`python3 -m madang_forkserver SOCKET MODULE...`

The fork server never reads a match's pipes, nor even which bot a seat is for. So its forks know nothing of each other.
"""

import marshal
import os
import signal
import socket
import sys
import warnings  # noqa: F401 (Or `execvpe` would import it for each seat.)

from . import linux, python_bot, seat


def main() -> None:
    arena, preloaded = socket.socket(fileno=int(sys.argv[1])), python_bot.Preloaded()
    del sys.path[0]
    # The kernel lets a seat mount a /proc only if the one here has no part covered, and bubblewrap covers some.
    linux.mount("proc", "/proc", "proc", linux.NO_SETUID | linux.NO_DEVICES | linux.NO_EXEC)
    shown_in_tmp = os.listdir("/tmp")  # noqa: PTH208
    if modules := sys.argv[2:]:
        preloaded.load(modules)
    linux.mount("", "/tmp", flags=linux.REMOUNT | linux.BIND | linux.READ_ONLY | linux.NO_SETUID | linux.NO_DEVICES)
    arena.send(seat.READY)
    request = serve(arena, shown_in_tmp)
    os.read(0, 1)  # The arena sends this byte when it has the bot under watch, and suspended.
    if preloaded.can_run(request["command"], request["env"]):
        python_bot.prepare(request["command"], request["env"])
        preloaded.reseed()
        python_bot.run()
    else:
        become(request["command"], os.environ | request["env"] | {"PWD": "/bot"})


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
        core, handles, _, _ = socket.recv_fds(arena, 16, 5)
        if not core:
            sys.exit()
        folder, channel, *streams = handles
        os.sched_setaffinity(0, [int(core)])
        os.fchdir(folder)
        if not linux.clone(seat.NAMESPACES):
            arena.close()
            os.close(folder)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
                os.close(stream)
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
        os.closerange(0, 3)
        seat.wait_for_bot(bot, arena, handled_signals)
    except Exception as error:
        try:
            arena.send(str(error).encode())
        finally:
            os._exit(1)
    os._exit(0)


main()
