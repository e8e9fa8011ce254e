"""The system calls that Python has no function for. The constants are the same on x86-64 and ARM64."""

import ctypes
import fcntl
import os
import signal
import socket
import struct

NEW_MOUNTS, NEW_IPC, NEW_USERS, NEW_PIDS, NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x20000000, 0x40000000
"""Flags of `clone`, one for each kind of namespace."""
READ_ONLY, NO_SETUID, NO_DEVICES, NO_EXEC, REMOUNT, BIND, RECURSIVE = 0x1, 0x2, 0x4, 0x8, 0x20, 0x1000, 0x4000
"""Flags of `mount`."""
MACHINE = os.uname().machine
NO_CAPABILITIES = struct.pack("Ii24x", 0x20080522, 0)
"""The two arguments of `capset`: a header of 8 bytes, and then three empty sets."""

_SYSTEM_CALLS = {
    "brk": (12, 214),
    "clone": (56, 220),
    "close": (3, 57),
    "madvise": (28, 233),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "ppoll": (271, 73),
    "readv": (19, 65),
}
"""Their numbers on x86-64 and on ARM64."""
_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER = 22, 2
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 0x1
_SA_NOCLDSTOP = 0x1

_libc = ctypes.PyDLL(None, use_errno=True)  # PyDLL keeps the interpreter's lock, as `clone` needs.


def call_unchecked(function: str, *arguments: int | bytes | None) -> int:
    result: int = getattr(_libc, function)(*(ctypes.c_long(each) if type(each) is int else each for each in arguments))
    return result


def call(function: str, *arguments: int | bytes | None) -> int:
    """Calls a function of the C library that returns -1 on an error."""
    if (result := call_unchecked(function, *arguments)) == -1:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def address_of(function: str) -> int:
    return ctypes.cast(getattr(_libc, function), ctypes.c_void_p).value or 0


def system_call_number(name: str) -> int:
    return _SYSTEM_CALLS[name][MACHINE == "aarch64"]


def system_call(name: str, *arguments: int) -> int:
    return call("syscall", system_call_number(name), *arguments)


def clone(namespaces: int) -> int:
    """As `os.fork`, into new namespaces. No library hears of it, so only the child's own children may use any."""
    return system_call("clone", namespaces | signal.SIGCHLD, 0, 0, 0, 0)


def run_pythons_fork_hooks() -> None:
    """As in the child of `os.fork`. Libraries reseed themselves there."""
    call_unchecked("PyOS_BeforeFork")
    call_unchecked("PyOS_AfterFork_Child")


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    call("mount", os.fsencode(source), os.fsencode(target), kind.encode(), flags, options.encode())


def start_loopback() -> None:
    with socket.socket(socket.AF_UNIX) as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def drop_capabilities() -> None:
    call("capset", NO_CAPABILITIES[:8], NO_CAPABILITIES[8:])


def load_seccomp(program: bytes) -> None:
    steps = ctypes.create_string_buffer(program)
    call("prctl", _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, struct.pack("HP", len(program) // 8, ctypes.addressof(steps)))


def hear_only_of_children_that_end() -> None:
    """Otherwise SIGCHLD also comes each time that a child is suspended or resumed."""
    call("sigaction", int(signal.SIGCHLD), struct.pack("P128xi12x", 0, _SA_NOCLDSTOP), None)
