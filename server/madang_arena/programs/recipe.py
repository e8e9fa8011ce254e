"""How to build and run one bot, wherever its folder is put."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Self, TypeAlias

Argv: TypeAlias = tuple[str, ...]

OUTPUT = ".madang"
"""Where builds write, inside the copy of the bot's folder."""

PYTHON = "python3"
"""Stands for the interpreter that has the SDK."""

TOOLCHAINS: dict[str, Argv] = {
    "python": (PYTHON, "--version"),
    "go": ("go", "version"),
    "rust": ("cargo", "--version"),
    "java": ("javac", "-version"),
    "javascript": ("node", "--version"),
    "cpp": ("g++", "--version"),
    "c": ("gcc", "--version"),
}
"""By language, the command that prints its toolchain's version."""

# Any bot may start Python. An empty PYTHONUNBUFFERED undoes an inherited one, which would hide a forgotten flush
# until the bot reached the server.
COMMON_ENV = {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8:backslashreplace", "PYTHONUNBUFFERED": ""}
OFFLINE_ENV = {"GOPROXY": "off", "GOTOOLCHAIN": "local", "CARGO_NET_OFFLINE": "true", "npm_config_offline": "true"}


@dataclass(frozen=True)
class Recipe:
    """Every command has the bot's folder as its working folder, and names the bot's files as `./NAME`."""

    language: str
    """A key of TOOLCHAINS, or `script`, `binary` or `custom`."""
    run: Argv
    build: tuple[Argv, ...] = ()
    env: Mapping[str, str] = field(default_factory=COMMON_ENV.copy)
    """Added to the environment of the build and of the bot."""
    build_env: Mapping[str, str] = field(default_factory=OFFLINE_ENV.copy)
    """Added for a build that has no network, so that a missing dependency fails at once."""

    @property
    def tools(self) -> tuple[str, ...]:
        """The programs that must be on the PATH."""
        return tuple(dict.fromkeys(argv[0] for argv in (*self.build, self.run) if "/" not in argv[0]))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"run": tuple(fields["run"]), "build": tuple(map(tuple, fields["build"]))})
