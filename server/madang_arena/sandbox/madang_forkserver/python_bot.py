"""Runs a Python bot in this process, as `python3` would have."""

# ruff: noqa: PTH100, PTH109, PTH112, PTH113, PTH118, PTH120, PTH123, PTH208
import importlib.machinery
import os
import sys
import types


def can_run(command: list[str], env: dict[str, str], loaded: set[str]) -> bool:
    """False if the command is no plain call of Python, or if a file of the bot's would have hidden a loaded module."""
    if not (loaded and (folders := import_folders(command, env)) is not None):
        return False
    names = (name for folder in folders if os.path.isdir(folder) for name in os.listdir(folder))
    return loaded.isdisjoint(name.partition(".")[0] for name in names)


def _arguments(command: list[str]) -> list[str]:
    return command[2:] if command[1:2] == ["-P"] else command[1:]


def import_folders(command: list[str], env: dict[str, str]) -> list[str] | None:
    """What `python3 [-P] FILE` or `python3 [-P] -m MODULE` puts first in `sys.path`. None for any other command."""
    first, second, *_ = *_arguments(command), "", ""
    is_module = first == "-m" and second
    if command[0] not in ("python", "python3") or not (is_module or os.path.isfile(first)) or first.endswith(".pyc"):
        return None
    own = [] if command[1] == "-P" else [os.getcwd() if is_module else os.path.dirname(os.path.realpath(first))]
    return own + [os.path.abspath(folder) for folder in env.get("PYTHONPATH", "").split(":") if folder]


def replace_main() -> None:
    """Comes before any library is loaded, since some keep hold of `__main__`, as `multiprocessing` does."""
    sys.modules["__main__"] = types.ModuleType("__main__")


def main_file() -> str:
    return os.path.join(os.getcwd(), sys.argv[0])


def prepare(command: list[str], env: dict[str, str]) -> None:
    os.environ.update(env, PWD=os.getcwd())
    sys.path[:0] = [folder for folder in import_folders(command, env) or () if folder not in sys.path]
    sys.argv, sys.orig_argv = _arguments(command), command


def run() -> None:
    """After `prepare`. The interpreter then ends in its usual way."""
    main = sys.modules["__main__"]
    try:
        if sys.argv[0] == "-m":
            import runpy

            del sys.argv[0]
            runpy._run_module_as_main(sys.argv[0])  # type: ignore[attr-defined]
        else:
            main.__file__ = main_file()
            main.__loader__ = importlib.machinery.SourceFileLoader("__main__", main.__file__)
            with open(main.__file__, "rb") as source:
                code = compile(source.read(), main.__file__, "exec", dont_inherit=True)
            exec(code, vars(main))
    except Exception as error:
        trace = error.__traceback__ and error.__traceback__.tb_next  # The author need not see this function.
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(1)
