"""An installed compiler or runtime, and the fewest of its files that a sandbox must see."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

_SECONDS_TO_ANSWER = 20


@dataclass(frozen=True)
class Toolchain:
    version: str
    programs: Path
    """The folder to put on PATH."""
    paths: tuple[Path, ...]
    """What it needs to run. Never a folder that it shares with other things, such as ~/.local."""


def ask(*command: str) -> str:
    """What a tool prints. Only it knows where it is installed, since rustup and asdf put a stand-in on the PATH."""
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS_TO_ANSWER, check=True, cwd="/"
    )
    return (done.stdout or done.stderr).decode(errors="replace").strip()


def libraries_of(prefix: Path) -> list[Path]:
    """An installation's `lib`. If it was installed straight into a home, only the shared objects there."""
    if prefix.name == ".local" or prefix == Path(os.path.expanduser("~")):  # noqa: PTH111 (Path's raises with no home)
        return sorted(prefix.glob("lib/*.so*"))
    return [prefix / "lib"]


def in_prefix(version: str, prefix: Path, *parts: str) -> Toolchain:
    """A toolchain that was installed in `prefix` with other things. `parts` are glob patterns for its own files."""
    paths = [path for part in parts for path in sorted(prefix.glob(part))]
    return Toolchain(version, prefix / "bin", (*libraries_of(prefix), *paths))
