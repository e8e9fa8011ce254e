"""The one loader: a file, a folder, a zip or a command becomes a program that is ready to start."""

import difflib
import os
import re
import sys
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from madang import archive, manifest
from madang.contents import left_out_remark, list_folder
from madang.errors import MadangError, UsageError, quoted
from madang.params import HOW_TO_WRITE, Params, split_params
from madang_arena.dependencies import Target
from madang_arena.languages import LANGUAGES, language_of, language_that_runs
from madang_arena.languages.project import Project, is_script
from madang_arena.languages.python import FETCHED, Python
from madang_arena.languages.recipe import COMMON_ENV, PYTHON, WINDOWS, Argv, Recipe
from madang_arena.programs import commands
from madang_arena.programs.builds import Say, built_copy, cached, fingerprint
from madang_arena.programs.detection import MAX_FILES, detect_among, folder_meant_by, recipe_for_file
from madang_arena.programs.fetching import fetch_lacking
from madang_arena.programs.neighbours import with_companions
from madang_arena.programs.sources import lacks_run_bit, repaired
from madang_house import house_names

_RUN_IN_PLACE = {language.name: language for language in LANGUAGES if language.runs_in_place}
_INTERPRETERS = "|".join(language.interpreter_pattern for language in LANGUAGES if language.interpreter_pattern)
_LOCAL_LIMITS = archive.Limits(size=4096 * archive.MB, unpacked=8192 * archive.MB, files=MAX_FILES)


@dataclass(frozen=True)
class Program:
    name: str
    argv: tuple[str, ...]
    cwd: Path
    env: Mapping[str, str]
    """Additions to this process's environment."""
    python_entry: Path | None = None
    """The main file, when the bot is Python source that this interpreter runs with no arguments."""
    default_params: Params = field(default_factory=dict)
    """The `[params]` of its madang.toml."""
    given_params: Params = field(default_factory=dict)
    """Those after the `@` of its BOT argument."""
    takes_samples: bool = False
    """Whether the referee deals it a sample with each turn. Only house:search does."""

    @property
    def params(self) -> dict[str, str]:
        return {**self.default_params, **self.given_params}


def load(text: str, say: Say, fetch: bool = True) -> Program:
    """Takes any BOT but a house bot, and builds it if need be. `say` gets progress and the compiler's errors.

    Without `fetch` the bot gets no library that it lacks, as on a server.
    """
    bot, params = (text, {}) if existing_path(text) else split_params(text)
    return replace(_load(bot, say, fetch), given_params=params)


def _load(text: str, say: Say, fetch: bool) -> Program:
    if not text.strip() or "\0" in text:
        raise UsageError("A bot is a file, a folder, a zip, a command in quotes, or a house bot such as house:basic.")
    try:
        if (path := existing_path(text)) is None:
            if "@" in text and existing_path(text.partition("@")[0]):
                raise UsageError(f"There is no file {quoted(text)}. {HOW_TO_WRITE}")
            return _from_command(text, say)
        if archive.is_archive(path):
            unpacked = cached(fingerprint({"": path}), lambda draft: _unpack(path, draft, say))
            return _from_folder(archive.plain_name(path), unpacked, say, fetch, whole=True)
        if folder := folder_meant_by(path):
            return _from_folder(folder.name, folder, say, fetch)
        return _from_file(path, say, fetch)
    except OSError as error:
        raise MadangError(f"Cannot load {quoted(text)}: {error.strerror}: {error.filename}.") from None


def existing_path(text: str) -> Path | None:
    """The path that the text names, though pasted with its quotes or written for Windows."""
    bare = text.strip().strip("\"'")
    for spelling in (text, bare, bare.replace("\\", "/")):
        with suppress(OSError, RuntimeError):  # A long command is no valid path, and ~x may be nobody's home.
            if spelling and (path := Path(spelling).expanduser()).exists():
                return path.resolve()
    return None


