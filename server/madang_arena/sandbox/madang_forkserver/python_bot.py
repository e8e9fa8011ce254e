"""Loads libraries ahead of a match, and then runs a Python bot in the same process as `python3` would have."""

# ruff: noqa: PTH100, PTH109, PTH112, PTH113, PTH118, PTH120, PTH123, PTH208
import gc
import importlib
import importlib.machinery
import os
import sys
import types
from typing import Any

_LOADED_LATE = {"madang": "madang.lines", "numpy": "numpy.random"}
"""What a library would load only when it is used."""


class Preloaded:
    def __init__(self) -> None:
        self._names: set[str] = set()
        self._generators: list[Any] = []

    def load(self, modules: list[str]) -> None:
        """Raises an error if the modules leave what a fork cannot copy: threads, open files or files in /tmp."""
        before = _not_copied()
        for name in modules:
            importlib.import_module(name)
            if (package := name.partition(".")[0]) in _LOADED_LATE:
                importlib.import_module(_LOADED_LATE[package])
        sys.stdout.flush()
        sys.stderr.flush()
        gc.collect()
        if _not_copied() != before:
            raise RuntimeError("Loading left a thread, an open file or a file in /tmp.")
        self._generators += _find_generators()
        self._names = {name.partition(".")[0] for name in sys.modules}
        gc.freeze()  # Or each fork's collector would write to all these objects, and so copy their memory.

    def can_run(self, command: list[str], env: dict[str, str]) -> bool:
        """False if the command is no plain call of Python, or if a file of the bot's would have hidden a library."""
        if not (self._names and (folders := import_folders(command, env)) is not None):
            return False
        names = (name for folder in folders if os.path.isdir(folder) for name in os.listdir(folder))
        return self._names.isdisjoint(name.partition(".")[0] for name in names)

    def reseed(self) -> None:
        """Python itself reseeds only the functions of `random`."""
        for generator in self._generators:
            if hasattr(generator, "seed"):
                generator.seed()
            else:
                generator.__init__()  # One of NumPy's bit generators.
        if torch := sys.modules.get("torch"):
            torch.seed()


def _not_copied() -> list[list[str]]:
    return [sorted(os.listdir(folder)) for folder in ("/proc/self/task", "/proc/self/fd", "/tmp")]


def _find_generators() -> list[Any]:
    names = {"random": ["Random"], "numpy.random": ["RandomState", "BitGenerator"]}
    kinds = tuple(getattr(sys.modules[name], kind) for name in names if name in sys.modules for kind in names[name])
    return [each for each in gc.get_objects() if issubclass(type(each), kinds)]


def _arguments(command: list[str]) -> list[str]:
    return command[2:] if command[1:2] == ["-P"] else command[1:]


def import_folders(command: list[str], env: dict[str, str]) -> list[str] | None:
    """What `python3 [-P] FILE` or `python3 [-P] -m MODULE` puts first in `sys.path`. None for any other command."""
    first, second, *_ = *_arguments(command), "", ""
    is_module = first == "-m" and second
    if command[0] not in ("python", "python3") or not (is_module or os.path.isfile(first)) or first.endswith("c"):
        return None
    own = [] if command[1] == "-P" else [os.getcwd() if is_module else os.path.dirname(os.path.realpath(first))]
    return own + [os.path.abspath(folder) for folder in env.get("PYTHONPATH", "").split(":") if folder]


def prepare(command: list[str], env: dict[str, str]) -> None:
    os.environ.update(env, PWD=os.getcwd())
    sys.path[:0] = [folder for folder in import_folders(command, env) or () if folder not in sys.path]
    sys.argv, sys.orig_argv = _arguments(command), command


def run() -> None:
    """After `prepare`. The interpreter then ends in its usual way."""
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    try:
        if sys.argv[0] == "-m":
            import runpy

            del sys.argv[0]
            runpy._run_module_as_main(sys.argv[0])  # type: ignore[attr-defined]
        else:
            main.__file__ = os.path.join(os.getcwd(), sys.argv[0])
            main.__loader__ = importlib.machinery.SourceFileLoader("__main__", main.__file__)
            with open(main.__file__, "rb") as source:
                code = compile(source.read(), main.__file__, "exec", dont_inherit=True)
            exec(code, vars(main))
    except Exception as error:
        trace = error.__traceback__ and error.__traceback__.tb_next  # The author need not see this function.
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(1)
