"""Command lines: splitting them, and finding the programs that they name."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from madang.errors import UsageError, quoted
from madang_arena.languages import LANGUAGES
from madang_arena.languages.recipe import PYTHON, WINDOWS, Argv, is_python

_QUOTED = re.compile(r"""'[^']*'|"[^"$`]*"|\\.""")
_SHELL_SYNTAX = re.compile(r"[|&;<>$`*?\n(]|(^|\s)~|^\s*(\w+=|(cd|exec)\s)")
_WINDOWS_PATH = re.compile(r"(?<=[\w.])\\(?=[\w.])")
_ALTERNATIVES = {tool: others for language in LANGUAGES for tool, others in language.tools.items()}
_PROVIDERS = {tool: language.toolchain_title for language in LANGUAGES for tool in language.tools}


def split(line: str, windows: bool = WINDOWS) -> Argv:
    """The words of a command, as this system's shell would see them."""
    if windows:
        return _split_windows(line)
    try:
        return tuple(shlex.split(line))
    except ValueError:
        raise UsageError(f"The command {quoted(line)} has a quote that is never closed.") from None


def _split_windows(line: str) -> Argv:
    """The C runtime's rules: only double quotes group, and backslashes are special only before one."""

    def unescape(found: re.Match[str]) -> str:
        return "\\" * (len(found[1]) // 2) + '"' * (len(found[1]) % 2)

    words = re.findall(r'(?:\\\\|\\"|"(?:\\\\|\\"|[^"])*"?|[^\s"])+', line)
    return tuple(re.sub(r'(\\*)"', unescape, word) for word in words)


def needs_shell(line: str) -> bool:
    return bool(_SHELL_SYNTAX.search(_QUOTED.sub("", line)))


def portable(line: str) -> Argv:
    """A line of madang.toml. It is read by POSIX rules everywhere, since it must also run on the server."""
    pieces = re.split(r"""('[^']*'|"[^"]*")""", line)
    line = "".join(piece if index % 2 else _WINDOWS_PATH.sub("/", piece) for index, piece in enumerate(pieces))
    words = split(line, windows=False)
    return ("sh", "-ec", line) if needs_shell(line) else words


def find(program: str) -> str | None:
    """Finds a program on the PATH.

    If Python is missing, or is only Windows' shortcut to its store, this interpreter is used.
    """
    found = next(filter(None, map(shutil.which, (program, *_ALTERNATIVES.get(program, ())))), None)
    if is_python(program) and (found is None or "WindowsApps" in found):
        return sys.executable
    return found and str(Path(found).absolute())


def resolve(argv: Argv, folder: Path) -> Argv:
    """A recipe's command, with the full path of its program."""
    program, *arguments = argv
    if program == PYTHON:
        return sys.executable, *arguments
    if "/" in program:
        path = folder / program
        if not path.is_file() and not (WINDOWS and (path := path.with_name(f"{path.name}.exe")).is_file()):
            raise UsageError(f"There is no {quoted(program)} to run. Check build and run in madang.toml.")
        return str(path), *arguments
    if found := find(program):
        return found, *arguments
    cure = f"Install {_PROVIDERS.get(program, 'it')}, then open a new terminal."
    raise UsageError(f"This bot needs {quoted(program)}, which is not on the PATH. {cure}")


def path_with_python() -> dict[str, str]:
    """An addition to the environment under which scripts find this interpreter, and with it the SDK."""
    return {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])}
