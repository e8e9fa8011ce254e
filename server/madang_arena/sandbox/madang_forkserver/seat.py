"""Makes one seat's sandbox, in the new namespaces that the fork server has cloned this process into.

This process stays as the sandbox's process 1, and its child becomes the bot. The bot cannot inspect or signal it.
"""

# ruff: noqa: PTH101, PTH102
import os
import resource
import signal
import socket
from typing import Literal, TypeAlias, TypedDict

from . import linux

NAMESPACES = linux.NEW_USERS | linux.NEW_PIDS | linux.NEW_MOUNTS | linux.NEW_NETWORK | linux.NEW_IPC
READY = b"ready"
"""Any other message in its place says what went wrong."""
MAX_MESSAGE_BYTES = 1 << 17

_SAFE = linux.NO_SETUID | linux.NO_DEVICES
SNAPSHOT_HANDLE = 3

Task: TypeAlias = Literal["play", "save", "try", "restore"]
"""`play` runs the command. `save` writes a snapshot after its first imports, `restore` plays from one, and `try` only
restores one and exits. Those three have the snapshot open as `SNAPSHOT_HANDLE`."""


class Request(TypedDict):
    """What the arena wants of a seat."""

    task: Task
    command: list[str]
    env: dict[str, str]
    disk_bytes: int
    data_bytes: int
    processes: int
    seccomp: bytes


def build_sandbox(request: Request, user: int, shown_in_tmp: list[str]) -> None:
    """The working folder must be the bot's."""
    for file, text in ("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{user} {user} 1"):
        handle = os.open(f"/proc/self/{file}", os.O_WRONLY)
        os.write(handle, text.encode())
        os.close(handle)
    linux.start_loopback()
    mount_scratch(request["disk_bytes"], shown_in_tmp)
    linux.mount("bot", "/bot", "overlay", _SAFE, "userxattr,lowerdir=.,upperdir=/bot/upper,workdir=/bot/work")
    linux.mount("proc", "/proc", "proc", _SAFE | linux.NO_EXEC | linux.READ_ONLY)
    os.chdir("/")


def mount_scratch(size: int, shown_in_tmp: list[str]) -> None:
    """One tmpfs holds both /tmp and the overlay's changes, so that one ceiling is over both.

    It is mounted at /bot, where it hides the folders of all the bots, and where the bot's own folder then hides it.
    """
    linux.mount("tmpfs", "/bot", "tmpfs", _SAFE, f"size={size},mode=755")
    for name, mode in ("tmp", 0o1777), ("upper", 0o777), ("work", 0o700):
        os.mkdir(f"/bot/{name}")
        os.chmod(f"/bot/{name}", mode)
    for name in shown_in_tmp:
        os.mkdir(f"/bot/tmp/{name}")
        linux.mount(f"/tmp/{name}", f"/bot/tmp/{name}", flags=linux.BIND | linux.RECURSIVE)
    linux.mount("/bot/tmp", "/tmp", flags=linux.BIND | linux.RECURSIVE)


def confine(request: Request) -> None:
    """Gives this process a group of its own and a bot's limits, and takes away every right to undo that."""
    os.setsid()
    os.chdir("/bot")
    resource.setrlimit(resource.RLIMIT_DATA, (request["data_bytes"],) * 2)
    resource.setrlimit(resource.RLIMIT_NPROC, (request["processes"],) * 2)
    linux.drop_capabilities()
    linux.load_seccomp(request["seccomp"])


def wait_for_bot(bot: int, arena: socket.socket, handled_signals: list[int]) -> None:
    """Reaps orphans until the bot ends, and tells the arena its status as a shell would.

    The bot is not reaped, so its id, which is its group's too, cannot go to a stranger until the arena hangs up.
    """
    for number in handled_signals:  # Process 1 gets no signal from its sandbox unless it has a handler.
        signal.signal(number, signal.SIG_DFL)
    linux.hear_only_of_children_that_end()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
    while not (ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)) or ended.si_pid != bot:
        if ended:
            os.waitpid(ended.si_pid, 0)
        else:
            signal.sigwait([signal.SIGCHLD])
    arena.send(b"%d" % (ended.si_status if ended.si_code == os.CLD_EXITED else 128 + ended.si_status))
    arena.recv(1)
