"""The files that a bot sees. They are built up from nothing, so whatever is not named here is hidden."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from madang_arena.languages.toolchain import Toolchain
from madang_arena.sandbox import python

BOT_FOLDER = "/bot"
BOT_ID = 65534
"""The user and group that a bot runs as: nobody."""
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")

_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "etc/alternatives", "etc/ld.so.cache", "etc/java*")
_DEVICES = ("null", "full", "urandom")
_LINKS = {
    "/dev/zero": "full",  # It reads the same, but cannot be mapped to get memory that is not counted.
    "/dev/random": "urandom",
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
    "/dev/shm": "/tmp",
    f"{python.PREFIX}/bin/python": "python3",
    f"{python.PREFIX}/lib64": "lib",
}


def small_files() -> dict[str, str]:
    """Written afresh for each sandbox, by path."""
    return {
        "/etc/passwd": f"bot:x:{BOT_ID}:{BOT_ID}::/tmp:/bin/sh\n",
        "/etc/hosts": "127.0.0.1 localhost bot\n",
        f"{python.PREFIX}/pyvenv.cfg": f"home = {python.interpreter().parent}\ninclude-system-site-packages = false\n",
    }


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


class _Arguments:
    def __init__(self) -> None:
        self.words: list[str] = []
        self.shown: dict[Path, Path] = {}
        """The host's path, by the path that it has in the sandbox."""
        self._folders: set[Path] = set()

    def add(self, option: str, *sources: object, at: Path | str) -> None:
        # bubblewrap would make the missing folders itself, but some for their owner only.
        for folder in reversed(Path(at).parents[:-1]):
            if folder not in self._folders and not _within(folder, self.shown):
                self._folders.add(folder)
                self.words += ["--dir", str(folder)]
        self.words += [option, *map(str, sources), str(at)]

    def show(self, path: Path, at: Path | None = None) -> None:
        at = at or path
        if _within(at, self.shown) or not path.exists():
            return
        beside = path.is_symlink() and not path.readlink().is_absolute() and at == path
        if beside and (path.is_file() or path.parent == Path("/")):  # Such as libz.so.1 and /bin: a link costs less.
            self.add("--symlink", path.readlink(), at=at)
            self.shown[at] = at
        else:
            self.add("--ro-bind", path.resolve(), at=at)
            self.shown[at] = path.resolve()

    def cover(self, folder: Path) -> None:
        """Puts an empty folder or file wherever this one would show."""
        for at, source in list(self.shown.items()):
            if folder != source and folder.is_relative_to(source) and folder.exists():
                inside = str(at / folder.relative_to(source))
                empty = ["--tmpfs", inside, "--remount-ro"] if folder.is_dir() else ["--ro-bind", os.devnull]
                self.words += [*empty, inside]


def mount_arguments(toolchains: Iterable[Toolchain], packages: Mapping[str, Path], hidden: Iterable[Path]) -> list[str]:
    """bubblewrap's arguments for all that is the same for every bot."""
    arguments = _Arguments()
    for pattern in _SYSTEM:
        for path in sorted(Path("/").glob(pattern)):
            arguments.show(path)
    for path in (*python.interpreter_paths(), *(path for toolchain in toolchains for path in toolchain.paths)):
        arguments.show(path)
    for name, path in packages.items():
        arguments.show(path, at=Path(python.SITE, name))
    # The innermost first: once its parent is covered, there is no folder left to mount on.
    for folder in sorted({path.resolve() for path in (*hidden, *python.other_packages())}, reverse=True):
        arguments.cover(folder)
    for name in _DEVICES:
        arguments.add("--dev-bind", f"/dev/{name}", at=f"/dev/{name}")
    for link, target in {python.EXECUTABLE: python.interpreter(), **_LINKS}.items():
        arguments.add("--symlink", target, at=link)
    return arguments.words
