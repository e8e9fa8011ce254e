"""What Madang needs to know about a package manager."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from madang.errors import MadangError, UsageError, quoted
from madang.words import first_few
from madang_arena.dependencies.target import Target
from madang_arena.languages.project import Project
from madang_arena.languages.recipe import Recipe

_TOOL_SECONDS = 900


class ToolError(MadangError):
    """Its text is what the tool printed."""


@dataclass(frozen=True)
class Workshop:
    """A copy of a bot's folder, which a tool may change."""

    project: Project
    recipe: Recipe
    target: Target
    say: Callable[[str], None]

    @property
    def folder(self) -> Path:
        return self.project.folder

    def run(self, program: str, *arguments: str) -> str:
        """Returns the standard output."""
        if not (found := shutil.which(program)):
            cure = "Install it, then open a new terminal."
            raise UsageError(f"Fetching this bot's libraries needs {quoted(program)}, which is not on the PATH. {cure}")
        try:
            done = subprocess.run(
                [found, *arguments],
                cwd=self.folder,
                env={**os.environ, "NO_COLOR": "1", "GIT_TERMINAL_PROMPT": "0"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TOOL_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise ToolError(f"{Path(program).name} took more than {_TOOL_SECONDS // 60} minutes.") from None
        if done.returncode:
            raise ToolError(f"{done.stdout}\n{done.stderr}".strip())
        return done.stdout


class Fetcher:
    """A subclass needs `language`, `listed_in`, `outputs`, `lacking` and `fetch`."""

    language: tuple[str, ...]
    """The languages of the recipes that this fetcher serves.

    It also serves a script and a command of the author's own.
    """
    listed_in: str
    """The project's files that list libraries, in words."""
    outputs: tuple[str, ...]
    """The prefixes of the names of the files that `fetch` makes for the bot."""
    missing_pattern = ""
    """Matches in a log where a library is missing. Its last group is the library."""
    other_cure = ""
    """What helps if `madang submit` is not used."""

    def lacking(self, project: Project, recipe: Recipe, target: Target) -> list[str]:
        """What the project lists, and neither its files nor the target have. It only reads."""
        raise NotImplementedError

    def inputs(self, project: Project) -> Iterable[str]:
        """The files that `fetch` needs. It runs again only when one of them changes."""
        return project.files

    def circumstances(self, recipe: Recipe, target: Target) -> object:
        """What else the result of `fetch` depends on."""
        return None

    def fetch(self, shop: Workshop) -> list[str]:
        """Returns what it added, each with its version."""
        raise NotImplementedError

    def doing(self, names: Sequence[str], target: Target) -> str:
        return f"Fetching {first_few(names)} for {target}..."

    def failure(self, names: Sequence[str], target: Target) -> str:
        return f"Cannot fetch {first_few(names)}. Check the name and version in {self.listed_in}, and your network."

    def too_large_cure(self, names: Sequence[str]) -> str:
        return f"Take out of {self.listed_in} what the bot does not need to play."


def has_folder(project: Project, folder: str) -> bool:
    return any(name.startswith(f"{folder}/") for name in project.files)
