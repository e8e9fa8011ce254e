"""Works out a folder's recipe. It only reads, and nothing in the result depends on where the folder is."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path, PurePosixPath

from madang import manifest
from madang.contents import list_folder
from madang.errors import UsageError, quoted
from madang.manifest import Command
from madang_arena.languages import LANGUAGES, language_of, language_that_runs
from madang_arena.languages.project import Project, is_part_of_bot
from madang_arena.languages.python import FETCHED, WITH_FETCHED
from madang_arena.languages.recipe import COMMON_ENV, PYTHON, Argv, Recipe, is_python
from madang_arena.programs.commands import portable

MAX_FILES = 100_000
USUAL_NAMES = {"bot", "main", "__main__", "mybot", "my_bot", "index", "run", "start", "app", "agent", "player"}
_LANGUAGE_OF_TOOL = {language.runtime: language.name for language in reversed(LANGUAGES) if language.runtime}
_READS_TURNS = re.compile(r"\bmadang\.run\b|\bstdin\b|\binput\(|\bSystem\.in\b")


def detect(folder: Path) -> Recipe:
    """Raises a UsageError, with the madang.toml to write, if it is not clear where the bot starts."""
    return detect_among(folder, list_folder(folder, MAX_FILES).files)


def detect_among(folder: Path, names: Iterable[str]) -> Recipe:
    project = own_project(folder, names)
    settings = manifest.read(folder)
    build = tuple(_argv(step, project) for step in settings.build or ())
    if settings.run is not None:
        run = _argv(settings.run, project)
        env = COMMON_ENV.copy()
        if run[: len(WITH_FETCHED)] == WITH_FETCHED and run != WITH_FETCHED:  # Windows has no `env`.
            run, env["PYTHONPATH"] = run[len(WITH_FETCHED) :], FETCHED
        if not build:
            _check_named_file(run, folder, project)
        return Recipe(_LANGUAGE_OF_TOOL.get(run[0], "custom"), run, build, env, settings.params)
    recipe = detected(project)
    if build and recipe.build:
        raise UsageError('madang.toml has build, so it must also say what to run. Add a line such as: run = "./bot"')
    return replace(recipe, build=build or recipe.build, params=settings.params)


def folder_meant_by(path: Path) -> Path | None:
    """None if the path is a file that is a bot by itself."""
    if path.is_dir():
        return path
    if manifest.is_manifest(path.name):
        return path.parent
    return language.folder_to_load(path) if (language := language_of(path.name)) else None


def recipe_for_file(project: Project, entry: str) -> Recipe:
    if (language := language_that_runs(project, entry)) is None:
        _check_not_saved_as_text([entry])
        *titles, last = (each.title for each in LANGUAGES if each.title)
        raise UsageError(
            f"Cannot tell how to run {quoted(entry)}. Give {', '.join(titles)} or {last} source,"
            f' a folder, a zip, or a command in quotes, such as "ruby bot.rb".'
        )
    return language.recipe(project, entry)


def _check_not_saved_as_text(names: Iterable[str]) -> None:
    for name in names:
        if name.lower().endswith(".txt") and language_of(name[:-4]):
            raise UsageError(f"{quoted(name)} has .txt at its end, which Windows may hide. Rename it to {name[:-4]}")


def own_project(folder: Path, names: Iterable[str]) -> Project:
    """Without hidden files and libraries."""
    others = re.compile(r"(^|/)(\.|(vendor|node_modules|site-packages)/)")
    return Project(folder, tuple(name for name in names if not others.search(name)))


def _argv(command: Command, project: Project) -> Argv:
    words = portable(command) if isinstance(command, str) else command
    if not words or not words[0]:
        raise UsageError('madang.toml has an empty command. Write one such as: run = "python bot.py"')
    program, *arguments = words
    if is_python(program):
        return PYTHON, *(arguments[1:] if arguments[:1] == ["-3"] else arguments)
    if (name := program.removeprefix("./")) in project.files:
        language = language_that_runs(project, name)
        if language and not (recipe := language.recipe(project, name)).build:
            return *recipe.run, *arguments
        program = f"./{name}"
    return program, *arguments


def _check_named_file(run: Argv, folder: Path, project: Project) -> None:
    if run[0] in _LANGUAGE_OF_TOOL and len(run) > 1 and language_of(run[1]) and not (folder / run[1]).exists():
        nearest = get_close_matches(run[1], project.files, n=1)
        hint = f" Did you mean {quoted(nearest[0])}?" if nearest else ""
        raise UsageError(f"madang.toml runs {quoted(run[1])}, which is not in the bot's folder.{hint}")


def detected(project: Project) -> Recipe:
    """The recipe where no madang.toml gives one."""
    for language in sorted(LANGUAGES, key=lambda language: language.project_file.lower()):
        if language.project_file in project.files and (recipe := language.project_recipe(project)):
            return recipe
    entries = _entries(project)
    if len(entries) != 1 or not is_plainly_the_bot(project, entries[0]):
        entries = [entry for language in LANGUAGES if (entry := language.stated_entry(project))][:1] or entries
    if len(entries) != 1:
        raise _unclear(project, entries)
    return recipe_for_file(project, entries[0])


def is_plainly_the_bot(project: Project, name: str) -> bool:
    """Whether the file is clearly the bot.

    It then wins over the file in a project's settings, which may be a generator's leftover.
    """
    has_usual_name = "/" not in name and PurePosixPath(name).stem.lower() in USUAL_NAMES
    is_last_resort = (language := language_of(name)) and language.last_resort
    return not is_last_resort and (has_usual_name or bool(_READS_TURNS.search(project.text(name))))


def _entries(project: Project) -> list[str]:
    """The files in which the bot most likely starts. Each sign narrows the choice, unless no file shows it."""
    languages = {name: language for name in project.files if (language := language_that_runs(project, name))}
    declared = {language for language in LANGUAGES if set(language.marker_files) & set(project.files)}

    def has_main(name: str) -> bool:
        return languages[name].has_main(project, name)

    def is_usual(name: str) -> bool:
        return PurePosixPath(name).stem.lower() in USUAL_NAMES

    def could_start(name: str) -> bool:
        if languages[name].runs_in_place and is_usual(name):
            return True  # It may only call a loop that another file holds.
        return not languages[name].main_pattern or has_main(name)

    @cache
    def least_depth() -> int:
        return min(name.count("/") for name in entries)

    def is_unused(name: str) -> bool:
        use = re.compile(rf"\b(import|from|require)\b.{{0,200}}\b{re.escape(PurePosixPath(name).stem)}\b")
        return len(entries) > 5 or not any(use.search(project.text(other)) for other in entries if other != name)

    entries = [name for name in languages if not languages[name].last_resort]
    last_resorts = [name for name in languages if languages[name].last_resort]
    if not entries or (any(map(could_start, last_resorts)) and not any(map(could_start, entries))):
        entries = last_resorts
    for sign in (
        is_part_of_bot,
        could_start,
        lambda name: languages[name] in declared,
        is_usual,
        lambda name: bool(languages[name].main_pattern),  # Source, and not a script, a jar or a binary.
        lambda name: name.count("/") == least_depth(),
        is_unused,
        has_main,
    ):
        if len(entries) > 1:
            entries = list(filter(sign, entries)) or entries
    return entries


def _unclear(project: Project, entries: list[str]) -> UsageError:
    if not entries:
        _check_not_saved_as_text(project.files)
        cause, lines = "Found no program in the bot's folder.", 'the line: run = "python bot.py"'
    else:
        cause = f"The bot could start in {' or '.join(map(quoted, entries[:4]))}{' or others' * (len(entries) > 4)}."
        recipe = recipe_for_file(project, entries[0])
        if recipe.language == "typescript":
            return UsageError(f'{cause} Name one in package.json, with the line: "main": "{entries[0]}"')
        run = [word for word in recipe.run if not word.startswith(("-XX", "-D"))]
        build = " && ".join(map(shlex.join, recipe.build))
        lines = f'the lines: build = "{build}" and ' if build else "the line: "
        lines += f'run = "{shlex.join(run)}"'
    return UsageError(f"{cause} Put a file madang.toml beside it that says how to start it, with {lines}")
