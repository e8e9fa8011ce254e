"""Which of the files beside a one-file bot belong to it. Its folder may hold anything else."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from madang.contents import Filter, list_folder
from madang.manifest import Manifest
from madang_arena.dependencies.python import PROJECT_FILES
from madang_arena.languages import language_of
from madang_arena.languages.base import Language
from madang_arena.languages.javascript import JavaScript, TypeScript
from madang_arena.languages.python import Python

_MAX_COMPANIONS = 2000
_FOLDER_MODULES = ("__init__", "mod", "index")
_STRING = re.compile(r""""([^"\n]{1,200})"|'([^'\n]{1,200})'|`([^`\n]{1,200})`""")
_NPM_FILES = ("package.json", "package-lock.json", "tsconfig.json")


def with_companions(entry: Path) -> dict[str, Path]:
    """A file, the sources near it that it names, directly or not, and the files that list their libraries."""
    files = {entry.name: entry}
    if (language := language_of(entry.name)) is None:
        return files
    family = language.companion_suffixes or language.suffixes
    words = set(language.module_words(language.source(entry)))

    def is_named(path: Path) -> bool:
        is_in_package = path.parent != entry.parent or path.stem == "__init__"
        return unicodedata.normalize("NFC", path.stem) in words or (is_in_package and path.stem in _FOLDER_MODULES)

    waiting = list(entry.parent.iterdir())
    while len(files) < _MAX_COMPANIONS and (named := [path for path in waiting if is_named(path)]):
        waiting = [path for path in waiting if not is_named(path)]
        for path in named:
            with suppress(OSError):
                if path.is_dir() and not path.is_symlink():
                    waiting += path.iterdir()
                elif path.suffix.lower() in family:
                    words.update(language.module_words(_source(path)))
                    files[path.relative_to(entry.parent).as_posix()] = path
    beside = (entry.with_name(name) for name in _project_files(language, files))
    return files | {path.name: path for path in beside if path.is_file()}


def _source(path: Path) -> str:
    return language.source(path) if (language := language_of(path.name)) else ""


def _project_files(language: Language, files: Mapping[str, Path]) -> tuple[str, ...]:
    """The files nearby that list the bot's libraries.

    A Python file that imports no library gets none, not a whole course's list.
    """
    if isinstance(language, JavaScript | TypeScript):
        return _NPM_FILES
    if not isinstance(language, Python):
        return ()
    lines = (re.findall(r"(?m)^[ \t]*(?:from +([\w.]+)|import +([^#;\n]+))", _source(path)) for path in files.values())
    modules = (module for found in lines for one, several in found for module in (one or several).split(","))
    own = {"", "madang", "madang_games", *(name.partition("/")[0].removesuffix(".py") for name in files)}
    tops = {re.split(r"[.\s]", module.strip())[0] for module in modules}
    return PROJECT_FILES if tops - own - sys.stdlib_module_names else ()


def named_data(folder: Path, sources: Mapping[str, Path], most_files: int) -> tuple[dict[str, Path], list[str]]:
    """The files and folders whose paths stand in quotes in these sources, and those among them that are left out."""
    rules = Filter(lambda name: os.path.lexists(folder / name), Manifest())
    files: dict[str, Path] = {}
    left_out = []
    for name in sorted({name for source in sources for name in _named_paths(folder, source, sources[source])}):
        parts = name.split("/")
        above = ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]
        if unwanted := next(filter(rules.is_unwanted, above), None):
            left_out.append(unwanted)
        elif (folder / name).is_dir():
            listing = list_folder(folder / name, most_files)
            files |= {f"{name}/{inner}": path for inner, path in listing.files.items()}
            left_out += [f"{name}/{inner}" for inner in listing.left_out]
        elif (folder / name).is_file() and not any(map(rules.is_litter, above)):
            files[name] = folder / name
    return files, left_out


def _named_paths(folder: Path, name: str, source: Path) -> Iterator[str]:
    for text in {"".join(found) for found in _STRING.findall(_source(source))}:
        # Of a path with a gap to fill, such as "models/{game}.onnx", the folder before the gap counts.
        path = re.sub(r"[^/]*[{%*$].*", "", text.replace("\\", "/"))
        for start in {"", os.path.dirname(name)}:  # noqa: PTH120 (the names are text, written with /)
            found = os.path.normpath(f"{start or '.'}/{path}").replace("\\", "/")
            is_inside = path.strip("./ ") and ":" not in path and found != "." and not found.startswith("../")
            if is_inside and os.path.lexists(folder / found):
                yield found
