"""Packs a bot for a server: its own files, less any secrets, with the libraries that the server lacks."""

import json
import os
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from madang import archive, launch, manifest
from madang.contents import ArchiveError, Filter, TooLargeError, left_out_remark, list_folder
from madang.errors import MadangError, UsageError
from madang.words import first_few
from madang_arena.dependencies import Target
from madang_arena.languages import LANGUAGES, language_of
from madang_arena.languages.java import build_files
from madang_arena.languages.project import Project, start_of
from madang_arena.languages.python import FETCHED, LAUNCH, WITH_FETCHED
from madang_arena.languages.recipe import EXE, OUTPUT, PYTHON, Argv, Recipe, here
from madang_arena.programs.builds import Say
from madang_arena.programs.detection import detect_among, detected, folder_meant_by, own_project, recipe_for_file
from madang_arena.programs.fetching import Fetched, fetch_lacking
from madang_arena.programs.neighbours import named_data, with_companions

_SECRET_NAME = re.compile(
    r"(^|/)(\.env(\.(?!example|sample|template)[^/]*)?|\.envrc|\.(npmrc|pypirc|netrc|git-credentials)|\.(ssh|aws|gnupg)/.*"
    r"|id_(rsa|dsa|ecdsa|ed25519)|(secrets?|credentials|api[-_]?keys?)(\.(json|toml|ya?ml|txt|ini))?"
    r"|[^/]*\.(env|key|p12|pfx|ppk|jks|keystore))$",
    re.IGNORECASE,
)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY")
_LAUNCHER = ".madang-launch.py"
# A bot cannot keep bytecode, so each match would compile its libraries again. The server's copies have other times.
_WRITE_BYTECODE = (
    PYTHON,
    "-Ic",
    "import compileall, py_compile, re; mode = py_compile.PycInvalidationMode.UNCHECKED_HASH;"
    f" compileall.compile_dir('{FETCHED}', quiet=2, rx=re.compile('/tests/'), invalidation_mode=mode)",
)


@dataclass
class _Bot:
    folder: Path
    files: dict[str, Path]
    left_out: list[str]
    recipe: Recipe
    settings: manifest.Manifest


def pack(source: Path, out: Path, target: Target, limits: archive.Limits, say: Say) -> archive.Packed:
    """Writes the zip that `madang submit` uploads. `say` gets what was taken along, added and left out."""
    try:
        with tempfile.TemporaryDirectory(prefix="madang-") as scratch:
            bot = _gather(source.resolve(), Path(scratch).resolve(), limits, say)
            if bot.settings.network:
                raise UsageError(
                    f"This bot needs a network, as its {manifest.NAME} says, and an uploaded bot has none. "
                    "Play it from this machine, with a long clock: madang match, or madang connect."
                )
            fetched = fetch_lacking(bot.folder, bot.files, bot.recipe, target, say)
            _leave_out_secrets(bot, say)
            if remark := left_out_remark(bot.left_out):
                say(remark)
            for part in fetched:
                # A downloaded version already holds the libraries that were fetched when it was uploaded.
                if f"{FETCHED}/" in part.fetcher.outputs:
                    bot.files = {name: path for name, path in bot.files.items() if not name.startswith(f"{FETCHED}/")}
                bot.files |= part.files()
                if part.added:
                    say(f"Added {first_few(part.added)}.")
            if _needs_manifest(bot):
                _write_manifest(bot, Path(scratch), target)
            return _zip(bot, fetched, out, limits)
    except OSError as error:
        raise MadangError(f"Cannot pack {error.filename or source}: {error.strerror}.") from None


def _gather(source: Path, scratch: Path, limits: archive.Limits, say: Say) -> _Bot:
    if archive.is_archive(source):
        packed, folder = archive.pack(source, scratch / "given.zip", limits), scratch / "bot"
        archive.unpack(scratch / "given.zip", folder, limits)
        files, left_out = {name: folder / name for name in packed.files}, list(packed.left_out)
        if packed.names_remark:
            say(packed.names_remark)
    elif meant := folder_meant_by(source):
        listing = list_folder(folder := meant, limits.files)
        files, left_out = listing.files, listing.left_out
        if not files:
            raise ArchiveError(f"The bot has no files. {left_out_remark(left_out)}".strip())
        if meant != source:
            say(f"{source.name} is part of a project, so its whole folder is taken: {folder}")
    else:
        sources = with_companions(source)
        recipe = recipe_for_file(Project(source.parent, tuple(sources)), source.name)
        data, left_out = named_data(source.parent, sources, limits.files)
        bot = _Bot(source.parent, data | sources, left_out, recipe, manifest.Manifest())
        bot.files = {name: path for name, path in bot.files.items() if not manifest.is_manifest(name)}
        _leave_out_secrets(bot, say)
        if others := sorted(bot.files.keys() - {source.name}):
            say(f"Took along {first_few(others)}.")
        return bot
    return _Bot(folder, files, left_out, detect_among(folder, files), manifest.read(folder))


