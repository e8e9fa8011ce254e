"""What Madang needs to know about a language."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from madang.text import decode
from madang_arena.languages.project import Project, read_source
from madang_arena.languages.recipe import Argv, Recipe
from madang_arena.languages.toolchain import Toolchain


class StandardLibrary(NamedTuple):
    """A standard library that comes as source. A server compiles it once, and not for every upload."""

    used_by: str
    """Matches the build commands that need it."""
    build: Argv
    cache_folder: str
    cache_variable: str
    """The environment variable that tells the compiler where `cache_folder` is."""


class Language:
    """A subclass needs `name`, `suffixes` and `recipe`. The rest is optional."""

    name: str
    title = ""
    """The name in a sentence. Empty for a kind of file that is not a programming language, such as a binary."""
    other_names: tuple[str, ...] = ()
    file_to_edit = ""
    """The file of the starter kit that holds `play`. Empty if there is no kit."""

    suffixes: tuple[str, ...] = ()
    companion_suffixes: tuple[str, ...] = ()
    """The suffixes of the other files that a source may include."""
    main_pattern = ""
    """Matches in a source file where a program could start."""
    last_resort = False
    """Whether a bot starts in such a file only if no file of another language could start it."""
    project_file = ""
    """A file that may say where the bot starts. `project_recipe` reads it."""
    marker_files: tuple[str, ...] = ()
    """Files which show that a project is in this language, but not where it starts."""
    text_files: tuple[str, ...] = ()
    """Files other than sources that the toolchain reads, and that must therefore be UTF-8."""

    runtime = ""
    """The program that runs a bot, if the bot is not a program itself."""
    interpreter_pattern = ""
    """Matches the names of the programs that run a source file as it is."""
    runs_in_place = False
    """Whether the interpreter accepts a source with CRLF line ends, a byte-order mark, or no run bit."""
    builds_one_binary = False
    tools: Mapping[str, tuple[str, ...]] = {}
    """The programs of the toolchain, each with others that can take its place."""
    toolchain_title = ""
    """What an author installs to get `tools`."""
    server_cure = ""
    """How an operator installs the toolchain."""
    too_old_pattern = ""
    """Matches what the toolchain prints when a bot was written for a later version."""
    offline_env: tuple[str, ...] = ()
    """`NAME=VALUE` settings for a build with no network, so that a missing dependency fails at once."""
    build_cache_variable = ""
    """The environment variable for a folder that keeps compiled dependencies from one local build to the next."""
    standard_library: StandardLibrary | None = None

    def can_run(self, project: Project, name: str) -> bool:
        return Path(name).suffix.lower() in self.suffixes

    def has_main(self, project: Project, name: str) -> bool:
        return bool(self.main_pattern and re.search(self.main_pattern, project.code(name)))

    def recipe(self, project: Project, entry: str) -> Recipe:
        """How to build and run a bot that starts in the file `entry`."""
        raise NotImplementedError

    def project_recipe(self, project: Project) -> Recipe | None:
        """The recipe that `project_file` gives, if it gives one."""
        return None

    def stated_entry(self, project: Project) -> str | None:
        """The file in which the project's own settings say that it starts."""
        return None

    def source(self, path: Path) -> str:
        """The code in a file of this language."""
        return read_source(path)

    def module_words(self, source: str) -> list[str]:
        """The words in a source that may name another source file."""
        return re.findall(r"[\w-]+", source)

    def folder_to_load(self, path: Path) -> Path | None:
        """The folder that an author means by this file, if the file cannot be built or started alone."""
        project = Project(path.parent, ())
        mains = [name for name in (f"main{path.suffix}", f"Main{path.suffix}") if (path.parent / name).is_file()]
        is_part = path.stem.lower() == "bot" and not self.has_main(project, path.name)
        return path.parent if is_part and any(self.has_main(project, name) for name in mains) else None

    def text_for_toolchain(self, data: bytes, is_script: bool) -> str | None:
        """The text of a source file, to be saved as UTF-8. None if the file should stay as it is."""
        return decode(data, errors="replace")

    def adapt_copy(self, folder: Path) -> list[str]:
        """Changes a copy of any bot's folder to suit older toolchains. Returns remarks for the build log."""
        return []

    def find_toolchain(self) -> Toolchain | None:
        """Looks on this machine. An `OSError`, or a failed command, also means that there is none."""
        return None

    def limit_heap(self, command: Argv, heap_mb: int) -> tuple[Argv, dict[str, str]]:
        """Any command in the sandbox, and the variables that it needs to keep this language's heap within a size."""
        return command, {}
