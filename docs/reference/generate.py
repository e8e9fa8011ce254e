"""Writes the reference pages in this folder from the code. With --check, fails if they are out of date."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe
import typer
from typer.cli import get_docs_for_click

from madang_cli.main import app

FOLDER = Path(__file__).resolve().parent

# The public names of each module. None stands for its __all__.
PYTHON_NAMES = {
    "madang": None,
    "madang.archive": None,
    "madang.errors": "UsageError",
    "madang_games": None,
    "madang_games.conformance": None,
    "madang_games.encoding": "Encoding",
    "madang_games.kind": "game_kind Kind",
    "madang_games.layout": None,
    "madang_games.learning": None,
    "madang_games.openspiel": "as_bot",
    "madang_games.sampling": "sample new_chance play_at_random points leads",
    "madang_games.search": "Sampler play_out",
    "madang_games.story": "Story",
    "madang_games.turn_text": "TurnText",
    "madang_house": "HouseBot",
    "madang_house.luck": "LuckModel",
}
SERVER_FLAGS = {"--server", "--token", "--ca", "--data"}

COMMANDS_INTRO = """\
# Commands

`python docs/reference/generate.py` makes this page from the commands' `--help`. Exit status 0 is success, 1 a failure,
and 2 a wrong call. Commands that talk to a server also take `--server`, `--token`, `--ca` and `--data`: see
[Finding the server](../author.md#finding-the-server).
"""
PYTHON_INTRO = """\
# Python API

`python docs/reference/generate.py` makes this page from the docstrings. `madang` is the SDK, which also installs alone.
"""


def commands_page() -> str:
    top: Any = typer.main.get_command(app)
    context = top.make_context("madang", ["?"], resilient_parsing=True, help_option_names=[])
    top.resolve_command(context, ["?"])  # An unknown name loads every command.
    _hide_server_flags(top)
    names = sorted(top.commands)
    index = ", ".join(f"[{name}](#madang-{name})" for name in names)
    text = "".join(
        get_docs_for_click(obj=top.commands[name], ctx=context, indent=1, call_prefix="madang") for name in names
    )
    return f"{COMMANDS_INTRO}\n{index}\n\n{_compact(text)}"


def _hide_server_flags(command: Any) -> None:
    if any("--server" in parameter.opts for parameter in command.params):
        for parameter in command.params:
            if SERVER_FLAGS.intersection(parameter.opts):
                parameter.hidden = True
    for child in getattr(command, "commands", {}).values():
        _hide_server_flags(child)


def _compact(text: str) -> str:
    """Typer's Markdown at half the length: no labels, and one list for a command's arguments and flags."""
    for pattern, replacement in {
        r"\*\*Commands\*\*:\n\n(\* .*\n)+\n": "",
        r"\n\n\*\*Usage\*\*:\n\n```console\n\$ (.*)\n```": r" Usage: `\1`",
        r"\*\*(Arguments|Options)\*\*:\n\n": "",
        r"(?m)^(\* .*\n)\n(?=\* )": r"\1",
    }.items():
        text = re.sub(pattern, replacement, text)
    return text.rstrip() + "\n"


def python_page() -> str:
    loader = griffe.GriffeLoader()
    for package in dict.fromkeys(name.partition(".")[0] for name in PYTHON_NAMES):
        loader.load(package)
    lines = [PYTHON_INTRO]
    for path, names in PYTHON_NAMES.items():
        module = loader.modules_collection[path]
        lines += [f"## `{path}`", ""]
        for name in names.split() if names else module.exports:
            lines += _entry(module[name], depth=0)
        lines.append("")
    return "\n".join(lines)


def _entry(member: Any, depth: int) -> Iterator[str]:
    """A list item, with a class's public members under it."""
    indent = "  " * depth
    if member.is_alias and "_pb2." in member.target_path:
        yield f"- `{member.name}`: a message of [arena.proto](../../proto/madang/v1/arena.proto)."
        return
    text = " ".join(member.docstring.value.split()) if member.docstring else ""
    yield f"{indent}- `{_signature(member)}`{': ' * bool(text)}{text}"
    if member.is_class:
        for name, child in member.members.items():
            if not name.startswith("_") and not _is_plain_copy(member, child):
                yield from _entry(child, depth + 1)


def _is_plain_copy(owner: Any, member: Any) -> bool:
    """An attribute that `__init__` sets, with no docstring."""
    return "dataclass" not in owner.labels and member.labels == {"instance-attribute"} and not member.docstring


def _signature(member: Any) -> str:
    if member.is_function:
        return f"{'async ' * ('async' in member.labels)}{member.signature(return_type=True)}"
    if member.is_class:
        if "__init__" in member.members and "dataclass" not in member.labels:
            return f"class {member.signature()}"
        bases = ", ".join(map(str, member.bases))
        return f"class {member.name}({bases})" if bases else f"class {member.name}"
    annotation = f": {member.annotation}" if member.annotation else ""
    shows_value = member.value is not None and not re.search(r"self\.|^_|^field\(", str(member.value))
    return f"{member.name}{annotation}{f' = {member.value}' * shows_value}"


if __name__ == "__main__":
    for name, text in {"commands.md": commands_page(), "python.md": python_page()}.items():
        if "--check" not in sys.argv:
            (FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
        elif (FOLDER / name).read_text(encoding="utf-8") != text:
            sys.exit(f"docs/reference/{name} is out of date: run python docs/reference/generate.py")