def _leave_out_secrets(bot: _Bot, say: Say) -> None:
    rules = Filter(lambda _: False, bot.settings)

    def is_secret(name: str) -> bool:
        if re.search(r"(^|/)(vendor|node_modules)/", name) or language_of(name) or rules.is_kept(name):
            return False
        return bool(_SECRET_NAME.search(name) or (name in bot.files and _PRIVATE_KEY.search(start_of(bot.files[name]))))

    secrets = sorted(filter(is_secret, {*bot.files, *bot.left_out}))
    bot.files = {name: path for name, path in bot.files.items() if name not in secrets}
    bot.left_out = [name for name in bot.left_out if name not in secrets]
    if secrets:
        cure = f'If one is no secret, submit a folder whose madang.toml says: keep = ["{secrets[0]}"]'
        say(f"Left out what looks like a secret: {first_few(secrets)}. {cure}")


def _has_wheels(bot: _Bot) -> bool:
    return any(name.startswith(f"{FETCHED}/") for name in bot.files)


def _needs_manifest(bot: _Bot) -> bool:
    """Whether a server could come to another recipe by itself. An older one knows fewer layouts."""
    recipe, project = bot.recipe, own_project(bot.folder, bot.files)
    if _has_wheels(bot) or bot.settings.run:
        return _has_wheels(bot)
    is_newer_layout = (
        recipe.run[: len(LAUNCH)] == LAUNCH
        or recipe.language == "typescript"
        or recipe.run[-1].lower().endswith(".txt")
        or (recipe.language == "java" and build_files(project))
        or any(language.stated_entry(project) for language in LANGUAGES if language.name == recipe.language)
    )
    with suppress(UsageError):  # The neighbours of a file may leave it unclear where the bot starts.
        found = detected(project)
        same_build = bot.settings.build or found.build == recipe.build
        return bool(is_newer_layout or found.run != recipe.run or not same_build)
    return True


def _write_manifest(bot: _Bot, scratch: Path, target: Target) -> None:
    run, build = bot.recipe.run, bot.recipe.build
    if run[: len(LAUNCH)] == LAUNCH:
        bot.files[_LAUNCHER] = Path(launch.__file__)
        run = (PYTHON, "-P", *here(_LAUNCHER), *run[len(LAUNCH) :])
    if _has_wheels(bot):
        run, build = (*WITH_FETCHED, *run), (*(step for step in build if step != _WRITE_BYTECODE), _WRITE_BYTECODE)
    if target.is_server and EXE:
        run, build = _for_linux(run), tuple(map(_for_linux, build))
    keep = sorted({*bot.settings.keep, *{"node_modules"}.intersection(name.partition("/")[0] for name in bot.files)})
    settings = {"build": build, "run": run, "keep": keep}
    lines = ["# Written by madang submit. Delete this file if you go on working in this copy."]
    lines += [f"{key} = {_toml(value)}" for key, value in settings.items() if value]
    if params := bot.recipe.params:
        lines += ["[params]", *(f"{_toml(key)} = {_toml(value)}" for key, value in params.items())]
    (scratch / manifest.NAME).write_bytes("\n".join([*lines, ""]).encode())
    bot.files = {name: path for name, path in bot.files.items() if not manifest.is_manifest(name)}
    bot.files[manifest.NAME] = scratch / manifest.NAME


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _for_linux(command: Argv) -> Argv:
    """A command that was worked out on Windows."""
    words = (word.replace(f"{os.pathsep}./", ":./") for word in command)
    return tuple(word.removesuffix(EXE) if word.startswith(f"./{OUTPUT}/") else word for word in words)


def _zip(bot: _Bot, fetched: list[Fetched], out: Path, limits: archive.Limits) -> archive.Packed:
    try:
        return archive.pack_files(bot.files, out, limits, bot.left_out)
    except TooLargeError as error:
        if not (libraries := [part for part in fetched if part.fetcher.missing_pattern]):
            raise
        names = first_few([name for part in libraries for name in part.wanted])
        cures = " ".join(part.fetcher.too_large_cure(part.wanted) for part in libraries)
        raise ArchiveError(f"With {names}, the bot is too large. {str(error).partition('. ')[0]}. {cures}") from None
