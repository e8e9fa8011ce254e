"""Python. Bots run on Madang's own interpreter, so there is no toolchain to find: see sandbox/python.py."""

import io
import re
import tokenize
import tomllib
from pathlib import Path, PurePosixPath
from typing import Any

from madang import launch
from madang.errors import UsageError, quoted
from madang.text import decode
from madang_arena.languages.base import Language
from madang_arena.languages.project import MAX_SOURCE_BYTES, Project, read_source
from madang_arena.languages.recipe import PYTHON, Recipe, here

LAUNCH = (PYTHON, "-P", "-m", launch.__name__)
FETCHED = "vendor/site-packages"
"""Where an upload has the libraries that `madang submit` fetched for it."""
WITH_FETCHED = ("env", f"PYTHONPATH={FETCHED}")
"""Goes before the command of such an upload, in its madang.toml."""

_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import)[ \t]+([\w.]+)(?:[ \t]+import[ \t(]+(\w+))?")
_ENCODING_LINE = re.compile(r"\A((?:.*\n)??[ \t]*#.*?coding[:=][ \t]*)[-\w.]+")


class Python(Language):
    name, title, other_names = "python", "Python", ("py",)
    file_to_edit = "bot.py"
    suffixes: tuple[str, ...] = (".py", ".pyw")
    main_pattern = r"(?m)\bmadang\.run\b|^ *run\(|\bstdin\b|\binput\(|__main__|\bopen\(0"
    runtime, interpreter_pattern, runs_in_place = PYTHON, r"python[\d.]*|py", True

    def has_main(self, project: Project, name: str) -> bool:
        return bool(re.search(self.main_pattern, project.text(name)))

    def recipe(self, project: Project, entry: str) -> Recipe:
        if start := _function(project, entry) or _module(project, entry):
            return Recipe("python", (*LAUNCH, *here(entry), start))
        if _imports_from_src(project, entry) or _has_library_hidden(project.folder / entry):
            return Recipe("python", (*LAUNCH, *here(entry)))
        return Recipe("python", (PYTHON, *here(entry)))

    def stated_entry(self, project: Project) -> str | None:
        return _script(project)[0] or None

    def module_words(self, source: str) -> list[str]:
        lines = re.findall(
            r"(?m)(?:^|[;:])[ \t]*(?:import|from)\b(?:[^#\n(]*\([^()]*\)|[^#\n]*)|\bimport_module\(.*", source
        )
        return re.findall(r"\w+", "\n".join(lines))

    def folder_to_load(self, path: Path) -> Path | None:
        return None

    def text_for_toolchain(self, data: bytes, is_script: bool) -> str | None:
        """A Python file may declare its own encoding. Once it is converted, that line must say UTF-8."""
        text = _as_python_reads(data)
        if text is not None and not (is_script and b"\r\n" in data):
            return None
        return _ENCODING_LINE.sub(r"\1utf-8", text or decode(data, errors="replace"))


class SavedAsText(Python):
    """A Python file that Notepad saved with `.txt` added, which Windows then hides."""

    name, title, file_to_edit, last_resort = "python-text", "", "", True
    suffixes, companion_suffixes = (".py.txt",), Python.suffixes

    def can_run(self, project: Project, name: str) -> bool:
        return name.lower().endswith(self.suffixes)


class Notebook(Python):
    name, title, file_to_edit, last_resort = "notebook", "", "", True
    suffixes, companion_suffixes = (".ipynb",), Python.suffixes

    def source(self, path: Path) -> str:
        if path.stat().st_size > MAX_SOURCE_BYTES:
            raise UsageError(
                f"{quoted(path.name)} is over {MAX_SOURCE_BYTES >> 20} MB. Clear its outputs, and save it."
            )
        try:
            return "\n".join(launch.code_cells(path.read_bytes()))
        except ValueError as error:
            raise UsageError(f"{quoted(path.name)} is not a notebook: {error}. Save it again in Jupyter.") from None

    def has_main(self, project: Project, name: str) -> bool:
        return bool(re.search(self.main_pattern, read_source(project.folder / name)))

    def recipe(self, project: Project, entry: str) -> Recipe:
        self.source(project.folder / entry)
        return Recipe("python", (*LAUNCH, *here(entry)))

    def text_for_toolchain(self, data: bytes, is_script: bool) -> str | None:
        return None


def table(settings: Any, *keys: str) -> dict[str, Any]:
    """A table within a TOML file. It is empty if the file has none there."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings if isinstance(settings, dict) else {}


def _script(project: Project) -> tuple[str, str]:
    """The file and the `module:function` of the script in pyproject.toml: the only one, or the project's own."""
    try:
        settings = tomllib.loads(project.text("pyproject.toml")) if "pyproject.toml" in project.files else {}
    except (ValueError, RecursionError):
        return "", ""  # The bot may play without it. Reading the dependencies names the mistake.
    about = table(settings, "tool", "poetry") | table(settings, "project")
    scripts = table(about, "scripts")
    name = next(iter(scripts)) if len(scripts) == 1 else "bot" if "bot" in scripts else str(about.get("name"))
    if not (start := re.fullmatch(r"([\w.]+):[\w.]+", str(scripts.get(name)))):
        return "", ""
    path = start[1].replace(".", "/")
    files = (f"{root}{path}{end}" for root in ("", "src/") for end in (".py", "/__init__.py"))
    return next(((file, start[0]) for file in files if file in project.files), ("", ""))


def _function(project: Project, entry: str) -> str:
    """The function to call, if the file does not start the bot by itself."""
    file, start = _script(project)
    starts_itself = rf"(?m)^(if\b.*__main__|(madang\.)?run\(|for\b|while\b|{re.escape(start.partition(':')[2])}\()"
    return start if file == entry and not re.search(starts_itself, project.text(entry)) else ""


def _module(project: Project, entry: str) -> str:
    """The entry's name as a module, if it imports from the package that it is in."""
    *folders, stem = PurePosixPath(entry).with_suffix("").parts
    imports = _IMPORT.findall(project.text(entry))
    tops = {module.partition(".")[0] for module, _ in imports}
    files = set(project.files)
    packages = [at for at in range(len(folders)) if "/".join([*folders[: at + 1], "__init__.py"]) in files]
    beside = {PurePosixPath(name).stem for name in files if name.rpartition("/")[0] == "/".join(folders)}
    named = [at for at, folder in enumerate(folders) if folder in tops - beside and not _is_library(folder)]
    if named or (folders and "" in tops):
        parts = folders[min(named or packages or [len(folders) - 1]) :]
    elif not folders and (name := _own_package(project, imports)):
        parts = [name]
    else:
        return ""
    parts += [] if stem == "__init__" else [stem]
    return ".".join(parts) if not any("." in part or ":" in part for part in parts) else ""


def _own_package(project: Project, imports: list[tuple[str, str]]) -> str:
    """What the bot's folder is imported as, if that folder is a package. A zip loses the folder's own name."""
    tops = {name.partition("/")[0].removesuffix(".py") for name in project.files}
    if "__init__.py" in project.files:
        for module, first in imports:
            package, _, inside = module.partition(".")
            if package and package not in tops and not _is_library(package) and (inside or first) in tops:
                return package
    return "bot_package" if any(module.startswith(".") for module, _ in imports) else ""


def _is_library(name: str) -> bool:
    return launch.hides_a_library(Path(f"{name}.py")) or name in ("numpy", "madang_games")


def _imports_from_src(project: Project, entry: str) -> bool:
    """uv and Poetry install what is in `src`, so a script beside that folder imports it by its bare name."""
    if "/" in entry or "pyproject.toml" not in project.files:
        return False
    in_src = {name.split("/")[1].removesuffix(".py") for name in project.files if name.startswith("src/")}
    return any(module.partition(".")[0] in in_src for module, _ in _IMPORT.findall(project.text(entry)))


def _has_library_hidden(entry: Path) -> bool:
    """Whether this bot, or another beside it, has a name such as `random.py`."""
    others = filter(launch.hides_a_library, entry.parent.iterdir())
    return any(path == entry or (path.is_file() and "madang.run(" in read_source(path)) for path in others)


def _as_python_reads(data: bytes) -> str | None:
    if b"\0" in data:
        return None
    try:
        return data.decode(tokenize.detect_encoding(io.BytesIO(data).readline)[0])
    except (SyntaxError, UnicodeError, LookupError):
        return None
