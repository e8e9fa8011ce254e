"""What starts a bot's processes, with or without a sandbox."""

import os
import shutil
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from madang.errors import MadangError
from madang_arena.sandbox.box import Box
from madang_arena.sandbox.limits import Limits


class SandboxError(MadangError):
    """The sandbox did not start. It is never the bot's fault."""


class Launcher(ABC):
    description: str

    @abstractmethod
    def start(self, command: Sequence[str], folder: Path, limits: Limits, core: int, *, writable: bool = False) -> Box:
        """Blocks. The command will run in the folder or, if `writable`, in a copy of it."""

    def close(self) -> None:  # noqa: B027
        """Once every box is closed."""


def environment(limits: Limits, home: str, path: str) -> dict[str, str]:
    """All that a bot finds in its environment. Runtimes size their heaps by the machine unless they are told."""
    heap_mb = limits.memory_mb * 7 // 10
    return {
        "HOME": home,
        "TMPDIR": home,
        "PATH": path,
        "LANG": "C.UTF-8",
        "GOMEMLIMIT": f"{heap_mb}MiB",
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
        "CARGO_NET_OFFLINE": "true",
        "JAVA_TOOL_OPTIONS": f"-Xms16m -Xmx{heap_mb}m",
        "NODE_OPTIONS": f"--max-old-space-size={heap_mb}",
    }


def popen(command: Sequence[str], cleanup: ExitStack, **options: Any) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    process: subprocess.Popen[bytes] = subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, **options
    )
    for stream in (process.stdin, process.stdout, process.stderr):
        assert stream
        cleanup.callback(stream.close)
    return process


class Trusting(Launcher):
    """Runs uploads with all the rights of the server, for an operator who has said so."""

    description = "none: this server trusts uploads, and limits only their time and output"

    def start(self, command: Sequence[str], folder: Path, limits: Limits, core: int, *, writable: bool = False) -> Box:
        with ExitStack() as cleanup:
            home = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="madang-", ignore_cleanup_errors=True))
            if writable:
                folder = shutil.copytree(folder, Path(home, "bot"), symlinks=True)
            path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
            rustup = {"RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))}
            # Through a shell, so that a command that is missing fails as the bot and not as the server.
            # In the server's session, so that the kernel hangs up on a suspended bot when the server dies.
            process = popen(
                ["/bin/sh", "-c", 'exec "$@"', "bot", *command],
                cleanup,
                cwd=folder,
                env=environment(limits, home, path) | rustup,
                process_group=0,
            )
            box = Box(process, cleanup.pop_all())
        box.folder = folder
        box.suspend()
        return box
