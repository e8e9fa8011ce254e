"""Tells a folder that holds several bots from the folder of one bot, and lists those bots."""

from pathlib import Path, PurePosixPath

from madang import archive, manifest
from madang.contents import list_folder
from madang.errors import UsageError
from madang_arena.languages import LANGUAGES, language_that_runs
from madang_arena.languages.project import Project, is_part_of_bot
from madang_arena.programs.detection import MAX_FILES, USUAL_NAMES, detect, is_plainly_the_bot, own_project
from madang_arena.programs.neighbours import with_companions

_PROJECT_FILES = {name for each in LANGUAGES for name in (each.project_file, *each.marker_files)}


def bots_in(folder: Path, is_expected: bool) -> list[Path]:
    """The files, archives and subfolders that are bots. Empty if the folder is itself one bot.

    Where several bots are expected, a file with a name such as bot.py is taken as one among them.
    """
    inside = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__")))
    if any(manifest.is_manifest(path.name) or path.name in _PROJECT_FILES or path.name == "src" for path in inside):
        return []
    project = own_project(folder, list_folder(folder, MAX_FILES).files)
    runnable = [name for name in project.files if language_that_runs(project, name)]
    starts = {PurePosixPath(name).parts[0] for name in runnable if _starts(project, name)}
    loose = [name for name in runnable if "/" not in name]
    helpers = {other for name in loose for other in with_companions(folder / name) if other != name} - starts
    names = {PurePosixPath(name).parts[0] for name in runnable} - {PurePosixPath(name).parts[0] for name in helpers}
    packed = {path.name for path in inside if path.is_file() and archive.is_archive(path)} - names
    if not is_expected:
        has_own_start = any(PurePosixPath(name).stem.lower() in USUAL_NAMES for name in loose)
        if has_own_start or (len(starts | packed) < 2 and _is_a_bot(folder)):
            return []
    found = [path for path in inside if path.name in names | packed or (path / "madang.toml").is_file()]
    return found if len(found) > 1 else []


def _starts(project: Project, name: str) -> bool:
    language = language_that_runs(project, name)
    return bool(
        language and is_part_of_bot(name) and (language.has_main(project, name) or is_plainly_the_bot(project, name))
    )


def _is_a_bot(folder: Path) -> bool:
    try:
        detect(folder)
    except UsageError:
        return False
    return True
