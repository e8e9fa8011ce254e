"""Imports libraries ahead of a match, in such a way that each match can start from a copy of the process."""

# ruff: noqa: PTH107, PTH109, PTH123, PTH208
import gc
import importlib
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from .generators import Generators

_LOADED_LATE = {"madang": "madang.lines", "numpy": "numpy.random"}
"""What a library would load only when it is used."""
_BEFORE_IMPORTS = ("sys.path.", "os.environ")
"""How the statements begin that only say where and how libraries load. They do no harm when they run again."""
_OPENMP_MARKER = "__KMP_REGISTERED_LIB_"
"""LLVM's OpenMP, which some builds of PyTorch load, makes such a file only to notice a second copy of itself."""
_MIN_SECONDS_TO_SAVE = 0.2
"""Imports that are quicker than this are not worth a snapshot."""


class Preloaded:
    def __init__(self) -> None:
        self.names: set[str] = set()
        """The top-level modules that the fork server has loaded."""
        self.generators = Generators()

    def load_libraries(self, modules: list[str]) -> None:
        """In the fork server."""
        with self._loading():
            for name in modules:
                importlib.import_module(name)
                if (package := name.partition(".")[0]) in _LOADED_LATE:
                    importlib.import_module(_LOADED_LATE[package])
        self.names = {name.partition(".")[0] for name in sys.modules}
        gc.freeze()  # Or each fork's collector would write to all these objects, and so copy their memory.

    def load_first_imports(self, file: str) -> None:
        """In a bot's process. Runs the imports with which the file begins. Exits if they should not be saved."""
        import ast

        def only_imports(statement: ast.stmt) -> bool:
            if isinstance(statement, ast.Try):
                return all(map(only_imports, [*statement.body, *statement.orelse, *statement.finalbody]))
            is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
            text = ast.unparse(statement) if isinstance(statement, ast.Expr | ast.Assign) else ""
            return (
                is_docstring or text.startswith(_BEFORE_IMPORTS) or isinstance(statement, ast.Import | ast.ImportFrom)
            )

        with open(file, "rb") as source:
            tree = ast.parse(source.read())
        del tree.body[[*map(only_imports, tree.body), False].index(False) :]
        no_input = os.open(os.devnull, os.O_WRONLY)  # A module that begins to play fails at once.
        os.dup2(no_input, 0)
        os.close(no_input)
        settings = _settings()
        with self._loading():
            began = time.monotonic()
            exec(compile(tree, file, "exec", dont_inherit=True), {"__name__": "__main__", "__file__": file})
            if time.monotonic() - began < _MIN_SECONDS_TO_SAVE:
                sys.exit("They are quick.")
        if _settings() != settings:
            sys.exit("Loading changed a signal, a timer, a limit, a stream or the working folder.")

    @contextmanager
    def _loading(self) -> Iterator[None]:
        before = _not_copied()
        with self.generators.left_unused():
            yield
        sys.stdout.flush()
        sys.stderr.flush()
        for name in os.listdir("/tmp"):
            if name.startswith(_OPENMP_MARKER):
                os.remove(f"/tmp/{name}")
        for what, after in _not_copied().items():
            if after != before[what]:
                sys.exit(f"Loading left {what}.")


def _not_copied() -> dict[str, object]:
    """What a copy of this process would lack, or would share with the other copies."""
    with open("/proc/self/smaps", "rb") as mappings:
        shared = sum(line.startswith(b"VmFlags:") and b" sh" in line for line in mappings)
    return {
        "a thread": os.listdir("/proc/self/task"),
        "a process": [name for name in os.listdir("/proc") if name.isdigit()],
        "an open file": os.listdir("/proc/self/fd"),
        "a new file": os.statvfs("/tmp").f_ffree,
        "shared memory": shared,
    }


def _settings() -> list[object]:
    """What the kernel keeps for a process, and so is in no snapshot of its memory."""
    with open("/proc/self/status") as status, open("/proc/self/limits") as limits:
        lines = [line for line in status if line.startswith(("SigBlk", "SigIgn", "SigCgt", "Umask"))] + list(limits)
    timers = [signal.getitimer(timer) for timer in (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF)]
    return [lines, timers, os.getcwd(), [os.fstat(stream).st_ino for stream in range(3)]]
