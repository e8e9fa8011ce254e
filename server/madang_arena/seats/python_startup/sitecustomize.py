"""Python imports this as it starts, in a bot's process. It says on which line a late bot is, when the arena asks.

For `madang check` with no sandbox, it also hides the libraries that the server lacks. The bot's Python may be any
version and may lack the SDK, so this imports nothing of Madang's. `seats/diagnosis.py` is the other side.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing typing would slow the start of every bot.
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import FrameType, ModuleType

MARK = b"\x1emadang "
"""Starts each line that is written here to standard output, where it stays in order with the moves."""
ASK_FILE_VARIABLE = "MADANG_ASK_FILE"
"""Windows has no signal to ask with, so there the arena asks by making this file."""
LIBRARIES_VARIABLE = "MADANG_LIBRARIES"
"""The only installed modules that the bot may import, with commas."""

_ASK_FILE_SECONDS = 0.1


def _own_line(frame: FrameType | None) -> str:
    """The innermost line that is not in a library."""
    import linecache

    standard_library = os.path.dirname(os.__file__) + os.sep  # noqa: PTH120
    while frame:
        file, name = frame.f_code.co_filename, frame.f_code.co_name
        in_sdk = str(frame.f_globals.get("__name__")).startswith(("madang.", "madang_games", "sitecustomize"))
        is_launcher = file.endswith(("madang-launch.py", f"madang{os.sep}launch.py"))
        if not (in_sdk or is_launcher or file.startswith((standard_library, "<frozen")) or "-packages" in file):
            number = frame.f_lineno or frame.f_code.co_firstlineno
            where = f"line {number} of {os.path.basename(file)}"  # noqa: PTH119
            source = linecache.getline(file, number).strip()
            return where + ("" if name == "<module>" else f", in {name}") + (f": {source}" if source else "")
        frame = frame.f_back
    return ""


def _answer(frame: FrameType | None) -> None:
    """A move that comes out between `flush` and `at` was in the buffer."""
    processes, importing = sys.modules.get("multiprocessing.process"), sys.modules.get("__mp_main__")
    try:
        if getattr(importing, "__name__", "") == "__mp_main__" and importing is not sys.modules["__main__"]:
            os.write(1, b"\n" + MARK + b"unguarded\n")  # A worker that is still running the bot's main file.
        elif not (processes and processes.parent_process()):
            os.write(1, b"\n" + MARK + b"flush\n")
            try:
                for stream in (sys.__stdout__, sys.stdout):
                    if stream:
                        stream.flush()
            finally:
                os.write(1, b"\n" + MARK + b"at " + _own_line(frame)[:200].encode(errors="replace") + b"\n")
    except Exception:  # It would be raised in the bot's own code.
        pass


def _watch_for(file: str, main_thread: int) -> None:
    import gc
    import time

    while True:
        time.sleep(_ASK_FILE_SECONDS)
        try:
            os.remove(file)  # noqa: PTH107
        except OSError:
            continue
        collects = gc.isenabled()
        gc.disable()  # Python 3.11 can crash if it collects garbage while it fetches another thread's frame.
        _answer(sys._current_frames().get(main_thread))
        if collects:
            gc.enable()


def _listen() -> None:
    if ASK_FILE_VARIABLE in os.environ:
        import _thread

        _thread.start_new_thread(_watch_for, (os.environ[ASK_FILE_VARIABLE], _thread.get_ident()))
    elif sys.platform != "win32":
        signal = __import__("_signal")  # As `signal`, without the time that it takes to import `enum`.
        signal.signal(signal.SIGURG, lambda number, frame: _answer(frame))


class _OnlySome:
    """Finds the allowed modules of one folder."""

    def __init__(self, folder: str, allowed: list[str]) -> None:
        import pkgutil

        self._finder, self._allowed = pkgutil.get_importer(folder), allowed

    def find_spec(self, name: str, target: ModuleType | None = None) -> ModuleSpec | None:
        return self._finder.find_spec(name, target) if self._finder and name in self._allowed else None


def _hide_libraries(allowed: list[str]) -> None:
    given = [os.path.abspath(folder) for folder in os.environ["PYTHONPATH"].split(os.pathsep)]  # noqa: PTH100
    installed = False
    for folder in sys.path:  # The standard library comes first. Editable installs come after site-packages.
        installed = installed or (folder.endswith("-packages") and folder not in given)
        if installed:
            sys.path_importer_cache[folder] = _OnlySome(folder, allowed)


def _run_the_one_that_this_hides() -> None:
    """Some systems set Python up in a sitecustomize of their own."""
    here = os.path.dirname(__file__)  # noqa: PTH120
    for folder in sys.path:
        file = folder + os.sep + "sitecustomize.py"
        if folder != here and os.path.isfile(file):  # noqa: PTH113
            with open(file, "rb") as source:  # noqa: PTH123
                exec(compile(source.read(), file, "exec"), {"__name__": __name__, "__file__": file})
            return


if __name__ == "sitecustomize":
    _listen()
    _run_the_one_that_this_hides()
    if LIBRARIES_VARIABLE in os.environ:
        _hide_libraries(os.environ[LIBRARIES_VARIABLE].split(","))
