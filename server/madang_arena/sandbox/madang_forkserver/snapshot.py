"""Saves a process's memory, and puts it back in another fork of the same fork server.

This is how an upload's own libraries are loaded only once, with no process of the upload's that outlives a match. Both
functions run in a bot's process, after it is confined. So a snapshot needs no more trust than the upload's other files.

Python cannot run while its own memory is replaced. The system calls that do so are therefore laid out beforehand as a
chain of contexts (see `makecontext(3)`), which the C library runs one after the other.
"""

# ruff: noqa: PTH123
import ctypes
import io
import marshal
import os
import re
import signal
import struct
from typing import NamedTuple, NoReturn

from . import linux

_PAGE = os.sysconf("SC_PAGE_SIZE")
_CHAIN_ADDRESS = 1 << 36
"""Far from where Linux puts programs, heaps and libraries."""
_CHAIN_BYTES = 64 << 20
_CONTEXT_BYTES = {"x86_64": 1024, "aarch64": 4608}
_STACK_BYTES = 512
_MAX_VECTORS = 1024
_READ, _WRITE, _EXECUTE = 1, 2, 4
_PRIVATE, _FIXED, _ANONYMOUS, _NO_RESERVE, _NO_REPLACE = 0x2, 0x10, 0x20, 0x4000, 0x100000
_WIPE_ON_FORK = 18
_HEADER = struct.Struct("Q")
_OWN_PAGES = re.compile(rb"[\x40-\x5f\x80-\x9f]+")
"""In the top bytes of `pagemap`'s entries: pages that are swapped out or present, and are not a file's."""
_MAPPING = re.compile(r"(?ms)^((\w+)-(\w+) (\S+) (\w+) \S+ \d+ *(.*?))\n(.*?)^VmFlags:(.*?)$")


class _Mapping(NamedTuple):
    line: str
    """As /proc/PID/maps has it."""
    start: int
    size: int
    protection: int
    file: str
    offset: int
    is_wiped_on_fork: bool
    saved: list[tuple[int, int]]
    """The address and size of each run of pages that the snapshot holds."""


class _Chain:
    """System calls to make in order, kept in memory that is no part of a snapshot."""

    def __init__(self) -> None:
        flags = _PRIVATE | _ANONYMOUS | _NO_RESERVE | _NO_REPLACE
        linux.system_call("mmap", _CHAIN_ADDRESS, _CHAIN_BYTES, _READ | _WRITE, flags, -1, 0)
        self._free = _CHAIN_ADDRESS + _PAGE  # The first page is for a message to the restored process.
        self._calls: list[tuple[int, ...]] = []

    def keep(self, data: bytes) -> int:
        """Returns the address of a copy."""
        address, self._free = self._free, self._free + len(data) + -len(data) % 16
        ctypes.memmove(address, data, len(data))
        return address

    def add(self, name: str, *arguments: int) -> None:
        self._calls.append((linux.system_call_number(name), *arguments))

    def run(self, here: int, then: int) -> None:
        """Saves the present context at `here`, makes the calls, and goes on in the context at `then`."""
        size, system_call = _CONTEXT_BYTES[linux.MACHINE], linux.address_of("syscall")
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # Each context keeps this mask.
        for call in reversed(self._calls):
            context = self.keep(bytes(size + _STACK_BYTES))
            linux.call("getcontext", context)
            ctypes.memmove(context + 8, struct.pack("PPiN", then, context + size, 0, _STACK_BYTES), 32)
            linux.call_unchecked("makecontext", context, system_call, len(call), *call)
            then = context
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        linux.call("swapcontext", here, then)


def save(output: int) -> bytes:
    """Writes a snapshot and ends the process. It returns in each process that restores it, with `restore`'s message."""
    context = ctypes.create_string_buffer(_CONTEXT_BYTES[linux.MACHINE])
    is_still, tell_still = os.pipe()
    if not (copy := linux.clone(0)):  # A copy can hold still while this process reads it.
        chain = _Chain()
        chain.add("close", tell_still)
        chain.add("ppoll", 0, 0, 0, 0)
        chain.run(ctypes.addressof(context), 0)
        message = ctypes.string_at(_CHAIN_ADDRESS)
        linux.call("munmap", _CHAIN_ADDRESS, _CHAIN_BYTES)
        return message
    os.close(tell_still)
    os.read(is_still, 1)
    mappings = _mappings(copy)
    header = marshal.dumps((ctypes.addressof(context), [tuple(mapping) for mapping in mappings]))
    with open(output, "wb") as snapshot, open(f"/proc/{copy}/mem", "rb", 0) as memory:
        snapshot.write(_HEADER.pack(len(header)) + header)
        for address, size in (run for mapping in mappings for run in mapping.saved):
            for at in range(address, address + size, 1 << 20):
                snapshot.write(os.pread(memory.fileno(), min(1 << 20, address + size - at), at))
    os._exit(0)