def _unpack(path: Path, folder: Path, say: Say) -> None:
    remark = ""
    if not zipfile.is_zipfile(path):
        remark = archive.pack(path, path := folder.with_name("given.zip"), _LOCAL_LIMITS).names_remark
    if remark := archive.unpack(path, folder, _LOCAL_LIMITS).names_remark or remark:
        say(remark)


def _from_folder(name: str, folder: Path, say: Say, fetch: bool, whole: bool = False) -> Program:
    listing = list_folder(folder, MAX_FILES, also_keep=("node_modules",) if whole else (), follow_links=True)
    recipe = detect_among(folder, listing.files)
    added, env = _libraries(folder, listing.files, recipe, say) if fetch else ({}, {})
    recipe = replace(recipe, env={**recipe.env, **env})
    if not recipe.build and not added and not _needs_mending(recipe, listing.files):
        return _program(name, recipe, folder, folder)
    copy = built_copy(name, folder, listing.files | added, recipe, say, left_out_remark(listing.left_out))
    # What an author's own commands build, or their scripts call, is only right in the copy.
    settings = manifest.read(folder)
    if recipe.language in ("script", "binary") or settings.run or settings.build:
        return _program(name, recipe, copy, copy)
    return _program(name, recipe, copy, folder)


def _from_file(path: Path, say: Say, fetch: bool = False) -> Program:
    folder = path.parent
    project = Project(folder, (path.name,))
    if language_that_runs(project, path.name) is None and _is_native(path):
        return Program(path.stem, (str(path),), folder, dict(COMMON_ENV))
    files = with_companions(path)
    recipe = recipe_for_file(replace(project, files=tuple(files)), path.name)
    added, env = _libraries(folder, files, recipe, say) if fetch else ({}, {})
    recipe = replace(recipe, env={**recipe.env, **env})
    copy = folder
    if recipe.build or added or _needs_mending(recipe, files):
        copy = built_copy(path.name, folder, files | added, recipe, say)
    return _program(archive.plain_name(path), recipe, copy, folder)


def _libraries(
    folder: Path, files: Mapping[str, Path], recipe: Recipe, say: Say
) -> tuple[dict[str, Path], dict[str, str]]:
    """The files to add to a copy of the bot, and the variables to set. Python finds its libraries in the cache."""
    added: dict[str, Path] = {}
    env = {}
    try:
        for part in fetch_lacking(folder, files, recipe, replace(Target.this_machine(), in_place=True), say):
            if (wheels := part.folder / FETCHED).is_dir():
                env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(wheels), os.environ.get("PYTHONPATH")]))
            else:
                added |= part.files()
    except MadangError as error:
        if recipe.language == "typescript":
            raise
        say(f"{error} Going on without that.")  # The bot may not need it to play.
    return added, env


def _is_native(path: Path) -> bool:
    """Whether this is a program for Windows or macOS, which only its author's machine can run."""
    if WINDOWS:
        return path.suffix.lower() in (".exe", ".bat", ".cmd")
    return sys.platform == "darwin" and os.access(path, os.X_OK)


def _needs_mending(recipe: Recipe, files: Mapping[str, Path]) -> bool:
    if language := _RUN_IN_PLACE.get(recipe.language):
        return any(_differs(path) for name, path in files.items() if isinstance(language_of(name), type(language)))
    return any(repaired(path) is not None or lacks_run_bit(path) for path in files.values())


def _differs(path: Path) -> bool:
    data = repaired(path)
    return data is not None and _plain(data) != _plain(path.read_bytes())


def _plain(data: bytes) -> bytes:
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def _program(name: str, recipe: Recipe, built: Path, cwd: Path) -> Program:
    program, *arguments = commands.resolve(recipe.run, built)
    env = dict(recipe.env)
    if built != cwd:
        arguments = [_anchored(argument, built) for argument in arguments]
        if recipe.language in _RUN_IN_PLACE:
            _link_neighbours(cwd, built)
    if recipe.language in ("script", "custom"):
        env |= commands.path_with_python()
    is_source = recipe.run[0] == PYTHON and len(arguments) == 1 and isinstance(language_of(arguments[0]), Python)
    entry = built / arguments[0] if is_source else None
    return Program(name, (program, str(entry)) if entry else (program, *arguments), cwd, env, entry, recipe.params)


