"""What starts a bot's processes, with or without a sandbox."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from madang.errors import MadangError
from madang_arena.languages import LANGUAGES
from madang_arena.sandbox.box import Box
from madang_arena.sandbox.limits import ResourceLimits
from madang_arena.seats.bot_process import with_python_startup

SECONDS_TO_START = 30


class SandboxError(MadangError):
    """The sandbox did not start. It is never the bot's fault."""


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    folder: Path
    limits: ResourceLimits
    env: Mapping[str, str] = field(default_factory=dict)
    writable: bool = False
    """Whether it runs in a copy of the folder, for the server to read afterwards. Else its changes are thrown away."""

    def with_heap_limits(self) -> tuple[tuple[str, ...], dict[str, str]]:
        """The command, and all the variables to set for it."""
        # Runtimes size their heaps by the machine unless they are told.
        heap_mb = self.limits.memory_mb * 7 // 10
        command, env = tuple(self.command), {"LANG": "C.UTF-8"}
        for language in LANGUAGES:  # All of them, since a script may start any runtime.
            command, variables = language.limit_heap(command, heap_mb)
            env |= variables
        return command, {**env, **self.env}

    def script(self) -> str:
        """Shell code that becomes the command, so that one that is missing fails as the bot and not as the server."""
        command, env = self.with_heap_limits()
        exports = [f"{name}={value}" for name, value in env.items()]
        return f"export {shlex.join(exports)} && exec {shlex.join(command)}"


class Launcher(ABC):
    description: str
    confines = True
    path: str
    """The bots' PATH."""

    @abstractmethod
    def start(self, job: Job, core: int) -> Box:
        """Blocks."""

    def close(self) -> None:  # noqa: B027
        """Call it once every box is closed."""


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
    """Runs code with all the rights of the server: its own, or uploads if the operator has said so."""

    description = "none: this server trusts uploads, and limits only their time and output"
    confines = False

    def __init__(self) -> None:
        self.path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])

    def start(self, job: Job, core: int) -> Box:
        with ExitStack() as cleanup:
            home = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="madang-", ignore_cleanup_errors=True))
            folder = shutil.copytree(job.folder, Path(home, "bot"), symlinks=True) if job.writable else job.folder
            rustup = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))  # noqa: PTH111
            env = with_python_startup({"HOME": home, "TMPDIR": home, "PATH": self.path, "RUSTUP_HOME": rustup})
            # In the server's session, so that the kernel hangs up on a suspended bot when the server dies.
            process = popen(["/bin/sh", "-c", job.script()], cleanup, cwd=folder, env=env, process_group=0)
            box = Box(process, cleanup.pop_all())
        box.folder = folder
        box.suspend()
        return box