def restore(snapshot: int, message: bytes) -> NoReturn:
    """Becomes the process that was saved, and closes the snapshot."""
    (size,) = _HEADER.unpack(os.read(snapshot, _HEADER.size))
    context, rows = marshal.loads(os.read(snapshot, size))
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        present = set(maps.read().splitlines())
    # A library's code that is mapped already stays as it is. The chain itself runs in such code.
    mappings = [each for each in map(_Mapping._make, rows) if each.saved or not (each.file and each.line in present)]
    files = {file: os.open(file, os.O_RDONLY) for file in {mapping.file for mapping in mappings} if file}
    chain = _Chain()
    for mapping in mappings:
        _add_mapping(chain, mapping, files.get(mapping.file, -1))
    runs = [struct.pack("PN", *run) for mapping in mappings for run in mapping.saved]
    for first in range(0, len(runs), _MAX_VECTORS):
        vectors = runs[first : first + _MAX_VECTORS]
        chain.add("readv", snapshot, chain.keep(b"".join(vectors)), len(vectors))
    for mapping in mappings:
        if mapping.saved and mapping.protection != _READ | _WRITE:
            chain.add("mprotect", mapping.start, mapping.size, mapping.protection)
    for handle in snapshot, *files.values():
        chain.add("close", handle)
    ctypes.memmove(_CHAIN_ADDRESS, message, len(message))
    chain.run(chain.keep(bytes(_CONTEXT_BYTES[linux.MACHINE])), context)
    raise AssertionError("The chain does not come back.")


def _add_mapping(chain: _Chain, mapping: _Mapping, file: int) -> None:
    if mapping.line.endswith("[stack]"):
        return  # It grows as it is written to.
    if mapping.line.endswith("[heap]"):
        chain.add("brk", mapping.start + mapping.size)
    protection = _READ | _WRITE if mapping.saved else mapping.protection
    flags = _PRIVATE | _FIXED | (0 if mapping.file else _ANONYMOUS)
    chain.add("mmap", mapping.start, mapping.size, protection, flags, file, mapping.offset)
    if mapping.is_wiped_on_fork:  # The C library keeps its random state in such memory.
        chain.add("madvise", mapping.start, mapping.size, _WIPE_ON_FORK)


def _mappings(pid: int) -> list[_Mapping]:
    with open(f"/proc/{pid}/smaps", errors="surrogateescape") as smaps:
        found = _MAPPING.findall(smaps.read())
    mappings = []
    with open(f"/proc/{pid}/pagemap", "rb", 0) as pagemap:
        for line, first, last, rights, offset, name, sizes, flags in found:
            start, size = int(first, 16), int(last, 16) - int(first, 16)
            is_the_kernels = name.startswith("[") and not name.startswith(("[heap", "[stack", "[anon"))
            if start == _CHAIN_ADDRESS or is_the_kernels:
                continue
            protection = _READ * ("r" in rights) | _WRITE * ("w" in rights) | _EXECUTE * ("x" in rights)
            saved = _own_pages(pagemap, start, size) if re.search(r"(?m)^(Anonymous|Swap): +[1-9]", sizes) else []
            file = name if name.startswith("/") else ""
            mappings.append(_Mapping(line, start, size, protection, file, int(offset, 16), " wf" in flags, saved))
    return mappings


def _own_pages(pagemap: io.FileIO, start: int, size: int) -> list[tuple[int, int]]:
    entries = os.pread(pagemap.fileno(), size // _PAGE * 8, start // _PAGE * 8)
    return [(start + run.start() * _PAGE, len(run[0]) * _PAGE) for run in _OWN_PAGES.finditer(entries[7::8])]
