"""Runs the fetchers that a bot needs: each in a copy, and once for the same project files and target."""

import filecmp
import json
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from madang.contents import list_folder
from madang.errors import MadangError
from madang_arena.dependencies import FETCHERS, Fetcher, Target, Workshop
from madang_arena.dependencies.base import ToolError
from madang_arena.languages.project import Project
from madang_arena.languages.recipe import Recipe
from madang_arena.programs.builds import Say, cached, fingerprint
from madang_arena.programs.detection import MAX_FILES
from madang_arena.programs.sources import repair

_SHOWN_CHARS = 4000


@dataclass(frozen=True)
class Fetched:
    fetcher: Fetcher
    wanted: list[str]
    """What the project lists and the target lacks."""
    added: list[str]
    """The same with all that they need, and with versions."""
    folder: Path
    """The files to add to the bot's, in the cache."""

    def files(self) -> dict[str, Path]:
        return {path.relative_to(self.folder).as_posix(): path for path in self.folder.rglob("*") if path.is_file()}


def fetch_lacking(folder: Path, files: Mapping[str, Path], recipe: Recipe, target: Target, say: Say) -> list[Fetched]:
    project = Project(folder, tuple(files))
    serving = (one for one in FETCHERS if recipe.language in (*one.language, "custom", "script"))
    lacking = {fetcher: names for fetcher in serving if (names := fetcher.lacking(project, recipe, target))}
    return [
        _fetch(fetcher, names, {name: files[name] for name in fetcher.inputs(project)}, recipe, target, say)
        for fetcher, names in lacking.items()
    ]


def _fetch(
    fetcher: Fetcher, wanted: list[str], inputs: Mapping[str, Path], recipe: Recipe, target: Target, say: Say
) -> Fetched:
    def fill(entry: Path) -> None:
        say(fetcher.doing(wanted, target))
        # Not in the cache itself: npm and Cargo look for a project in the folders above, and Gradle leaves locks.
        with tempfile.TemporaryDirectory(prefix="madang-", ignore_cleanup_errors=True) as scratch:
            copy = Path(scratch).resolve() / "bot"
            for name, path in inputs.items():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy / name)
            repair(copy)
            try:
                added = fetcher.fetch(Workshop(Project(copy, tuple(inputs)), recipe, target, say))
            except ToolError as error:
                say(str(error)[:_SHOWN_CHARS])
                named = [name for name in wanted if name.lower() in str(error).lower()]
                raise MadangError(fetcher.failure(named or wanted, target)) from None
            _keep_outputs(fetcher, copy, inputs, entry / "files")
        (entry / "added.json").write_text(json.dumps(added), encoding="utf-8")

    entry = cached(fingerprint(inputs, type(fetcher).__name__, fetcher.circumstances(recipe, target)), fill)
    return Fetched(fetcher, wanted, json.loads((entry / "added.json").read_bytes()), entry / "files")


def _keep_outputs(fetcher: Fetcher, copy: Path, inputs: Mapping[str, Path], kept: Path) -> None:
    kept.mkdir()
    also_keep = tuple(output.rstrip("/") for output in fetcher.outputs)
    for name, path in list_folder(copy, MAX_FILES, also_keep, follow_links=True).files.items():
        if name.startswith(fetcher.outputs) and not (name in inputs and filecmp.cmp(path, inputs[name], shallow=False)):
            (kept / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, kept / name)
