"""Windows' own Python under Wine, with Madang's wheel in a virtual environment, as the README has users install it."""

import os
import re
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock

from tests.support.commands import is_gone, wait_for
from tests.support.wheels import CONSTRAINTS, shared_folder, wheel

MINGW = "x86_64-w64-mingw32-gcc"
PROGRAMS = ("wine", "setarch", MINGW, "micromamba", "uv")

# Without random addresses, also in the programs that it starts. Linux would now and then put the heap at 0x7ffe0000,
# which Windows reserves, and that program would exit with status 1 before it began.
_WINE = ("setarch", "--addr-no-randomize", "wine")
_PYTHON = "3.11"
_PATIENCE_SECONDS = 240  # On a busy machine, a command can take over a minute under Wine.
_CONSOLE = Path(__file__).with_name("windows_console.py")
# When Python's two handlers of Ctrl-C wake the event loop at the same moment, Wine may tell one of them to try later.
_HARMLESS = re.compile(
    r"Exception ignored when trying to send to the signal wakeup fd:.*?\[WinError 10035\]", re.DOTALL
)
# Wheels that are built with Rust need this library, which Wine 8 lacks.
_BCRYPT_PRIMITIVES = """
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }
"""


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


@contextmanager
def windows_machine(tmp_path_factory):
    machine = Machine(shared_folder(tmp_path_factory, "windows"))
    with FileLock(machine.home / "lock"):
        if not (machine.home / "prefix").exists():
            machine.install_windows()
        # Wine's services start with its first program and would hold that one's pipes. They end after its last.
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        first = subprocess.Popen([*_WINE, "cmd"], stdin=subprocess.PIPE, env=machine.env, **quiet)
        wait_for(lambda: subprocess.call([*_WINE, "cmd", "/c", "exit"], env=machine.env, **quiet) == 0)
        if not machine.madang.exists():
            machine.install_madang(wheel(tmp_path_factory))
    with first:
        yield machine


class Machine:
    def __init__(self, home):
        self.home = home
        self.python = home / "python/python.exe"
        self.madang = home / "venv/Scripts/madang.exe"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("MADANG_", "PYTHON"))}
        self.env |= {"WINEPREFIX": str(home / "prefix"), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8", "DISPLAY": ""}
        self.env["WINEDLLOVERRIDES"] = "ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe="

    def install_windows(self):
        for command in ("wineboot", "-i"), ("winecfg", "-v", "win10"):
            subprocess.run([*_WINE, *command], env=self.env, check=True, stdin=subprocess.DEVNULL)
        library = self.home / "prefix/drive_c/windows/system32/bcryptprimitives.dll"
        if not library.exists():
            self._run(MINGW, "-shared", "-o", library, "-xc", "-", "-ladvapi32", source=_BCRYPT_PRIMITIVES)
        conda = ("micromamba", "create", "-y", "--platform", "win-64", "-c", "conda-forge")
        self._run(*conda, "-p", self.python.parent, f"python={_PYTHON}")

    def install_madang(self, built):
        """uv fetches the dependencies, since Wine need not reach the network. Windows' pip makes madang.exe."""
        venv = self.home / "venv"
        python = (*_WINE, venv / "Scripts/python.exe")
        self._run(*_WINE, self.python, "-m", "venv", "--without-pip", windows_path(venv))
        self._run(*python, "-m", "ensurepip")  # Apart, since venv would hide why it failed.
        platform = ("--python-platform", "x86_64-pc-windows-msvc", "--python-version", _PYTHON)
        self._run("uv", "pip", "install", *platform, "-c", CONSTRAINTS, "--target", venv / "Lib/site-packages", built)
        pip = (*python, "-m", "pip", "--isolated", "install")
        self._run(*pip, "--no-index", "--no-deps", "--force-reinstall", windows_path(built))

    def _run(self, *command, source=""):
        done = subprocess.run(command, env=self.env, cwd=self.home, input=source.encode(), capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")


class Terminal:
    """Runs `madang` in one folder."""

    def __init__(self, machine, folder):
        self.machine, self.folder = machine, folder
        self.own_env = {"MADANG_CONFIG_DIR": windows_path(folder / ".config")}

    def start(self, *arguments):
        console = [*_WINE, self.machine.python, "-I", windows_path(_CONSOLE)]
        argv = [*console, windows_path(self.machine.madang), *map(str, arguments)]
        return Command(argv, self.folder, self.machine.env | self.own_env)

    def run(self, *arguments, status=0):
        return self.start(*arguments).finish(status)

    def processes(self):
        """Those that the commands here have started. Each process of Wine is one of Linux too."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if self.own_env.items() <= process.environ().items() and not is_gone(process):
                    found.append(process)
        return found

    def close(self):
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()


class Command:
    def __init__(self, argv, folder, env):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self._process = subprocess.Popen(argv, cwd=folder, env=env, bufsize=0, **pipes)
        self._lines = []
        self._reader = threading.Thread(target=lambda: self._lines.extend(self._process.stdout), daemon=True)
        self._reader.start()

    def output(self):
        """Both streams, which Python writes in Windows' code page when they are pipes."""
        return b"".join(self._lines).decode("cp1252", errors="replace").replace("\r\n", "\n")

    def expect(self, text):
        wait_for(lambda: text in self.output() or not self._reader.is_alive(), self.output, _PATIENCE_SECONDS)
        assert text in self.output()
        return self

    def press_ctrl_c(self):
        self._process.stdin.write(b"\n")
        return self

    def finish(self, status=0):
        """All that it printed, once it has ended and no process holds its output."""
        wait_for(lambda: not self._reader.is_alive(), self.output, _PATIENCE_SECONDS)
        with self._process:
            assert self._process.wait() == status, self.output()
        assert "Traceback" not in _HARMLESS.sub("", self.output()), self.output()
        return self.output()
