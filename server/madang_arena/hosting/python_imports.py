"""Finds the modules that a Python bot imports as it starts, without running it."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

from madang_arena.languages.project import read_source
from madang_arena.languages.recipe import Recipe, is_python

_MAX_FILES = 50
_MAX_IMPORTS = 100
_MAX_NAME_LENGTH = 100
_MAX_SOURCE_LENGTH = 500_000
_CHANGES_IMPORTS = frozenset({"environ", "putenv", "chdir", "meta_path", "modules", "setdlopenflags"})
"""After a statement that uses one of these, or `sys.path`, a library may load in another way."""


def find_imports(folder: Path, recipe: Recipe) -> tuple[str, ...]:
    """In order, from the top level of the bot's first file and of its own modules that this leads to."""
    files = [folder / word for word in recipe.run if word.endswith(".py") and not word.endswith("-launch.py")]
    if not (is_python(recipe.run[0]) and files and _is_within(files[0], folder)):
        return ()
    roots, names, seen = (files[0].parent, folder), dict[str, None](), {files[0]}

    def read(file: Path) -> bool:
        """Returns whether the imports that follow this file are still safe to load ahead."""
        for statement in _statements(file):
            if _changes_imports(statement):
                return False
            for name in _imported(statement):
                names[name] = None
                for own in _own_files(name, roots):
                    if own not in seen and len(seen) < _MAX_FILES and _is_within(own, folder):
                        seen.add(own)
                        if not read(own):
                            return False
        return True

    read(files[0])
    return tuple(name for name in names if len(name) <= _MAX_NAME_LENGTH)[:_MAX_IMPORTS]


def _is_within(file: Path, folder: Path) -> bool:
    try:
        return file.is_file() and file.resolve().is_relative_to(folder.resolve())
    except (OSError, ValueError):
        return False


def _statements(file: Path) -> list[ast.stmt]:
    try:
        source = read_source(file)
        return ast.parse(source).body if len(source) <= _MAX_SOURCE_LENGTH else []
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []  # The bot will say what is wrong.


def _changes_imports(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return False
    return any(
        (isinstance(node, ast.Name) and node.id in _CHANGES_IMPORTS)
        or (isinstance(node, ast.Attribute) and node.attr in _CHANGES_IMPORTS)
        or (isinstance(node, ast.Attribute) and node.attr == "path" and getattr(node.value, "id", "") == "sys")
        for node in ast.walk(statement)
    )


def _imported(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.Import):
        return [alias.name for alias in statement.names]
    if isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
        return [statement.module]
    if isinstance(statement, ast.Try):
        return _imported(statement.body[0])
    return []


def _own_files(name: str, roots: Iterable[Path]) -> Iterator[Path]:
    """Where the module, and each package that holds it, would be among the bot's files."""
    parts = name.split(".")
    for root in roots:
        for depth in range(1, len(parts) + 1):
            yield root.joinpath(*parts[:depth], "__init__.py")
        yield root.joinpath(*parts[:-1], f"{parts[-1]}.py")
