"""Finds this machine's compilers and runtimes, and the least that a sandbox must see of each."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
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


def _ask(*command: str) -> str:
    """Asking the tool itself sees through the shims of rustup, asdf and their like."""
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS_TO_ANSWER, check=True, cwd="/"
    )
    return (done.stdout or done.stderr).decode(errors="replace").strip()


def libraries_of(prefix: Path) -> list[Path]:
    """An installation's `lib`. If it was installed straight into a home, only the shared objects there."""
    if prefix.name == ".local" or prefix == Path(os.path.expanduser("~")):  # noqa: PTH111 (Path's raises with no home)
        return sorted(prefix.glob("lib/*.so*"))
    return [prefix / "lib"]


def _in_prefix(version: str, prefix: Path, *parts: str) -> Toolchain:
    paths = [path for part in parts for path in sorted(prefix.glob(part))]
    return Toolchain(version, prefix / "bin", (*libraries_of(prefix), *paths))


def _go() -> Toolchain:
    version, root = _ask("go", "env", "GOVERSION", "GOROOT").splitlines()
    return Toolchain(version.removeprefix("go"), Path(root, "bin"), (Path(root),))


def _rust() -> Toolchain:
    prefix = Path(_ask("rustc", "--print", "sysroot"))
    version = _ask(str(prefix / "bin/cargo"), "--version").split()[1]
    return _in_prefix(version, prefix, "bin/cargo", "bin/rustc", "lib/rustlib")


def _java() -> Toolchain:
    home = Path(shutil.which("javac") or "javac").resolve(strict=True).parent.parent
    if not (home / "release").exists():
        settings = _ask("java", "-XshowSettings:properties", "-version")
        home = Path(re.findall(r"java\.home = (.*)", settings)[0])
    version = re.findall(r'JAVA_VERSION="(.*)"', (home / "release").read_text())[0]
    return Toolchain(version, home / "bin", (home,))


def _javascript() -> Toolchain:
    version, program = _ask("node", "-p", r"process.versions.node + '\n' + process.execPath").splitlines()
    found = _in_prefix(version, Path(program).parent.parent, "bin/npm", "lib/node_modules/npm")
    return Toolchain(version, Path(program).parent, (Path(program), *found.paths))


def _cpp() -> Toolchain:
    version = _ask("g++", "-dumpfullversion")
    prefix = Path(_ask("g++", "-print-libgcc-file-name")).resolve().parents[4]  # PREFIX/lib/gcc/TARGET/VERSION/FILE
    parts = ("bin/*g++*", "bin/*gcc*", "bin/c++", "bin/cc", "lib*/gcc", "lib64", "include", "*-linux-*")
    return _in_prefix(f"g++ {version}", prefix, *parts)


_FINDERS: dict[str, Callable[[], Toolchain]] = {
    "go": _go,
    "rust": _rust,
    "java": _java,
    "javascript": _javascript,
    "cpp": _cpp,
}

CURES = {
    "go": "Install Go (apt install golang-go), with `go` on the server's PATH.",
    "rust": "Install Rust (apt install cargo, or rustup), with `rustc` on the server's PATH.",
    "java": "Install a JDK (apt install default-jdk-headless), with `javac` on the server's PATH.",
    "javascript": "Install Node.js (apt install nodejs), with `node` on the server's PATH.",
    "cpp": "Install GCC (apt install g++), with `g++` on the server's PATH.",
}


def _find(language: str) -> Toolchain | None:
    try:
        return _FINDERS[language]()
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return None


def find_toolchains() -> dict[str, Toolchain]:
    """Those that are installed, by language. Python is always there: see python.py."""
    with ThreadPoolExecutor(len(_FINDERS)) as pool:
        found = dict(zip(_FINDERS, pool.map(_find, _FINDERS), strict=True))
    return {language: toolchain for language, toolchain in found.items() if toolchain}
