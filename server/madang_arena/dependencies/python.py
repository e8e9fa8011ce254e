"""Python's wheels. uv fetches them: unlike pip, it also picks a library's own dependencies for another system."""

import importlib.metadata
import posixpath
import re
import shutil
import sys
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from madang.errors import UsageError, quoted
from madang.words import first_few
from madang_arena.dependencies.base import Fetcher, ToolError, Workshop
from madang_arena.dependencies.target import Target
from madang_arena.languages.project import Project, read_source
from madang_arena.languages.python import FETCHED, table
from madang_arena.languages.recipe import Recipe

PROJECT_FILES = ("requirements.txt", "pyproject.toml", "uv.lock", "poetry.lock")

_SDK = ("madang", "madang-sdk", "protobuf", "grpcio")
"""Every bot has these. Another version of the last two could break the first."""
_MANYLINUX_MINORS = (17, 28, *range(31, 41))
"""The versions of glibc 2 that uv knows."""


class Wheels(Fetcher):
    language, listed_in, outputs = ("python",), "requirements.txt or pyproject.toml", (f"{FETCHED}/",)
    missing_pattern = r"ModuleNotFoundError: No module named '([\w.]+)'"
    other_cure = "Or ask the operator to install it and add it to --bot-libraries."

    def lacking(self, project: Project, recipe: Recipe, target: Target) -> list[str]:
        lines = [line for line in _requirements(project) if not re.match(r"-(?!e|-editable)", line)]
        return list(dict.fromkeys(_unmet(lines, target)))

    def inputs(self, project: Project) -> Iterable[str]:
        if "pyproject.toml" in project.files and table(_pyproject(project), "tool", "uv", "sources"):
            return project.files
        return [name for name in project.files if re.search(r"(requirements|constraints).*\.txt$|\.whl$", name)] + [
            name for name in (*PROJECT_FILES, "uv.toml") if name in project.files
        ]

    def circumstances(self, recipe: Recipe, target: Target) -> object:
        return target.python, target.processor, target.glibc, sorted(target.libraries.items())

    def fetch(self, shop: Workshop) -> list[str]:
        """A library of the target's is fetched after all if the bot, or another library, needs another version."""
        lines, target = _requirements(shop.project), shop.target
        unfit = set(_unmet(lines, target))
        while True:
            installed = _install(shop, lines, {*_always_there(), *(target.libraries.keys() - unfit)})
            needed = [line for library in installed for line in library.requires or ()]
            if not (more := target.libraries.keys() & set(_unmet(needed, target)) - unfit):
                return sorted(f"{library.name} {library.version}" for library in installed)
            unfit |= more

    def failure(self, names: Sequence[str], target: Target) -> str:
        cause = f"Cannot fetch a wheel of {first_few(names)} for Python {target.python} on {target}."
        cure = f"Check the name and version in {self.listed_in}, and your network."
        return f"{cause} {cure} {'If it has no wheel, ask ' + _operator(names) if target.is_server else ''}".strip()

    def too_large_cure(self, names: Sequence[str]) -> str:
        return f"{super().too_large_cure(names)} Or ask {_operator(names)}"


def _operator(names: Sequence[str]) -> str:
    return f"the operator to install it on the server, and to add to --bot-libraries: {','.join(names)}"


def _always_there() -> set[str]:
    """The libraries that are never fetched.

    They include Madang's games: a package of the same name on PyPI would be a stranger's.
    """
    games = importlib.metadata.entry_points(group="madang.games")
    return {*_SDK, *(canonicalize_name(game.dist.name) for game in games if game.dist)}


def _unmet(lines: Iterable[str], target: Target) -> Iterator[str]:
    """The name in each line that the target does not satisfy, or the line itself if it is a path or an address."""
    environment = {"extra": "", "python_full_version": target.python}
    environment["python_version"] = ".".join(target.python.split(".")[:2])
    if target.is_server:
        environment |= {"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux"}
        environment["platform_machine"] = target.processor
    there = _always_there()
    for line in lines:
        try:
            wanted = Requirement(line.partition(" --")[0])
        except InvalidRequirement:
            yield line
            continue
        name = canonicalize_name(wanted.name)
        if name not in there and (not wanted.marker or wanted.marker.evaluate(environment)):
            version = target.libraries.get(name)
            if version is None or not wanted.specifier.contains(version, prereleases=True):
                yield name


def _pyproject(project: Project) -> object:
    return project.parsed("pyproject.toml", tomllib.loads) if "pyproject.toml" in project.files else {}


