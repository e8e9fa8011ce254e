"""A bot's `madang.toml`: how to build and run it, its parameters, and which left-out folders to upload."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from madang.errors import UsageError, quoted, unknown
from madang.params import Params, checked_params
from madang.text import decode

NAME = "madang.toml"
MAX_BYTES = 64 * 1024

Command: TypeAlias = str | tuple[str, ...]
"""A line as typed in a shell, or its words."""

_EXAMPLES = {
    "build": 'build = "make"',
    "run": 'run = "python bot.py"',
    "keep": 'keep = ["node_modules"]',
    "network": "network = true",
    "params": "[params], and below it lines such as depth = 3",
}
_CURES = {
    r'\\(?![\\"])': "Write paths with /.",
    "= *[\u2018-\u201d]": 'Use straight quotes (").',
    "```": "Remove the lines with ```.",
}


@dataclass(frozen=True)
class Manifest:
    build: tuple[Command, ...] | None = None
    """None leaves the build to detection; an empty one means that there is none."""
    run: Command | None = None
    keep: tuple[str, ...] = ()
    params: Params = field(default_factory=dict)
    network: bool = False
    """Whether the bot needs a network, which no uploaded bot has."""


def is_manifest(name: str) -> bool:
    """Whether this is a name of madang.toml. Notepad adds a hidden `.txt`, and Windows ignores letter case."""
    return name.lower() in (NAME, f"{NAME}.txt")


def read(folder: Path) -> Manifest:
    try:
        found = sorted((path for path in folder.iterdir() if is_manifest(path.name) and path.is_file()), key=str)
        if not found:
            return Manifest()
        with found[0].open("rb") as file:
            return parse(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None


def parse(data: bytes) -> Manifest:
    settings = _table(data)
    for key in settings:
        if key not in _EXAMPLES:
            raise UsageError(f"{NAME}: {unknown('setting', key, _EXAMPLES)}")
    run = _command("run", settings["run"]) if "run" in settings else None
    if run is not None and not run:
        raise _malformed("run")
    build = _build(settings["build"]) if "build" in settings else None
    if not isinstance(network := settings.get("network", False), bool):
        raise _malformed("network")
    return Manifest(build, run, _keep(settings.get("keep", [])), _params(settings.get("params", {})), network)


def _table(data: bytes) -> dict[str, object]:
    if len(data) > MAX_BYTES:
        raise UsageError(f"{NAME} is over {MAX_BYTES // 1024} KiB. Put long commands in a script.")
    text = decode(data, errors="replace").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise UsageError(f"{NAME} is nested too deeply. Write lines such as: {_EXAMPLES['run']}") from None
    except ValueError as error:
        cures = (cure for sign, cure in _CURES.items() if re.search(sign, text))
        cure = next(cures, f"Write lines such as: {_EXAMPLES['run']}")
        raise UsageError(f"{NAME} is not valid TOML: {error}. {cure}") from None
    if "\ufffd" in str(table):
        raise UsageError(f"{NAME} is not UTF-8 text. Save it as UTF-8.")
    return {key.lower(): value for key, value in table.items()}


def _malformed(key: str) -> UsageError:
    return UsageError(f"{NAME}: write {key} like this: {_EXAMPLES[key]}")


def _strings(key: str, value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise _malformed(key)
    return list(map(str, items))


def _command(key: str, value: object) -> Command:
    words = _strings(key, value)
    # TOML reads the \b of ".\bot.py" as a backspace.
    if damaged := next((word for word in words if re.search(r"[\x00-\x08\x0b-\x1f]", word)), None):
        raise UsageError(f"{NAME}: {key} holds a control character, in {quoted(damaged)}. Write paths with /.")
    return value.strip() if isinstance(value, str) else tuple(words)


def _build(value: object) -> tuple[Command, ...]:
    several = isinstance(value, list) and value and (isinstance(value[0], list) or " " in str(value[0]))
    steps = value if several and isinstance(value, list) else [value]
    return tuple(command for step in steps if (command := _command("build", step)))


def _params(table: object) -> Params:
    if not isinstance(table, dict):
        raise _malformed("params")
    for key, value in table.items():
        if key.lower() in _EXAMPLES:
            raise UsageError(f"{NAME}: {key} stands below [params], so it would be a parameter. Move it above.")
        if not isinstance(value, str | int | float):
            raise UsageError(f"{NAME}: the parameter {quoted(key)} must be a number, true, false or text in quotes.")
    try:
        return checked_params(
            (key, str(value).lower() if isinstance(value, bool) else str(value)) for key, value in table.items()
        )
    except UsageError as error:
        raise UsageError(f"{NAME}: {error}") from None


def _keep(value: object) -> tuple[str, ...]:
    names = _strings("keep", value)
    return tuple(name.strip().replace("\\", "/").removeprefix("./").strip("/") for name in names)