def _anchored(argument: str, folder: Path) -> str:
    return os.pathsep.join(str(folder / part) if part.startswith("./") else part for part in argument.split(os.pathsep))


def _link_neighbours(folder: Path, copy: Path) -> None:
    """Lets a repaired script find the files beside the original. If Windows refuses links, its cwd is still right."""
    for path in folder.iterdir():
        with suppress(OSError):
            (copy / path.name).symlink_to(path, path.is_dir())


def _from_command(text: str, say: Say) -> Program:
    words = commands.split(text)
    if not words:
        raise _not_found(text)
    name = next((Path(word).stem for word in words[1:] if existing_path(word)), Path(words[0]).stem) or "bot"
    if not WINDOWS and len(words) > 1 and commands.needs_shell(text):
        env = COMMON_ENV | ({} if commands.find("python") != sys.executable else commands.path_with_python())
        return Program(name, ("/bin/sh", "-c", text), Path.cwd(), env)
    program, *arguments = words
    path = existing_path(program)
    if path and path.is_file() and (Path(program).name != program or not commands.find(program)):
        if os.access(path, os.X_OK) and not language_of(path.name) and not is_script(path):
            # Not resolved: a virtual environment's python is a link, and works only under its own name.
            start: Argv = (str(Path(program).expanduser().absolute()) if "\\" not in program else str(path),)
            return Program(name, (*start, *_with_sources(start[0], arguments, say)), Path.cwd(), dict(COMMON_ENV))
        source = _from_file(path, say, fetch=True)
        return Program(source.name, (*source.argv, *arguments), Path.cwd(), source.env)
    if found := commands.find(program):
        return Program(name, (found, *_with_sources(found, arguments, say)), Path.cwd(), dict(COMMON_ENV))
    if len(words) == 1 or re.search(r"[/\\]", program) or language_of(text) or text.endswith(".zip"):
        if len(words) > 1 and not re.search(r"[/\\]", program) and existing_path(words[-1]):
            commands.resolve(words, Path.cwd())
        raise _not_found(text if len(words) == 1 or language_of(text) else program)
    return Program(name, commands.resolve(words, Path.cwd()), Path.cwd(), dict(COMMON_ENV))


def _with_sources(program: str, arguments: list[str], say: Say) -> list[str]:
    """An interpreter's arguments, with its script found, and repaired if need be."""
    if not re.fullmatch(_INTERPRETERS, Path(program).name.removesuffix(".exe")):
        return arguments
    for index, argument in enumerate(arguments):
        if not argument.startswith("-") and (language := language_of(argument)) and language.interpreter_pattern:
            if (path := existing_path(argument)) is None:
                raise _not_found(argument)
            script = next((word for word in _from_file(path, say).argv[1:] if language_of(word)), argument)
            return [*arguments[:index], script, *arguments[index + 1 :]]
        if argument in ("-c", "-m", "-e") or not argument.startswith("-"):
            break
    return arguments


def _not_found(text: str) -> UsageError:
    path = Path(text.replace("\\", "/"))
    choices = [f"house:{name}" for name in house_names()]
    with suppress(OSError):
        parent = next(parent for parent in (*path.parents, Path()) if parent.is_dir())
        rest = path.relative_to(parent).parts[1:]
        for near in parent.iterdir():
            choices.append((near.joinpath(*rest) if near.joinpath(*rest).exists() else near).as_posix())
    if text in house_names():
        nearest = [f"house:{text}"]
    else:
        by_name = {Path(choice).name.lower(): choice for choice in choices}
        nearest = [by_name[name] for name in difflib.get_close_matches(path.name[:200].lower(), by_name, n=1)]
    cure = f"Did you mean '{nearest[0]}'?" if nearest else "To start a bot, run: madang new mybot --language python"
    return UsageError(f"There is no file, folder or command {text[:300]!r}. {cure}")
