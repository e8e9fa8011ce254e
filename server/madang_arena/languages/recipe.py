"""How to build and run one bot, wherever its folder is put."""

import json
import re
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Self, TypeAlias

Argv: TypeAlias = tuple[str, ...]

OUTPUT = ".madang"
"""Where builds write, inside the copy of the bot's folder."""

PYTHON = "python3"
"""Stands for the interpreter that has the SDK."""

WINDOWS = sys.platform == "win32"
EXE = ".exe" if WINDOWS else ""
BINARY = f"./{OUTPUT}/bot{EXE}"
"""Where a compiler is told to put the bot."""

# Any bot may start Python. An empty PYTHONUNBUFFERED undoes an inherited one, which would hide a forgotten flush
# until the bot reached the server.
COMMON_ENV = {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8:backslashreplace", "PYTHONUNBUFFERED": ""}


def here(*names: str) -> Argv:
    """A bot's files as arguments. The `./` keeps a name from being read as a flag."""
    return tuple(f"./{name}" for name in names)


def is_python(program: str) -> bool:
    return bool(re.fullmatch(r"(python3?|py)(\.exe)?", program, re.IGNORECASE))


@dataclass(frozen=True)
class Recipe:
    """Every command has the bot's folder as its working folder, and names the bot's files as `./NAME`."""

    language: str
    """The `name` of a `Language`, or `custom` for a command of the author's own."""
    run: Argv
    build: tuple[Argv, ...] = ()
    env: Mapping[str, str] = field(default_factory=COMMON_ENV.copy)
    """Added to the environment of the build and of the bot."""
    params: Mapping[str, str] = field(default_factory=dict)
    """The `[params]` of its madang.toml."""
    imports: tuple[str, ...] = ()
    """The modules that a Python bot imports as it starts. Only a server looks for them, to load them ahead."""

    @property
    def tools(self) -> tuple[str, ...]:
        """The programs that must be on the PATH."""
        return tuple(dict.fromkeys(argv[0] for argv in (*self.build, self.run) if "/" not in argv[0]))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        run, build = tuple(fields["run"]), tuple(map(tuple, fields["build"]))
        imports = tuple(fields.get("imports", ()))
        return cls(fields["language"], run, build, fields["env"], fields.get("params", {}), imports)
