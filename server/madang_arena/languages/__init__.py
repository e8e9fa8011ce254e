"""The languages that bots are written in, with a module for each.

To add one, write a subclass of `Language`, list it in `LANGUAGES`, and put its starter kit in `clients/NAME/starter`.
"""

import re
from pathlib import Path

from madang_arena.languages import cpp, go, java, javascript, python, ready_made, rust
from madang_arena.languages.base import Language
from madang_arena.languages.project import Project

LANGUAGES: tuple[Language, ...] = (
    *(python.Python(), go.Go(), rust.Rust(), java.Java(), javascript.JavaScript(), cpp.C(), cpp.Cpp(), cpp.CppHeader()),
    *(java.Jar(), ready_made.Script(), ready_made.Binary()),
    *(python.Notebook(), python.SavedAsText(), javascript.TypeScript()),
)
"""Messages list them in this order. A file is in the first language that can run it."""

STARTERS = {language.name: language for language in LANGUAGES if language.file_to_edit}
"""The languages that have a starter kit. A server tells authors which of these it can build."""
OFFLINE_ENV = dict(setting.split("=") for language in LANGUAGES for setting in language.offline_env)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(name: str) -> Language | None:
    """The language of a source file, by its name alone."""
    return _BY_SUFFIX.get("".join(Path(name).suffixes[-2:]).lower()) or _BY_SUFFIX.get(Path(name).suffix.lower())


def language_that_runs(project: Project, name: str) -> Language | None:
    """The language of a file that could be a bot. This also knows scripts and binaries, by their first bytes."""
    return next((language for language in LANGUAGES if language.can_run(project, name)), None)


def too_old_toolchain(log: str) -> Language | None:
    """The language whose toolchain says, in the log of a failure, that the bot needs a later version."""
    return next((each for each in LANGUAGES if each.too_old_pattern and re.search(each.too_old_pattern, log)), None)
