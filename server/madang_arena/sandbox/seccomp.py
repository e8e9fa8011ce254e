"""The system calls that a bot may not make, as a seccomp filter for bubblewrap to load.

Two promises rest on it. A bot's processes cannot leave their process group, so one signal stops or kills them all.
And they have no way to send SIGCONT, now or later, so only the arena resumes them.
"""

import errno
import struct
from functools import cache

MACHINES = ("x86_64", "aarch64")

# Each pair is in the order of MACHINES. The constants are Linux's, whatever system imports this.
_AUDIT_ARCH = (0xC000003E, 0xC00000B7)
_NUMBERS = {
    "add_key": (248, 217),
    "bpf": (321, 280),
    "clone": (56, 220),
    "clone3": (435, 435),
    "fanotify_init": (300, 262),
    "fcntl": (72, 25),
    "inotify_init": (253, 26),
    "inotify_init1": (294, 26),
    "io_uring_setup": (425, 425),
    "keyctl": (250, 219),
    "kill": (62, 129),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "mmap": (9, 222),
    "mq_open": (240, 180),
    "msgget": (68, 186),
    "perf_event_open": (298, 241),
    "pidfd_getfd": (438, 438),
    "pidfd_send_signal": (424, 424),
    "prctl": (157, 167),
    "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271),
    "ptrace": (101, 117),
    "request_key": (249, 218),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "sched_setaffinity": (203, 122),
    "semget": (64, 190),
    "setns": (308, 268),
    "setpgid": (109, 154),
    "setsid": (112, 157),
    "shmget": (29, 194),
    "socket": (41, 198),
    "syslog": (103, 116),
    "tgkill": (234, 131),
    "timer_create": (222, 107),
    "tkill": (200, 130),
    "unshare": (272, 97),
    "userfaultfd": (323, 282),
}
_SIGCONT, _F_SETSIG, _PR_SET_PDEATHSIG, _CLONE_NEWUSER, _EXIT_SIGNAL = 18, 10, 1, 0x10000000, 0xFF
_SHARED_ANONYMOUS = 0x21
_AF_UNIX, _AF_INET, _AF_INET6, _AF_NETLINK = 1, 2, 10, 16
_ENOSYS, _EAFNOSUPPORT, _X32_BIT = 38, 97, 0x40000000

# Honest programs call these and give up on an error, so they succeed and do nothing.
_IGNORED = ("setsid", "setpgid", "sched_setaffinity")
# These answer "not implemented", on which libraries fall back to an older way.
_ABSENT = (
    "clone3",  # Its flags are out of a filter's sight.
    *("timer_create", "mq_open"),  # They deliver any signal, later.
    *("memfd_create", "memfd_secret", "shmget", "msgget", "semget"),  # Memory that no process is charged for.
    *("add_key", "request_key", "keyctl"),  # Keys may outlive the match.
    *("inotify_init", "inotify_init1", "fanotify_init"),  # They see other bots open the files that all share.
    *("ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd", "unshare", "setns"),
    *("bpf", "io_uring_setup", "perf_event_open", "userfaultfd", "syslog"),
)
# The call, which of its arguments, and the value that is refused.
_REFUSED = (
    ("kill", 1, _SIGCONT),
    ("tkill", 1, _SIGCONT),
    ("tgkill", 2, _SIGCONT),
    ("rt_sigqueueinfo", 1, _SIGCONT),
    ("rt_tgsigqueueinfo", 2, _SIGCONT),
    ("pidfd_send_signal", 1, _SIGCONT),
    ("fcntl", 1, _F_SETSIG),
    ("prctl", 0, _PR_SET_PDEATHSIG),
)

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("<HBBI", code, skip_if_true, skip_if_false, value)


_ALLOW, _KILL = _step(_RETURN, 0x7FFF0000), _step(_RETURN, 0x80000000)
_LOAD_CALL, _LOAD_ARCH = _step(_LOAD, 0), _step(_LOAD, 4)


def _fail(error: int) -> bytes:
    return _step(_RETURN, 0x00050000 | error)


def _load_argument(index: int) -> bytes:
    """Its low 32 bits, which are all that the kernel reads of the arguments that are tested here."""
    return _step(_LOAD, 16 + 8 * index)


def _when(test: int, value: int, *steps: bytes) -> bytes:
    body = b"".join(steps)
    return _step(test, value, skip_if_false=len(body) // 8) + body


@cache
def program(machine: str) -> bytes:
    """The filter for one of `MACHINES`, in classic BPF."""
    column = MACHINES.index(machine)
    refuse = _fail(errno.EPERM)

    def on(call: str, *steps: bytes) -> bytes:
        return _when(_IF_EQUAL, _NUMBERS[call][column], *steps)

    # Other families, such as a virtual machine's link to its host, ignore network namespaces.
    families = [_when(_IF_EQUAL, family, _ALLOW) for family in (_AF_UNIX, _AF_INET, _AF_INET6, _AF_NETLINK)]
    steps = [
        _LOAD_ARCH,  # A 32-bit call has other numbers, and would pass every rule.
        _step(_IF_EQUAL, _AUDIT_ARCH[column], skip_if_true=1),
        _KILL,
        _LOAD_CALL,
        _when(_IF_AT_LEAST, _X32_BIT, _fail(_ENOSYS)),
        *(on(call, _fail(0)) for call in _IGNORED),
        *(on(call, _fail(_ENOSYS)) for call in _ABSENT),
        *(on(call, _load_argument(index), _when(_IF_EQUAL, value, refuse), _ALLOW) for call, index, value in _REFUSED),
        # Such memory stays when it is no longer mapped, where the watchdog cannot see it. A file in /tmp does as well.
        on(
            "mmap",
            _load_argument(3),
            _step(_AND, _SHARED_ANONYMOUS),
            _when(_IF_EQUAL, _SHARED_ANONYMOUS, refuse),
            _ALLOW,
        ),
        on("socket", _load_argument(0), *families, _fail(_EAFNOSUPPORT)),
        on(
            "clone",
            _load_argument(0),
            _when(_IF_ANY_BIT, _CLONE_NEWUSER, refuse),
            _step(_AND, _EXIT_SIGNAL),
            _when(_IF_EQUAL, _SIGCONT, refuse),
            _ALLOW,
        ),
        _ALLOW,
    ]
    return b"".join(steps)