def _requirements(project: Project) -> list[str]:
    """As lines of a requirements file. Groups for development are no part of the bot."""
    settings = _pyproject(project)
    stated = table(settings, "project").get("dependencies", [])
    if not isinstance(stated, list):
        raise UsageError('pyproject.toml: write dependencies as a list, such as: dependencies = ["scipy"]')
    poetry = {} if stated else table(settings, "tool", "poetry", "dependencies")
    from_poetry = [_from_poetry(name, how) for name, how in poetry.items() if name != "python"]
    return [*_lines(project, "requirements.txt", set()), *map(str, stated), *filter(None, from_poetry)]


def _lines(project: Project, name: str, seen: set[str]) -> Iterator[str]:
    if name in seen or (not seen and name not in project.files):
        return
    if name not in project.files:
        raise UsageError(f"requirements.txt includes {quoted(name)}, which is not in the bot's folder. Put it there.")
    seen.add(name)
    for raw in re.sub(r"\\\r?\n", " ", read_source(project.folder / name)).splitlines():
        line = re.sub(r"(^|\s)#.*", "", raw).strip()
        if included := re.fullmatch(r"(?:-r|--requirement)[\s=]*(.+)", line):
            yield from _lines(project, posixpath.normpath(posixpath.join(posixpath.dirname(name), included[1])), seen)
        # The project itself, and Madang as `pip freeze` writes it.
        elif line and not re.fullmatch(r"(-e\s*)?\./?(\[.*\])?|(?i:(-e\s|[./~]).*\bmadang\b.*(?<!\.whl))", line):
            yield line


def _from_poetry(name: str, how: object) -> str:
    """A dependency in the form of Poetry 1, such as `scipy = "^1.13"`."""
    settings = table(how) or {"version": how}
    if settings.get("optional") or canonicalize_name(name) in _SDK:
        return ""
    if not isinstance(version := settings.get("version"), str):
        raise UsageError(f"pyproject.toml gives no plain version for {quoted(name)}. Give it one that has a wheel.")
    if found := re.fullmatch(r"([~^])(\d+(?:\.\d+)*)", version):
        parts = found[2].split(".")
        fixed = 2 if found[1] == "~" or parts[0] == "0" else 1
        version = f">={found[2]},=={'.'.join(parts[:fixed])}.*"
    extras = f"[{','.join(settings['extras'])}]" if settings.get("extras") else ""
    marker = f"; {settings['markers']}" if "markers" in settings else ""
    return name + extras + ("" if version == "*" else f"=={version}" if version[:1].isdigit() else version) + marker


def _locked(project: Project) -> list[str]:
    """The versions that the author runs. A saved model often loads only in the version that made it."""
    locks = (name for name in ("uv.lock", "poetry.lock") if name in project.files)
    entry = r'(?m)^\[\[package\]\]\r?\nname = "([\w.-]+)"\r?\nversion = "([\w.!+-]+)"'
    pins = [pin for name in locks for pin in re.findall(entry, read_source(project.folder / name))]
    counts = Counter(name for name, _ in pins)
    return [f"{name}=={version}" for name, version in pins if counts[name] == 1]


def _install(shop: Workshop, lines: list[str], excluded: set[str]) -> list[importlib.metadata.Distribution]:
    from uv import find_uv_bin

    def file(name: str, content: Iterable[str]) -> str:
        (shop.folder / name).write_text("\n".join(content), encoding="utf-8")
        return name

    folder, target = shop.folder / FETCHED, shop.target
    shutil.rmtree(folder, ignore_errors=True)
    command = [find_uv_bin(), "pip", "install", "--quiet", "--python", sys.executable, "--target", FETCHED]
    command += ["--only-binary", ":all:", "--excludes", file("madang-excluded.txt", sorted(excluded))]
    if table(settings := _pyproject(shop.project), "tool", "uv", "sources"):  # Only uv knows where those come from.
        lines = [line for line in lines if line not in table(settings, "project").get("dependencies", ())]
        command += ["-r", "pyproject.toml"]
    command += ["-r", file("madang-wanted.txt", lines)]
    if target.is_server:
        command += ["--python-version", target.python, "--python-platform", _platform(target)]
    locked = _locked(shop.project)
    try:
        shop.run(*command, "--constraints", file("madang-locked.txt", locked))
    except ToolError:
        if not locked:
            raise
        shop.run(*command)
        shop.say(f"The versions in the lock file do not fit Python {target.python} on {target}, so others are used.")
    for name in ("bin", "Scripts"):  # These name the author's own interpreter.
        shutil.rmtree(folder / name, ignore_errors=True)
    Path(folder, ".lock").unlink(missing_ok=True)
    return [importlib.metadata.Distribution.at(path) for path in folder.glob("*.dist-info")]


def _platform(target: Target) -> str:
    if not target.glibc:
        return f"{target.processor}-unknown-linux-musl"
    minor = max((minor for minor in _MANYLINUX_MINORS if (2, minor) <= target.glibc), default=_MANYLINUX_MINORS[0])
    return f"{target.processor}-manylinux_2_{minor}"
